"""The stored format: each table's columns, and the one place that writes Parquet."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ragsynth.errors import InputError
from ragsynth.store.files import Files
from ragsynth.store.work import batched

FORMAT_VERSION = 1
_VERSION_KEY = b"ragsynth_format"
_ROWS_AT_A_TIME = 500

Row = Mapping[str, Any]

_TYPES = {
    "": pa.string(),
    "int": pa.int64(),
    "float": pa.float64(),
    "bool": pa.bool_(),
    "time": pa.timestamp("us", tz="UTC"),
    "list": pa.list_(pa.string()),
    "ints": pa.list_(pa.int64()),
    "turns": pa.list_(pa.struct({"role": pa.string(), "content": pa.string()})),
    "map": pa.map_(pa.string(), pa.string()),
}


def _schema(columns: str) -> pa.Schema:
    named = (column.partition(":") for column in f"run_id {columns}".split())
    return pa.schema(
        [(name, _TYPES[kind]) for name, _, kind in named],
        metadata={_VERSION_KEY: str(FORMAT_VERSION)},
    )


_SET = "dataset version:int"
_GOLDEN = """golden_id user_input reference reference_contexts:list question_type language origin
    style reference_context_ids:list group tags:map key_facts:list key_fact_hops:ints
    history:turns"""

SCHEMAS = {
    "runs": _schema(
        f"""kind label status reason started_at:time finished_at:time {_SET} corpus corpus_hash
        target source llm judge embedder settings meta:map git_commit ragsynth_version
        servers:map system served_by:map corpus_from_workspace"""
    ),
    "documents": _schema("corpus doc_id title content_hash text status reason"),
    "chunks": _schema(
        "corpus chunk_id doc_id content_hash start_char:int end_char:int text heading page:int"
    ),
    "goldens": _schema(f"{_SET} {_GOLDEN}"),
    "evidence": _schema(
        f"{_SET} golden_id hop:int doc_id content_hash start_char:int end_char:int quote"
    ),
    "rejects": _schema(f"{_SET} user_input reference filter reason golden_id doc_id"),
    "quality": _schema(f"{_SET} section measure before:float after:float target:float"),
    "replies": _schema(
        f"""{_GOLDEN} doc_id evidence response retrieved_contexts:list retrieved_context_ids:list
        ranked:bool latency_ms:float error fault cost:float tokens:int prompt_tokens:int
        completion_tokens:int"""
    ),
    "scores": _schema("golden_id metric value:float status reason judge fingerprint declined"),
    "verdicts": _schema(
        """golden_id metric judge kind position:int text verdict:bool probability:float reason
        stance partly:bool"""
    ),
    "diagnoses": _schema("golden_id stage cause advice"),
    "llm_calls": _schema(
        """step model prompt_tokens:int completion_tokens:int tokens:int cost:float cached:bool
        served_by cached_tokens:int reasoning_tokens:int"""
    ),
    "metric_history": _schema(
        f"""started_at:time label {_SET} target metric judge fingerprint estimator mean:float
        ci_low:float ci_high:float n_scored:int n_total:int n_not_applicable:int
        n_target_failed:int n_judge_failed:int system"""
    ),
    "baselines": _schema("dataset target pinned_at:time system"),
    "labels": _schema("golden_id metric label:float labelled_at:time"),
}
# A file of these is one act of a person's, and counts with no run to commit it.
BY_THEMSELVES = ("baselines", "labels")


class Damaged(InputError):
    def __init__(self, name: str, fault: str = "damaged") -> None:
        super().__init__(f"{name} is {fault}. Restore it from a backup.")


def key_of(table: str, name: str) -> str:
    return f"{table}/{name}.parquet"


def write_table(files: Files, name: str, table: str, rows: Iterable[Row]) -> None:
    """Streams the rows, so that a long run is never whole in memory. No rows, no file."""
    schema = SCHEMAS[table]
    groups = batched(rows, _ROWS_AT_A_TIME)
    if (first := next(groups, None)) is None:
        return
    with (
        files.writing(key_of(table, name), durable=True) as file,
        pq.ParquetWriter(file, schema, compression="zstd") as writer,
    ):
        for group in chain([first], groups):
            writer.write_table(pa.Table.from_pylist(group, schema))


def read_table(path: Path, name: str) -> Iterator[dict[str, Any]]:
    """`name` is what a message calls the file."""
    if not path.exists():
        return
    try:
        with pq.ParquetFile(path) as file:
            if int(file.schema_arrow.metadata[_VERSION_KEY]) > FORMAT_VERSION:
                raise InputError(f"{name} was written by a newer ragsynth. Upgrade to read it.")
            for group in file.iter_batches(_ROWS_AT_A_TIME):
                yield from plain_rows(group)
    except PermissionError:
        raise
    except (pa.ArrowException, OSError, LookupError, TypeError, ValueError):
        raise Damaged(name) from None


def plain_rows(table: pa.Table) -> list[dict[str, Any]]:
    # pyarrow imports pandas to attach a time zone, which takes longer than most queries.
    zoned = [field.name for field in table.schema if getattr(field.type, "tz", None)]
    schema = [f.with_type(pa.timestamp("us")) if f.name in zoned else f for f in table.schema]
    rows = list(
        (table.cast(pa.schema(schema)) if zoned else table).to_pylist(maps_as_pydicts="lossy")
    )
    for row in rows:
        row.update({name: row[name].replace(tzinfo=UTC) for name in zoned if row[name]})
    return rows
