"""What a passage ranker makes of a response as the answer to a question."""

from ragsynth.local import nli
from ragsynth.local.contexts import Contexts
from ragsynth.local.hub import RANKER
from ragsynth.local.support import Features
from ragsynth.text.answers import fits, is_bare
from ragsynth.text.claims import pieces, split_claims
from ragsynth.text.refusals import clauses, declines
from ragsynth.text.sentences import sentences


def relevance_features(question: str, response: str) -> Features:
    """A long response is read in windows, and the one that answers best counts."""
    # A sentence that declines echoes the question, which a ranker would take for an answer.
    said = [part for line in sentences(response) for part in clauses(line) if not declines(part)]
    passages = Contexts(("\n\n".join(said),))
    windows = [passages.premise(window) for window in passages.windows(set(passages.languages))]
    rank = max(
        nli.log_odds(RANKER, asked, window)
        for asked in pieces(question)
        for window in windows or [response]
    )
    claims = split_claims(response)
    if all(map(is_bare, claims)):
        return Features("bare_relevance", {"rank": rank, "fits": fits(question, " ".join(claims))})
    return Features("relevance", {"rank": rank})
