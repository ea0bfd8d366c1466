"""`balance`: drops candidates that take a set away from the user's own queries."""

import math
from collections.abc import Sequence

from ragsynth.candidates import Candidate
from ragsynth.curation.bias import Traits, golden_traits, to_drop
from ragsynth.curation.screening import Screening
from ragsynth.records import Golden


def thin(candidates: list[Candidate], screening: Screening) -> list[Candidate]:
    """Thinning comes after the checks, which favour questions that copy their passage.

    Each type is thinned apart, or those that need more words would always be the ones to go.
    """
    if not screening.target:
        return candidates
    result, goldens = list(candidates), [candidate.golden for candidate in candidates]
    measured = _measured(goldens, screening)
    for kind in {golden.question_type for golden in goldens}:
        places = [at for at in measured if goldens[at].question_type == kind]
        least = min(screening.wanted[kind], math.ceil(len(places) / (1 + screening.settings.spare)))
        newcomers = [measured[at] for at in places]
        members = _measured([g for g in screening.held if g.question_type == kind], screening)
        for number in to_drop(newcomers, list(members.values()), screening.target, least):
            at, traits = places[number], newcomers[number]
            reason = (
                f"it would take the set further from real queries: {traits.length:.0f} words, "
                f"{traits.overlap:.0%} of its terms from beside the answer, "
                f"{traits.borrowed:.0f} of them not in the topic's name"
            )
            result[at] = result[at].rejected("balance", reason)
    return result


def _measured(goldens: Sequence[Golden], screening: Screening) -> dict[int, Traits]:
    traits = (golden_traits(golden, screening.index) for golden in goldens)
    return {at: each for at, each in enumerate(traits) if each}
