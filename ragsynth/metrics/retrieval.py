"""The metrics that judge retrieval: one call covers the contexts and the answer's statements."""

from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel

from ragsynth.metrics.arithmetic import NO_CLAIM, NO_STATEMENT, Result, average_precision, share
from ragsynth.metrics.findings import (
    Findings,
    OnAStatement,
    YesOrNo,
    fitted,
    nothing,
    reference_of,
    response_of,
    statements_of,
    verdicts_of,
)
from ragsynth.protocols import Judge, Method, Prompt, Prompter, exactly
from ragsynth.records import Exchange, Sample, Verdicts
from ragsynth.text.prompts import asked, numbered

_PROMPT = Prompt(
    "retrieval",
    """
`statements` make up the answer to `question`, and `contexts` were retrieved for it.
In `contexts`, give one finding for each numbered context, in order: true if it holds something
that helps to reach that answer, false if it is only on the same topic.
In `statements`, give one finding for each numbered statement, in order: `supported` if the contexts
together state it or plainly imply it; `contradicted` if they say what cannot be true with it;
`no_fact` if it only says that no answer is known, or is a courtesy; otherwise `absent`.
Read a bare answer with the question. Use no knowledge of your own. Each reason is a few words.
Reply: {"contexts": [{"reason": "...", "verdict": true}],
"statements": [{"reason": "...", "stance": "supported"}]}""",
)


class Retrieval(BaseModel):
    contexts: list[YesOrNo]
    statements: list[OnAStatement]


# A user's own retrieval.txt asks for this shape.
class OwnRetrieval(BaseModel):
    contexts: list[YesOrNo]
    statements: list[YesOrNo]


def context_precision(sample: Sample, judge: Judge) -> Result:
    contexts, statements = judge.run(RETRIEVAL, reference_of(sample), sample.contexts)
    if not statements:
        return Result(None, reason=NO_STATEMENT)
    return Result(average_precision(contexts), contexts)


def context_recall(sample: Sample, judge: Judge) -> Result:
    _, statements = judge.run(RETRIEVAL, reference_of(sample), sample.contexts)
    return Result(share(statements), statements) if statements else Result(None, (), NO_STATEMENT)


def context_utilization(sample: Sample, judge: Judge) -> Result:
    said = response_of(sample)
    if not said.answer.strip():
        return Result(None, reason=NO_CLAIM)
    contexts, _ = judge.run(RETRIEVAL, said, sample.contexts)
    return Result(average_precision(contexts), contexts)


def _retrieval(llm: Prompter, said: Exchange, contexts: Sequence[str]) -> tuple[Verdicts, Verdicts]:
    """Returns whether each context helps to reach the answer, and each statement of it holds."""
    statements = statements_of(said.answer)
    base: Any = OwnRetrieval if llm.replaces(_PROMPT) else Retrieval

    def ask(some: Sequence[str]) -> Findings:
        material = {
            **asked(said),
            "statements": numbered(statements),
            "contexts": numbered(some),
        }
        shape = exactly(base, contexts=len(some), statements=len(statements))
        reply = llm.ask(_PROMPT, material, shape)
        return reply.contexts, reply.statements

    useful, supported = fitted(ask, contexts) if contexts else ([], nothing(statements))
    return verdicts_of("context", contexts, useful), verdicts_of("statement", statements, supported)


RETRIEVAL = Method("retrieval", _retrieval, (_PROMPT,))
