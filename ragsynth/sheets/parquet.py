"""Parquet."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ragsynth.errors import InputError
from ragsynth.sheets.cells import as_text
from ragsynth.sheets.rows import Header, Row


def read(path: Path, header: Header) -> Iterator[Row]:
    numbered = enumerate(_records(path), start=1)
    return header.rows_of_records(str(path), ((f"{path}, row {n}", row) for n, row in numbered))


def write(path: Path, names: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    def column(values: list[Any]) -> Any:
        try:
            return pa.array(values)
        except (pa.ArrowException, OverflowError):  # a column has one type, so mixed ones are text
            return pa.array([v if v is None or isinstance(v, str) else as_text(v) for v in values])

    table = pa.table({name: column([row[at] for row in rows]) for at, name in enumerate(names)})
    with path.open("wb") as file:
        pq.write_table(table, file)


def _records(path: Path) -> Iterator[dict[str, Any]]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    with path.open("rb") as file:
        try:
            # Buffered reads keep memory flat even when the file is one huge row group.
            table = pq.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
            for batch in table.iter_batches(batch_size=256, use_threads=False):
                yield from batch.to_pylist(maps_as_pydicts="lossy")
        except (pa.ArrowException, OSError, ValueError) as error:
            raise InputError(f"{path} cannot be read as Parquet: {error}") from None
