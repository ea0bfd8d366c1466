"""Users' own files: samples, goldens, labels and logs, as CSV, TSV, xlsx, JSON or Parquet."""

from ragsynth.sheets.export import golden_rows
from ragsynth.sheets.formats import read_rows, write_rows
from ragsynth.sheets.rows import Row
from ragsynth.sheets.samples import (
    Sheet,
    goldens_from_rows,
    read_goldens,
    read_samples,
    read_sheet,
    samples_from_rows,
)

__all__ = [
    "Row",
    "Sheet",
    "golden_rows",
    "goldens_from_rows",
    "read_goldens",
    "read_rows",
    "read_samples",
    "read_sheet",
    "samples_from_rows",
    "write_rows",
]
