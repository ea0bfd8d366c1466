"""Bytes to text, for every file that a user saves."""

import chardet

# What English and Japanese are saved in. A wider field makes the guess worse on short files.
_UNICODE = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
_ENCODINGS = [*_UNICODE, "cp932", "euc_jis_2004", "iso2022_jp_2", "cp1252"]


def decode(data: bytes) -> str | None:
    """Returns None when the bytes are not text."""
    # The whole file is examined, since its first non-ASCII byte may be near the end.
    found = chardet.detect(
        data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS, compat_names=False
    )
    try:
        return data.decode(found["encoding"]) if found["encoding"] else None
    except UnicodeDecodeError:
        return None
