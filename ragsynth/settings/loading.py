"""Merges flags, variables and the file into one checked Settings."""

import difflib
import os
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ragsynth.errors import InputError
from ragsynth.progress import log
from ragsynth.settings.root import Settings
from ragsynth.settings.section import Section

DEFAULT_FILE = Path("ragsynth.toml")
PREFIX = "RAGSYNTH_"
WORKSPACE = "RAGSYNTH_WORKSPACE"  # no setting: it tells a worker where the settings file is


def load_settings(config: Path | str | None = None, /, **flags: Any) -> Settings:
    """A flag that is None was not given. A table's flags come as a dict: `target={"url": ...}`."""
    from_file = _read_file(config)
    from_variables = _read_variables(mentioned=f"{from_file}{flags}{list(os.environ.values())}")
    return check_settings(merge(from_file, from_variables, flags))


def alert_settings(config: Path | str | None) -> Settings:
    """Returns the settings for alerts alone, as far as they can be read from a broken whole."""
    found: dict[str, Any] = {}
    with suppress(OSError, ValueError):
        # Line by line, as the rest of the file may be no TOML.
        for line in Path(config or DEFAULT_FILE).read_text("utf-8-sig", "replace").splitlines():
            with suppress(tomllib.TOMLDecodeError):
                found |= tomllib.loads(line)
    settings = Settings()
    for name in ("webhook", "webhook_format", "cloudwatch_namespace", "system"):
        if isinstance(value := os.environ.get(PREFIX + name.upper()) or found.get(name), str):
            settings = settings.model_copy(update={name: value})
    return settings


def check_settings(values: Mapping[str, Any]) -> Settings:
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        problems = [_explain(problem) for problem in error.errors(include_input=False)]
        raise InputError("; ".join(problems)) from None


def merge(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """Later layers win, key by key within a section. `target = "URL"` stands for `target.url`."""
    merged: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.items():
            if key == "target" and isinstance(value, str):
                value = {"url": value}
            if key in _sections() and isinstance(value, Mapping):
                given = {name: item for name, item in value.items() if item is not None}
                earlier = merged.get(key)
                merged[key] = {**earlier, **given} if isinstance(earlier, dict) else given
            elif value is not None:
                merged[key] = value
    return merged


def setting_names() -> list[str]:
    sections = _sections()
    names = [name for name in Settings.model_fields if name not in sections]
    return names + [f"{name}.{key}" for name, kind in sections.items() for key in kind.model_fields]


def _sections() -> dict[str, type[Section]]:
    fields = Settings.model_fields.items()
    return {name: type(f.default) for name, f in fields if isinstance(f.default, Section)}


def _read_file(config: Path | str | None) -> dict[str, Any]:
    if config is None and not DEFAULT_FILE.exists():
        return {}
    path = Path(config or DEFAULT_FILE)
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read the settings file {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8, as TOML must be. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None


def _read_variables(mentioned: str) -> dict[str, Any]:
    known = {PREFIX + name.upper().replace(".", "_"): name for name in setting_names()}
    known[PREFIX + "TARGET"] = "target.url"
    layers = []
    for variable, value in sorted(os.environ.items()):
        if not variable.startswith(PREFIX) or not value or variable == WORKSPACE:
            continue
        if name := known.get(variable.replace("__", "_")):
            section, _, key = name.partition(".")
            layers.append({section: {key: value} if key else value})
        elif variable not in mentioned:  # a secret that a setting refers to is not a setting
            _refuse_if_misspelt(variable, known)
    return merge(*layers)


def _refuse_if_misspelt(variable: str, known: Mapping[str, str]) -> None:
    """Kubernetes sets RAGSYNTH_PORT and the like for a service of that name, so those only warn."""
    tails = [name.removeprefix(PREFIX) for name in known]
    if close := difflib.get_close_matches(variable.removeprefix(PREFIX), tails, 1, cutoff=0.8):
        raise InputError(f"Unknown setting {variable}. Did you mean {PREFIX}{close[0]}?")
    log.warning("%s is not a setting and is ignored.", variable)


def _explain(problem: Mapping[str, Any]) -> str:
    name = ".".join(str(part) for part in problem["loc"])
    if problem["type"] != "extra_forbidden":
        return f"Setting '{name}': {problem['msg'].removeprefix('Value error, ')}"
    close = difflib.get_close_matches(name, setting_names(), 1)
    return f"Unknown setting '{name}'" + (f" (did you mean '{close[0]}'?)" if close else "")
