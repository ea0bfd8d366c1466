"""Works out the geometry of each metric's plot over time."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from ragsynth.analysis.estimates import leading
from ragsynth.records import Estimate, Run
from ragsynth.report.blocks import interval

# The plotting area within the template's viewBox.
LEFT, RIGHT, TOP, BOTTOM = 34, 306, 18, 118

History = Sequence[tuple[Run, Sequence[Estimate]]]  # oldest first


@dataclass(frozen=True)
class Point:
    x: float
    y: float
    low: float
    high: float
    title: str


@dataclass(frozen=True)
class Plot:
    metric: str
    points: list[Point]
    lines: list[tuple[Point, Point]]  # between neighbours that can be compared
    breaks: list[tuple[float, str]]  # between those that cannot, with what changed
    first: str
    last: str


def plot(metric: str, history: History) -> Plot | None:
    """Returns None until the metric has two runs."""
    series = [
        (run, found, found.mean)
        for run, estimates in history
        if (found := leading(estimates).get(metric)) and found.mean is not None
    ]
    if len(series) < 2:
        return None
    step = (RIGHT - LEFT) / len(series)
    points = [
        Point(
            x=round(LEFT + step * (at + 0.5), 1),
            y=_height(mean),
            low=_height(mean if found.ci_low is None else found.ci_low),
            high=_height(mean if found.ci_high is None else found.ci_high),
            title=f"{run.label or run.run_id}, {run.started_at:%Y-%m-%d %H:%M}: {mean:.2f} "
            f"({interval(found.ci_low, found.ci_high)})",
        )
        for at, (run, found, mean) in enumerate(series)
    ]
    lines, breaks = [], []
    for (a, b), (left, right) in zip(pairwise(series), pairwise(points), strict=True):
        changed = ["judge"] if a[1].fingerprint != b[1].fingerprint else []
        changed += ["set"] if (a[0].dataset, a[0].version) != (b[0].dataset, b[0].version) else []
        if changed:
            breaks.append(((left.x + right.x) / 2, ", ".join(changed)))
        else:
            lines.append((left, right))
    first, last = (f"{series[at][0].started_at:%Y-%m-%d}" for at in (0, -1))
    return Plot(metric, points, lines, breaks, first, last)


def _height(value: float) -> float:
    return round(BOTTOM - value * (BOTTOM - TOP), 1)
