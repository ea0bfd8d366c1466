"""The metrics that rest on a response's claims: one call lists them, and one checks them.

The method is that of RAGAS (Es et al., arXiv:2309.15217). Python numbers what is to be judged, so
it knows how many verdicts must come back.
"""

from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel

from ragsynth.metrics.arithmetic import NO_CLAIM, Result, f1, share
from ragsynth.metrics.findings import Finding, Text, fitted, nothing, statements_of, verdicts_of
from ragsynth.protocols import Judge, Method, Prompt, Prompter, exactly
from ragsynth.records import Sample, Verdicts
from ragsynth.text.prompts import numbered
from ragsynth.text.refusals import is_refusal

_LIST = Prompt(
    "claims",
    """
List the factual claims that `response` makes. Each claim is one short sentence that stands alone,
with names in place of pronouns, in the response's language. Read a bare answer together with
`question`. Add nothing, and leave out courtesies and remarks on what the speaker cannot tell.
`declines` is true if the response does not attempt an answer.
Reply: {"claims": ["..."], "declines": false}""",
)
_CHECK = Prompt(
    "support",
    """
For each of the numbered `claims`, in order, decide whether `contexts` state it or plainly imply it.
Use no knowledge of your own. A number, name or negation that differs makes the verdict false.
Give one finding for each claim, with a reason of a few words.
Reply: {"verdicts": [{"reason": "...", "verdict": true}]}""",
)


class Claims(BaseModel):
    claims: list[Text]
    declines: bool


class Support(BaseModel):
    verdicts: list[Finding]


def faithfulness(sample: Sample, judge: Judge) -> Result:
    claims = judge.run(CLAIMS, sample.question, sample.response, sample.contexts)
    return Result(share(claims), claims) if claims else NO_CLAIM


def faithfulness_confidence(sample: Sample, judge: Judge) -> Result:
    claims = judge.run(CLAIMS, sample.question, sample.response, sample.contexts)
    return Result(judge.run(CONFIDENCE, claims)) if claims else NO_CLAIM


def factual_correctness(sample: Sample, judge: Judge) -> Result:
    claims, statements = judge.run(CORRECTNESS, sample.question, sample.response, sample.reference)
    if not statements:
        return Result(None, reason="the reference makes no statement")
    if not claims:
        return Result(0.0, statements, NO_CLAIM.reason)
    return Result(f1(share(claims), share(statements)), claims + statements)


def abstention(sample: Sample, judge: Judge) -> Result:
    declined = judge.run(DECLINES, sample.question, sample.response)
    if declined == sample.golden.answerable:
        did = "declined an answerable" if declined else "answered an unanswerable"
        return Result(0.0, reason=f"{did} question")
    return Result(1.0)


def _claims(llm: Prompter, question: str, response: str, contexts: Sequence[str]) -> Verdicts:
    """Returns each claim, and whether the contexts support it. A refusal has none."""
    return _checked(llm, "claim", _listed(llm, question, response).claims, contexts)


def _correctness(
    llm: Prompter, question: str, response: str, reference: str
) -> tuple[Verdicts, Verdicts]:
    """Returns the response's claims held against the reference, and the reverse."""

    def held_against(kind: str, text: str, other: str) -> Verdicts:
        claims = _listed(llm, question, text).claims
        return _checked(llm, kind, claims, [f"Question: {question}\nAnswer: {other}"])

    claims = held_against("claim", response, reference)
    return claims, held_against("statement", reference, response)


def _declines(llm: Prompter, question: str, response: str) -> bool:
    return _listed(llm, question, response).declines


def _listed(llm: Prompter, question: str, response: str) -> Claims:
    def check(reply: Claims) -> None:
        # Else an answer that the judge skipped would pass as a refusal, outside the mean.
        if not (reply.claims or reply.declines or is_refusal(response)):
            raise ValueError("it lists no claim for a response that does not decline")

    def likely() -> Claims:
        return Claims(claims=statements_of(response), declines=False)

    if not response.strip():
        return Claims(claims=[], declines=True)
    material = {"question": question, "response": response}
    return llm.ask(_LIST, material, Claims, check=check, stand_in=likely)


def _checked(llm: Prompter, kind: Any, claims: Sequence[str], contexts: Sequence[str]) -> Verdicts:
    def ask(some: Sequence[str]) -> tuple[list[Finding], list[Finding]]:
        material = {"contexts": list(some), "claims": numbered(claims)}
        shape = exactly(Support, verdicts=len(claims))
        reply = llm.ask(_CHECK, material, shape, stand_in=lambda: shape(verdicts=nothing(claims)))
        return nothing(some), reply.verdicts

    findings = fitted(ask, contexts)[1] if claims and contexts else nothing(claims)
    return verdicts_of(kind, claims, findings)


CLAIMS = Method("claims", _claims, (_LIST, _CHECK))
CORRECTNESS = Method("correctness", _correctness, (_LIST, _CHECK))
DECLINES = Method("declines", _declines, (_LIST,))
CONFIDENCE: Method[[Verdicts], float] = Method("confidence", None)
