"""`balance`: chooses wordings, and drops candidates, to keep a set like real queries."""

import math
from collections.abc import Sequence

from ragsynth.candidates import Candidate
from ragsynth.curation.bias import Traits, best_wordings, golden_traits, to_drop
from ragsynth.curation.screening import Screening
from ragsynth.records import Golden


def choose_wordings(candidates: list[Candidate], screening: Screening) -> list[Candidate]:
    """Returns each candidate in the one wording that goes on to be checked."""
    result, options = list(candidates), {}
    for at, candidate in enumerate(candidates):
        worded = candidate.in_each_wording()
        if measured := _measured([each.golden for each in worded], screening):
            options[at] = worded, list(measured.values())
    members = list(_measured(screening.held, screening).values())
    chosen = best_wordings([traits for _, traits in options.values()], members, screening.target)
    for (at, (worded, _)), which in zip(options.items(), chosen, strict=True):
        result[at] = worded[which]
    return result


def thin(candidates: list[Candidate], screening: Screening) -> list[Candidate]:
    """Thinning comes after the checks, which favour questions that copy their passage.

    Each type is thinned apart, or those that need more words would always be the ones to go.
    """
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
