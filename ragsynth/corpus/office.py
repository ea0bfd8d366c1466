"""What Word, PowerPoint and Excel files have in common."""

import io
import re
import zipfile
from collections.abc import Callable, Iterable
from itertools import groupby
from typing import Any

from ragsynth.corpus.formulas import shifted

_COMPATIBILITY = "{http://schemas.openxmlformats.org/markup-compatibility/2006}"
# The parts of a file that hold text which its reader may pass over.
_UNREAD = {
    "SmartArt": (r"/diagrams/data\d*\.xml$", b"</a:t>"),
    "charts": (r"^word/charts/chart\d*\.xml$", b""),
    "text boxes or shapes": (r"^xl/drawings/drawing\d*\.xml$", b"</a:t>"),
    "embedded objects, such as old equations": (r"/embeddings/oleObject", b""),
    "superscripts": (r"^xl/worksheets/[^/]*\.xml$", b'"superscript"'),
    "inserted documents": (r"^word/afchunk", b""),
}


def unread_parts(data: bytes) -> str:
    """Returns a warning, or nothing."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        found = [
            kind
            for kind, (pattern, mark) in _UNREAD.items()
            for name in archive.namelist()
            if re.search(pattern, name, re.IGNORECASE) and (not mark or mark in archive.read(name))
        ]
    return f"Its {' and '.join(dict.fromkeys(found))} were not read." if found else ""


def take_first_alternatives(root: Any) -> None:
    """A text box or an equation is saved twice, the second time for older programs."""
    for holder in reversed(list(root.iter(f"{_COMPATIBILITY}AlternateContent"))):
        for part in list(holder[0]) if len(holder) else ():
            holder.addprevious(part)
        holder.getparent().remove(holder)


def mark_shifted(texts: Iterable[Any], shift_of: Callable[[Any], int]) -> None:
    """`texts` are a paragraph's elements of text, and a shift is 1 if raised, -1 if lowered."""
    before = ""
    for shift, run in groupby(list(texts), shift_of):
        first, *others = elements = list(run)
        text = "".join(each.text or "" for each in elements)
        if shift:
            first.text = shifted(before, text, up=shift > 0)
            for each in others:
                each.text = ""
        before = text or before
