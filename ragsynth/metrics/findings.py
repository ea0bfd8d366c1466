"""An LLM judge's yes or no on each item of a list, as several metrics' prompts ask for it."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any

from pydantic import BaseModel, StringConstraints

from ragsynth.errors import TooLong
from ragsynth.records import Verdict, Verdicts
from ragsynth.text.claims import split_claims
from ragsynth.text.sentences import sentence_spans

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
_SHORTEST_PIECE = 400  # characters; a context is halved no further to fit a model


class Finding(BaseModel):
    reason: str = ""
    verdict: bool


def fitted(
    ask: Callable[[Sequence[str]], tuple[list[Finding], list[Finding]]], contexts: Sequence[str]
) -> tuple[list[Finding], list[Finding]]:
    """Returns findings on contexts and on claims. What is too long is halved, never cut."""
    try:
        return ask(contexts)
    except TooLong:
        if len(contexts) == 1 and len(contexts[0]) < _SHORTEST_PIECE:
            raise
    middle = len(contexts) // 2
    halves = (contexts[:middle], contexts[middle:]) if middle else _halves(contexts[0])
    (useful, supported), (more_useful, more_supported) = (fitted(ask, half) for half in halves)
    useful = useful + more_useful if middle else _either(useful, more_useful)
    return useful, _either(supported, more_supported)


def _halves(text: str) -> tuple[list[str], list[str]]:
    middle = len(text) // 2
    near = [start for start, _ in sentence_spans(text) if abs(start - middle) < middle / 2]
    cut = min(near, key=lambda start: abs(start - middle), default=middle)
    return [text[:cut]], [text[cut:]]


def _either(first: list[Finding], second: list[Finding]) -> list[Finding]:
    return [one if one.verdict else other for one, other in zip(first, second, strict=True)]


def statements_of(answer: str) -> list[str]:
    return split_claims(answer) or [answer]


def nothing(texts: Sequence[str]) -> list[Finding]:
    return [Finding(reason="nothing was retrieved", verdict=False)] * len(texts)


def verdicts_of(kind: Any, texts: Sequence[str], findings: Sequence[Finding]) -> Verdicts:
    return tuple(
        Verdict(kind, text, finding.verdict, reason=finding.reason or None)
        for text, finding in zip(texts, findings, strict=True)
    )
