"""Two answers to one question, side by side: does one give what a statement of the other says?"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from unicodedata import normalize

from ragsynth.local import support as features
from ragsynth.local.contexts import Contexts, indexed
from ragsynth.local.quantities import quantities_in
from ragsynth.local.reading import Claim
from ragsynth.local.stances import THRESHOLD, Stances, Support, as_written_in, stated, verdict_on
from ragsynth.records import Verdict
from ragsynth.text.answers import polarity, with_question
from ragsynth.text.quotes import fold
from ragsynth.text.terms import stems

_THE_GIST = 0.3  # the share of a fact's own words with which a shorter answer gives all of it
_TRIED = 3
_ENTAILED = 2.0  # log-odds


@dataclass(frozen=True)
class Facts:
    stances: Stances
    question: str

    def verdict(self, fact: Claim, said: Sequence[Claim]) -> Verdict:
        """Returns the stance of the claims on a key fact."""
        passages = _joined(said)
        found = self._given(fact, said)
        if found.chance < THRESHOLD and self._has_another_value(fact, said):
            found = replace(found, in_conflict=True)
        if found.chance < THRESHOLD and not found.in_conflict:
            parts = [each for each in said if self._is_part(each, fact)]
            if parts and self._share(parts, fact) >= (_THE_GIST if parts[0].question else 0.8):
                found = Support(THRESHOLD)
            elif parts or any(self._is_vaguer(each, fact) for each in said):
                return Verdict("statement", fact.whole, False, found.chance, None, "absent", True)
        return verdict_on("statement", fact, found, passages)

    def chance(self, claim: Claim, others: Sequence[Claim]) -> float:
        """A bare answer entails no sentence, but the sentence that gives it is right."""
        found = self._given(claim, others)
        bare = [self._given(each, [claim]).chance for each in others if each.question is not None]
        return found.chance if found.in_conflict else max([found.chance, *bare])

    def _given(self, claim: Claim, others: Sequence[Claim]) -> Support:
        if not others:
            return Support(0.0)
        passages = _joined(others)
        claim = as_written_in(claim, passages)
        if fold(claim.whole) in (fold(other.whole) for other in others) and _same_values(
            claim, passages
        ):
            return Support(1.0)
        if claim.question is None and any(other.question is None for other in others):
            found = self.stances.find(claim, passages)
            if found.in_conflict or found.chance >= THRESHOLD:
                return found
            # A response leaves out what its question has said.
            premise = f"{self.question} {passages.premise([*found.evidence])}"
            if _same_values(claim, passages) and features.entails(premise, claim.whole) > _ENTAILED:
                return replace(found, chance=THRESHOLD)
            return found
        if _differs(claim, others, passages):
            return Support(0.0, in_conflict=True)
        if claim.question is None:
            return Support(0.0)
        agreements = (
            features.agreement_features(claim.text, o.whole, self.question) for o in others
        )
        return Support(max(map(self.stances.chance, agreements)))

    def _has_another_value(self, fact: Claim, said: Sequence[Claim]) -> bool:
        """A claim would give the fact, if it had the fact's value in place of its own."""
        wanted, given = quantities_in(fact.text), _joined(said).quantities
        mended = (
            replace(claim, text=normalize("NFKC", claim.text).replace(theirs.text, ours.text))
            for ours in wanted
            if not any(ours.equals(each) or each.rounds(ours) for each in given)
            for claim in said
            for theirs in quantities_in(claim.text)
            if theirs.unit.category == ours.unit.category and not any(map(theirs.equals, wanted))
        )
        return any(self._given(fact, [each]).chance >= THRESHOLD for each in islice(mended, _TRIED))

    def _is_part(self, claim: Claim, fact: Claim) -> bool:
        """The fact says all that the claim does, and the claim says more than the question."""
        if claim.question is not None:
            return self._given(claim, [fact]).chance >= THRESHOLD
        return self._share([claim], fact) > 0 and features.entails(stated(fact), claim.whole) > 0

    def _is_vaguer(self, claim: Claim, fact: Claim) -> bool:
        """A short answer is true if the fact is, but says less: 'in England' for 'in Bath'."""
        if fact.question is None or not set(stems(claim.text)) - set(stems(self.question)):
            return False
        return features.entails(stated(fact), with_question(self.question, claim.whole)) > 0

    def _share(self, claims: Sequence[Claim], fact: Claim) -> float:
        if polarity(claims[0].text) is not None:
            return 1.0
        own = set(stems(fact.text)) - set(stems(self.question))
        return features.share(own, {stem for claim in claims for stem in stems(claim.text)})


def _joined(claims: Sequence[Claim]) -> Contexts:
    return indexed(("\n\n".join(claim.whole for claim in claims),))


def _same_values(claim: Claim, passages: Contexts) -> bool:
    stated_here = quantities_in(claim.text)
    return not any(
        ours.alters(theirs) and not any(map(ours.equals, passages.quantities))
        for ours in stated_here
        for theirs in passages.quantities
    )


def _differs(claim: Claim, others: Sequence[Claim], passages: Contexts) -> bool:
    """One side is a bare answer, and the other gives the opposite, or another value of its kind."""
    verdicts = {polarity(each.text, opening=True) for each in (claim, others[0])}
    if verdicts == {True, False}:
        return True
    ours, theirs = quantities_in(claim.text), passages.quantities
    bare, rest = (ours, theirs) if claim.question is not None else (theirs, ours)
    if len(bare) != 1 or any(
        bare[0].equals(q) or bare[0].rounds(q) or q.rounds(bare[0]) for q in rest
    ):
        return False
    return any(q.unit.category == bare[0].unit.category or q.alters(bare[0]) for q in rest)
