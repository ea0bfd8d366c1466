"""Markdown tables, printed a row at a time as the results come."""


def header(*cells: str) -> None:
    row(*cells)
    print("|---" * len(cells) + "|", flush=True)


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
