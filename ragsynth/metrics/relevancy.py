"""`answer_relevancy`: how near the question lies to three that are written from the response."""

from pydantic import BaseModel

from ragsynth.metrics.arithmetic import Result
from ragsynth.metrics.findings import Text
from ragsynth.protocols import Judge, Method, Prompt, Prompter
from ragsynth.records import Relevance, Sample, Verdict

# The real question is withheld: a judge that saw it would write it back.
_PROMPT = Prompt(
    "questions",
    """
Write three questions to which `response` would be the direct answer, in its language.
`noncommittal` is true if the response evades, or says that it does not know.
Reply: {"questions": ["...", "...", "..."], "noncommittal": false}""",
)


class Questions(BaseModel):
    questions: list[Text]
    noncommittal: bool


def answer_relevancy(sample: Sample, judge: Judge) -> Result:
    relevance = judge.run(RELEVANCE, sample.question, sample.response)
    return Result(relevance.value, relevance.verdicts, relevance.reason)


def _relevance(llm: Prompter, question: str, response: str) -> Relevance:
    if not (texts := _questions(llm, question, response)):
        return Relevance(0.0, reason="the response is noncommittal")
    asked, *written = llm.embed(texts)
    cosines = [float(asked @ vector) for vector in written]
    verdicts = tuple(
        Verdict("question", text, None, _rounded(cosine))
        for text, cosine in zip(texts[1:], cosines, strict=True)
    )
    return Relevance(_rounded(sum(cosines) / len(cosines)), verdicts)


def _questions(llm: Prompter, question: str, response: str) -> list[str]:
    """Returns the real question and the three written ones; none for a noncommittal response."""
    if not response.strip():
        return []
    reply = llm.ask(_PROMPT, {"response": response}, Questions, check=_three)
    return [] if reply.noncommittal else [question, *reply.questions]


def _three(reply: Questions) -> None:
    if len(reply.questions) != 3 and not reply.noncommittal:
        raise ValueError(f"it holds {len(reply.questions)} questions, not 3")


def _rounded(value: float) -> float:
    return round(min(1.0, max(0.0, value)), 6)


RELEVANCE = Method("relevance", _relevance, (_PROMPT,), to_embed=_questions)
