"""`citation_precision` and `citation_recall`: do a response's marks point at what supports it?

The definitions follow ALCE (Gao et al., arXiv:2305.14627).
"""

from collections.abc import Sequence

from pydantic import BaseModel

from ragsynth.errors import TooLong
from ragsynth.metrics.arithmetic import NO_CLAIM, Result, share
from ragsynth.metrics.findings import response_of
from ragsynth.protocols import Judge, Method, Prompt, Prompter, exactly
from ragsynth.records import Exchange, Sample, Verdict
from ragsynth.text.citations import Citation, Cited, Supporting, citations_in
from ragsynth.text.claims import asserts
from ragsynth.text.prompts import asked, numbered
from ragsynth.text.responses import unwrapped

_PROMPT = Prompt(
    "citations",
    """
`sentences` make up a response to `question`. Each names the numbered `contexts` that it cites.
Give one finding for each sentence, in order. `is_claim` is false for a courtesy, a lead-in, or a
remark on what the speaker cannot tell. `supported_by` holds the numbers of those of its cited
contexts that state or plainly imply the sentence, or the part of it that no other of them does.
A context that is only on the same topic, or gives another value, does not support it.
Use no knowledge of your own.
Reply: {"sentences": [{"is_claim": true, "supported_by": [1]}]}""",
)
_NO_TELLING = (
    "its marks name sources, and the target gives no ids of that kind to hold them against"
)


class OnASentence(BaseModel):
    is_claim: bool
    supported_by: list[int]


class Citations(BaseModel):
    sentences: list[OnASentence]


def citation_precision(sample: Sample, judge: Judge) -> Result:
    sentences, citations = _found(sample)
    if not (known := [each for each in citations if each.contexts is not None]):
        return Result(None, reason=_NO_TELLING if citations else "the response cites nothing")
    supporting = _judged(sample, judge, sentences, citations)
    verdicts = tuple(
        Verdict(
            "citation",
            f"[{each.name}] {' '.join(sentences[at] for at in each.sentences)}",
            any(set(each.contexts or ()) & set(supporting[at] or ()) for at in each.sentences),
            reason=None if each.contexts else "that source was not retrieved",
        )
        for each in known
    )
    return Result(share(verdicts), verdicts)


def citation_recall(sample: Sample, judge: Judge) -> Result:
    sentences, citations = _found(sample)
    supporting = _judged(sample, judge, sentences, citations)
    unknown = {at for each in citations if each.contexts is None for at in each.sentences}
    verdicts = tuple(
        Verdict("claim", sentences[at], bool(found))
        for at, found in enumerate(supporting)
        if found or (found is not None and at not in unknown)
    )
    if not verdicts:
        return Result(None, reason=_NO_TELLING if unknown else NO_CLAIM)
    return Result(share(verdicts), verdicts)


def _found(sample: Sample) -> tuple[list[str], list[Citation]]:
    ids = sample.reply.retrieved_context_ids or ()
    return citations_in(unwrapped(sample.response), sample.contexts, ids)


def _judged(
    sample: Sample, judge: Judge, sentences: Sequence[str], citations: Sequence[Citation]
) -> Supporting:
    cites: list[set[int]] = [set() for _ in sentences]
    for each in citations:
        for at in each.sentences:
            cites[at].update(each.contexts or ())
    asked = [at for at, text in enumerate(sentences) if cites[at] or asserts(text)]
    cited = [(sentences[at], tuple(sorted(cites[at]))) for at in asked]
    found = judge.run(CITATIONS, response_of(sample), cited, sample.contexts) if cited else []
    by_place = dict(zip(asked, found, strict=True))
    return [by_place.get(at) for at in range(len(sentences))]


def _citations(llm: Prompter, said: Exchange, cited: Cited, contexts: Sequence[str]) -> Supporting:
    material = {
        **asked(said),
        "sentences": numbered({"text": t, "cites": [at + 1 for at in c]} for t, c in cited),
        "contexts": {at + 1: contexts[at] for at in sorted({at for _, c in cited for at in c})},
    }
    try:
        reply = llm.ask(_PROMPT, material, exactly(Citations, sentences=len(cited)))
    except TooLong:
        if not (middle := len(cited) // 2):
            raise
        halves = cited[:middle], cited[middle:]
        return [found for half in halves for found in _citations(llm, said, half, contexts)]
    return [
        tuple(at for at in cites if at + 1 in found.supported_by) if found.is_claim else None
        for (_, cites), found in zip(cited, reply.sentences, strict=True)
    ]


CITATIONS = Method("citations", _citations, (_PROMPT,))
