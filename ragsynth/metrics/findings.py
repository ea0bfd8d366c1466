"""What a judge is given to read, and an LLM judge's finding on each item of a list."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Annotated, Any, Literal

from pydantic import BaseModel, StringConstraints

from ragsynth.errors import TooLong
from ragsynth.records import Exchange, Sample, Verdict, Verdicts
from ragsynth.text.citations import unmarked
from ragsynth.text.claims import split_claims
from ragsynth.text.responses import unwrapped
from ragsynth.text.sentences import sentence_spans

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
_TURNS_READ = 10  # the latest of a history
_SHORTEST_PIECE = 400  # characters; a context is halved no further to fit a model


class YesOrNo(BaseModel):
    reason: str = ""
    verdict: bool


class OnAClaim(BaseModel):
    reason: str = ""
    stance: Literal["supported", "absent", "contradicted"]


class OnAStatement(BaseModel):
    reason: str = ""
    stance: Literal["supported", "absent", "contradicted", "no_fact"]


class OnAFact(BaseModel):
    reason: str = ""
    stance: Literal["supported", "partly", "absent", "contradicted", "no_fact"]


Finding = YesOrNo | OnAClaim | OnAStatement | OnAFact
Findings = tuple[Sequence[Finding], Sequence[Finding]]  # on contexts, and on claims


def response_of(sample: Sample) -> Exchange:
    """Returns the response as its reader takes it, without wrapping or citation marks."""
    golden = sample.golden
    facts = golden.key_facts or statements_of(sample.reference) if golden.answerable else ()
    said = _plain(sample.response, sample.reply.retrieved_context_ids or ())
    in_context = golden.in_context if golden.history else ""
    return Exchange(sample.question, said, facts, golden.history[-_TURNS_READ:], in_context)


def reference_of(sample: Sample) -> Exchange:
    return replace(response_of(sample), answer=sample.reference, facts=())


@lru_cache(256)  # each metric of a sample asks again
def statements_of(answer: str) -> tuple[str, ...]:
    return tuple(split_claims(answer) or filter(None, [answer.strip()]))


def fitted(ask: Callable[[Sequence[str]], Findings], contexts: Sequence[str]) -> Findings:
    """Asks about all the contexts. What is too long is halved, never cut."""
    try:
        return ask(contexts)
    except TooLong:
        if len(contexts) == 1 and len(contexts[0]) < _SHORTEST_PIECE:
            raise
    middle = len(contexts) // 2
    halves = (contexts[:middle], contexts[middle:]) if middle else _halves(contexts[0])
    (useful, supported), (more_useful, more_supported) = (fitted(ask, half) for half in halves)
    useful = [*useful, *more_useful] if middle else _either(useful, more_useful)
    return useful, _either(supported, more_supported)


def nothing(texts: Sequence[str], reason: str = "nothing was retrieved") -> list[Any]:
    return [OnAClaim(reason=reason, stance="absent")] * len(texts)


def verdicts_of(kind: Any, texts: Sequence[str], findings: Sequence[Finding]) -> Verdicts:
    """A statement that gives no fact, such as 'The manual does not say', gets no verdict."""
    verdicts = []
    for text, finding in zip(texts, findings, strict=True):
        said: Any = _stance(finding)
        if said != "no_fact":
            stance: Any = None if kind == "context" else "absent" if said == "partly" else said
            reason, is_part = finding.reason or None, said == "partly"
            verdicts.append(Verdict(kind, text, said == "supported", None, reason, stance, is_part))
    return tuple(verdicts)


@lru_cache(256)
def _plain(response: str, ids: tuple[str, ...]) -> str:
    return unmarked(unwrapped(response), ids)


def _stance(finding: Finding) -> str | None:
    """A plain no does not tell what is absent from what is contradicted."""
    if isinstance(finding, YesOrNo):
        return "supported" if finding.verdict else None
    return finding.stance


def _halves(text: str) -> tuple[list[str], list[str]]:
    middle = len(text) // 2
    near = [start for start, _ in sentence_spans(text) if abs(start - middle) < middle / 2]
    cut = min(near, key=lambda start: abs(start - middle), default=middle)
    return [text[:cut]], [text[cut:]]


def _either(first: Sequence[Finding], second: Sequence[Finding]) -> list[Finding]:
    def weight(finding: Finding) -> int:
        return {"supported": 2, "contradicted": 1}.get(_stance(finding) or "", 0)

    return [max(pair, key=weight) for pair in zip(first, second, strict=True)]
