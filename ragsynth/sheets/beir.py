"""BEIR's sets, whose queries and judgements of relevance lie in two files."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from ragsynth.errors import InputError
from ragsynth.progress import log
from ragsynth.sheets.cells import as_text
from ragsynth.sheets.formats import read_rows
from ragsynth.sheets.rows import Row

_QUERIES = "queries.jsonl"
_JUDGEMENT = ("query-id", "corpus-id", "score")
_SPLITS = ("test", "dev", "validation", "train")


def files_of(path: Path) -> tuple[Path, Path] | None:
    """Returns the queries and the judgements, given either one or their folder."""
    if path.is_file() and "qrels" in (path.parent.name, path.stem[:5]):
        beside = (folder / _QUERIES for folder in (path.parent, path.parent.parent))
        return next(((queries, path) for queries in beside if queries.is_file()), None)
    folder = path.parent if path.name == _QUERIES else path
    if not (folder / _QUERIES).is_file():
        return None
    splits = [*sorted(folder.glob("qrels/*.*")), *sorted(folder.glob("qrels*.*"))]
    named = [each for name in _SPLITS for each in splits if name in each.stem]
    return (folder / _QUERIES, (named or splits)[0]) if splits else None


def rows(queries: Path, judgements: Path) -> Iterator[Row]:
    relevant: dict[str, list[str]] = defaultdict(list)
    for row in read_rows(judgements, _JUDGEMENT):
        query, document, score = (as_text(row.values.get(name)) for name in _JUDGEMENT)
        try:
            relevant[query] += [document] if float(score or 1) > 0 else []
        except ValueError:
            raise row.problem("score", f"'{score[:40]}' is not a number.") from None
    sources = {"id": "_id", "user_input": "text", "reference_context_ids": judgements.name}
    unjudged = 0
    for row in read_rows(queries, ("_id", "text")):
        key = as_text(row.values.pop("_id", None))
        if not (ids := relevant.pop(key, None)):
            unjudged += 1
            continue
        found = {
            "id": key,
            "user_input": row.values.pop("text", None),
            "reference_context_ids": ids,
        }
        yield Row(row.where, {k: v for k, v in row.values.items() if v} | found, sources, "BEIR")
    if lost := [query for query, ids in relevant.items() if ids]:
        raise InputError(f"{judgements} judges the query '{lost[0]}', which {queries} lacks.")
    if unjudged:
        log.info(
            "%d queries have no relevant document in %s and are left out.", unjudged, judgements
        )
