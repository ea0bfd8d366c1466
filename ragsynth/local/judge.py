"""The embedded judge: small classifiers and word overlap, with no key and no network."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ragsynth.local import roles
from ragsynth.local import support as features
from ragsynth.local.contexts import Contexts, indexed
from ragsynth.local.facts import Facts
from ragsynth.local.hub import ENGLISH, MULTILINGUAL, RANKER, as_released, revision
from ragsynth.local.reading import (
    Claim,
    check_language,
    is_doubtful,
    is_foreign,
    read_with,
    reading,
    unknown_language,
)
from ragsynth.local.relevance import relevance_features
from ragsynth.local.stances import THRESHOLD, Stances, as_written_in, other_language, verdict_on
from ragsynth.local.weights import WEIGHTS, Weights
from ragsynth.records import Declined, Exchange, Relevance, Verdict, Verdicts, digest
from ragsynth.text.answers import polarity
from ragsynth.text.citations import Cited, Supporting
from ragsynth.text.claims import statements_in
from ragsynth.text.quotes import fold
from ragsynth.text.terms import stems

# Raise it when a change to splitting, evidence or features moves scores; weights are hashed anyway.
_VERSION = 2
_WORTH_READING = 0.3  # the share of a statement's words that a context needs to be read alone


class LocalJudge:
    """It is deterministic, and safe across threads. Each model loads at its first use."""

    models: tuple[str, ...] = (ENGLISH, MULTILINGUAL, RANKER)

    def __init__(self, weights: Weights = WEIGHTS) -> None:
        self._stances = Stances(weights)

    def identity(self, method: str) -> str:
        ranks = method == "relevance"
        weights = self._stances.weights
        used = {kind: row for kind, row in weights.items() if ("relevance" in kind) == ranks}
        revisions = [] if as_released(self.models) else list(map(revision, self.models))
        return digest(_VERSION, self.models, revisions, used, roles.version())

    def claims(self, said: Exchange, contexts: Sequence[str]) -> Verdicts:
        passages = _passages(said, contexts)
        return tuple(
            verdict_on("claim", claim, self._stances.find(claim, passages), passages)
            for claim in reading(said.question, said.answer).claims
        )

    def declines(self, said: Exchange) -> Declined:
        return reading(said.question, said.answer).declined

    def confidence(self, verdicts: Sequence[Verdict]) -> float:
        """Returns the probability that all of a response is supported, given its `claims`."""
        chances = [
            float(bool(v.verdict)) if v.probability is None else v.probability for v in verdicts
        ]
        if not chances:
            return 1.0
        return self._stances.chance(features.response_features(chances)) if all(chances) else 0.0

    def support(self, claim: str, contexts: Sequence[str], question: str = "") -> float:
        """Returns the probability that the contexts support a claim, or a bare answer."""
        check_language("answer", claim, question)
        passages = indexed(tuple(contexts))
        parts = read_with(question, statements_in(claim))
        return min((self._stances.find(part, passages).chance for part in parts), default=0.0)

    def retrieval(self, said: Exchange, contexts: Sequence[str]) -> tuple[Verdicts, Verdicts]:
        passages = _passages(said, contexts)
        useful = [0.0] * len(contexts)
        statements = []
        for claim in _statements(said.question, said.answer):
            whole = self._stances.find(claim, passages)
            alone = [self._alone(claim, context) for context in contexts]
            chance = max([whole.chance, *alone])
            if max(alone, default=0.0) < THRESHOLD <= chance:
                # No context is enough by itself, so those that were read together all helped.
                for index in _contributors(claim, passages, whole.evidence):
                    alone[index] = chance
            useful = list(map(max, useful, alone))
            statements.append(
                verdict_on("statement", claim, replace(whole, chance=chance), passages)
            )
        ranked = zip(contexts, useful, strict=True)
        return tuple(_verdict("context", *pair) for pair in ranked), tuple(statements)

    def relevance(self, said: Exchange) -> Relevance:
        question, read = said.question, reading(said.question, said.answer)
        if read.declined == "wholly":
            return Relevance(0.0, reason="the response declines to answer")
        check_language("question", question)
        if fold(said.answer) == fold(question) and not question.strip().endswith((".", "。")):
            return Relevance(0.0, reason="the response repeats the question")
        value = self._stances.chance(relevance_features(question, read.claims))
        return Relevance(value, reason="a ranking model's relevance of response to question")

    def facts(self, said: Exchange) -> Verdicts:
        claims = reading(said.question, said.answer).claims
        facts = _statements(said.question, "\n\n".join(said.facts))
        return tuple(Facts(self._stances, said.question).verdict(fact, claims) for fact in facts)

    def agreement(self, said: Exchange, reference: str) -> tuple[Verdicts, Verdicts]:
        claims = reading(said.question, said.answer).claims
        expected = _statements(said.question, reference)
        facts = Facts(self._stances, said.question)

        def chance(claim: Claim) -> float:
            """A claim that gives a statement, and a detail more, is not wrong as a whole."""
            found = facts.chance(claim, expected)
            words = set(stems(claim.whole))
            near = (s for s in expected if features.share(set(stems(s.text)), words) > 0.6)
            gives = (facts.chance(statement, [claim]) for statement in near)
            return found if found >= THRESHOLD else max([found, *gives])

        return (
            tuple(_verdict("claim", claim.whole, chance(claim)) for claim in claims),
            tuple(_verdict("statement", s.whole, facts.chance(s, claims)) for s in expected),
        )

    def citations(self, said: Exchange, cited: Cited, contexts: Sequence[str]) -> Supporting:
        def supporting(sentence: str, cites: tuple[int, ...]) -> tuple[int, ...] | None:
            parts = {fold(each.text) for each in statements_in(sentence)}
            if not any(part in claim or claim in part for part in parts for claim in claims):
                return None
            useful, _ = self.retrieval(
                replace(said, answer=sentence), [contexts[at] for at in cites]
            )
            return tuple(at for at, each in zip(cites, useful, strict=True) if each.verdict)

        claims = {fold(claim.text) for claim in reading(said.question, said.answer).claims}
        return [supporting(*each) for each in cited]

    def _alone(self, claim: Claim, context: str) -> float:
        passages = indexed((context,))
        if passages.languages == ["other"]:
            return 0.0
        text = as_written_in(claim, passages).text
        if claim.question is None:
            shared = features.share(set(stems(text)), passages.stems)
        elif polarity(text) is None:
            shared = features.presence(text, context, claim.question)
        else:
            shared = features.share(set(stems(claim.question)), passages.stems)
        if shared >= _WORTH_READING or other_language(f"{claim.question or ''} {text}", passages):
            return self._stances.find(claim, passages).chance
        return 0.0


def _passages(said: Exchange, contexts: Sequence[str]) -> Contexts:
    """Where question and answer are too short to tell their language, the contexts tell it."""
    if contexts and (passages := indexed(tuple(contexts))).sentences:
        row = f"{said.answer} {passages.sentences[0].text}"
        if is_foreign(said.question, row) and is_doubtful(said.answer):
            raise unknown_language("row")
    return indexed(tuple(contexts))


def _statements(question: str, reference: str) -> tuple[Claim, ...]:
    """A reference that says that there is no answer has none."""
    read = reading(question, reference)
    return () if read.declined == "wholly" else read.claims


def _contributors(claim: Claim, passages: Contexts, evidence: Sequence[int]) -> set[int]:
    wanted = set(stems(f"{claim.question or ''} {claim.text}"))
    found: set[int] = set()
    for at in evidence:
        sentence = passages.sentences[at]
        if not found or len(wanted & sentence.stems) >= 2:
            found.add(sentence.context)
        wanted -= sentence.stems
    return found


def _verdict(kind: Any, text: str, chance: float) -> Verdict:
    stance = None if kind == "context" else "supported" if chance >= THRESHOLD else "absent"
    return Verdict(kind, text, chance >= THRESHOLD, chance, stance=stance)  # type: ignore[arg-type]
