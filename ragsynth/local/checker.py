"""The embedded judge's part in making a set: it checks candidates, and locates people's answers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ragsynth.candidates import Candidate, CheckResult, FollowUpCheck, Lines, OtherPassage, Passage
from ragsynth.errors import ModelFailure, TooLong
from ragsynth.local import nli
from ragsynth.local.finder import (
    ENTAILED,
    RELEVANT,
    entailment,
    names_a_subject,
    relevance,
    text_of,
    titled,
    windows,
)
from ragsynth.local.hub import ENGLISH, MULTILINGUAL
from ragsynth.local.judge import LocalJudge
from ragsynth.local.reader import read
from ragsynth.records import Golden
from ragsynth.text.agreement import gives
from ragsynth.text.answers import is_bare, polarity, with_question
from ragsynth.text.quotes import Haystack
from ragsynth.text.sentences import sentences
from ragsynth.text.terms import names, stems
from ragsynth.text.words import language

# All are logits or log-odds.
_SUPPORTED = 1.5  # at a `min_support` of 0.5
_CONTRADICTS = 6.0  # by which the reader must be sure of another passage's other answer
_POSSIBLE = -3.0  # the reader's margin, for the evidence to hold any answer
_OFF_TOPIC = -4.0  # the ranker's logit in every passage, for a question to be unanswerable
_PARAPHRASE = 1.5
_LONGEST_PREMISE = 1100  # bytes; longer evidence is left to the judge, which searches it
_WINDOWS_READ = 2  # of each passage, for one statement


@dataclass(frozen=True)
class LocalChecker:
    judge: LocalJudge
    min_support: float = 0.5

    def check(self, candidates: Sequence[Candidate], min_support: float) -> list[CheckResult]:
        return list(map(replace(self, min_support=min_support)._result, candidates))

    def rank(self, question: str, texts: Sequence[str]) -> list[float]:
        return [relevance(question, text) for text in texts]

    def paraphrases(self, first: Golden, second: Golden) -> bool:
        """In English one direction will do, since a rewording often drops a detail."""
        one, other = first.in_context, second.in_context
        if first.reference and second.reference:
            one, other = _stated(first, first.reference), _stated(second, second.reference)
        is_english = language(one) == language(other) == "en"
        model, enough = (ENGLISH, any) if is_english else (MULTILINGUAL, all)
        try:
            return enough(
                nli.log_odds(model, *p) > _PARAPHRASE for p in ((one, other), (other, one))
            )
        except TooLong:
            return False

    def verify_follow_up(self, golden: Golden) -> FollowUpCheck:
        """The subject has moved to the earlier turns, and all else of the question has stayed."""
        whole, left = set(stems(golden.in_context)), set(stems(golden.user_input))
        earlier = set(stems(" ".join(turn.content for turn in golden.history)))
        answer = set(stems(golden.reference or "")) - whole
        return FollowUpCheck(
            needs_history=bool((whole - left) & earlier) and not names(golden.user_input),
            same=left <= whole and whole <= left | earlier and bool(left - earlier),
            gives_away=bool(answer) and answer <= earlier,
        )

    def recalled(self, said: Sequence[tuple[Golden, str]]) -> list[float]:
        def share(golden: Golden, answer: str) -> float:
            facts, premise = _facts(golden), with_question(golden.in_context, answer)
            return sum(entailment(premise, fact) > 0 for fact in facts) / len(facts)

        return [share(*pair) for pair in said]

    def locate(
        self, question: str, statements: Sequence[str], passages: Sequence[Passage]
    ) -> list[list[list[int]]]:
        lines = Lines(passages)

        def places(statement: str) -> list[list[int]]:
            found = (self._place(question, statement, lines, at) for at in range(len(passages)))
            return sorted(
                filter(None, found), key=lambda place: -relevance(question, text_of(lines, place))
            )

        return list(map(places, statements))

    def _place(self, question: str, statement: str, lines: Lines, passage: int) -> list[int]:
        """Returns the fewest lines of the passage that support the statement, or none."""
        asked, words = set(stems(question)), set(stems(statement))
        words = words - asked or words

        def overlap(run: Sequence[int]) -> tuple[int, int]:
            held = set(stems(" ".join(map(lines.text, run))))
            return 2 * len(words & held) + len(asked & held), -len(run)

        singles = [[line] for line in lines.of(passage)]
        for runs in (singles, windows(lines, passage)):
            for run in sorted(runs, key=overlap, reverse=True)[:_WINDOWS_READ]:
                text = text_of(lines, run)
                is_near = words & set(stems(text)) or polarity(statement) is not None
                if is_near and self.judge.support(statement, [text], question) >= self.min_support:
                    return list(run)
        return []

    def _result(self, candidate: Candidate) -> CheckResult:
        golden = candidate.golden
        result = CheckResult(standalone=_is_specific(golden))
        if not golden.answerable:
            if golden.language != "en" and candidate.rivals:
                raise ModelFailure("only an LLM judge can show this to be unanswerable")
            return replace(result, rivals=tuple(_any_answer(golden, p) for p in candidate.rivals))
        if not golden.reference:
            return result
        result = replace(result, gives_away=_gives_away(golden))
        if not golden.evidence:
            return result
        sources = [titled(candidate.passages, hop[0]) for hop in golden.hops]
        result = replace(result, supported=_is_quoted(golden) or self._supports(golden, sources))
        if not result.supported:
            return result
        result = replace(result, answers=_answers(golden, " ".join(sources)))
        if golden.question_type == "multi_hop":
            alone = any(self._supports(golden, [source]) for source in sources)
            result = replace(result, fits_type=not alone)
        if not result.answers:
            return result
        return replace(result, rivals=tuple(self._rival(golden, p) for p in candidate.rivals))

    def _rival(self, golden: Golden, passage: Passage) -> OtherPassage:
        question, lines = golden.in_context, Lines([passage])
        if relevance(question, passage.titled) < RELEVANT:
            return OtherPassage("none")
        places = [self._place(question, fact, lines, 0) for fact in _facts(golden)]
        if all(places):
            evidence = lines.evidence(line for place in places for line in place)
            if self._supports(golden, [titled([passage], span) for span in evidence]):
                return OtherPassage("same", tuple(evidence))
        if _is_extractive(golden):
            (start, end), margin = read(question, passage.text)
            if margin > _CONTRADICTS and (run := lines.touching(0, (start, end))):
                other = with_question(question, passage.text[start:end])
                is_stated = entailment(text_of(lines, run), other) > ENTAILED
                if is_stated and _contradicts(golden, passage.text[start:end]):
                    return OtherPassage("different", tuple(lines.evidence(run)))
        return OtherPassage("none")

    def _supports(self, golden: Golden, sources: Sequence[str]) -> bool:
        """The judge forgives a small addition, which suits scoring and not a golden."""
        from scipy.special import logit

        premise = " ".join(sources)
        if (
            len(premise.encode(errors="replace")) > _LONGEST_PREMISE
            or polarity(golden.reference or "") is not None
        ):
            chance = self.judge.support(golden.reference or "", sources, golden.in_context)
            return chance >= self.min_support
        bar = _SUPPORTED + float(logit(self.min_support))
        return all(entailment(premise, fact) > bar for fact in _facts(golden))


def _facts(golden: Golden) -> list[str]:
    return [_stated(golden, each) for each in golden.key_facts or sentences(golden.reference or "")]


def _is_quoted(golden: Golden) -> bool:
    evidence = " ".join(golden.reference_contexts)
    return golden.reference == evidence and all(fact in evidence for fact in golden.key_facts)


def _stated(golden: Golden, answer: str) -> str:
    return with_question(golden.in_context, answer) if is_bare(answer) else answer


def _is_specific(golden: Golden) -> bool | None:
    """A real query is what it is, and the model can tell this only in English."""
    if golden.origin == "asked" or golden.language != "en":
        return None
    return names_a_subject(golden.in_context)


def _gives_away(golden: Golden) -> bool:
    question, reference = golden.in_context, golden.reference or ""
    if is_bare(reference):
        return polarity(reference) is None and bool(Haystack(question).find(reference))
    return set(stems(reference)) <= set(stems(question))


def _answers(golden: Golden, source: str) -> bool:
    """For a fact, the reader must find the same answer in the evidence (arXiv:1906.05416)."""
    question, reference = golden.in_context, golden.reference or ""
    if polarity(reference, opening=True) is not None:
        return golden.origin != "generated" or not is_bare(reference)
    if _is_extractive(golden):
        (start, end), margin = read(question, source)
        found = source[start:end]
        return (
            margin > _POSSIBLE
            and max(gives(reference, found, question), gives(found, reference, question)) > 0.6
        )
    return is_bare(reference) or relevance(question, reference) > RELEVANT


def _contradicts(golden: Golden, other: str) -> bool:
    """Another answer that could be true as well, such as a fuller one, is no conflict."""
    stated, theirs = (
        _stated(golden, golden.reference or ""),
        with_question(golden.in_context, other),
    )
    return gives(stated, other, golden.in_context) < 0.5 and entailment(stated, theirs) < -ENTAILED


def _any_answer(golden: Golden, passage: Passage) -> OtherPassage:
    """A written question is on its passage's subject by design, so there the reader decides."""
    question, text = golden.in_context, passage.titled
    is_near = golden.origin == "asked" and relevance(question, text) > _OFF_TOPIC
    return OtherPassage("partly" if is_near or read(question, text)[1] > 0 else "none")


def _is_extractive(golden: Golden) -> bool:
    """The reader can only point at a short answer, and only in English."""
    return golden.question_type in ("factoid", "follow_up") and golden.language == "en"
