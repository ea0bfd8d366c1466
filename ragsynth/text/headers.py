"""HTTP headers that models and targets both send."""

import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime


def retry_after(headers: Mapping[str, str]) -> float | None:
    """Returns the seconds to wait, whether the header gives those or a date."""
    value = next((v for k, v in headers.items() if k.lower() == "retry-after"), "")
    with suppress(ValueError):
        return max(0.0, float(value))
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
    return None
