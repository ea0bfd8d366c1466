"""One cell, as text or as a list, whatever program wrote it."""

import ast
import json
import math
import re
import warnings
from collections.abc import Mapping
from datetime import date, time
from typing import Any

_EDGES = "\ufeff\u200b\0"
_SURROGATE = re.compile("[\ud800-\udfff]")
_OPENS_A_LIST = re.compile(r"""\[\s*(?:["'“”‘„{]|\[\s*["']|np\.str_\(|Document\()""")
_ITEM = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|-?\d++(?:\.\d++)?+"""
# Commas are optional: numpy prints ['a' 'b'], which Python would read as the one string 'ab'.
_FLAT_LIST = re.compile(rf"\[\s*+(?:(?:{_ITEM})(?:\s*+,\s*+|\s++|(?=\])))*+\]", re.DOTALL)


def plain(value: Any) -> Any:
    """Python's own types for those of numpy and pandas, and None for their missing values."""
    if isinstance(value, str):
        return value
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return None if isinstance(value, float) and math.isnan(value) else value


def tidy(text: str) -> str:
    """Without what a person cannot see in a cell: padding, and the kind of line break."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    while text != (stripped := text.strip().strip(_EDGES)):
        text = stripped
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def is_empty(value: Any) -> bool:
    return not tidy(value) if isinstance(value, str) else value is None or value == []


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return tidy(value)
    if is_empty(value):
        return ""
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))  # one empty cell turns a DataFrame's whole numbers into floats
    return tidy(as_json(value)) if isinstance(value, bool | list | dict) else str(value)


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=as_text)


def as_list(value: Any) -> list[Any]:
    """Reads a list, a JSON or Python list as text, or one plain item. It may raise ValueError."""
    if isinstance(value, list):
        return value
    if not isinstance(value, str):
        return [] if value is None else [value]
    text = tidy(value)
    if not text.startswith("["):
        return [text] if text else []
    try:
        return list(json.loads(text, strict=False, parse_float=str, parse_constant=lambda _: None))
    except (ValueError, RecursionError):
        return _python_list(text)


def _python_list(text: str) -> list[Any]:
    try:
        with warnings.catch_warnings(action="ignore"):  # about escapes such as C:\docs
            if _FLAT_LIST.fullmatch(text):
                return [_python_item(item) for item in re.findall(_ITEM, text, re.DOTALL)]
            if not _OPENS_A_LIST.match(text):
                return [text]  # such as "[1] See the manual."
            return list(ast.literal_eval(text))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        raise ValueError(
            f"{text[:40]!r} begins like a list but is not a whole one. Write it as "
            '["first", "second"], with straight quotes and \\" for a quote inside.'
        ) from None


def _python_item(item: str) -> str:
    return str(ast.literal_eval(item.replace("\n", "\\n"))) if item[0] in "'\"" else item
