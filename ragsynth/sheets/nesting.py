"""Values inside a cell or a record, reached by a path."""

import ast
import json
import re
import warnings
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError

from ragsynth.errors import InputError

_DEEPEST = 12
# numpy prints no comma between the objects of an array. Within a text, a line break is escaped.
_BETWEEN_OBJECTS = re.compile(r"(?<=\})\s*\n\s*(?=\{)")
_STEP = re.compile(r"([^.\[\]|?()@\"'`]*)((?:\[(?:-?\d+|\*)?\])*)")


def opened(value: Any) -> Any:
    """Returns what a text holds if it is an object or a list, as JSON or as Python prints one."""
    if isinstance(value, str) and value.strip()[:1] + value.strip()[-1:] in ("{}", "[]"):
        with suppress(ValueError, RecursionError):
            return json.loads(value, strict=False)
        with (
            suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError),
            warnings.catch_warnings(action="ignore"),
        ):
            tree = ast.parse(_BETWEEN_OBJECTS.sub(",", value.strip()), mode="eval")
            if isinstance(found := ast.literal_eval(_Arrays().visit(tree)), dict | list):
                return found
    return value


class _Arrays(ast.NodeTransformer):
    """A table that went from Parquet to CSV has `array([1], dtype=int32)` for each inner list."""

    def visit_Call(self, node: ast.Call) -> Any:
        is_array = isinstance(node.func, ast.Name) and node.func.id == "array" and node.args
        return self.visit(node.args[0]) if is_array else node


def nested(value: Any, *, opening: bool = False, depth: int = _DEEPEST) -> Any:
    """Turns keys such as `documents.0.text` into objects and lists, and may open texts too."""
    value = opened(value) if opening else value
    if isinstance(value, list) and depth:
        return [nested(item, opening=opening, depth=depth - 1) for item in value]
    if not (isinstance(value, Mapping) and depth):
        return value
    whole: dict[str, Any] = {}
    parts: dict[str, dict[str, Any]] = {}
    for key, item in value.items():
        head, dot, rest = str(key).partition(".")
        if not dot:
            whole[head] = item
        elif item not in (None, ""):
            parts.setdefault(head, {})[rest] = item
    for head, more in parts.items():
        whole[head] = {**own, **more} if isinstance(own := whole.get(head), Mapping) else more
    done = {key: nested(item, opening=opening, depth=depth - 1) for key, item in whole.items()}
    if done and (parts or depth < _DEEPEST) and all(map(str.isdecimal, done)):
        return [done[key] for key in sorted(done, key=int)]
    return done


def is_path(name: str) -> bool:
    return bool(re.search(r"\S[.\[]\S", name))


def first_step(path: str) -> str:
    return re.split(r"[.\[]", path)[0].strip('"')


def find(path: str, record: Mapping[str, Any]) -> Any:
    """The path is names with dots between them, or any JMESPath expression."""
    for form in (dict, nested, lambda whole: nested(whole, opening=True)):
        with suppress(JMESPathError, TypeError):
            if (found := _compiled(path).search(form(record))) is not None:
                return found
    return None


def paths_in(value: Any, path: str = "") -> Iterator[str]:
    if isinstance(value, dict) and value:
        for key, item in value.items():
            yield from paths_in(item, f"{path}.{key}" if path else key)
    elif isinstance(value, list) and value and isinstance(value[0], dict):
        yield from paths_in(value[0], f"{path}[]")
    else:
        yield path


def require_valid(path: str) -> None:
    try:
        _compiled(path)
    except JMESPathError:
        raise InputError(f"'{path}' is no path. Write it like reply.sources[].text.") from None


@lru_cache(64)
def _compiled(path: str) -> Any:
    """JMESPath wants quotes around a name in Japanese or with a hyphen, and people type none."""
    steps = [_STEP.fullmatch(step) for step in path.split(".")]
    if not all(steps):
        return jmespath.compile(path)
    written = (
        f"[{name}]{after}" if name.isdecimal() else f".{json.dumps(name)}{after}"
        for name, after in (step.groups() for step in steps if step)
    )
    return jmespath.compile("".join(written).removeprefix("."))
