"""Puts the monitor's finding into words and tables."""

from collections.abc import Iterator

from ragsynth.analysis.drift import Drift
from ragsynth.analysis.estimates import leading
from ragsynth.analysis.health import Health
from ragsynth.report.blocks import Block, Heading, Paragraph, Table, interval, number, shorten
from ragsynth.report.comparison import group_of
from ragsynth.report.markdown import to_markdown


def health_markdown(health: Health) -> str:
    return to_markdown(health_blocks(health))


def health_blocks(health: Health) -> Iterator[Block]:
    yield Paragraph(health.headline, health.status)
    yield Paragraph(
        f"{health.n_logged} rows in the log, {health.n_in_window} of them from "
        f"{health.since:%Y-%m-%d %H:%M} to {health.until:%Y-%m-%d %H:%M} UTC, "
        f"{health.n_sampled} sampled." + (f" Run {health.run_id}." if health.run_id else "")
    )
    rows = [
        [
            group_of(name),
            name,
            number(e.mean),
            interval(e.ci_low, e.ci_high),
            f"{e.n_scored} of {e.n_total}",
        ]
        for name, e in leading(health.estimates).items()
    ]
    if rows:
        rows.sort(key=lambda row: row[0] != "retrieval")
        yield Table(("Group", "Metric", "Mean", "95% interval", "Scored"), rows)
    yield from map(Paragraph, health.notes)
    if health.drift:
        yield from _drift(health.drift)


def _drift(drift: Drift) -> Iterator[Block]:
    yield Heading(f"Drift against {drift.dataset}@{drift.version}")
    shares = (
        f"{drift.unfamiliar_share:.0%} of live questions are mostly in words that the set lacks, "
        f"where {drift.expected_share:.0%} would be expected."
    )
    if not drift.drifted:
        yield Paragraph(f"No drift found: {shares}")
    else:
        yield Paragraph(f"The questions have drifted: {shares}", "warning")
        yield Paragraph(f"New words: {', '.join(drift.new_words)}.")
        yield Table(("Unfamiliar questions",), [[shorten(text)] for text in drift.examples])
    if len(drift.languages) > 1:
        rows = [[name, f"{a:.0%}", f"{b:.0%}"] for name, (a, b) in drift.languages.items()]
        yield Table(("Language", "Set", "Traffic"), rows)
