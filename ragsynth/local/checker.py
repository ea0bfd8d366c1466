"""Candidates checked by the embedded judge and, in English, by an extractive reader.

The reader answers the question afresh. If it does not arrive at the reference, the question is
wrong or too vague (round-trip consistency: Alberti et al., arXiv:1906.05416).
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ragsynth.candidates import Candidate, CheckResult, OtherPassage, Passage
from ragsynth.errors import ModelFailure, TooLong
from ragsynth.local import nli
from ragsynth.local.hub import ENGLISH, MULTILINGUAL, RANKER
from ragsynth.local.judge import LocalJudge
from ragsynth.local.reader import read
from ragsynth.local.vagueness import invents_a_name, says_nothing, unclear
from ragsynth.records import Golden
from ragsynth.text.agreement import agree, gives
from ragsynth.text.answers import polarity, with_question
from ragsynth.text.sentences import sentences
from ragsynth.text.terms import names, stems
from ragsynth.text.words import language

_SURE = 4.0  # logits by which the reader must prefer an answer to none
_ENTAILED = 2.5  # log-odds that the evidence entails question and answer, at a `min_support` of 0.5
# The reader doubts a question that shares few words with its evidence, and a set needs those. So
# entailment this strong makes up for its doubt, as long as it points at the same answer.
_PLAINLY_ENTAILED = 4.2
_PARAPHRASE = 1.5  # log-odds
_LONGEST_PREMISE = 1200  # characters; a longer quote is left to the judge, which searches it
_ON_THE_SUBJECT = 0.7  # the share of a question's words that a passage needs to be read at all


@dataclass(frozen=True)
class LocalChecker:
    judge: LocalJudge
    min_support: float = 0.5

    def check(self, candidates: Sequence[Candidate], min_support: float) -> list[CheckResult]:
        return list(map(replace(self, min_support=min_support)._result, candidates))

    def rank(self, question: str, texts: Sequence[str]) -> list[float]:
        return [nli.log_odds(RANKER, question[:300], nli.head(text)) for text in texts]

    def paraphrases(self, first: str, second: str) -> bool:
        """In English one direction will do, since a rewording often drops a detail."""
        is_english = language(first) == language(second) == "en"
        model, enough = (ENGLISH, any) if is_english else (MULTILINGUAL, all)
        try:
            pairs = (first, second), (second, first)
            return enough(nli.log_odds(model, *pair) > _PARAPHRASE for pair in pairs)
        except TooLong:
            return False

    def _result(self, candidate: Candidate) -> CheckResult:
        golden = candidate.golden
        if not golden.answerable:
            if golden.language != "en":
                raise ModelFailure("only an LLM judge can show this to be unanswerable")
            return CheckResult(rivals=tuple(_any_answer(golden, p) for p in candidate.rivals))
        if not (golden.evidence and golden.reference):
            return CheckResult()
        result = self._grounding(candidate, golden.reference)
        if False in (result.supported, result.answers):
            return result
        if _is_written_factoid(candidate) and (why := unclear(golden, candidate.passages[0])):
            result = replace(result, standalone=False, unclear=why)
        return replace(result, rivals=tuple(self._rival(golden, p) for p in candidate.rivals))

    def _grounding(self, candidate: Candidate, reference: str) -> CheckResult:
        golden = candidate.golden
        topics = [passage.topic for passage in candidate.passages] + [""] * len(golden.hops)
        sources = list(map(_titled, topics, golden.reference_contexts))
        if _is_written_factoid(candidate):
            if says_nothing(reference):
                return CheckResult(answers=False)
            if invents_a_name(golden.user_input, candidate.passages[0]):
                return CheckResult(supported=False)
        answers = _is_extractive(golden) or None
        from scipy.special import logit

        bar = _ENTAILED + float(logit(self.min_support))
        if answers and (fault := _round_trip(golden.user_input, reference, sources[0], bar)):
            return fault
        supported = self._supports(golden, sources)
        if len(sources) < 2 or not supported:
            return CheckResult(supported, answers)
        alone = any(self._supports(golden, [source]) for source in sources)
        return CheckResult(supported, answers, needs_both=not alone)

    def _rival(self, golden: Golden, passage: Passage) -> OtherPassage:
        question, reference = golden.user_input, golden.reference or ""
        asked, held = set(stems(question)), set(stems(f"{passage.topic} {passage.text}"))
        if len(asked & held) < _ON_THE_SUBJECT * len(asked) or not names(question) <= held:
            return OtherPassage("none")
        for sentence in sentences(passage.text):
            source = _titled(passage.topic, sentence)
            if gives(sentence, reference, question) == 1 and self._gives(golden, source):
                return OtherPassage("same", sentence)
        if _is_extractive(golden):
            (start, end), margin = read(question, passage.text)
            found = passage.locate(other := passage.text[start:end])
            if margin > _SURE and found and not agree(other, reference, question):
                source = _titled(passage.topic, found.quote)
                if self._supports(replace(golden, reference=other), [source]):
                    return OtherPassage("different", found.quote)
        return OtherPassage("none")

    def _gives(self, golden: Golden, source: str) -> bool:
        if _is_extractive(golden):
            (start, end), margin = read(golden.user_input, source)
            if margin <= _SURE or not agree(source[start:end], golden.reference or ""):
                return False
        return self._supports(golden, [source])

    def _supports(self, golden: Golden, sources: Sequence[str]) -> bool:
        chance = self.judge.support(golden.reference or "", sources, golden.user_input)
        return chance >= self.min_support


def _round_trip(question: str, reference: str, source: str, bar: float) -> CheckResult | None:
    (start, end), margin = read(question, source)
    if not agree(source[start:end], reference, question):
        return CheckResult(answers=False)
    # The judge forgives a question that assumes more than the evidence says, if the answer's words
    # are there. That suits scoring, and not a golden.
    entailed = bar
    if len(source) <= _LONGEST_PREMISE:
        entailed = nli.log_odds(ENGLISH, source, with_question(question, reference))
    if entailed < bar:
        return CheckResult(supported=False)
    return None if margin > _SURE or entailed > _PLAINLY_ENTAILED else CheckResult(answers=False)


def _any_answer(golden: Golden, passage: Passage) -> OtherPassage:
    _, margin = read(golden.user_input, _titled(passage.topic, passage.text))
    return OtherPassage("different") if margin > 0 else OtherPassage("none")


def _is_written_factoid(candidate: Candidate) -> bool:
    """People's own questions are not held to a writer's rules."""
    golden = candidate.golden
    is_written = golden.origin == "generated" and bool(candidate.passages)
    return is_written and golden.question_type == "factoid" and golden.language == "en"


def _is_extractive(golden: Golden) -> bool:
    """The reader can only point at an answer, and only in English."""
    stated = golden.question_type == "factoid" and len(golden.hops) == 1
    is_polar = polarity(golden.reference or "", opening=True) is not None
    return stated and golden.language == "en" and not is_polar


def _titled(topic: str, text: str) -> str:
    return f"{topic.replace(' > ', ', ')}: {text}" if topic else text
