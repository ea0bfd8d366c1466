"""What a passage ranker makes of a response as the answer to a question."""

import re
from collections.abc import Sequence

from ragsynth.local import nli
from ragsynth.local.contexts import Contexts
from ragsynth.local.hub import RANKER
from ragsynth.local.reading import Claim
from ragsynth.local.support import Features, share
from ragsynth.text.answers import fits
from ragsynth.text.claims import pieces
from ragsynth.text.terms import stems

_ASKING = re.compile(r"\bhow \w+|何[一-鿿]?", re.I)
_RESTATES = 0.75


def relevance_features(question: str, claims: Sequence[Claim]) -> Features:
    """A long response is read in windows, and the one that answers best counts."""
    said = "\n\n".join(claim.whole for claim in claims)
    passages = Contexts((said,))
    windows = [passages.premise(window) for window in passages.windows(set(passages.languages))]
    rank = max(
        nli.log_odds(RANKER, asked, window)
        for asked in pieces(question)
        for window in windows or [said]
    )
    if all(claim.question is not None for claim in claims):
        return Features("bare_relevance", {"rank": rank, "fits": fits(question, said)})
    direct = any(_is_direct(question, claim.whole) for claim in claims)
    return Features("relevance", {"rank": rank, "direct": direct})


def _is_direct(question: str, sentence: str) -> bool:
    """The ranker learnt from passages, and undervalues the question's own words with an answer."""
    asked, said = set(stems(_ASKING.sub(" ", question))), set(stems(sentence))
    return share(asked, said) >= _RESTATES and bool(said - asked) and fits(question, sentence) >= 0
