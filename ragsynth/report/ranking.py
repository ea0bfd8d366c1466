"""Puts a ranking of configurations into one table, and into plots of quality against its price."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from ragsynth.analysis.comparison import Comparison, verdict_of
from ragsynth.analysis.ranking import Ranked, Ranking, Standing
from ragsynth.report.blocks import MISSING, Block, Paragraph, Table, interval, number
from ragsynth.report.trend import LEFT, RIGHT, Point, point

_PRICES: dict[str, tuple[Callable[[Ranked], float | None], str]] = {
    "Context (characters)": (lambda row: row.run.context_chars, ",.0f"),
    "p95 (ms)": (lambda row: row.run.latency_p95_ms, ",.0f"),
    "Cost": (lambda row: row.run.cost, ".3g"),
}


@dataclass(frozen=True)
class Scatter:
    price: str
    most: str
    points: list[Point]


def ranking_blocks(comparison: Comparison) -> Iterator[Block]:
    if (ranking := comparison.ranking) is None:
        return
    columns: dict[str, list[Standing | None]] = {ranking.metric: [r.quality for r in ranking.rows]}
    if ranking.budget:
        columns[f"recall in {ranking.budget:,} characters"] = [
            row.recall_at_budget for row in ranking.rows
        ]
    leaders = [_leaders(title, ranking, standings) for title, standings in columns.items()]
    yield Paragraph(" ".join(leaders[:: -1 if ranking.by_budget else 1]), "best")
    verdicts = {each.run.run_id: verdict_of(each) for each in comparison.candidates}
    prices = {title: how for title, how in _PRICES.items() if _known(ranking, how[0])}
    rows = [
        [
            str(at + 1),
            row.run.name,
            *(_cell(standings[at]) for standings in columns.values()),
            *(number(value(row), form) for value, form in prices.values()),
            *(value or MISSING for value in row.meta.values()),
            verdicts.get(row.run.run_id, "base"),
        ]
        for at, row in enumerate(ranking.rows)
    ]
    yield Table(["#", "Run", *columns, *prices, *ranking.rows[0].meta, "Verdict"], rows)
    yield Paragraph(
        f"{ranking.n_questions} shared questions, with 95% intervals. * marks the best and those "
        f"that cannot be told from it, allowing for {len(rows)} runs."
    )


def scatters(ranking: Ranking) -> Iterator[Scatter]:
    for title, (value, form) in _PRICES.items():
        if known := _known(ranking, value):
            most = 1.1 * max(known.values()) or 1.0
            points = []
            for at, price in known.items():
                row, x = ranking.rows[at], LEFT + (RIGHT - LEFT) * price / most
                found = row.quality.mean, row.quality.ci_low, row.quality.ci_high
                points.append(point(x, *found, f"{row.run.name}: {_cell(row.quality)}", at + 1))
            yield Scatter(title, format(most, form), points)


def _known(ranking: Ranking, value: Callable[[Ranked], float | None]) -> dict[int, float]:
    return {at: found for at, row in enumerate(ranking.rows) if (found := value(row)) is not None}


def _leaders(title: str, ranking: Ranking, standings: list[Standing | None]) -> str:
    rows = [(row.run.name, s) for row, s in zip(ranking.rows, standings, strict=True) if s]
    best = next(name for name, standing in rows if standing.is_best)
    tied = [name for name, standing in rows if standing.is_tied and name != best]
    return f"Best on {title}: {best}" + (f", tied with {', '.join(tied)}." if tied else ".")


def _cell(standing: Standing | None) -> str:
    if standing is None:
        return MISSING
    spread = interval(standing.ci_low, standing.ci_high)
    return f"{standing.mean:.2f} ({spread}){' *' if standing.is_tied else ''}"
