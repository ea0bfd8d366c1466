"""Reading and writing rows, in the format that a file's extension names."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ragsynth.errors import InputError
from ragsynth.sheets import delimited, json_rows, parquet, workbook
from ragsynth.sheets.cells import plain
from ragsynth.sheets.rows import Header, Row, Skipped
from ragsynth.store.atomic import replacing


class _Format(NamedTuple):
    read: Callable[[Path, Header], Iterator[Row]]
    write: Callable[[Path, Sequence[str], Sequence[Sequence[Any]]], None]


_FORMATS = {
    ".csv": _Format(delimited.read, delimited.write_csv),
    ".tsv": _Format(delimited.read, delimited.write_tsv),
    ".txt": _Format(delimited.read, delimited.write_tsv),  # Excel's "Unicode Text"
    ".xlsx": _Format(workbook.read, workbook.write),
    ".json": _Format(json_rows.read_json, json_rows.write_json),
    ".jsonl": _Format(json_rows.read_jsonl, json_rows.write_jsonl),
    ".ndjson": _Format(json_rows.read_jsonl, json_rows.write_jsonl),
    ".log": _Format(json_rows.read_jsonl, json_rows.write_jsonl),
    ".parquet": _Format(parquet.read, parquet.write),
}


def read_rows(
    path: Path | str,
    expected: Collection[str],
    columns: Mapping[str, str] = {},
    skipped: Skipped = None,
) -> Iterator[Row]:
    """Returns the rows that are not empty; a file with none yields none.

    Columns named in `expected` find the header and get exactly those names, however the file
    spells them. `columns` maps our name to the file's header. Bad rows go to `skipped`, if given.
    """
    return rows_under(Path(path), Header(expected, columns, skipped))


def rows_under(path: Path, header: Header) -> Iterator[Row]:
    if not path.is_file():
        problem = "is not a file" if path.exists() else "does not exist"
        raise InputError(f"{path} {problem}. Check the path.")
    try:
        yield from _format(path).read(path, header)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def write_rows(
    path: Path | str, rows: Sequence[Mapping[str, Any]], header: Sequence[str] = ()
) -> None:
    """The file is replaced whole or not at all. `header` serves if there are no rows."""
    path = Path(path)
    write = _format(path).write
    names = list(dict.fromkeys(name for row in rows for name in row) or header)
    cells = [[plain(row.get(name)) for name in names] for row in rows]
    try:
        with replacing(path, durable=True) as draft:
            write(draft, names, cells)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from None
    except ValueError as error:
        raise InputError(f"Cannot write {path}: {error}.") from None


def _format(path: Path) -> _Format:
    if known := _FORMATS.get(path.suffix.lower()):
        return known
    raise InputError(
        f"{path} has no known extension. Use .csv, .tsv, .xlsx, .json, .jsonl or .parquet."
    )
