"""The part of curation that needs no model: the filters on wording, then `balance`."""

import math
from collections.abc import Mapping, Sequence

from ragsynth.curation.bias import Traits, golden_traits, select
from ragsynth.curation.wording import screen
from ragsynth.records import Document, Golden
from ragsynth.settings.build import BuildSettings
from ragsynth.synthesis.candidates import Candidate


def word(
    candidates: Sequence[Candidate],
    held: Sequence[Golden],
    documents: Mapping[str, Document],
    target: Traits,
    settings: BuildSettings,
) -> list[Candidate]:
    """Each candidate in the one wording that goes on to be checked, or rejected."""
    balancing = "balance" in settings.filters
    result, options = [], {}
    for at, candidate in enumerate(candidates):
        wordings = candidate.wordings if balancing else candidate.wordings[:1]
        screened = [screen(candidate.worded(wording), settings) for wording in wordings]
        sound = [each for each in screened if each.reject is None]
        result.append((sound or screened)[0])
        measured = [(each, golden_traits(each.golden, documents)) for each in sound]
        if balancing and (known := [(each, traits) for each, traits in measured if traits]):
            options[at] = known
    members = [traits for golden in held if (traits := golden_traits(golden, documents))]
    least = math.ceil(len(options) / (1 + settings.spare))
    chosen = select([[t for _, t in known] for known in options.values()], members, target, least)
    for number, (at, known) in enumerate(options.items()):
        if number in chosen:
            result[at] = known[chosen[number]][0]
        else:
            candidate, traits = min(known, key=lambda pair: pair[1].overlap)
            reason = (
                f"it would take the set further from real queries: {traits.length:.0f} words, "
                f"{traits.overlap:.0%} of them from beside the answer"
            )
            result[at] = candidate.rejected("balance", reason)
    return result
