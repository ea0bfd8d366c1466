"""Lines up two runs, question by question."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np

from ragsynth.analysis.clusters import clusters_of, encode
from ragsynth.analysis.gate import Pairs
from ragsynth.analysis.ppi import FEWEST_FOR_A_WEIGHT, corrected_pairs
from ragsynth.analysis.rates import RATES, Row, Values, fault_rates
from ragsynth.analysis.slices import LABELLED
from ragsynth.errors import InputError
from ragsynth.records import Evaluation, Golden, Run, Sample, Score
from ragsynth.settings import LOCAL
from ragsynth.text.words import normalise

_BY_LENGTH = ("string_recall", "string_precision")  # they match whole texts
_OTHER_SIZE = 1.25  # times the mean length of a context
_Scores = dict[str, Score]  # by golden
_Tier = tuple[_Scores, _Scores]  # what one judge said before and after


@dataclass(frozen=True)
class Pairing:
    rows: dict[str, tuple[Row, Row]]  # by golden, with the scores that can be compared
    values: dict[str, Values]  # by measure
    costly: dict[str, Values]  # by metric: an LLM's scores, where it judged a share
    clusters: dict[str, str]
    notes: tuple[str, ...]

    @property
    def goldens(self) -> list[Golden]:
        """These are the new run's, with any labels that only the base run's replies have."""
        goldens = []
        for before, after in self.rows.values():
            labels = {k: v for k, v in before.sample.golden.tags.items() if k.startswith(LABELLED)}
            golden = after.sample.golden
            goldens.append(replace(golden, tags=labels | golden.tags) if labels else golden)
        return goldens

    def family(self, goldens: Sequence[Golden]) -> list[Pairs]:
        return [self._pairs(metric, goldens) for metric in self.values]

    def best_known(self, metric: str) -> Values:
        return self.values[metric] | self.costly.get(metric, {})

    def _pairs(self, metric: str, goldens: Sequence[Golden]) -> Pairs:
        values, costly = self.values[metric], self.costly.get(metric, {})
        ids = [golden.golden_id for golden in goldens if golden.golden_id in values]
        rows = np.array([values[each] for each in ids], dtype=float).reshape(-1, 2)
        truth = np.array([costly[each] for each in ids if each in costly], dtype=float)
        judged = None
        if len(truth) >= FEWEST_FOR_A_WEIGHT and (np.diff(rows).any() or np.diff(truth).any()):
            judged = len(truth)
        if len(truth) >= FEWEST_FOR_A_WEIGHT:
            rows = corrected_pairs(rows, truth, np.array([each in costly for each in ids]))
        base, new = rows.T
        # A fault on every question is no accident of which documents were drawn.
        outage = metric in RATES and bool(new.all())
        codes = encode(ids if outage else [self.clusters[each] for each in ids])
        return Pairs(metric, base, new, codes, metric in RATES, judged)


def name_of(run: Run) -> str:
    return run.label or run.run_id


def pair(base: Evaluation, new: Evaluation) -> Pairing:
    notes: list[str] = []
    samples = _shared_samples(base, new, notes)
    columns = _shared_columns(base, new, notes)
    if "evidence_recall" in columns and _is_rechunked(samples.values()):
        for metric in (metric for metric in _BY_LENGTH if columns.pop(metric, None)):
            notes.append(f"{metric} is not compared, since it follows the size of the chunks.")
    notes += _changed_models(base.run, new.run)
    scores: dict[tuple[str, int], list[Score]] = defaultdict(list)
    for tier in (tier for tiers in columns.values() for tier in tiers):
        for side, column in enumerate(tier):
            for golden, score in column.items():
                scores[golden, side].append(score)
    rows = {
        golden: (Row(before, scores[golden, 0]), Row(after, scores[golden, 1]))
        for golden, (before, after) in samples.items()
    }
    values, costly = {}, {}
    for metric, (fullest, *others) in columns.items():
        if _applies(*fullest):
            values[metric] = _scored_pairs(metric, *fullest, list(samples), notes)
            for tier in others:
                costly[metric] = _scored_pairs(metric, *tier, list(values[metric]), notes)
    values |= fault_rates(rows, new.run, notes)
    goldens = [after.golden for _, after in samples.values()]
    return Pairing(rows, values, costly, _clusters(goldens, notes), tuple(notes))


def _shared_samples(
    base: Evaluation, new: Evaluation, notes: list[str]
) -> dict[str, tuple[Sample, Sample]]:
    earlier = {sample.golden.golden_id: sample for sample in base.samples}
    same_id = [(earlier[key], s) for s in new.samples if (key := s.golden.golden_id) in earlier]
    shared = {
        after.golden.golden_id: (before, after)
        for before, after in same_id
        if normalise(before.golden.user_input) == normalise(after.golden.user_input)
        # A run that recorded no history may still have been asked the same.
        if len({before.golden.history, after.golden.history} - {()}) < 2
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


def _shared_columns(base: Evaluation, new: Evaluation, notes: list[str]) -> dict[str, list[_Tier]]:
    """Of two tiers, the one that saw the most questions comes first."""
    # The first release recorded no surroundings, so its runs are taken to share the other's.
    whole = base.run.servers is not None and new.run.servers is not None
    before, after = _by_fingerprint(base, whole), _by_fingerprint(new, whole)
    if lone := sorted(before.keys() ^ after.keys()):
        notes.append(f"Scored in one run only, so not compared: {', '.join(lone)}.")
    columns, unlike = {}, []
    for metric in (metric for metric in after if metric in before):
        alike = [(before[metric][f], s) for f, s in after[metric].items() if f in before[metric]]
        if alike:
            columns[metric] = sorted(alike, key=_precedence, reverse=True)
        else:
            unlike.append(metric)
    if unlike:
        raise InputError(
            f"{name_of(base.run)} and {name_of(new.run)} have different fingerprints for "
            f"{', '.join(unlike)}: the judge, its prompts or the metric's settings changed, so "
            "the scores cannot be compared. Add --rescore to judge both again with today's judge."
        )
    return columns


def _is_rechunked(pairs: Iterable[tuple[Sample, Sample]]) -> bool:
    sides = zip(*pairs, strict=True)
    lengths = [[len(text) for sample in side for text in sample.contexts] for side in sides]
    return all(lengths) and max(map(fmean, lengths)) > _OTHER_SIZE * min(map(fmean, lengths))


def _changed_models(base: Run, new: Run) -> list[str]:
    before = base.served_by or {}
    return [
        f"Another model answered behind the name {name}: {before[name]} in the base run, and {now} "
        "in the new one. To judge both with today's, add --rescore --no-cache."
        for name, now in (new.served_by or {}).items()
        if before.get(name, now) != now
    ]


def _precedence(tier: _Tier) -> tuple[int, bool]:
    before, after = tier
    return len(before.keys() & after.keys()), next(iter(after.values())).judge == LOCAL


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
) -> Values:
    both = {key: (before[key], after[key]) for key in goldens if key in before and key in after}
    if lost := sum("judge_failed" in (old.status, now.status) for old, now in both.values()):
        notes.append(f"{metric}: the judge failed on {lost} of {len(both)} pairs, left out here.")
    return {
        golden: (old.value, now.value)
        for golden, (old, now) in both.items()
        if old.value is not None and now.value is not None
    }


def _clusters(goldens: Sequence[Golden], notes: list[str]) -> dict[str, str]:
    clusters = clusters_of(goldens)
    count = len({golden.cluster for golden in goldens})
    if len(set(clusters.values())) > count:
        notes.append(
            "The questions come from one document, so each counts by itself and the result "
            "holds for that document only."
        )
    elif count < min(5, len(goldens)):
        notes.append(
            f"The questions fall into only {count} document(s) or group(s), which is too few to "
            "tell any but a large change from chance. Add questions from more."
        )
    return clusters
