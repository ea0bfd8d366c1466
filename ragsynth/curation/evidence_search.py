"""Finds the evidence for a question that came with only an answer."""

from dataclasses import replace
from itertools import pairwise

from ragsynth.candidates import Passage
from ragsynth.metrics.retrieval import RETRIEVAL
from ragsynth.protocols import Judge
from ragsynth.records import Evidence, Golden
from ragsynth.text.claims import split_claims
from ragsynth.text.sentences import sentence_spans
from ragsynth.text.terms import stems

PASSAGES_SEARCHED = 8
_QUOTES_JUDGED = 4


def with_evidence(golden: Golden, passages: list[Passage], judge: Judge) -> Golden | None:
    """A hop for each statement of the reference; None if one of them has no support."""
    reference = golden.reference or ""
    spans: list[Evidence] = []
    for statement in split_claims(reference) or [reference]:
        likely = _likely_quotes(golden.user_input, statement, passages)
        texts = [f"{passage.topic}: {passage.fact}" for passage in likely]
        useful, supported = judge.run(RETRIEVAL, golden.user_input, statement, texts)
        helps = [
            passage for passage, verdict in zip(likely, useful, strict=True) if verdict.verdict
        ]
        if not (helps and all(verdict.verdict for verdict in supported)):
            return None
        span = helps[0].evidence(helps[0].focus, len(spans) + 1)
        if span.quote not in (earlier.quote for earlier in spans):
            spans.append(span)
    return replace(golden, evidence=tuple(spans))


def _likely_quotes(question: str, statement: str, passages: list[Passage]) -> list[Passage]:
    """Single sentences and pairs, by the words of the answer first and of the question next."""
    asked = set(stems(question))
    answer = set(stems(statement)) - asked

    def merit(passage: Passage) -> float:
        words = set(stems(passage.fact))
        about = len(asked & (words | set(stems(passage.topic)))) / max(1, len(asked))
        return 2 * len(answer & words) / max(1, len(answer)) + about - len(passage.fact) / 1000

    options = []
    for passage in passages:
        spans = sentence_spans(passage.text)
        pairs = [(first[0], second[1]) for first, second in pairwise(spans)]
        options += [replace(passage, focus=span) for span in spans + pairs]
    return sorted(options, key=merit, reverse=True)[:_QUOTES_JUDGED]
