"""Slices questions by their columns."""

from collections.abc import Iterable, Sequence

from ragsynth.errors import InputError
from ragsynth.records import Golden

BLANK = "(none)"
LABELLED = "label_"  # and a metric's name: the column of people's labels
FIRST, FOLLOW_UP = "first", "follow-up"
_ALIASES = {"type": "question_type", "doc_id": "document"}


def turn_of(golden: Golden) -> str:
    return FOLLOW_UP if any(turn.role != "system" for turn in golden.history) else FIRST


def columns_of(golden: Golden) -> dict[str, str]:
    own = {
        "question_type": golden.question_type,
        "language": golden.language,
        "style": golden.style,
        "document": next((span.doc_id for span in golden.evidence if span.doc_id), None),
        "group": golden.group,
    }
    return {
        "turn": turn_of(golden),
        **golden.tags,
        **{name: value for name, value in own.items() if value},
    }


def column_names(goldens: Iterable[Golden]) -> list[str]:
    return list(dict.fromkeys(name for golden in goldens for name in columns_of(golden)))


def split(goldens: Sequence[Golden], by: str) -> dict[str, list[Golden]]:
    """Returns the goldens under each value of a column, in order of value."""
    names = column_names(goldens)
    column = by if by in names else _ALIASES.get(by, by)
    if column not in names:
        raise InputError(f"Cannot slice by '{by}'. These questions have: {', '.join(names)}.")
    parts: dict[str, list[Golden]] = {}
    for golden in goldens:
        parts.setdefault(columns_of(golden).get(column) or BLANK, []).append(golden)
    return dict(sorted(parts.items()))
