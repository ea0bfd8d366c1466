"""The metrics that rest on a reading of the response: its claims, and what it gives and declines.

One call reads the response, and one holds its claims against the contexts, as in RAGAS (Es et al.,
arXiv:2309.15217). Python numbers what is to be judged, so it knows how many findings to expect.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, Literal

from pydantic import BaseModel

from ragsynth.errors import Deferred
from ragsynth.metrics.arithmetic import NO_CLAIM, NO_STATEMENT, Result, f1, share
from ragsynth.metrics.findings import (
    Findings,
    OnAClaim,
    OnAFact,
    Text,
    YesOrNo,
    fitted,
    nothing,
    response_of,
    statements_of,
    verdicts_of,
)
from ragsynth.protocols import Judge, Method, Prompt, Prompter, exactly
from ragsynth.records import Declined, Exchange, Sample, Verdicts
from ragsynth.text.prompts import exchanged, numbered
from ragsynth.text.refusals import is_plain_refusal

_STANCES = """
`supported` if the response gives it, in any words and with any more detail; `partly` if it gives
some of it; `contradicted` if it says what cannot be true with it, such as another value; `absent`
otherwise; `no_fact` if the fact itself only says that no answer is known, or is a courtesy."""
_READ = Prompt(
    "claims",
    f"""
In `claims`, list the factual claims that `response` makes. Each is one short sentence that stands
alone, with names in place of pronouns, in the response's language. Read a bare answer with
`question`, a table's row with its header, and a list's item with its lead-in. Add nothing. Leave
out courtesies, hand-overs and remarks on what the speaker cannot tell.
In `parts`, name each thing that `question` asks. It is `answered` if the response attempts it,
rightly or not: a rule such as "we cannot do that" is an answer. It is `declined` if the response
says that it cannot answer, has failed, or hands over to a person. Otherwise it is `ignored`.
In `facts`, give one finding for each numbered fact, in order, with a short reason:{_STANCES}
Reply: {{"claims": ["..."], "parts": [{{"asked": "...", "outcome": "answered"}}],
"facts": [{{"reason": "...", "stance": "supported"}}]}}""",
)
_FACTS = Prompt(
    "facts",
    f"""
`facts` are what a right answer to `question` gives. Hold `response` against each numbered fact, in
order, and give one finding for each, with a reason of a few words:{_STANCES}
Reply: {{"facts": [{{"reason": "...", "stance": "supported"}}]}}""",
)
_CHECK = Prompt(
    "support",
    """
Give one finding for each of the numbered `claims`, in order, with a reason of a few words:
`supported` if `contexts` state it or plainly imply it; `contradicted` if they say what cannot be
true with it, such as another number, unit, sign, name or negation; otherwise `absent`. The same
amount in another form is no difference. Use no knowledge of your own.
Reply: {"verdicts": [{"reason": "...", "stance": "supported"}]}""",
)


class Part(BaseModel):
    asked: str = ""
    outcome: Literal["answered", "declined", "ignored"]


class Reading(BaseModel):
    claims: list[Text]
    parts: list[Part]
    facts: list[OnAFact]

    @property
    def declined(self) -> Declined:
        outcomes = {part.outcome for part in self.parts}
        if "answered" in outcomes:
            return "partly" if "declined" in outcomes else "no"
        return "wholly" if "declined" in outcomes or not self.claims else "no"


class Facts(BaseModel):
    facts: list[OnAFact]


class Stances(BaseModel):
    verdicts: list[OnAClaim]


# A user's own claims.txt and support.txt ask for these two shapes.
class Claims(BaseModel):
    claims: list[Text]
    declines: bool

    @property
    def declined(self) -> Declined:
        return "wholly" if self.declines or not self.claims else "no"


class Support(BaseModel):
    verdicts: list[YesOrNo]


def faithfulness(sample: Sample, judge: Judge) -> Result:
    said = response_of(sample)
    claims, declined = judge.run(CLAIMS, said, sample.contexts), judge.run(DECLINES, said)
    return Result(share(claims) if claims else None, claims, None if claims else NO_CLAIM, declined)


def faithfulness_confidence(sample: Sample, judge: Judge) -> Result:
    found = faithfulness(sample, judge)
    value = judge.run(CONFIDENCE, found.verdicts) if found.verdicts else None
    return replace(found, value=value, verdicts=())


def correctness(sample: Sample, judge: Judge) -> Result:
    said = response_of(sample)
    facts, declined = judge.run(FACTS, said), judge.run(DECLINES, said)
    if not facts:
        reason = "the reference says that there is no answer"
        return Result(float(declined == "wholly"), (), reason, declined)
    if any(fact.stance == "contradicted" for fact in facts):
        return Result(0.0, facts, "the response contradicts a key fact", declined)
    halves = sum(bool(fact.partly) for fact in facts) / 2
    return Result(share(facts) + halves / len(facts), facts, None, declined)


def factual_correctness(sample: Sample, judge: Judge) -> Result:
    said = response_of(sample)
    claims, statements = judge.run(AGREEMENT, said, sample.reference)
    declined = judge.run(DECLINES, said)
    if not statements:
        return Result(None, (), NO_STATEMENT, declined)
    if not claims:
        return Result(0.0, statements, NO_CLAIM, declined)
    return Result(f1(share(claims), share(statements)), claims + statements, None, declined)


def abstention(sample: Sample, judge: Judge) -> Result:
    said = response_of(sample)
    declined = judge.run(DECLINES, said)
    if not sample.golden.answerable:
        fault = None if declined == "wholly" else "answered an unanswerable question"
    elif declined == "wholly" and (not said.facts or judge.run(FACTS, said)):
        fault = "declined an answerable question"
    else:
        fault = None
    return Result(float(fault is None), (), fault, declined)


def _claims(llm: Prompter, said: Exchange, contexts: Sequence[str]) -> Verdicts:
    """Returns each claim, and the contexts' stance on it. A refusal has none."""
    return _checked(llm, "claim", _read(llm, said).claims, contexts)


def _facts(llm: Prompter, said: Exchange) -> Verdicts:
    """Returns the response's stance on each key fact."""
    if llm.replaces(_READ) or llm.replaces(_FACTS):
        material = {**exchanged(said), "facts": numbered(said.facts)}
        reply = llm.ask(_FACTS, material, exactly(Facts, facts=len(said.facts)))
        return verdicts_of("statement", said.facts, reply.facts)
    return verdicts_of("statement", said.facts, _read(llm, said).facts)


def _agreement(llm: Prompter, said: Exchange, reference: str) -> tuple[Verdicts, Verdicts]:
    """Returns the response's claims held against the reference, and the reverse."""

    def held_against(kind: str, one: Exchange, other: str) -> Verdicts:
        source = f"Question: {said.in_context or said.question}\nAnswer: {other}"
        return _checked(llm, kind, _read(llm, one).claims, [source])

    expected = replace(said, answer=reference, facts=())
    sides = ("claim", said, reference), ("statement", expected, said.answer)
    for side in sides:  # so that a batch gathers the calls of both at once
        with suppress(Deferred):
            held_against(*side)
    return held_against(*sides[0]), held_against(*sides[1])


def _declines(llm: Prompter, said: Exchange) -> Declined:
    declined: Declined = _read(llm, said).declined
    return declined


def _read(llm: Prompter, said: Exchange) -> Any:
    """Returns a `Reading`, or `Claims` under a user's own prompt."""
    absent = [OnAFact(reason="the response is empty", stance="absent")] * len(said.facts)
    if not said.answer.strip():
        return Reading(claims=[], parts=[], facts=absent)

    def check(reply: Reading | Claims) -> None:
        if isinstance(reply, Claims):
            answers = not reply.declines
        else:
            answers = not reply.parts or any(part.outcome == "answered" for part in reply.parts)
        # Else an answer that the judge skipped would pass as a refusal, outside the mean.
        if answers and not reply.claims and not is_plain_refusal(said.answer):
            raise ValueError("it lists no claim for a response that does not decline")

    likely = list(statements_of(said.answer))
    if llm.replaces(_READ):
        material = exchanged(said)
        own = Claims(claims=likely, declines=False)
        return llm.ask(_READ, material, Claims, check=check, stand_in=lambda: own)
    shape = exactly(Reading, facts=len(said.facts))
    return llm.ask(
        _READ,
        {**exchanged(said), "facts": numbered(said.facts)},
        shape,
        check=check,
        stand_in=lambda: shape(claims=likely, parts=[Part(outcome="answered")], facts=absent),
    )


def _checked(llm: Prompter, kind: Any, claims: Sequence[str], contexts: Sequence[str]) -> Verdicts:
    shape: Any = exactly(Support if llm.replaces(_CHECK) else Stances, verdicts=len(claims))

    def ask(some: Sequence[str]) -> Findings:
        material = {"contexts": list(some), "claims": numbered(claims)}
        likely = [{"verdict": False, "stance": "absent"}] * len(claims)
        reply = llm.ask(_CHECK, material, shape, stand_in=lambda: shape(verdicts=likely))
        return nothing(some), reply.verdicts

    findings = fitted(ask, contexts)[1] if claims and contexts else nothing(claims)
    return verdicts_of(kind, claims, findings)


CLAIMS = Method("claims", _claims, (_READ, _CHECK))
FACTS = Method("facts", _facts, (_READ, _FACTS))
AGREEMENT = Method("agreement", _agreement, (_READ, _CHECK))
DECLINES = Method("declines", _declines, (_READ,))
CONFIDENCE: Method[[Verdicts], float] = Method("confidence", None)
