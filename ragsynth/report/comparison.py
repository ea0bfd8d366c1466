"""Puts a comparison into words and tables."""

from collections.abc import Iterator, Sequence

from ragsynth.analysis.comparison import ComparedRun, Comparison, Side
from ragsynth.analysis.gate import Change
from ragsynth.analysis.pairing import RATES
from ragsynth.metrics.catalogue import stage_of
from ragsynth.report.blocks import (
    MISSING,
    Block,
    Heading,
    Paragraph,
    Table,
    interval,
    number,
    shorten,
    signed,
)
from ragsynth.report.markdown import to_markdown

_GROUPS = ("retrieval", "generation")
_COLUMNS = ("Base", "New", "Change", "95% interval", "Detectable", "Pairs", "Verdict")
_FALLS_SHOWN = 10


def comparison_markdown(comparison: Comparison) -> str:
    return to_markdown(comparison_blocks(comparison))


def comparison_blocks(comparison: Comparison) -> Iterator[Block]:
    several = len(comparison.candidates) > 1
    if several:
        yield Paragraph(comparison.headline, "regressed" if comparison.failed else "unchanged")
        yield _bake_off(comparison)
    for candidate in comparison.candidates:
        if several:
            yield Heading(candidate.run.name)
        yield Paragraph(candidate.headline, candidate.status)
        yield from candidate_blocks(comparison, candidate)


def candidate_blocks(comparison: Comparison, candidate: ComparedRun) -> Iterator[Block]:
    yield Paragraph(
        f"{candidate.n_shared} shared questions in {candidate.n_clusters} clusters. "
        + _rule(comparison)
    )
    rows = [[group_of(c.metric), c.metric, *_cells(c)] for c in _grouped(candidate.changes)]
    yield Table(("Group", "Measure", *_COLUMNS), rows)
    yield from map(Paragraph, candidate.notes)
    if candidate.slices:
        yield Heading(f"By {comparison.by} (slices do not decide the gate)")
        yield Table(
            (comparison.by or "", "Measure", *_COLUMNS),
            [
                [s.value, c.metric, *_cells(c)]
                for s in candidate.slices
                for c in _grouped(s.changes)
            ],
        )
    yield from _falls(candidate)
    yield from _set_up(comparison.base, candidate)


def group_of(metric: str) -> str:
    return "system" if metric in RATES else stage_of(metric) or "your own"


def _grouped(changes: Sequence[Change]) -> list[Change]:
    def place(change: Change) -> int:
        group = group_of(change.metric)
        return _GROUPS.index(group) if group in _GROUPS else len(_GROUPS)

    return sorted(changes, key=place)


def _rule(comparison: Comparison) -> str:
    if comparison.rule == "threshold":
        return f"Plain rule: any drop of {comparison.tolerance:g} or more is a regression."
    return (
        f"A regression is a significant drop of {comparison.tolerance:g} or more, or a significant "
        "rise in failures or refusals. Detectable is the smallest drop caught 4 times in 5."
        + (" Strict: inconclusive fails too." if comparison.strict else "")
    )


def _cells(change: Change) -> list[str]:
    return [
        number(change.base),
        number(change.new),
        signed(change.difference),
        interval(change.ci_low, change.ci_high, "+"),
        number(change.detectable),
        str(change.n_pairs),
        change.status,
    ]


def _bake_off(comparison: Comparison) -> Table:
    candidates = comparison.candidates
    changes = [{change.metric: change for change in each.changes} for each in candidates]
    metrics = dict.fromkeys(c.metric for c in _grouped([c for e in candidates for c in e.changes]))

    def cell(change: Change | None) -> str:
        if change is None:
            return MISSING
        return f"{number(change.new)} ({signed(change.difference)}) {change.status}"

    return Table(
        ("Measure", *(each.run.name for each in candidates)),
        [[metric, *(cell(each.get(metric)) for each in changes)] for metric in metrics],
    )


def _falls(candidate: ComparedRun) -> Iterator[Block]:
    regressed = {change.metric for change in candidate.changes if change.status == "regressed"}
    falls = [fall for fall in candidate.falls if fall.metric in regressed] or candidate.falls
    # A question that fell on several measures is shown once, where it fell most.
    worst = {}
    for fall in sorted(falls, key=lambda fall: -abs(fall.new - fall.base)):
        if fall.golden_id not in worst:
            worst[fall.golden_id] = [
                shorten(fall.user_input, 90),
                fall.metric,
                number(fall.base),
                number(fall.new),
                fall.golden_id,
            ]
    if worst:
        yield Heading("Questions that fell most")
        yield Table(("Question", "Measure", "Base", "New", "Id"), [*worst.values()][:_FALLS_SHOWN])


def _set_up(base: Side, candidate: ComparedRun) -> Iterator[Block]:
    costs = {
        "mean context size (characters)": (base.context_chars, candidate.run.context_chars),
        "p95 latency (ms)": (base.latency_p95_ms, candidate.run.latency_p95_ms),
    }
    rows = [["run", base.run_id, candidate.run.run_id]]
    for name, values in costs.items():
        if values != (None, None):
            rows.append([name, *(number(value, ",.0f") for value in values)])
    rows += [[key, old or MISSING, now or MISSING] for key, (old, now) in candidate.meta.items()]
    yield Heading("What differs")
    yield Table(("", "Base", "New"), rows)
