"""The embedded judge: small classifiers and word overlap, with no key and no network."""

import math
from collections.abc import Sequence

from ragsynth.errors import ModelFailure
from ragsynth.metrics.support import MULTILINGUAL, support
from ragsynth.models import nli
from ragsynth.protocols import Relevance
from ragsynth.records import Verdict
from ragsynth.text.claims import split_claims
from ragsynth.text.refusals import is_refusal
from ragsynth.text.words import language

RANKER = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"
Verdicts = tuple[Verdict, ...]


class LocalJudge:
    name = "local"
    models: tuple[str, ...] = (MULTILINGUAL, RANKER)
    seconds_per_sample = 2.0

    def identity(self, method: str) -> str:
        return f"local 0 {method} {' '.join(self.models)}"

    def support(self, claim: str, contexts: Sequence[str], question: str = "") -> float:
        if language(claim) == "other":
            raise ModelFailure("the local judge reads English and Japanese only")
        return support(claim, contexts, question)

    def claims(self, question: str, response: str, contexts: Sequence[str]) -> Verdicts:
        found = [(text, self.support(text, contexts, question)) for text in split_claims(response)]
        return tuple(Verdict("claim", text, chance >= 0.5, chance) for text, chance in found)

    def confidence(self, verdicts: Sequence[Verdict]) -> float:
        return math.prod(verdict.probability or 0.0 for verdict in verdicts)

    def retrieval(
        self, question: str, answer: str, contexts: Sequence[str]
    ) -> tuple[Verdicts, Verdicts]:
        claims = split_claims(answer) or [answer]
        each = [max(self.support(claim, [text], question) for claim in claims) for text in contexts]
        whole = [self.support(claim, contexts, question) for claim in claims]
        return (
            tuple(Verdict("context", t, p >= 0.5, p) for t, p in zip(contexts, each, strict=True)),
            tuple(Verdict("statement", t, p >= 0.5, p) for t, p in zip(claims, whole, strict=True)),
        )

    def relevance(self, question: str, response: str) -> Relevance:
        if is_refusal(response):
            return Relevance(0.0, reason="the response declines to answer")
        return Relevance(1 / (1 + math.exp(-nli.log_odds(RANKER, question, response))))

    def correctness(
        self, question: str, response: str, reference: str
    ) -> tuple[Verdicts, Verdicts]:
        return self.claims(question, response, [reference]), self.claims(
            question, reference, [response]
        )

    def declines(self, question: str, response: str) -> bool:
        return is_refusal(response)
