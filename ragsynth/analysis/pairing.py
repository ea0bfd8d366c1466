"""Lines up two runs, question by question."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ragsynth.analysis.clusters import encode
from ragsynth.analysis.gate import Pairs
from ragsynth.analysis.refusals import is_wrongly_refused
from ragsynth.errors import InputError
from ragsynth.records import Evaluation, Golden, Run, Sample, Score
from ragsynth.text.words import normalise

FAILURE_RATE = "failure_rate"
REFUSAL_RATE = "refusal_rate"
RATES = (FAILURE_RATE, REFUSAL_RATE)

_Scores = dict[str, Score]  # by golden


@dataclass(frozen=True)
class Pairing:
    goldens: tuple[Golden, ...]  # those that both runs hold
    values: dict[str, dict[str, tuple[float, float]]]  # measure, golden: before and after
    clusters: dict[str, str]
    notes: tuple[str, ...]

    def family(self, goldens: Sequence[Golden]) -> list[Pairs]:
        family = []
        for metric, values in self.values.items():
            ids = [golden.golden_id for golden in goldens if golden.golden_id in values]
            base, new = np.array([values[each] for each in ids], dtype=float).reshape(-1, 2).T
            # A fault on every question is no accident of which documents were drawn.
            outage = metric in RATES and bool(new.all())
            codes = encode(ids if outage else [self.clusters[each] for each in ids])
            family.append(Pairs(metric, base, new, codes, rate=metric in RATES))
        return family


def name_of(run: Run) -> str:
    return run.label or run.run_id


def pair(base: Evaluation, new: Evaluation) -> Pairing:
    notes: list[str] = []
    samples = _shared_samples(base, new, notes)
    goldens = tuple(after.golden for _, after in samples.values())
    columns = _shared_columns(base, new, notes)
    values = {
        metric: _scored_pairs(metric, before, after, list(samples), notes)
        for metric, (before, after) in columns.items()
        if _applies(before, after)
    }
    values[FAILURE_RATE] = {
        golden: (before.reply.error is not None, after.reply.error is not None)
        for golden, (before, after) in samples.items()
    }
    if refusals := _refusals(samples, columns):
        values[REFUSAL_RATE] = refusals
    return Pairing(goldens, values, _clusters(goldens, notes), tuple(notes))


def _shared_samples(
    base: Evaluation, new: Evaluation, notes: list[str]
) -> dict[str, tuple[Sample, Sample]]:
    earlier = {sample.golden.golden_id: sample for sample in base.samples}
    same_id = [(earlier[key], s) for s in new.samples if (key := s.golden.golden_id) in earlier]
    shared = {
        after.golden.golden_id: (before, after)
        for before, after in same_id
        if normalise(before.golden.user_input) == normalise(after.golden.user_input)
    }
    if not shared:
        raise InputError(
            f"{name_of(base.run)} and {name_of(new.run)} share no question, so there is nothing "
            "to compare. Evaluate both on the same golden set."
        )
    if len(shared) < max(len(base.samples), len(new.samples)):
        notes.append(
            f"Compared on the {len(shared)} shared questions, of {len(base.samples)} in the base "
            f"run and {len(new.samples)} in the new one."
        )
    if reworded := len(same_id) - len(shared):
        notes.append(f"Left out {reworded} whose id is the same but whose question differs.")
    return shared


def _shared_columns(
    base: Evaluation, new: Evaluation, notes: list[str]
) -> dict[str, tuple[_Scores, _Scores]]:
    # The first release recorded no surroundings, so its runs are taken to share the other's.
    whole = base.run.servers is not None and new.run.servers is not None
    before, after = _by_fingerprint(base, whole), _by_fingerprint(new, whole)
    if lone := sorted(before.keys() ^ after.keys()):
        notes.append(f"Scored in one run only, so not compared: {', '.join(lone)}.")
    columns, unlike = {}, []
    for metric in (metric for metric in after if metric in before):
        alike = [(before[metric][f], s) for f, s in after[metric].items() if f in before[metric]]
        if alike:
            # Of two tiers, the one that saw the most questions.
            columns[metric] = max(alike, key=lambda sides: len(sides[0].keys() & sides[1].keys()))
        else:
            unlike.append(metric)
    if unlike:
        raise InputError(
            f"{name_of(base.run)} and {name_of(new.run)} have different fingerprints for "
            f"{', '.join(unlike)}: the judge, its prompts or the metric's settings changed, so "
            "the scores cannot be compared. Add --rescore to judge both again with today's judge."
        )
    return columns


def _by_fingerprint(evaluation: Evaluation, whole: bool) -> dict[str, dict[str, _Scores]]:
    found: dict[str, dict[str, _Scores]] = {}
    for score in evaluation.scores:
        fingerprint = score.fingerprint if whole else score.fingerprint.partition("-")[0]
        column = found.setdefault(score.metric, {}).setdefault(fingerprint, {})
        column[score.golden_id] = score
    return found


def _applies(before: _Scores, after: _Scores) -> bool:
    return any(score.status != "not_applicable" for score in (*before.values(), *after.values()))


def _scored_pairs(
    metric: str, before: _Scores, after: _Scores, goldens: Sequence[str], notes: list[str]
) -> dict[str, tuple[float, float]]:
    both = {key: (before[key], after[key]) for key in goldens if key in before and key in after}
    if lost := sum("judge_failed" in (old.status, now.status) for old, now in both.values()):
        notes.append(f"{metric}: the judge failed on {lost} of {len(both)} pairs, left out here.")
    return {
        golden: (old.value, now.value)
        for golden, (old, now) in both.items()
        if old.value is not None and now.value is not None
    }


def _refusals(
    samples: Mapping[str, tuple[Sample, Sample]], columns: Mapping[str, tuple[_Scores, _Scores]]
) -> dict[str, tuple[float, float]]:
    """Pairs the refusals on the questions that have an answer and that both systems replied to."""

    def refused(golden: str, side: int) -> bool:
        scores = (sides[side][golden] for sides in columns.values() if golden in sides[side])
        return is_wrongly_refused(samples[golden][side], scores)

    # A target that gives contexts alone does not refuse.
    if not all(
        any(s[side].reply.response is not None for s in samples.values()) for side in (0, 1)
    ):
        return {}
    return {
        golden: (refused(golden, 0), refused(golden, 1))
        for golden, (before, after) in samples.items()
        if after.golden.answerable and before.reply.error is None and after.reply.error is None
    }


def _clusters(goldens: Sequence[Golden], notes: list[str]) -> dict[str, str]:
    clusters = {golden.golden_id: golden.cluster for golden in goldens}
    count = len(set(clusters.values()))
    sources = {g.cluster for g in goldens if g.cluster != g.golden_id}
    if len(sources) == 1 and len(goldens) > count and not any(g.group for g in goldens):
        notes.append(
            "The questions come from one document, so each counts by itself and the result "
            "holds for that document only."
        )
        return {golden: golden for golden in clusters}
    if count < min(5, len(goldens)):
        notes.append(
            f"The questions fall into only {count} document(s) or group(s), which is too few to "
            "tell most changes from chance. Add questions from more."
        )
    return clusters
