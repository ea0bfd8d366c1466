"""The ways in which a question drops out of the means. A rise in any of them fails the gate."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ragsynth.analysis.gate import ALPHA, Pairs, p_worse
from ragsynth.analysis.refusals import declined, is_wrongly_refused
from ragsynth.metrics.catalogue import METRICS
from ragsynth.records import Run, Sample, Score

FAILURE_RATE = "failure_rate"
REFUSAL_RATE = "refusal_rate"
MISSING_RATE = "missing_rate"
RATES = (FAILURE_RATE, REFUSAL_RATE, MISSING_RATE)

# The parts of a reply, by their settings under [target].
_PARTS = {"answer": "response", "contexts": "retrieved_contexts", "ids": "retrieved_context_ids"}

Values = dict[str, tuple[float, float]]  # by golden: before and after


class Row(NamedTuple):
    sample: Sample
    scores: Sequence[Score]


Rows = Mapping[str, tuple[Row, Row]]


def fault_rates(rows: Rows, new: Run, notes: list[str]) -> dict[str, Values]:
    rates: dict[str, Values] = {
        FAILURE_RATE: {
            golden: (before.sample.reply.error is not None, after.sample.reply.error is not None)
            for golden, (before, after) in rows.items()
        }
    }
    replied = {golden: row for golden, row in rows.items() if not any(rates[FAILURE_RATE][golden])}
    # A target that gives contexts alone does not refuse.
    refusals: Values = {
        golden: (is_wrongly_refused(*before), is_wrongly_refused(*after))
        for golden, (before, after) in replied.items()
        if after.sample.golden.answerable
        if None not in (before.sample.reply.response, after.sample.reply.response)
    }
    if refusals:
        rates[REFUSAL_RATE] = refusals
    wanted = _wanted_parts(replied, new)
    lost = {
        golden: ([*lacks(before, after, wanted)], [*lacks(after, before, wanted)])
        for golden, (before, after) in replied.items()
    }
    if any(before != after for before, after in lost.values()):
        rates[MISSING_RATE] = {golden: (bool(b), bool(a)) for golden, (b, a) in lost.items()}
    if newly := Counter(after[0] for before, after in lost.values() if after and not before):
        listed = ", ".join(f"{what} ({count})" for what, count in newly.most_common())
        notes.append(f"Replies that lost a part, or a metric's value: {listed}.")
    return rates


def lacks(row: Row, other: Row, wanted: Sequence[str] = ()) -> Iterator[str]:
    """Yields the parts that a reply lacks, and then the metrics that only its other has."""
    golden, theirs = row.sample.golden, other.sample.golden
    yield from (part for part in wanted if getattr(row.sample.reply, _PARTS[part]) is None)
    is_same = (golden.reference, len(golden.hops)) == (theirs.reference, len(theirs.hops))
    if is_same and golden.answerable and declined(*row) != "wholly":
        valued = {(s.metric, s.judge) for s in other.scores if s.value is not None}
        unscored = (
            s for s in row.scores if s.status == "not_applicable" and not _is_off(s, wanted)
        )
        yield from (s.metric for s in unscored if (s.metric, s.judge) in valued)


def judge_fails_more(rows: Rows) -> str | None:
    """Says so if the judge failed significantly more often on the new run's replies."""
    worst = None
    for judge in {s.judge for _, after in rows.values() for s in after.scores}:
        seen = [
            [[s for s in side.scores if s.judge == judge] for side in row] for row in rows.values()
        ]
        failed = [
            [[s.reason for s in side if s.status == "judge_failed"] for side in row]
            for row in seen
            if all(row)
        ]
        base, new = np.array([[bool(b), bool(a)] for b, a in failed], dtype=float).reshape(-1, 2).T
        if p_worse(Pairs("", base, new, np.arange(len(new)), rate=True)) <= ALPHA:
            [(reason, _)] = Counter(after[0] for _, after in failed if after).most_common(1)
            worst = (
                f"its judge failed on {new.sum():.0f} of {len(new)} questions, against "
                f"{base.sum():.0f} before. Most often: {reason}"
            )
    return worst


def _wanted_parts(rows: Rows, new: Run) -> list[str]:
    """Returns the parts that the base run got, but for those that the user has switched off."""
    target = json.loads(new.settings).get("target", {})
    samples = [before.sample for before, _ in rows.values()]
    return [
        part
        for part, name in _PARTS.items()
        if target.get(part) != ""
        and any(
            getattr(s.reply, name) and (part != "ids" or s.golden.reference_context_ids)
            for s in samples
        )
    ]


def _is_off(score: Score, wanted: Sequence[str]) -> bool:
    """The metric needs a part that the user has switched off."""
    needs = METRICS[score.metric].needs.split() if score.metric in METRICS else ()
    parts = {"response": "answer", "contexts": "contexts", "ids": "ids"}
    return any(parts[need] not in wanted for need in needs if need in parts)
