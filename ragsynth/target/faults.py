"""Names what can go wrong with one question."""

from typing import Literal

from ragsynth.settings.secrets import scrub

Kind = Literal["unreachable", "mapping", "other"]


class Fault(Exception):
    """A fault ends one question and becomes its `Reply.error`."""

    def __init__(self, message: str, kind: Kind = "other") -> None:
        super().__init__(message)
        self.kind = kind


class Busy(Fault):
    """The target answered with a status that says to come back."""

    def __init__(self, message: str, wait: float | None) -> None:
        super().__init__(message)
        self.wait = wait


def too_slow(seconds: float) -> Fault:
    return Fault(
        f"The target timed out: its reply was not complete after {seconds:g} s. "
        "Raise target.timeout or lower target.concurrency."
    )


def too_large(megabytes: float) -> Fault:
    return Fault(
        f"The target's reply is too large: the limit is {megabytes:g} MB. "
        "Have it send less, or raise target.max_reply_mb."
    )


def excerpt(text: str, length: int = 200) -> str:
    """Scrubs the text before it cuts it, since half a secret would no longer be recognised."""
    line = " ".join(scrub(text[:20_000]).split())
    return line if len(line) <= length else line[:length] + "…"
