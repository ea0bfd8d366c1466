"""Records as rows of the stored tables, and back."""

from collections.abc import Iterable, Iterator
from dataclasses import fields
from typing import Any, TypeVar

from ragsynth.records import (
    Call,
    Corpus,
    Evidence,
    Golden,
    Measure,
    Reject,
    Reply,
    Sample,
    Score,
    Turn,
    as_messages,
)
from ragsynth.store.tables import Row
from ragsynth.store.work import adapter

Record = TypeVar("Record")
Tables = dict[str, Iterable[Row]]

_Spans = tuple[Evidence, ...]


def record(kind: type[Record], row: Row, **more: Any) -> Record:
    shape: Any = kind
    # A list column is NULL in the rows that were written before it was added.
    values = {
        field.name: () if row[field.name] is None and field.default == () else row[field.name]
        for field in fields(shape)
        if field.name in row
    }
    made: Record = shape(
        **{name: tuple(v) if isinstance(v, list) else v for name, v in (values | more).items()}
    )
    return made


def corpus_tables(corpus: Corpus) -> Tables:
    return {"documents": map(vars, corpus.documents), "chunks": map(vars, corpus.chunks)}


def set_tables(
    goldens: list[Golden], rejects: Iterable[Reject], card: Iterable[Measure] = ()
) -> Tables:
    return {
        "goldens": map(_golden_row, goldens),
        "evidence": (
            {"golden_id": golden.golden_id, **vars(span)}
            for golden in goldens
            for span in golden.evidence
        ),
        "rejects": map(vars, rejects),
        "quality": map(vars, card),
    }


def score_tables(samples: Iterable[Sample], scores: Iterable[Score]) -> Tables:
    """`scores` is gone through once for each table that is made from them."""
    return {
        "replies": map(_reply_row, samples),
        "scores": map(vars, scores),
        "verdicts": (row for score in scores for row in _verdict_rows(score)),
    }


def call_rows(calls: Iterable[Call]) -> Iterator[Row]:
    return ({**vars(c), "tokens": c.prompt_tokens + c.completion_tokens} for c in calls)


def sample_of(row: Row) -> Sample:
    evidence = adapter(_Spans).validate_json(row["evidence"])
    return Sample(golden_of(row, evidence), record(Reply, row))


def golden_of(row: Row, evidence: Iterable[Evidence]) -> Golden:
    history = [Turn(**turn) for turn in row.get("history") or ()]
    return record(Golden, row, evidence=list(evidence), history=history)


def _golden_row(golden: Golden) -> Row:
    derived = {"reference_contexts": golden.reference_contexts}
    return {**vars(golden), **derived, "history": as_messages(golden.history)}


def _reply_row(sample: Sample) -> Row:
    """A reply carries its golden, so that a run can be judged again without its set."""
    spans = sample.golden.evidence
    return {
        **_golden_row(sample.golden),
        **vars(sample.reply),
        "doc_id": next((span.doc_id for span in spans if span.doc_id), None),
        "evidence": adapter(_Spans).dump_json(spans).decode(),
    }


def _verdict_rows(score: Score) -> Iterator[Row]:
    owner = {"golden_id": score.golden_id, "metric": score.metric, "judge": score.judge}
    for position, verdict in enumerate(score.verdicts, 1):
        yield {**owner, "position": position, **vars(verdict)}
