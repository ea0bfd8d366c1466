"""A moment, as logs and traces write one."""

import re
import unicodedata
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

from ragsynth.sheets.cells import as_text

# Seconds since 1970, or thousandths, millionths or billionths of them.
_EPOCH = re.compile(r"(\d{10})((?:\d{3}){0,3})(?:\.(\d+))?")
_YEAR_FIRST = re.compile(r"(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)日?(?:[ T]*(\d\d?)(:.*))?")


def moment(cell: Any, *, exact: bool = False) -> datetime | None:
    """A count since 1970 keeps its fraction of a second only if `exact`."""
    text = unicodedata.normalize("NFKC", as_text(cell)).strip('"')
    if epoch := _EPOCH.fullmatch(text):
        fraction = float(f"0.{epoch[2]}{epoch[3] or 0}") if exact else 0
        return datetime.fromtimestamp(int(epoch[1]) + fraction, UTC)
    iso = re.sub(r" ?(?:UTC|GMT|Z)$", "+00:00", text.upper())
    if parts := _YEAR_FIRST.fullmatch(iso):
        year, month, day, hour, rest = parts.groups("")
        iso = f"{year}-{month:0>2}-{day:0>2}T{hour:0>2}{rest}"
    for parse, written in ((datetime.fromisoformat, iso), (parsedate_to_datetime, text)):
        with suppress(ValueError, OverflowError):
            # Year 1 stands for "not set" in some languages, and cannot be moved between zones.
            if 1970 <= (time := parse(written)).year < 9999:
                return time
    return None
