"""Puts a run's result into blocks, for the terminal and for Prefect's artifacts."""

from collections.abc import Iterator, Sequence

from ragsynth.metrics.catalogue import stage_of
from ragsynth.records import Estimate, Measure
from ragsynth.report.blocks import Block, Heading, Table, number
from ragsynth.report.summary import counts_of, quality_tables, range_of

_GROUPS = {"retrieval": "Retrieval", "generation": "Generation", None: "Your metrics"}


def estimate_blocks(estimates: Sequence[Estimate]) -> Iterator[Block]:
    for group, title in _GROUPS.items():
        rows = [
            [
                each.metric,
                number(each.mean),
                range_of(each),
                counts_of(each),
                each.judge + (" (ppi)" if each.estimator == "ppi" else ""),
            ]
            for each in estimates
            if stage_of(each.metric) == group
        ]
        if rows:
            yield Heading(title)
            yield Table(["Metric", "Mean", "95% interval", "Rows", "Judge"], rows)


def card_blocks(card: Sequence[Measure]) -> Iterator[Block]:
    for section, table in quality_tables(card).items():
        yield Heading(section.replace("_", " ").capitalize())
        yield table
