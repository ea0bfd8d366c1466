"""Bytes to text, for every file that a user saves."""

from charset_normalizer import from_bytes

# What English and Japanese are saved in. A wider field makes the guess worse on short files.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp932", "euc_jp", "cp1252"]


def decode(data: bytes) -> str | None:
    """None when the bytes are not text."""
    best = from_bytes(data, cp_isolation=_ENCODINGS, threshold=1.0).best()
    return None if best is None else str(best)
