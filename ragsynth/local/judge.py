"""The embedded judge: small classifiers and word overlap, with no key and no network."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from ragsynth.errors import ModelFailure
from ragsynth.local import support as features
from ragsynth.local.contexts import Contexts, indexed
from ragsynth.local.hub import ENGLISH, MULTILINGUAL, RANKER, as_released, revision
from ragsynth.local.relevance import relevance_features
from ragsynth.local.support import Features
from ragsynth.local.weights import WEIGHTS, Weights, probability
from ragsynth.records import Relevance, Verdict, Verdicts, digest
from ragsynth.text.answers import is_bare, polarity, with_question
from ragsynth.text.claims import pieces, split_claims
from ragsynth.text.quotes import fold
from ragsynth.text.refusals import is_refusal
from ragsynth.text.terms import stems
from ragsynth.text.words import language

THRESHOLD = 0.5
# Raise it when a change to splitting, evidence or features moves scores; weights are hashed anyway.
_VERSION = 1
_WORTH_READING = 0.3  # the share of a statement's words that a context needs to be read alone
_TRANSLATED = 0.5  # with fewer of a claim's words in the contexts, try those of the other language


@dataclass(frozen=True)
class _Claim:
    text: str
    question: str | None  # set when the text is a bare answer to it


@dataclass(frozen=True)
class _Support:
    chance: float
    evidence: tuple[int, ...] = ()


class LocalJudge:
    """It is deterministic, and safe across threads. Each model loads at its first use."""

    models: tuple[str, ...] = (ENGLISH, MULTILINGUAL, RANKER)

    def __init__(self, weights: Weights = WEIGHTS) -> None:
        self._weights = weights

    def identity(self, method: str) -> str:
        if method == "declines":
            return f"local v{_VERSION} refusal wording"
        ranks = method == "relevance"
        used = {kind: row for kind, row in self._weights.items() if ("relevance" in kind) == ranks}
        models = [RANKER] if ranks else self.models
        named = models if as_released(models) else [f"{m}@{revision(m)}" for m in models]
        method = "claims" if method == "confidence" else method
        return f"local v{_VERSION} {method} {' '.join(named)} weights {digest(used)}"

    def claims(self, question: str, response: str, contexts: Sequence[str]) -> Verdicts:
        claims = _claims(question, response)
        passages = indexed(tuple(contexts))
        return tuple(_verdict("claim", c.text, self._find(c, passages).chance) for c in claims)

    def confidence(self, verdicts: Sequence[Verdict]) -> float:
        """Returns the probability that all of a response is supported, given its `claims`."""
        chances = [
            float(bool(v.verdict)) if v.probability is None else v.probability for v in verdicts
        ]
        if not chances:
            return 1.0
        return self._chance(features.response_features(chances)) if all(chances) else 0.0

    def support(self, claim: str, contexts: Sequence[str], question: str = "") -> float:
        """Returns the probability that the contexts support a claim, or a bare answer."""
        passages = indexed(tuple(contexts))
        chances = (self._find(part, passages).chance for part in _statements(question, claim))
        return min(chances, default=0.0)

    def retrieval(
        self, question: str, answer: str, contexts: Sequence[str]
    ) -> tuple[Verdicts, Verdicts]:
        passages = indexed(tuple(contexts))
        useful = [0.0] * len(contexts)
        statements = []
        for claim in _statements(question, answer):
            whole = self._find(claim, passages)
            alone = [self._alone(claim, context) for context in contexts]
            chance = max([whole.chance, *alone])
            if max(alone, default=0.0) < THRESHOLD <= chance:
                # No context is enough by itself, so those that were read together all helped.
                for index in _contributors(claim, passages, whole.evidence):
                    alone[index] = chance
            useful = list(map(max, useful, alone))
            statements.append(_verdict("statement", claim.text, chance))
        ranked = zip(contexts, useful, strict=True)
        return tuple(_verdict("context", text, chance) for text, chance in ranked), tuple(
            statements
        )

    def relevance(self, question: str, response: str) -> Relevance:
        if is_refusal(response):
            return Relevance(0.0, reason="the response declines to answer")
        _check_language("question", question)
        _check_language("response", response, question)
        if fold(response) == fold(question) and not question.strip().endswith((".", "。")):
            return Relevance(0.0, reason="the response repeats the question")
        value = self._chance(relevance_features(question, response))
        return Relevance(value, reason="a ranking model's relevance of response to question")

    def correctness(
        self, question: str, response: str, reference: str
    ) -> tuple[Verdicts, Verdicts]:
        said, expected = _claims(question, response), _statements(question, reference)
        return (
            tuple(_verdict("claim", c.text, self._agrees(c, expected, question)) for c in said),
            tuple(_verdict("statement", c.text, self._agrees(c, said, question)) for c in expected),
        )

    def declines(self, question: str, response: str) -> bool:
        return is_refusal(response)

    def _chance(self, found: Features) -> float:
        return probability(self._weights[found.kind], found.values)

    def _find(self, claim: _Claim, passages: Contexts) -> _Support:
        if not passages.sentences:
            return _Support(0.0)
        if {passages.languages[sentence.context] for sentence in passages.sentences} == {"other"}:
            raise ModelFailure(_unknown_language("contexts"))
        if claim.question is None:
            readings = [features.statement_features(claim.text, passages)]
            statement = claim.text
        else:
            readings = [features.answer_features(claim.text, passages, claim.question)]
            statement = with_question(claim.question, claim.text)
        if other := _other_language(statement, passages):
            readings.append(features.translated_features(statement, passages, other))
        best = max(readings, key=self._chance)
        return _Support(self._chance(best), best.evidence)

    def _alone(self, claim: _Claim, context: str) -> float:
        passages = indexed((context,))
        words = set(stems(claim.text))
        if passages.languages == ["other"]:
            return 0.0
        if claim.question is None:
            shared = features.share(words, passages.stems)
        elif polarity(claim.text) is None:
            shared = features.presence(claim.text, context, claim.question)
        else:
            shared = features.share(set(stems(claim.question)), passages.stems)
        translated = _other_language(f"{claim.question or ''} {claim.text}", passages)
        return self._find(claim, passages).chance if shared >= _WORTH_READING or translated else 0.0

    def _agrees(self, claim: _Claim, others: Sequence[_Claim], question: str) -> float:
        """Returns the probability that the other side's claims say what this one says."""
        if fold(claim.text) in (fold(other.text) for other in others):
            return 1.0
        chances = [0.0]
        for other in others:
            if claim.question is not None:
                chances.append(
                    self._chance(features.agreement_features(claim.text, other.text, question))
                )
            # A bare answer entails no sentence, but the sentence that gives it is right.
            if other.question is not None:
                chances.append(
                    self._chance(features.agreement_features(other.text, claim.text, question))
                )
        if claim.question is None and any(other.question is None for other in others):
            source = "\n\n".join(other.text for other in others)
            chances.append(self._find(claim, indexed((source,))).chance)
        return max(chances)


def _claims(question: str, response: str) -> list[_Claim]:
    texts = split_claims(response)
    if texts:
        _check_language("response", response, question)
    return _read_with(question, texts)


def _statements(question: str, reference: str) -> list[_Claim]:
    """Splits as `_claims` does, but takes a reference such as 'Unknown' for an answer."""
    _check_language("reference", reference, question)
    whole = pieces(reference.strip()) if reference.strip() else ()
    return _read_with(question, split_claims(reference) or list(whole))


def _read_with(question: str, texts: list[str]) -> list[_Claim]:
    # A short item among sentences belongs to them and not to the question; a yes or no does not.
    all_bare = all(map(is_bare, texts))
    asked = list(pieces(question))[-1] or None
    return [_Claim(t, asked if all_bare or polarity(t) is not None else None) for t in texts]


def _contributors(claim: _Claim, passages: Contexts, evidence: Sequence[int]) -> set[int]:
    wanted = set(stems(f"{claim.question or ''} {claim.text}"))
    found: set[int] = set()
    for at in evidence:
        sentence = passages.sentences[at]
        if not found or len(wanted & sentence.stems) >= 2:
            found.add(sentence.context)
        wanted -= sentence.stems
    return found


def _other_language(statement: str, passages: Contexts) -> set[str]:
    other = {passages.languages[sentence.context] for sentence in passages.sentences}
    other -= {"other", "ja" if language(statement) == "ja" else "en"}
    untranslated = features.share(set(stems(statement)), passages.stems) >= _TRANSLATED
    return set() if untranslated else other


def _check_language(part: str, text: str, question: str = "") -> None:
    # A few foreign words in reply to an English question are a name or a title.
    if language(f"{question} {text}" if is_bare(text) else text) == "other":
        raise ModelFailure(_unknown_language(part))


def _unknown_language(part: str) -> str:
    return (
        f"the local judge reads English and Japanese, and the language of the {part} is neither; "
        "use an LLM judge"
    )


def _verdict(kind: Literal["claim", "context", "statement"], text: str, chance: float) -> Verdict:
    return Verdict(kind, text, chance >= THRESHOLD, chance)
