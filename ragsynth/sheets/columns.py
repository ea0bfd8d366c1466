"""The column names of a file of samples."""

from urllib.parse import quote, unquote

from ragsynth.sheets.cells import tidy
from ragsynth.sheets.rows import header_key

# Each field, and the columns that may hold it. The first that a file has wins.
Fields = dict[str, tuple[str, ...]]

_SHARED: Fields = {
    "user_input": ("user_input", "question"),
    "reference": ("reference", "ground_truth", "ground_truths"),
    "reference_contexts": ("reference_contexts",),
    "reference_context_ids": ("reference_context_ids",),
    "id": ("id", "golden_id"),
    **{name: (name,) for name in ("group", "question_type", "style", "language", "origin")},
    **{name: (name,) for name in ("evidence", "verbatim")},
    **{name: (name,) for name in ("key_facts", "key_fact_hops", "key_facts_hash")},
}
SAMPLE_FIELDS: Fields = {
    **_SHARED,
    "response": ("response", "answer"),
    "retrieved_contexts": ("retrieved_contexts", "contexts"),
    "retrieved_context_ids": ("retrieved_context_ids",),
}
GOLDEN_FIELDS: Fields = {
    **_SHARED,
    "reference": (*_SHARED["reference"], "answer"),
    "reference_contexts": ("reference_contexts", "contexts"),
}
EXPECTED = (*(name for names in SAMPLE_FIELDS.values() for name in names), "timestamp")

_TAKEN = {header_key(name) for name in EXPECTED}
_PREFIX = "tag:"


def tag_column(tag: str, *, has_history: bool = False) -> str:
    """A tag is a column of its own name, unless that would be read as something else."""
    odd = not tag or tag != tidy(tag) or tag.startswith((_PREFIX, "Unnamed: ", "__"))
    odd = odd or (has_history and header_key(tag) == "history")
    if odd or (header_key(tag) in _TAKEN and tag != "timestamp"):
        return _PREFIX + quote(tag)
    return tag


def tag_name(column: str) -> str:
    return unquote(column.removeprefix(_PREFIX)) if column.startswith(_PREFIX) else column
