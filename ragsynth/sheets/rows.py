"""Rows under our column names, from grids of cells and from keyed records."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain, islice, zip_longest
from typing import Any

from ragsynth.errors import InputError
from ragsynth.sheets.cells import as_text, is_empty, plain, tidy
from ragsynth.sheets.nesting import is_path

TITLE_ROWS = 50  # how far down the header may stand
Skipped = list[InputError] | None
_PANDAS_INDEX = re.compile(r"Unnamed: 0|__index_level_0__")


@dataclass(frozen=True)
class Row:
    where: str  # "golden.csv, row 7"
    values: dict[str, Any]
    sources: Mapping[str, str] = field(default_factory=dict)  # the file's names for our columns
    tool: str = ""  # whose shape it had
    reported: Mapping[str, Any] = field(default_factory=dict)  # fields of a Reply, from a trace

    def problem(self, column: str, cause: str) -> InputError:
        return InputError(f"{self.where}, column '{column}': {cause}")


@dataclass(frozen=True)
class Unreadable:
    """Such a cell is an error only once it turns out to be data, and not part of a title."""

    cause: str


@lru_cache(maxsize=1024)
def header_key(header: str) -> str:
    """Returns the same for 'User Input', 'userInput' and 'user_input'."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", header).casefold())


class Header:
    """Gives the expected columns our names. The others keep the user's."""

    def __init__(
        self,
        expected: Collection[str],
        columns: Mapping[str, str],
        skipped: Skipped = None,
        hints: Collection[str] = (),
        is_one_record: Callable[[Mapping[str, Any]], bool] = lambda _: False,
    ) -> None:
        """`hints` are names that tell a header where no expected one does, and stay as they are."""
        self.is_one_record = is_one_record
        self._hints = set(map(header_key, hints))
        self._skipped = skipped
        self._expected = {header_key(name): name for name in expected}
        self._mapped = {
            header_key(theirs) or theirs: (self._expected.get(header_key(ours), ours), theirs)
            for ours, theirs in columns.items()
        }

    @property
    def skips(self) -> bool:
        return self._skipped is not None

    def reject(self, error: InputError) -> None:
        """A bad row of a log is counted, and one of any other file is an error."""
        if self._skipped is None:
            raise error from None
        self._skipped.append(error)

    def fit(self, cells: Sequence[Any]) -> tuple[float, int]:
        """Returns how much a row looks like the header: the names that it holds, then its width."""
        keys = {header_key(cell) for cell in cells if isinstance(cell, str) and len(cell) < 200}
        known = len(keys & {*self._expected, *self._mapped}) + len(keys & self._hints) / 100
        return known, sum(not is_empty(cell) for cell in cells) if known else 0

    def rows_of_grid(self, source: str, grid: Iterable[Sequence[Any]]) -> Iterator[Row]:
        numbered = enumerate(grid, start=1)
        top = list(islice(numbered, TITLE_ROWS))
        filled = [(number, cells) for number, cells in top if not all(map(is_empty, cells))]
        if not filled:
            return
        start, header = max(filled, key=lambda row: self.fit(row[1]))
        if not self.fit(header)[0]:
            widest = max(filled[:5], key=lambda row: sum(not is_empty(cell) for cell in row[1]))
            raise self._not_found(source, [as_text(cell) for cell in widest[1]])
        titles = [as_text(cell) for cell in header]
        names = self._names(f"{source}, row {start}", titles)
        sources = _renamed(names, titles)
        self._check_mapping(source, names)
        # Some programs end every row with a separator. One longer row has had its cells shifted.
        usual = min((len(cells) for number, cells in filled if number > start), default=0)
        for number, cells in chain(top[start:], numbered):
            # The header comes again where two files were pasted together.
            if all(map(is_empty, cells)) or _repeats(cells, titles):
                continue
            where = f"{source}, row {number}"
            if len(cells) > max(usual, len(names)) or not all(map(is_empty, cells[len(names) :])):
                error = InputError(
                    f"{where}, column {len(names) + 1}: the row has more cells than the header. "
                    "Put quotes around any cell that holds the separator, or name the column."
                )
                self.reject(error)
                continue
            yield _row(Row(where, {}, sources), names, cells[: len(names)])

    def rows_of_records(self, source: str, records: Iterable[tuple[str, Any]]) -> Iterator[Row]:
        seen: dict[str, None] = {}
        keys: list[Any] = []
        names: list[str] = []
        sources: dict[str, str] = {}
        for where, record in records:
            if not isinstance(record, Mapping):
                self.reject(InputError(f"{where} is not an object of column names and values."))
                continue
            if list(record) != keys:
                keys = list(record)
                names = self._names(where, titles := [as_text(key) for key in keys])
                sources = _renamed(names, titles)
            cells = zip(names, record.values(), strict=True)
            values = {name: plain(value) for name, value in cells if name}
            if not all(map(is_empty, values.values())):
                seen.update(dict.fromkeys(values))
                yield Row(where, values, sources)
        if seen:
            self._check_mapping(source, list(seen))

    def _names(self, where: str, titles: Sequence[str]) -> list[str]:
        mapped = [self._mapped.get(header_key(title) or title, ("", ""))[0] for title in titles]
        names: list[str] = []
        for title, name in zip(titles, mapped, strict=True):
            if not name and not _PANDAS_INDEX.fullmatch(title):
                name = self._expected.get(header_key(title), title)
                if name and name in mapped:
                    name = f"{title} (unmapped)"
            if name == title and not names and is_path(name) and name in titles[1:]:
                name = ""  # Phoenix has the span's id as both the index and a column
            if name and name in names:
                raise InputError(
                    f"{where}: the columns '{titles[names.index(name)]}' and '{title}' have the "
                    "same name. Rename or delete one."
                )
            names.append(name)
        return names

    def _check_mapping(self, source: str, names: Sequence[str]) -> None:
        for ours, theirs in self._mapped.values():
            if ours in self._expected.values() and ours not in names and not is_path(theirs):
                raise InputError(
                    f"{source} has no column '{theirs}', which is mapped to {ours}. "
                    f"Its columns are: {listed(names)}."
                )

    def _not_found(self, source: str, titles: Sequence[str]) -> InputError:
        names = list(self._expected.values())
        wanted = [theirs for _, theirs in self._mapped.values()] + names
        return InputError(
            f"{source} has no header with a column such as {listed(wanted[:6])}. It begins with: "
            f"{listed(titles)}. Add a header, or map yours with the setting `columns`, "
            f"as in {names[0] if names else 'OURS'}=YOURS."
        )


def listed(names: Iterable[str], longest: int = 40) -> str:
    return ", ".join(repr(name[:longest]) for name in islice(filter(None, names), 20))


def _repeats(cells: Sequence[Any], titles: Sequence[str]) -> bool:
    pairs = zip_longest(cells, titles, fillvalue="")
    return all(tidy(str(cell or "")) == title for cell, title in pairs)


def _renamed(names: Sequence[str], titles: Sequence[str]) -> dict[str, str]:
    return {name: title for name, title in zip(names, titles, strict=True) if name != title}


def _row(row: Row, names: Sequence[str], cells: Sequence[Any]) -> Row:
    for at, (name, cell) in enumerate(zip_longest(names, cells), start=1):
        if not name and at > 1 and not is_empty(cell):  # a nameless first column is an index
            name = f"column {at}"
        if name and isinstance(cell, Unreadable):
            raise row.problem(name, cell.cause)
        if name:
            row.values[name] = cell
    return row
