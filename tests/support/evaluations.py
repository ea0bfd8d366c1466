"""Evaluations made from literal scores, for the logic that reads them."""

from datetime import UTC, datetime

from ragsynth.analysis.diagnosis import diagnose
from ragsynth.analysis.estimates import estimate
from ragsynth.records import Evaluation, Golden, Reply, Run, Sample, Score


def score(golden, value, metric="faithfulness", judge="local", status=None, verdicts=()):
    status = status or ("not_applicable" if value is None else "scored")
    return Score(str(golden), metric, value, status, None, judge, f"by_{judge}", verdicts)


def assemble(samples, scores, name="run", **fields):
    fields = {"status": "complete", "started_at": datetime(2026, 3, 1, tzinfo=UTC)} | fields
    own = {sample.golden.golden_id: [] for sample in samples}
    for each in scores:
        own[each.golden_id].append(each)
    return Evaluation(
        Run(run_id=name, kind="evaluate", **fields),
        tuple(samples),
        tuple(each for rows in own.values() for each in rows),
        tuple(estimate(scores, {s.golden.golden_id: s.golden.cluster for s in samples})),
        tuple(filter(None, (diagnose(s, own[s.golden.golden_id]) for s in samples))),
    )


def evaluation(values, name="run", golden=None, reply=None, judge="local", **fields):
    """`values` are faithfulness scores; `golden` and `reply` give a row's fields by its number."""
    samples, scores = [], []
    for at, value in enumerate(values):
        asked = {"golden_id": str(at), "user_input": f"Question {at}?"}
        asked |= golden(at) if golden else {}
        said = {"response": "It opens at noon.", "retrieved_contexts": ("It opens at noon.",)}
        said |= reply(at) if reply else {}
        samples.append(Sample(Golden(**asked), Reply(**said)))
        status = "target_failed" if said.get("error") else None
        scores.append(score(asked["golden_id"], value, judge=judge, status=status))
    return assemble(samples, scores, name, **fields)
