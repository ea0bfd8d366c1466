"""`answer_relevancy`: how near the question lies to three that are written from the response."""

from pydantic import BaseModel

from ragsynth.metrics.arithmetic import Result
from ragsynth.metrics.findings import Text, response_of
from ragsynth.protocols import Judge, Method, Prompt, Prompter
from ragsynth.records import Exchange, Relevance, Sample, Verdict

# The real question is withheld: a judge that saw it would write it back.
_PROMPT = Prompt(
    "questions",
    """
Write three questions to which `response` would be the direct answer, in its language.
`noncommittal` is true only if the response answers nothing: it evades, hands over to a person, or
says that it does not know. An answer to one part, a bare answer, or a rule such as "we cannot do
that" is committal.
Reply: {"questions": ["...", "...", "..."], "noncommittal": false}""",
)


class Questions(BaseModel):
    questions: list[Text]
    noncommittal: bool


def answer_relevancy(sample: Sample, judge: Judge) -> Result:
    relevance = judge.run(RELEVANCE, response_of(sample))
    return Result(relevance.value, relevance.verdicts, relevance.reason)


def _relevance(llm: Prompter, said: Exchange) -> Relevance:
    if not (texts := _questions(llm, said)):
        return Relevance(0.0, reason="the response is noncommittal")
    vectors = llm.embed(texts)
    cosines = [float((vectors[:-3] @ vector).max()) for vector in vectors[-3:]]
    verdicts = tuple(
        Verdict("question", text, None, _rounded(cosine))
        for text, cosine in zip(texts[-3:], cosines, strict=True)
    )
    return Relevance(_rounded(sum(cosines) / len(cosines)), verdicts)


def _questions(llm: Prompter, said: Exchange) -> list[str]:
    """Returns the real question, also in its context if it has one, and the three written ones."""
    if not said.answer.strip():
        return []
    reply = llm.ask(_PROMPT, {"response": said.answer}, Questions, check=_three)
    real = [said.question, *filter(None, [said.in_context])]
    return [] if reply.noncommittal else [*real, *reply.questions]


def _three(reply: Questions) -> None:
    if len(reply.questions) != 3 and not reply.noncommittal:
        raise ValueError(f"it holds {len(reply.questions)} questions, not 3")


def _rounded(value: float) -> float:
    return round(min(1.0, max(0.0, value)), 6)


RELEVANCE = Method("relevance", _relevance, (_PROMPT,), to_embed=_questions)
