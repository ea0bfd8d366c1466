"""A sample of users' real queries."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from ragsynth.errors import InputError
from ragsynth.progress import log
from ragsynth.sheets.cells import as_text, tidy
from ragsynth.sheets.questions import question_rows
from ragsynth.sheets.rows import Row
from ragsynth.sheets.turns import turns_in
from ragsynth.text.decoding import decode

_NAMES = ("user_input", "question", "query")
_LARGEST_LIST = 100_000_000  # bytes


def read_queries(path: Path, columns: Mapping[str, str]) -> list[str]:
    """A text file has one on each line and no header; any other file has a column of them."""
    if path.suffix.lower() == ".txt" and path.is_file():
        if path.stat().st_size > _LARGEST_LIST:
            raise InputError(f"{path} is over 100 MB. A few hundred queries are enough.")
        cells = (decode(path.read_bytes()) or "").splitlines()
    else:
        mapped = next(({"user_input": columns[n]} for n in _NAMES if n in columns), {})
        rows = list(question_rows(path, mapped))
        first = [row for row in rows if not _is_follow_up(row)]
        if len(first) < len(rows):
            log.warning("%d queries follow earlier turns and are left out.", len(rows) - len(first))
        cells = [
            next((as_text(r.values[n]) or "" for n in _NAMES if n in r.values), "") for r in first
        ]
    queries = [" ".join(tidy(cell).split()) for cell in cells if tidy(cell)]
    if not queries:
        raise InputError(
            f"{path} holds no queries. Give a .txt file with one on each line, or a sheet with a "
            f"column named {', '.join(_NAMES[:-1])} or {_NAMES[-1]}."
        )
    return queries


def _is_follow_up(row: Row) -> bool:
    with suppress(ValueError):
        return any(turn.role == "user" for turn in turns_in(row.values.get("history")) or ())
    return False
