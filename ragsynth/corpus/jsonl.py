"""Reads a corpus in JSON Lines: one document a line, with its id and text kept as they are."""

import json
import re
from collections.abc import Iterator

from ragsynth.corpus.formats import markdown, plain
from ragsynth.corpus.parsed import BadDocument, Parsed, encodable, one_line, source_text

SUFFIXES = (".jsonl", ".ndjson")
_ID_KEYS = ("doc_id", "id", "_id")
_MARKDOWN = re.compile(r"^(?:#{1,6} \S|```)", re.MULTILINE)
_SHAPE = 'Write each document on one line, as {"doc_id": "...", "text": "..."}.'


def numbered_lines(data: bytes) -> Iterator[tuple[int, str]]:
    # Not splitlines(), which also cuts at characters that a JSON string may hold.
    lines = enumerate(source_text(data).split("\n"), 1)
    return ((number, line) for number, line in lines if line.strip())


def read_line(line: str) -> tuple[str, Parsed]:
    try:
        # Numbers stay as they were written: an id of 1.10 is not 1.1.
        row = json.loads(line.lstrip("\ufeff"), parse_int=str, parse_float=str, strict=False)
    except (ValueError, RecursionError) as error:
        cause = getattr(error, "msg", "Nested too deeply")
        raise BadDocument(f"It is not valid JSON ({cause}). {_SHAPE}") from None
    if not isinstance(row, dict):
        raise BadDocument(f"It is not a JSON object. {_SHAPE}")
    row = {key.strip().lower(): value for key, value in row.items()} | row
    doc_id = next((row[key] for key in _ID_KEYS if row.get(key) not in (None, "")), None)
    if not isinstance(doc_id, str):
        raise BadDocument(f"It has no doc_id, id or _id that is a string or a number. {_SHAPE}")
    doc_id, text, title = encodable(doc_id), row.get("text"), row.get("title")
    if not isinstance(text, str) or not text.strip():
        raise BadDocument(f"Document {doc_id!r} has no text. {_SHAPE}")
    text = encodable(text)
    blocks = markdown.blocks(text) if _MARKDOWN.search(text) else plain.blocks(text)
    return doc_id, Parsed(
        text, blocks, one_line(encodable(title)) if isinstance(title, str) else ""
    )
