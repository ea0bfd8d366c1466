"""A document with no title of its own is called by its file's name, or by its id."""

import re
from pathlib import PurePosixPath

from ragsynth.records import Document


def name_as_title(doc_id: str) -> str:
    stem = re.sub(r"\.[A-Za-z]\w{0,7}$", "", PurePosixPath(doc_id).name)
    words = " ".join(re.sub(r"_|(?<!\d)-|-(?!\d)", " ", stem).split())
    return words[:1].upper() + words[1:] or doc_id


def has_title(document: Document) -> bool:
    """A title that only repeats the name is real if the text opens with it too."""
    title = document.title
    is_name = title in ("", document.doc_id, name_as_title(document.doc_id))
    opening = rf"\W*{re.escape(title)}(?!\w)"
    return not is_name or bool(title and re.match(opening, document.text[:500]))
