"""Files that have to be read whole, and the limit on their size."""

import re
from pathlib import Path

from ragsynth.errors import InputError
from ragsynth.text.decoding import decode

MAX_BYTES = 200_000_000
_FENCE = re.compile(r"```\w*(?=[\r\n])")


def check_size(what: str, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"{what} is over the limit of {MAX_BYTES / 1e6:g} MB. Split it, or save it as JSONL "
            "or Parquet, which are read row by row."
        )


def whole_text(path: Path) -> str:
    check_size(str(path), path.stat().st_size)
    text = decode(path.read_bytes())
    if text is None:
        raise InputError(f"{path} is not text. Check its extension, or save it again as UTF-8.")
    text = text.removeprefix("\ufeff")
    # Rows copied from a chat come in a code fence. Its first line stays, empty, for the numbering.
    if fence := _FENCE.match(text):
        return text[fence.end() :].rstrip().removesuffix("```")
    return text
