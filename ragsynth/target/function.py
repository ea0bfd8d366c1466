"""Asks a target that is a Python function."""

import asyncio
import inspect
import json
import pkgutil
import sys
import threading
from collections.abc import Awaitable, Callable
from functools import cache
from importlib import invalidate_caches
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from ragsynth.errors import InputError
from ragsynth.records import Golden, as_messages
from ragsynth.settings.target import TargetSettings
from ragsynth.target.faults import Fault, excerpt, too_large, too_slow
from ragsynth.target.payload import Payload

_loop_lock = threading.Lock()


class Function:
    def __init__(self, function: Callable[..., Any], settings: TargetSettings) -> None:
        self._history = _history_parameter(function)
        self.placeholders = {"question", "history"} if self._history else {"question"}
        self._function = function
        self._settings = settings

    def fetch(self, golden: Golden, payload: Payload) -> None:
        try:
            result = self._call(golden)
            if inspect.isawaitable(result):
                result = self._await(result)
            value = to_jsonable_python(_shaped(result), fallback=_plain)
            data = json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace")
        except Fault:
            raise
        except BaseException as error:  # sys.exit() in a user's function must not end the run
            raise Fault(
                f"The target function raised {type(error).__name__}: {excerpt(str(error), 500)} "
                "Call it with this question to see the traceback."
            ) from None
        if len(data) > self._settings.max_reply_mb * 1e6:
            raise too_large(self._settings.max_reply_mb)
        payload.data += data

    def _call(self, golden: Golden) -> Any:
        taken, history = self._history, as_messages(golden.history)
        if taken is None or not (history or taken.default is taken.empty):
            return self._function(golden.user_input)
        if taken.kind is taken.POSITIONAL_ONLY:
            return self._function(golden.user_input, history)
        return self._function(golden.user_input, **{taken.name: history})

    def _await(self, awaitable: Awaitable[Any]) -> Any:
        async def finish() -> Any:
            limit = asyncio.timeout(self._settings.timeout)
            try:
                async with limit:
                    return await awaitable
            except SystemExit as error:  # it would stop the loop that every question shares
                raise RuntimeError(repr(error)) from None
            except TimeoutError:
                if limit.expired():
                    raise too_slow(self._settings.timeout) from None
                raise

        with _loop_lock:
            loop = _shared_loop()
        return asyncio.run_coroutine_threadsafe(finish(), loop).result()


def import_function(name: str, role: str = "target") -> Callable[[Any], Any]:
    module, _, attribute = name.partition(":")
    # A console script, unlike `python -m`, does not have the working directory on its path.
    if str(Path.cwd()) not in sys.path:
        sys.path.insert(0, str(Path.cwd()))
    invalidate_caches()
    try:
        found: Callable[[Any], Any] = pkgutil.resolve_name(
            f"{module.removesuffix('.py')}:{attribute}"
        )
    except (Exception, SystemExit) as error:
        raise InputError(
            f"Cannot load the {role} {name}: {type(error).__name__}: {excerpt(str(error), 500)}. "
            f"The module must import from {Path.cwd()} or be installed, and define {attribute}."
        ) from None
    return found


def _history_parameter(function: Callable[..., Any]) -> inspect.Parameter | None:
    """It is the one named `history`, or else a second one that has no default."""
    try:
        signature = inspect.signature(function)
        later = list(signature.parameters.values())[1:]
        later = [p for p in later if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
        needed = [p for p in later[:1] if p.default is p.empty and p.kind is not p.KEYWORD_ONLY]
        taken = next(iter([p for p in later if p.name == "history"] or needed), None)
        signature.replace(parameters=[p for p in signature.parameters.values() if p != taken]).bind(
            ""
        )
    except TypeError:
        raise InputError(
            "The target must be a function that takes one argument, the question, or that and "
            "`history`."
        ) from None
    except ValueError:
        return None  # compiled functions do not all publish a signature
    return taken


@cache
def _shared_loop() -> asyncio.AbstractEventLoop:
    """The process has one loop, since an async client is bound to the loop that first used it."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="ragsynth-target-loop", daemon=True).start()
    return loop


def _shaped(result: Any) -> Any:
    if isinstance(result, str):
        return {"answer": result}
    if isinstance(result, tuple) and len(result) == 2:
        answer, contexts = result
        return (
            {"contexts": contexts} if answer is None else {"answer": answer, "contexts": contexts}
        )
    return result


def _plain(value: Any) -> Any:
    """SDKs return their own objects, and expressions can read those objects' public fields."""
    if hasattr(value, "tolist"):
        return value.tolist()
    if hasattr(value, "keys"):
        return dict(value)
    fields = getattr(value, "__dict__", {})
    public = {name: item for name, item in fields.items() if not name.startswith("_")}
    return public or {"type": type(value).__name__}
