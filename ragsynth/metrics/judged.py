"""The metrics that count a judge's verdicts."""

from collections.abc import Callable
from typing import Any, TypeVar

from ragsynth.errors import ModelFailure
from ragsynth.local.judge import LocalJudge
from ragsynth.metrics.arithmetic import Result, average_precision, f1, share
from ragsynth.protocols import Judge
from ragsynth.records import Sample

Answer = TypeVar("Answer")
_NO_CLAIM = Result(None, reason="the response makes no claim")


class Hearing:
    """One sample before one judge. Metrics that need the same verdicts share them."""

    def __init__(self, sample: Sample, judge: Judge) -> None:
        self.judge = judge
        self.golden = sample.golden
        self.response = sample.reply.response or ""
        self.reference = sample.golden.reference or ""
        self.contexts = sample.reply.retrieved_contexts or ()
        self._heard: dict[Any, Any] = {}

    def ask(self, method: Callable[..., Answer], *arguments: object) -> Answer:
        key = method, arguments
        if key not in self._heard:
            try:
                self._heard[key] = method(self.golden.user_input, *arguments)
            except ModelFailure as failure:
                self._heard[key] = failure
        if isinstance(self._heard[key], ModelFailure):
            raise self._heard[key]
        answer: Answer = self._heard[key]
        return answer


def faithfulness(hearing: Hearing) -> Result:
    claims = hearing.ask(hearing.judge.claims, hearing.response, hearing.contexts)
    return Result(share(claims), claims) if claims else _NO_CLAIM


def faithfulness_confidence(hearing: Hearing) -> Result:
    assert isinstance(hearing.judge, LocalJudge)
    claims = hearing.ask(hearing.judge.claims, hearing.response, hearing.contexts)
    return Result(hearing.judge.confidence(claims)) if claims else _NO_CLAIM


def answer_relevancy(hearing: Hearing) -> Result:
    relevance = hearing.ask(hearing.judge.relevance, hearing.response)
    return Result(relevance.value, relevance.verdicts, relevance.reason)


def context_precision(hearing: Hearing) -> Result:
    contexts, _ = hearing.ask(hearing.judge.retrieval, hearing.reference, hearing.contexts)
    return Result(average_precision(contexts), contexts)


def context_recall(hearing: Hearing) -> Result:
    _, statements = hearing.ask(hearing.judge.retrieval, hearing.reference, hearing.contexts)
    if not statements:
        return Result(None, reason="the reference makes no statement")
    return Result(share(statements), statements)


def context_utilization(hearing: Hearing) -> Result:
    if not hearing.response.strip():
        return _NO_CLAIM
    contexts, _ = hearing.ask(hearing.judge.retrieval, hearing.response, hearing.contexts)
    return Result(average_precision(contexts), contexts)


def factual_correctness(hearing: Hearing) -> Result:
    claims, statements = hearing.ask(hearing.judge.correctness, hearing.response, hearing.reference)
    if not statements:
        return Result(None, reason="the reference makes no statement")
    if not claims:
        return Result(0.0, statements, _NO_CLAIM.reason)
    return Result(f1(share(claims), share(statements)), claims + statements)


def abstention(hearing: Hearing) -> Result:
    declined = hearing.ask(hearing.judge.declines, hearing.response)
    if declined == hearing.golden.answerable:
        did = "declined an answerable" if declined else "answered an unanswerable"
        return Result(0.0, reason=f"{did} question")
    return Result(1.0)
