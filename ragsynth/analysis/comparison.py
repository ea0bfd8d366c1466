"""Compares one base run with one or more candidates, to tell whether the system got worse."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ragsynth.analysis.clusters import EPSILON
from ragsynth.analysis.gate import Change, Status, decide
from ragsynth.analysis.limits import Limit, Side, limits_of, side_of
from ragsynth.analysis.losses import (
    DocumentLoss,
    NewFault,
    follow_up_note,
    losses,
    new_faults,
    worst_documents,
)
from ragsynth.analysis.pairing import Pairing, name_of, pair
from ragsynth.analysis.ranking import Ranking, rank
from ragsynth.analysis.rates import FAILURE_RATE, RATES, judge_fails_more
from ragsynth.analysis.slices import split, turn_of
from ragsynth.errors import InputError
from ragsynth.records import Evaluation, Run
from ragsynth.settings.gates import CompareSettings

FALLS_SHOWN = 5
_WORST_FIRST: tuple[Status, ...] = ("regressed", "inconclusive", "improved", "unchanged")


@dataclass(frozen=True)
class Fall:
    metric: str
    golden_id: str
    user_input: str
    base: float
    new: float


@dataclass(frozen=True)
class Slice:
    value: str
    changes: tuple[Change, ...]


@dataclass(frozen=True)
class ComparedRun:
    run: Side
    status: Status
    failed: bool
    headline: str
    n_shared: int
    n_clusters: int
    changes: tuple[Change, ...]
    falls: tuple[Fall, ...]
    slices: tuple[Slice, ...]
    meta: dict[str, tuple[str | None, str | None]]  # the values that differ: base, new
    notes: tuple[str, ...]
    limits: tuple[Limit, ...]
    new_faults: tuple[NewFault, ...]
    documents: tuple[DocumentLoss, ...]  # those that lost most
    turns: tuple[Slice, ...] = ()  # first turns beside follow-ups, where there are both


@dataclass(frozen=True)
class Comparison:
    failed: bool
    headline: str
    base: Side
    candidates: tuple[ComparedRun, ...]
    tolerance: float
    strict: bool
    rule: str
    by: str | None
    ranking: Ranking | None = None  # with several candidates

    def __bool__(self) -> bool:
        """It is true if the gate passed, so that a bare `assert` cannot pass a regression."""
        return not self.failed

    def __repr__(self) -> str:
        return f"<Comparison: {self.headline}>"


def compare_runs(
    base: Evaluation,
    new: Sequence[Evaluation],
    settings: CompareSettings,
    by: str | None = None,
    notes: Sequence[str] = (),
) -> Comparison:
    """Each candidate gets the verdict that it would get alone."""
    candidates = tuple(_candidate(base, each, settings, by, [*notes]) for each in new)
    headline = candidates[0].headline
    if len(candidates) > 1:
        verdicts = ", ".join(f"{each.run.name} {verdict_of(each)}" for each in candidates)
        headline = " ".join(f"Against {name_of(base.run)}: {verdicts}.".split())
    return Comparison(
        failed=any(each.failed for each in candidates),
        headline=headline,
        base=side_of(base),
        candidates=candidates,
        tolerance=settings.tolerance,
        strict=settings.strict,
        rule=settings.rule,
        by=by,
        ranking=rank([base, *new], settings.budget) if len(new) > 1 else None,
    )


def fails(status: Status, strict: bool) -> bool:
    return status == "regressed" or (strict and status == "inconclusive")


def in_words(status: Status) -> str:
    return "no worse" if status == "unchanged" else status


def verdict_of(candidate: ComparedRun) -> str:
    is_past = candidate.status != "regressed" and not all(each.kept for each in candidate.limits)
    return "past a limit" if is_past else in_words(candidate.status)


def failed_by_target(evaluation: Evaluation) -> bool:
    """A run also fails when its judge does, and that is no fault of the system under test."""
    unanswered = sum(sample.reply.error is not None for sample in evaluation.samples)
    unjudged = {score.golden_id for score in evaluation.scores if score.status == "judge_failed"}
    return evaluation.run.status == "failed" and unanswered >= len(unjudged)


def _candidate(
    base: Evaluation, new: Evaluation, settings: CompareSettings, by: str | None, notes: list[str]
) -> ComparedRun:
    for each in (base, new):
        if not each.samples:
            raise InputError(f"{name_of(each.run)} failed before it had replies: {each.run.reason}")
    pairing = pair(base, new)
    changes = decide(pairing.family(pairing.goldens), settings)
    notes += pairing.notes
    if base.run.status == "failed":
        notes.append(f"The base run failed: {base.run.reason}")
    if failed_by_target(new):
        notes.append(f"The new run failed, which is a regression by itself: {new.run.reason}")
        changes = [
            replace(c, status="regressed") if c.metric == FAILURE_RATE else c for c in changes
        ]
    elif new.run.status == "failed":
        raise _unjudged(new, f"its judge failed. {new.run.reason}")
    status = min((change.status for change in changes), key=_WORST_FIRST.index)
    if status != "regressed" and (fault := judge_fails_more(pairing.rows)):
        raise _unjudged(new, fault)
    if status != "regressed" and not any(c.n_pairs for c in changes if c.metric not in RATES):
        raise InputError(
            f"{name_of(base.run)} and {name_of(new.run)} share no scored metric. "
            "Add --rescore to score both with the same ones."
        )
    limits, lost = tuple(limits_of(new, settings)), losses(pairing)
    notes += filter(None, [follow_up_note(pairing, lost)])
    has_both = len(set(map(turn_of, pairing.goldens))) > 1 and by != "turn"
    return ComparedRun(
        run=side_of(new),
        status=status,
        failed=fails(status, settings.strict) or not all(each.kept for each in limits),
        headline=_headline(base.run, new.run, status, changes, limits),
        n_shared=len(pairing.rows),
        n_clusters=len(set(pairing.clusters.values())),
        changes=tuple(changes),
        falls=_falls(pairing),
        slices=_slices(pairing, by, settings) if by else (),
        meta=_meta(base, new, notes),
        notes=tuple(note.strip() for note in notes),
        limits=limits,
        new_faults=new_faults(lost),
        documents=worst_documents(pairing, lost),
        turns=_slices(pairing, "turn", settings) if has_both else (),
    )


def _unjudged(new: Evaluation, why: str) -> InputError:
    return InputError(
        f"{name_of(new.run)} cannot be passed, since {why.rstrip('.')}. Mend that, and add "
        "--rescore to judge its replies again."
    )


def _meta(
    base: Evaluation, new: Evaluation, notes: list[str]
) -> dict[str, tuple[str | None, str | None]]:
    old, now = base.run.meta, new.run.meta
    keys = sorted(key for key in {*old, *now} if old.get(key) != now.get(key))
    if len(changed := [key for key in keys if key in old and key in now]) > 1:
        notes.append(
            f"Warning: more than one setting changed ({', '.join(changed)}), so a difference "
            "cannot be put down to any one of them."
        )
    return {key: (old.get(key), now.get(key)) for key in keys}


def _headline(
    before: Run, after: Run, status: Status, changes: Sequence[Change], limits: Sequence[Limit]
) -> str:
    new = name_of(after)
    # Every run of a schedule has the same label.
    base = before.run_id if name_of(before) == new else name_of(before)

    def listed(wanted: Status) -> str:
        return ", ".join(
            change.metric + ("" if change.difference is None else f" {change.difference:+.2f}")
            for change in changes
            if change.status == wanted
        )

    line = {
        "regressed": f"{new} regressed against {base}: {listed('regressed')}.",
        "inconclusive": f"{new} is inconclusive against {base}: {listed('inconclusive')}.",
        "improved": f"{new} improved on {base}: {listed('improved')}.",
        "unchanged": f"{new} is no worse than {base}.",
    }[status]
    if status == "inconclusive" and listed("improved"):
        line += f" Better: {listed('improved')}."
    if status == "inconclusive" and (unsettled := [c for c in changes if c.not_excluded]):
        worst = max(unsettled, key=lambda change: change.not_excluded or 0)
        line += (
            f" A {'rise' if worst.metric in RATES else 'drop'} of {worst.not_excluded:.2f} in "
            f"{worst.metric} cannot be excluded; about {worst.questions_needed:,} questions would "
            "settle it."
        )
    if broken := [each.message for each in limits if not each.kept]:
        more = f"; and {len(broken) - 3} more" if len(broken) > 3 else ""
        line = f"{new} is past a limit: {'; '.join(broken[:3])}{more}. {line}"
    return " ".join(line.split())


def _falls(pairing: Pairing) -> tuple[Fall, ...]:
    questions = {golden.golden_id: golden.user_input for golden in pairing.goldens}
    falls: list[Fall] = []
    for metric in pairing.values:
        values, sign = pairing.best_known(metric), -1 if metric in RATES else 1
        drops = {golden: sign * (old - now) for golden, (old, now) in values.items()}
        worst = sorted(drops, key=lambda golden: -drops[golden])[:FALLS_SHOWN]
        falls += [
            Fall(metric, golden, questions[golden], *map(float, values[golden]))
            for golden in worst
            if drops[golden] > EPSILON
        ]
    return tuple(falls)


def _slices(pairing: Pairing, by: str, settings: CompareSettings) -> tuple[Slice, ...]:
    """All slices form one family, so that many small ones do not turn up a false regression."""
    if by in ("document", "doc_id", "group"):
        # Such a slice speaks of its own cluster alone, so there each question counts.
        pairing = replace(pairing, clusters={golden: golden for golden in pairing.clusters})
    cells = [
        (value, pairs)
        for value, goldens in split(pairing.goldens, by).items()
        for pairs in pairing.family(goldens)
        if len(pairs.base)
    ]
    found: dict[str, list[Change]] = {}
    for (value, _), change in zip(cells, decide([p for _, p in cells], settings), strict=True):
        found.setdefault(value, []).append(change)
    return tuple(Slice(value, tuple(changes)) for value, changes in found.items())
