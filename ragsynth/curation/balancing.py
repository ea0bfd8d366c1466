"""`balance`: chooses wordings, and drops candidates, to keep a set like real queries."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from ragsynth.candidates import Candidate
from ragsynth.curation.bias import Traits, best_wordings, golden_traits, to_drop
from ragsynth.curation.wording import screen
from ragsynth.records import Golden
from ragsynth.settings.build import BuildSettings
from ragsynth.synthesis.passages import CorpusIndex


@dataclass(frozen=True)
class Balancer:
    held: Sequence[Golden]
    library: CorpusIndex
    target: Traits
    settings: BuildSettings

    def word(self, candidates: Sequence[Candidate]) -> list[Candidate]:
        """Each in the one wording that goes on to be checked, or rejected for its wording."""
        result, options = [], {}
        for at, candidate in enumerate(candidates):
            wordings = candidate.wordings[: None if "balance" in self.settings.filters else 1]
            screened = [screen(candidate.worded(wording), self.settings) for wording in wordings]
            sound = [each for each in screened if each.reject is None]
            result.append((sound or screened)[0])
            if measured := self._measured([each.golden for each in sound]):
                options[at] = sound, list(measured.values())
        chosen = best_wordings([t for _, t in options.values()], self._members(), self.target)
        for (at, (sound, _)), which in zip(options.items(), chosen, strict=True):
            result[at] = sound[which]
        return result

    def thin(self, candidates: Sequence[Candidate], wanted: Counter[str]) -> list[Candidate]:
        """Comes after the checks, which favour questions that copy their passage.

        Each type is thinned apart, or those that need more words would always be the ones to go.
        """
        result = list(candidates)
        if "balance" not in self.settings.filters:
            return result
        goldens = [candidate.golden for candidate in candidates]
        measured = self._measured(goldens)
        for kind in {golden.question_type for golden in goldens}:
            places = [at for at in measured if goldens[at].question_type == kind]
            least = min(wanted[kind], math.ceil(len(places) / (1 + self.settings.spare)))
            newcomers = [measured[at] for at in places]
            for number in to_drop(newcomers, self._members(kind), self.target, least):
                at, traits = places[number], newcomers[number]
                reason = (
                    f"it would take the set further from real queries: {traits.length:.0f} words, "
                    f"{traits.overlap:.0%} of its terms from beside the answer, "
                    f"{traits.borrowed:.0f} of them not in the topic's name"
                )
                result[at] = result[at].rejected("balance", reason)
        return result

    def _members(self, kind: str | None = None) -> list[Traits]:
        held = [golden for golden in self.held if kind in (None, golden.question_type)]
        return list(self._measured(held).values())

    def _measured(self, goldens: Sequence[Golden]) -> dict[int, Traits]:
        traits = (golden_traits(golden, self.library) for golden in goldens)
        return {at: each for at, each in enumerate(traits) if each}
