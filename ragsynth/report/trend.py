"""Works out the geometry of each measure's plot over time."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean

from ragsynth.analysis.estimates import leading
from ragsynth.analysis.rates import FAILURE_RATE, REFUSAL_RATE
from ragsynth.analysis.refusals import is_wrongly_refused
from ragsynth.records import Estimate, Evaluation, Run, Score
from ragsynth.report.blocks import interval

# The plotting area within the template's viewBox.
LEFT, RIGHT, TOP, BOTTOM = 34, 306, 18, 118
_NUMBERS_SHOWN = 13  # along the axis


@dataclass(frozen=True)
class Past:
    run: Run
    estimates: Sequence[Estimate]
    failures: Sequence[bool] = ()  # for each question
    refusals: Sequence[bool] = ()  # for each answerable one that got a response

    def measure(self, name: str) -> tuple[float, float | None, float | None, str] | None:
        """Returns a mean, its interval and its fingerprint."""
        if name in (FAILURE_RATE, REFUSAL_RATE):
            faults = self.failures if name == FAILURE_RATE else self.refusals
            return (fmean(faults), None, None, "") if faults else None
        found = leading(self.estimates).get(name)
        if found is None or found.mean is None:
            return None
        return found.mean, found.ci_low, found.ci_high, found.fingerprint


History = Sequence[Past]  # oldest first


@dataclass(frozen=True)
class Point:
    x: float
    y: float
    low: float
    high: float
    title: str
    number: int  # of its run, in the table beside the plot


@dataclass(frozen=True)
class Plot:
    metric: str
    points: list[Point]
    lines: list[tuple[Point, Point]]  # between neighbours that can be compared
    breaks: list[tuple[float, str]]  # between those that cannot, with what changed
    ticks: list[tuple[float, int]]  # runs' numbers
    failed: list[float]  # where runs stand that failed or stopped
    baseline: float | None


def past_of(evaluation: Evaluation) -> Past:
    scores: dict[str, list[Score]] = defaultdict(list)
    for score in evaluation.scores:
        scores[score.golden_id].append(score)
    answered = (
        s for s in evaluation.samples if s.golden.answerable and s.reply.response is not None
    )
    return Past(
        evaluation.run,
        evaluation.estimates,
        [sample.reply.error is not None for sample in evaluation.samples],
        [is_wrongly_refused(sample, scores[sample.golden.golden_id]) for sample in answered],
    )


def plot(metric: str, history: History, baseline: str | None = None) -> Plot | None:
    """Returns None until there are two runs, and one has the measure."""
    places = [
        round(LEFT + (RIGHT - LEFT) * (at + 0.5) / len(history), 1) for at in range(len(history))
    ]
    series = []
    for at, past in enumerate(history):
        if found := past.measure(metric):
            run, (mean, low, high, fingerprint) = past.run, found
            spread = "" if low is None else f" ({interval(low, high)})"
            title = (
                f"{run.label or run.run_id}, {run.started_at:%Y-%m-%d %H:%M}: {mean:.2f}{spread}"
            )
            drawn = point(places[at], mean, low, high, title, at + 1)
            series.append((drawn, {"judge": fingerprint, "set": (run.dataset, run.version)}))
    if len(history) < 2 or not series:
        return None
    lines, breaks = [], []
    for (left, before), (right, after) in pairwise(series):
        if changed := [what for what in before if before[what] != after[what]]:
            breaks.append(((left.x + right.x) / 2, ", ".join(changed)))
        else:
            lines.append((left, right))
    runs = list(zip(places, (past.run for past in history), strict=True))
    return Plot(
        metric,
        [drawn for drawn, _ in series],
        lines,
        breaks,
        [(x, at + 1) for at, x in enumerate(places)][:: -(1 + len(places) // _NUMBERS_SHOWN)],
        [x for x, run in runs if run.status != "complete"],
        next((x for x, run in runs if run.run_id == baseline), None),
    )


def point(
    x: float, mean: float, low: float | None, high: float | None, title: str, number: int
) -> Point:
    values = (mean if value is None else value for value in (mean, low, high))
    y, bottom, top = (round(BOTTOM - value * (BOTTOM - TOP), 1) for value in values)
    return Point(round(x, 1), y, bottom, top, title, number)
