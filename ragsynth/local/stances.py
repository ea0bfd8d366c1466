"""Whether passages support a claim, contradict it, or say nothing of it."""

from dataclasses import dataclass, replace
from typing import Any

from ragsynth.local import support as features
from ragsynth.local.conflicts import conflicts
from ragsynth.local.contexts import Contexts
from ragsynth.local.quantities import restated
from ragsynth.local.reading import Claim, unknown_language
from ragsynth.local.support import Features
from ragsynth.local.weights import Weights, probability
from ragsynth.records import Stance, Verdict
from ragsynth.text.answers import affirmed, polarity, with_question
from ragsynth.text.quotes import fold
from ragsynth.text.terms import stems
from ragsynth.text.words import language

THRESHOLD = 0.5
_IN_CONFLICT = (
    0.1  # the most probability that a claim keeps, whose value its source gives otherwise
)
_TRANSLATED = 0.5  # with fewer of a claim's words in the contexts, try those of the other language
_SAME_MATTER = 0.6  # the share of a claim's words that a sentence needs, to contradict it


@dataclass(frozen=True)
class Support:
    chance: float
    evidence: tuple[int, ...] = ()
    in_conflict: bool = False


@dataclass(frozen=True)
class Stances:
    weights: Weights

    def chance(self, found: Features) -> float:
        return probability(self.weights[found.kind], found.values)

    def find(self, claim: Claim, passages: Contexts) -> Support:
        if not passages.sentences:
            return Support(0.0)
        if {passages.languages[sentence.context] for sentence in passages.sentences} == {"other"}:
            raise unknown_language("contexts")
        claim = as_written_in(claim, passages)
        if claim.question is None:
            readings = [features.statement_features(claim.text, passages, claim.lead)]
        elif [fold(claim.text)] == [fold(each.text) for each in passages.sentences]:
            in_conflict = conflicts(claim.text, passages, [0])
            return Support(float(not in_conflict), (0,), in_conflict)
        else:
            readings = [features.answer_features(claim.text, passages, claim.question)]
        if other := other_language(stated(claim), passages):
            readings.append(features.translated_features(stated(claim), passages, other))
        best = max(readings, key=self.chance)
        if conflicts(claim.text, passages, best.evidence, claim.question or claim.lead):
            return Support(min(self.chance(best), _IN_CONFLICT), best.evidence, in_conflict=True)
        return Support(self.chance(best), best.evidence)


def verdict_on(kind: Any, claim: Claim, found: Support, passages: Contexts) -> Verdict:
    stance: Stance = "supported"
    if found.chance < THRESHOLD:
        stance = "contradicted" if _is_contradicted(claim, found, passages) else "absent"
    return Verdict(kind, claim.whole, stance == "supported", found.chance, stance=stance)


def as_written_in(claim: Claim, passages: Contexts) -> Claim:
    return replace(claim, text=restated(claim.text, passages.quantities))


def stated(claim: Claim) -> str:
    return claim.whole if claim.question is None else with_question(claim.question, claim.text)


def other_language(statement: str, passages: Contexts) -> set[str]:
    other = {passages.languages[sentence.context] for sentence in passages.sentences}
    other -= {"other", "ja" if language(statement) == "ja" else "en"}
    untranslated = features.share(set(stems(statement)), passages.stems) >= _TRANSLATED
    return set() if untranslated else other


def _is_contradicted(claim: Claim, found: Support, passages: Contexts) -> bool:
    if found.in_conflict or not found.evidence:
        return found.in_conflict
    said = stated(claim)
    if claim.question is not None and (yes := polarity(claim.text)) is not None:
        said = affirmed(claim.question)
        if not yes:
            return features.entails(passages.premise([*found.evidence]), said) > 0
    if features.edits_in(said, passages, found.evidence) - {"word"}:
        return True
    words = set(stems(said))
    closest = max(
        (passages.sentences[at] for at in found.evidence), key=lambda s: len(words & s.stems)
    )
    is_close = features.share(words, closest.stems) >= _SAME_MATTER
    return is_close and features.contradict(closest.text, said)
