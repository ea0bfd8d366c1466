"""JSON and JSON Lines."""

import io
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from ragsynth.errors import InputError
from ragsynth.sheets.cells import as_json, tidy
from ragsynth.sheets.rows import Header, Row
from ragsynth.sheets.size_limit import MAX_BYTES, whole_text

# A smaller file is read whole and may be in any encoding; a larger one is streamed as UTF-8.
_STREAM_FROM = 4_000_000
_LINE_OF_JSONL = re.compile(r"\s*\{[^\r\n]*\}[ \t]*[\r\n]\s*\S")
_SPANS_LINES = re.compile(r"\s*(?:\[\s*[{\]]|\{[ \t]*[\r\n])")
_BETWEEN_OBJECTS = re.compile(r"(?<=\n\})\s*(?=\{)")

Records = Iterator[tuple[str, Any]]


def read_json(path: Path, header: Header) -> Iterator[Row]:
    text = whole_text(path)
    # pandas and Hugging Face datasets write JSON Lines under the name .json.
    records = _lines(path, _split(text), header) if _LINE_OF_JSONL.match(text) else None
    return header.rows_of_records(str(path), records or _document(path, text, header))


def read_jsonl(path: Path, header: Header) -> Iterator[Row]:
    if (path.stat().st_size >= _STREAM_FROM and not _is_indented(path)) or (
        header.skips and _is_utf8_log(path)
    ):
        records = _lines(path, _stream(path, header), header)
    elif _SPANS_LINES.match(text := whole_text(path)):
        records = _document(path, text, header)
    else:
        records = _lines(path, _split(text), header)
    return header.rows_of_records(str(path), records)


def write_json(path: Path, names: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    text = "[\n" + ",\n".join(_objects(names, rows)) + "\n]\n"
    path.write_text(text, encoding="utf-8", errors="backslashreplace")


def write_jsonl(path: Path, names: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        file.writelines(f"{line}\n" for line in _objects(names, rows))


def _objects(names: Sequence[str], rows: Sequence[Sequence[Any]]) -> Iterator[str]:
    for values in rows:
        line = as_json(dict(zip(names, values, strict=True)))
        # Legal in JSON, but many readers of lines break at them.
        yield re.sub("[\x85\u2028\u2029]", lambda match: f"\\u{ord(match[0]):04x}", line)


def _split(text: str) -> Iterable[str]:
    return io.StringIO(text, newline=None)


def _is_indented(path: Path) -> bool:
    with path.open("rb") as file:
        return file.readline(8).strip() == b"{"


def _is_utf8_log(path: Path) -> bool:
    """A line that was cut inside a character must not change how the whole file is decoded."""
    lines = path.read_bytes().splitlines()
    foreign = [line for line in lines if not line.isascii()]
    whole = sum("\ufffd" not in line.decode(errors="replace") for line in foreign)
    return len(foreign) > whole > 0 and lines[-1].startswith(b"{")


def _stream(path: Path, header: Header) -> Iterator[str]:
    with path.open("rb") as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_BYTES + 1), b""), start=1):
            if len(line) > MAX_BYTES:
                raise InputError(
                    f"{path}, line {number} is over the limit of {MAX_BYTES / 1e6:g} MB. "
                    "Write one JSON object to a line."
                )
            try:
                yield line.decode()
            except UnicodeDecodeError:
                cause = "is not UTF-8. Save the file as UTF-8."
                header.reject(InputError(f"{path}, line {number} {cause}"))
                yield ""


def _lines(path: Path, lines: Iterable[str], header: Header) -> Records:
    for number, line in enumerate(lines, start=1):
        if text := line.strip().lstrip("\ufeff"):
            try:
                yield f"{path}, line {number}", _parse(path, text, number)
            except InputError as error:
                header.reject(error)


def _parse(path: Path, text: str, first_line: int = 1) -> Any:
    try:
        return json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{path}, line {first_line + error.lineno - 1}, character {error.colno} is not valid "
            f"JSON: {error.msg.removesuffix(' at')}. Correct or delete it."
        ) from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}, line {first_line} cannot be read as JSON: {error}.") from None


def _document(path: Path, text: str, header: Header) -> Records:
    value = _objects_in_a_row(text) or (_parse(path, text) if tidy(text) else [])
    items = _unwrap(path, value, header) if isinstance(value, dict) else value
    if not isinstance(items, list):
        raise InputError(f"{path} must hold a list of objects, one for each row.")
    for number, item in enumerate(items, start=1):
        yield f"{path}, item {number}", item


def _objects_in_a_row(text: str) -> list[Any]:
    """OpenTelemetry's console exporter prints one indented object after another."""
    parts = _BETWEEN_OBJECTS.split(text)
    try:
        return [json.loads(part, strict=False) for part in parts] if len(parts) > 1 else []
    except (ValueError, RecursionError):
        return []


def _unwrap(path: Path, table: dict[str, Any], header: Header) -> list[Any]:
    """Returns an object's rows: under one of its keys, held by column, or the object itself."""
    fits = {
        key: header.fit(list(value[0]))[0]
        for key, value in table.items()
        if isinstance(value, list) and value and isinstance(value[0], dict)
    }
    best = max(fits.values(), default=0)
    nested = [key for key, fit in fits.items() if fit > header.fit(list(table))[0]]
    nested = [key for key in nested if fits[key] >= min(1, best)]
    has_questions = any({"question", "user_input"} & table[key][0].keys() for key in nested)
    if header.is_one_record(table) and not has_questions and not _is_by_column(table):
        return [table]
    if len(nested) > 1:
        raise InputError(f"{path} has rows under both '{nested[0]}' and '{nested[1]}'. Keep one.")
    if nested:
        return list(table[nested[0]])
    columns = table.values()
    if _is_by_column(table):
        index = dict.fromkeys(key for column in columns for key in column)
        return [{name: column.get(key) for name, column in table.items()} for key in index]
    if all(isinstance(column, list) for column in columns):  # as given to Dataset.from_dict()
        if len({len(column) for column in columns}) > 1:
            lengths = ", ".join(f"'{name}' {len(column)}" for name, column in table.items())
            raise InputError(f"{path} has columns of different lengths: {lengths}.")
        return [dict(zip(table, values, strict=True)) for values in zip(*columns, strict=True)]
    return [table]


def _is_by_column(table: dict[str, Any]) -> bool:
    """This is how DataFrame.to_json() writes a table."""
    return (
        all(isinstance(column, dict) for column in table.values()) and "relevant_docs" not in table
    )
