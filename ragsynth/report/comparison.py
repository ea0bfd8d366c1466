"""Puts a comparison into words and tables."""

from collections.abc import Iterator, Sequence

from ragsynth.analysis.comparison import ComparedRun, Comparison, in_words
from ragsynth.analysis.gate import Change
from ragsynth.analysis.limits import Side
from ragsynth.analysis.rates import RATES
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
from ragsynth.report.ranking import ranking_blocks

_GROUPS = ("retrieval", "generation")
_COLUMNS = ("Base", "New", "Change", "95% interval", "Detectable", "Pairs", "Verdict")
_FALLS_SHOWN = 10


def comparison_markdown(comparison: Comparison) -> str:
    return to_markdown(comparison_blocks(comparison))


def comparison_blocks(comparison: Comparison) -> Iterator[Block]:
    if len(comparison.candidates) > 1:
        yield from ranking_blocks(comparison)
        yield from sweep_blocks(comparison)
        return
    [candidate] = comparison.candidates
    yield Paragraph(candidate.headline, "regressed" if candidate.failed else candidate.status)
    yield from change_blocks(comparison, candidate)
    yield from _losses(candidate)
    yield from _falls(candidate)
    yield from set_up_blocks(comparison.base, candidate)


def sweep_blocks(comparison: Comparison) -> Iterator[Block]:
    yield Heading(f"Against {comparison.base.name}")
    for each in comparison.candidates:
        yield Paragraph(each.headline, "regressed" if each.failed else each.status)
    yield _side_by_side(comparison)
    notes = dict.fromkeys(note for each in comparison.candidates for note in each.notes)
    # A sweep changes several settings on purpose.
    yield from (Paragraph(note) for note in notes if not note.startswith("Warning:"))
    for each in comparison.candidates:
        yield from _slices(comparison, each)


def change_blocks(comparison: Comparison, candidate: ComparedRun) -> Iterator[Block]:
    yield Paragraph(
        f"{candidate.n_shared} shared questions in {candidate.n_clusters} clusters. "
        + _rule(comparison)
    )
    rows = [[group_of(c.metric), c.metric, *_cells(c)] for c in _grouped(candidate.changes)]
    yield Table(("Group", "Measure", *_COLUMNS), rows)
    if corrected := [each.metric for each in candidate.changes if each.estimator == "ppi"]:
        yield Paragraph(
            f"The local judge's scores, corrected by the LLM's: {', '.join(corrected)}."
        )
    yield from (Paragraph(f"Past a limit: {e.message}.") for e in candidate.limits if not e.kept)
    yield from map(Paragraph, candidate.notes)
    yield from _slices(comparison, candidate)


def _slices(comparison: Comparison, candidate: ComparedRun) -> Iterator[Block]:
    for by, slices in (("turn", candidate.turns), (comparison.by or "", candidate.slices)):
        if slices:
            yield Heading(f"{candidate.run.name} by {by} (slices do not decide the gate)")
            rows = [[s.value, c.metric, *_cells(c)] for s in slices for c in _grouped(s.changes)]
            yield Table((by, "Measure", *_COLUMNS), rows)


def _losses(candidate: ComparedRun) -> Iterator[Block]:
    if candidate.new_faults:
        yield Heading("Why questions fell")
        rows = [[str(f.questions), f.stage, f.cause, f.advice] for f in candidate.new_faults]
        yield Table(("Questions", "Stage", "Cause", "What to try"), rows)
    if candidate.documents:
        named = (f"{d.document} ({d.fell} of {d.questions})" for d in candidate.documents)
        yield Paragraph(f"Documents that lost most: {', '.join(named)}.")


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
        "rise in failures, refusals or missing parts. "
        "Detectable is the smallest drop caught 4 times in 5."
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
        in_words(change.status),
    ]


def _side_by_side(comparison: Comparison) -> Table:
    candidates = comparison.candidates
    changes = [{change.metric: change for change in each.changes} for each in candidates]
    metrics = {c.metric: c.base for c in _grouped([c for e in candidates[::-1] for c in e.changes])}

    def cell(change: Change | None) -> str:
        if change is None:
            return MISSING
        return f"{number(change.new)} ({signed(change.difference)}) {in_words(change.status)}"

    return Table(
        ("Measure", comparison.base.name, *(each.run.name for each in candidates)),
        [
            [m, number(base), *(cell(each.get(m)) for each in changes)]
            for m, base in metrics.items()
        ],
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


def set_up_blocks(base: Side, candidate: ComparedRun) -> Iterator[Block]:
    costs = {
        "mean context size (characters)": (base.context_chars, candidate.run.context_chars),
        "p95 latency (ms)": (base.latency_p95_ms, candidate.run.latency_p95_ms),
    }
    rows = [["run", base.run_id, candidate.run.run_id]]
    for name, values in costs.items():
        if values != (None, None):
            rows.append([name, *(number(value, ",.0f") for value in values)])
    if (base.cost, candidate.run.cost) != (None, None):
        rows.append(["mean cost", number(base.cost, ".3g"), number(candidate.run.cost, ".3g")])
    rows += [[key, old or MISSING, now or MISSING] for key, (old, now) in candidate.meta.items()]
    yield Heading("What differs")
    yield Table(("", "Base", "New"), rows)
