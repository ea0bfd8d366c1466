"""Works out a run's figures: what to fix, the share correct, breakdowns and the set's card."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from ragsynth.analysis.clusters import clusters_of
from ragsynth.analysis.diagnosis import ENOUGH, POOR
from ragsynth.analysis.estimates import estimate, leading
from ragsynth.analysis.losses import NewFault
from ragsynth.analysis.slices import column_names, split
from ragsynth.records import Estimate, Evaluation, Measure, Score
from ragsynth.report.blocks import MISSING, Table, interval, number

CORRECT_FROM = {"correctness": ENOUGH, "factual_correctness": POOR}
ROWS_SHOWN = 15

_USUAL_COLUMNS = {"before": "Before filtering", "after": "In the set", "target": "Aim"}
_CARD_COLUMNS = {
    "funnel": {"before": "Candidates", "after": "Kept"},
    "coverage": {"before": "In the corpus", "after": "In the set"},
    "missed_topic": {"before": "Real queries"},
    "made_from": {"after": "Goldens"},
    "closed_book": {"after": "Goldens"},
    "queries": {"after": "Queries"},
    "gap": {"after": "Times asked, with no answer in the documents"},
    "private": {"after": "Queries that held it"},
}


@dataclass(frozen=True)
class Breakdown:
    column: str
    n_values: int
    rows: list[tuple[str, int, Mapping[str, Estimate]]]  # the lowest-scoring values first


def fixes(evaluation: Evaluation) -> list[NewFault]:
    """With no baseline, every fault is new."""
    counts = Counter((each.stage, each.cause, each.advice) for each in evaluation.diagnoses)
    return [NewFault(*fault, count) for fault, count in counts.most_common()]


def blame(faults: Sequence[NewFault]) -> str:
    """Says in a sentence which stage the questions that fell are down to."""
    counts = Counter[str]()
    for fault in faults:
        counts[fault.stage] += fault.questions
    if not counts:
        return "No question fell by much."
    names = {"target": "the target's replies", "your own": "a metric of your own"}
    (stage, most), *others = ((names.get(s, s), n) for s, n in counts.most_common())
    fell = f"{counts.total():,} question{'s' * (counts.total() > 1)} fell"
    if not others:
        return f"{fell}, because of {stage}."
    return (
        f"{fell}: {most:,} because of {stage}, "
        + ", ".join(f"{n:,} of {s}" for s, n in others)
        + "."
    )


def stages(evaluation: Evaluation) -> dict[str, int]:
    """Counts every question under the stage that let it down, or else as fine."""
    low = Counter[str](diagnosis.stage for diagnosis in evaluation.diagnoses)
    return {"fine": len(evaluation.samples) - low.total(), **dict(low.most_common())}


def share_correct(evaluation: Evaluation) -> Estimate | None:
    scored = {each.metric for each in evaluation.estimates}
    metric = next((name for name in CORRECT_FROM if name in scored), "")
    passes = (
        s if s.value is None else replace(s, value=float(s.value >= CORRECT_FROM[metric]))
        for s in evaluation.scores
        if s.metric == metric
    )
    found = leading(estimate(passes, _clusters(evaluation))).get(metric)
    return found if found and found.mean is not None else None


def breakdowns(evaluation: Evaluation) -> Iterator[Breakdown]:
    goldens = [sample.golden for sample in evaluation.samples]
    clusters = _clusters(evaluation)
    scores: dict[str, list[Score]] = defaultdict(list)
    for score in evaluation.scores:
        scores[score.golden_id].append(score)
    for column in column_names(goldens):
        parts = split(goldens, column)
        # One value, or a value for nearly every question, breaks nothing down.
        if not 1 < len(parts) <= len(goldens) * 0.8:
            continue
        rows: list[tuple[str, int, Mapping[str, Estimate]]] = []
        # A document's row speaks of that document alone, so there each question counts.
        within = {} if column in ("document", "group") else clusters
        for value, members in parts.items():
            theirs = (score for golden in members for score in scores[golden.golden_id])
            rows.append((value, len(members), leading(estimate(theirs, within))))
        rows.sort(key=lambda row: _overall(row[2]))
        yield Breakdown(column, len(parts), rows[:ROWS_SHOWN])


def counts_of(found: Estimate) -> str:
    """Accounts for every question."""
    if found.estimator == "ppi":
        return f"{found.judge} on {found.n_scored}, with the local judge on all {found.n_total}"
    others = {
        "not applicable": found.n_not_applicable,
        "target failed": found.n_target_failed,
        "judge failed": found.n_judge_failed,
    }
    parts = [f"{count} {status}" for status, count in others.items() if count]
    return ", ".join([f"{found.n_scored} of {found.n_total} scored", *parts])


def range_of(found: Estimate) -> str:
    return "no interval" if found.ci_low is None else interval(found.ci_low, found.ci_high)


def quality_tables(card: Sequence[Measure]) -> dict[str, Table]:
    tables = {}
    for section in dict.fromkeys(line.section for line in card):
        lines = [line for line in card if line.section == section]
        titles = _CARD_COLUMNS.get(section, _USUAL_COLUMNS)
        columns = [c for c in titles if any(getattr(line, c) is not None for line in lines)]
        tables[section] = Table(
            ["", *(titles[column] for column in columns)],
            [[line.measure, *(_amount(getattr(line, c)) for c in columns)] for line in lines],
        )
    return tables


def _amount(value: float | None) -> str:
    if value is None:
        return MISSING
    return number(value, ",.0f" if value == int(value) else ".2f")


def _overall(estimates: Mapping[str, Estimate]) -> float:
    means = [found.mean for found in estimates.values() if found.mean is not None]
    return sum(means) / len(means) if means else 0.0


def _clusters(evaluation: Evaluation) -> dict[str, str]:
    return clusters_of(sample.golden for sample in evaluation.samples)
