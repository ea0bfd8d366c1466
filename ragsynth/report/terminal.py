"""Prints blocks on a terminal."""

from collections.abc import Iterable

from rich import box
from rich.console import Console
from rich.table import Table as Grid
from rich.text import Text

from ragsynth.report.blocks import Block, Heading, Paragraph, Table, one_line

_STYLES = {
    "regressed": "bold red",
    "past a limit": "bold red",
    "alert": "bold red",
    "inconclusive": "yellow",
    "warning": "yellow",
    "too_little_traffic": "yellow",
    "improved": "green",
    "healthy": "green",
}
# A CI log has no width of its own, and 80 columns would fold every table.
_LOG_WIDTH = 160


def print_blocks(blocks: Iterable[Block]) -> None:
    console = Console(highlight=False)
    if not console.is_terminal:
        console.width = _LOG_WIDTH
    # Left to write for itself, rich exits 1 on a closed pipe, which would read as a regression.
    with console.capture() as captured:
        _render(console, blocks)
    # A console in a legacy encoding shows "?" for what it lacks, and the verdict still stands.
    print(captured.get().encode(console.encoding, "replace").decode(console.encoding), end="")


def _render(console: Console, blocks: Iterable[Block]) -> None:
    for block in blocks:
        if isinstance(block, Heading):
            console.print(Text(f"\n{one_line(block.text)}", "bold"))
        elif isinstance(block, Paragraph):
            style = _STYLES.get(block.tone, "bold") if block.tone else ""
            console.print(Text(one_line(block.text), style), soft_wrap=True)
        else:
            console.print(_grid(block))


def _grid(table: Table) -> Grid:
    grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for title in table.header:
        grid.add_column(Text(one_line(title)), overflow="fold")
    for row in table.rows:
        grid.add_row(*(Text(one_line(cell), _STYLES.get(cell, "")) for cell in row))
    return grid
