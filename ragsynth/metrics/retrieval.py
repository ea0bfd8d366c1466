"""The metrics that judge retrieval: one call covers the contexts and the answer's statements."""

from collections.abc import Sequence

from pydantic import BaseModel

from ragsynth.metrics.arithmetic import NO_CLAIM, Result, average_precision, share
from ragsynth.metrics.findings import Finding, fitted, nothing, statements_of, verdicts_of
from ragsynth.protocols import Judge, Method, Prompt, Prompter, exactly
from ragsynth.records import Sample, Verdicts
from ragsynth.text.prompts import numbered

_PROMPT = Prompt(
    "retrieval",
    """
`statements` make up the answer to `question`, and `contexts` were retrieved for it.
In `contexts`, give one finding for each numbered context, in order: true if it holds something
that helps to reach that answer, false if it is only on the same topic.
In `statements`, give one finding for each numbered statement, in order: true if the contexts
together state it or plainly imply it. Read a bare answer together with the question.
Use no knowledge of your own. Each reason is a few words.
Reply: {"contexts": [{"reason": "...", "verdict": true}], "statements": [the same]}""",
)


class Retrieval(BaseModel):
    contexts: list[Finding]
    statements: list[Finding]


def context_precision(sample: Sample, judge: Judge) -> Result:
    contexts, _ = judge.run(RETRIEVAL, sample.question, sample.reference, sample.contexts)
    return Result(average_precision(contexts), contexts)


def context_recall(sample: Sample, judge: Judge) -> Result:
    _, statements = judge.run(RETRIEVAL, sample.question, sample.reference, sample.contexts)
    if not statements:
        return Result(None, reason="the reference makes no statement")
    return Result(share(statements), statements)


def context_utilization(sample: Sample, judge: Judge) -> Result:
    if not sample.response.strip():
        return NO_CLAIM
    contexts, _ = judge.run(RETRIEVAL, sample.question, sample.response, sample.contexts)
    return Result(average_precision(contexts), contexts)


def _retrieval(
    llm: Prompter, question: str, answer: str, contexts: Sequence[str]
) -> tuple[Verdicts, Verdicts]:
    """Returns whether each context helps to reach `answer`, and each statement of it holds."""
    statements = statements_of(answer)

    def ask(some: Sequence[str]) -> tuple[list[Finding], list[Finding]]:
        material = {
            "question": question,
            "statements": numbered(statements),
            "contexts": numbered(some),
        }
        shape = exactly(Retrieval, contexts=len(some), statements=len(statements))
        reply = llm.ask(_PROMPT, material, shape)
        return reply.contexts, reply.statements

    useful, supported = fitted(ask, contexts) if contexts else ([], nothing(statements))
    return verdicts_of("context", contexts, useful), verdicts_of("statement", statements, supported)


RETRIEVAL = Method("retrieval", _retrieval, (_PROMPT,))
