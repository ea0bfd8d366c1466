"""The SQL views: DuckDB over the committed Parquet files."""

import glob
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from ragsynth.errors import InputError
from ragsynth.store.tables import SCHEMAS, Row

# Each corpus as it was last read, and those earlier texts that some golden's evidence points into.
_DOCUMENTS = """
    WITH readings AS (
        SELECT d.*, r.started_at,
               r.started_at = max(r.started_at) OVER (PARTITION BY d.corpus) AS is_current
        FROM stored_documents d JOIN stored_runs r USING (run_id))
    SELECT * EXCLUDE (started_at) FROM readings d
    WHERE is_current OR (d.corpus, d.doc_id, d.content_hash) IN (
        SELECT (r.corpus, e.doc_id, e.content_hash)
        FROM stored_evidence e JOIN stored_runs r USING (run_id))
    QUALIFY rank() OVER (PARTITION BY corpus, doc_id, content_hash ORDER BY started_at DESC) = 1
"""
_VIEWS = {table: f"FROM stored_{table}" for table in SCHEMAS} | {
    "runs": """FROM stored_runs UNION ALL BY NAME
        FROM work.unfinished WHERE run_id NOT IN (SELECT run_id FROM stored_runs)""",
    "documents": _DOCUMENTS,
    "chunks": f"FROM stored_chunks SEMI JOIN ({_DOCUMENTS}) USING (run_id, doc_id)",
    "baselines": """FROM stored_baselines
        QUALIFY row_number() OVER (
            PARTITION BY dataset, system, CASE WHEN system IS NULL THEN target END
            ORDER BY pinned_at DESC) = 1""",
    "labels": """FROM stored_labels QUALIFY row_number() OVER (
        PARTITION BY run_id, golden_id, metric ORDER BY labelled_at DESC) = 1""",
}
_ASKS_FOR_THE_CATALOGUE = re.compile(r"\bshow\b|information_schema|duckdb_|sqlite_|pragma", re.I)


class Unreadable(InputError):
    """DuckDB's own message seldom names the file."""


def views_named(sql: str) -> list[str]:
    """Making a view opens all its files, so only these are made."""
    words = set(re.findall(r"\w+", sql.lower()))
    return [view for view in _VIEWS if view in words or _ASKS_FOR_THE_CATALOGUE.search(sql)]


def run_query(
    sql: str,
    parameters: Sequence[Any],
    files: Callable[[str], list[Path]],
    unfinished: list[Row],
) -> pa.Table:
    """Raises Unreadable if the fault may lie in a file and not in the query."""
    if not sql.strip(" \n\t;"):
        raise InputError(f"The query is empty. The views are: {', '.join(_VIEWS)}.")
    wanted = views_named(sql)
    config: dict[str, Any] = {"autoinstall_known_extensions": False}
    with duckdb.connect(config=config) as database:
        database.execute("SET TimeZone = 'UTC'; SET python_enable_replacements = false")
        if "runs" in wanted:
            database.register("given", pa.Table.from_pylist(unfinished, SCHEMAS["runs"]))
            database.execute("CREATE SCHEMA work; CREATE TABLE work.unfinished AS FROM given")
            database.unregister("given")
        try:
            for view in wanted:
                database.execute(f"CREATE VIEW {view} AS {_definition(view, files)}")
            result = database.sql(sql, params=list(parameters) or None)
            if result is None:
                return pa.table({})
            # Selecting again renames a repeated column, which a row object would otherwise lose.
            repeated = len(set(result.columns)) < len(result.columns)
            return (result.select("*") if repeated else result).to_arrow_table()
        except (duckdb.ProgrammingError, duckdb.DataError) as error:
            is_files = isinstance(error, duckdb.InvalidInputException)
            raise (Unreadable if is_files else InputError)(_explain(error)) from None
        except (duckdb.Error, OSError, pa.ArrowException) as error:
            raise Unreadable(str(error).strip()) from None


def _definition(view: str, files: Callable[[str], list[Path]]) -> str:
    sql = _VIEWS[view]
    sources = [
        f"stored_{table} AS NOT MATERIALIZED ({_source(table, files(table))})"
        for table in sorted(set(re.findall(r"stored_(\w+)", sql)))
    ]
    return f"WITH {', '.join(sources)} FROM ({sql})"


def _source(table: str, paths: list[Path]) -> str:
    """Always has every column, also with no file or only files from before a column was added."""
    columns = ", ".join(f'NULL::{_sql_type(f.type)} AS "{f.name}"' for f in SCHEMAS[table])
    empty = f"SELECT {columns} WHERE false"
    if not paths:
        return empty
    listed = ", ".join("'" + glob.escape(str(path)).replace("'", "''") + "'" for path in paths)
    return (
        f"{empty} UNION ALL BY NAME "
        f"FROM read_parquet([{listed}], union_by_name = true, hive_partitioning = false)"
    )


def _sql_type(kind: pa.DataType) -> str:
    if pa.types.is_map(kind):
        return "MAP(VARCHAR, VARCHAR)"
    if pa.types.is_struct(kind):
        return f"STRUCT({', '.join(f'{part.name} {_sql_type(part.type)}' for part in kind)})"
    if pa.types.is_list(kind):
        return f"{_sql_type(kind.value_type)}[]"
    return "TIMESTAMPTZ" if pa.types.is_timestamp(kind) else str(kind)


def _explain(error: duckdb.Error) -> str:
    message = str(error).strip()
    if re.search(r"Table with name .* does not exist", message):
        return f"{message.splitlines()[0]} The views are: {', '.join(_VIEWS)}."
    return message
