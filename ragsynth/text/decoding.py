"""Bytes to text, for every file that a user saves."""

import chardet


def decode(data: bytes) -> str | None:
    """Returns None when the bytes are not text."""
    # The whole file is examined, since its first non-ASCII byte may be near the end.
    found = chardet.detect(
        data,
        max_bytes=len(data) + 1,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        compat_names=False,
    )
    try:
        return data.decode(found["encoding"]) if found["encoding"] else None
    except UnicodeDecodeError:
        return None
