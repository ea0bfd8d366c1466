"""What a passage ranker makes of a response as the answer to a question."""

from ragsynth.metrics.passages import Passages
from ragsynth.metrics.support import Signs
from ragsynth.models import nli
from ragsynth.models.hub import RANKER
from ragsynth.text.answers import fits, is_bare
from ragsynth.text.claims import pieces, split_claims
from ragsynth.text.refusals import clauses, declines
from ragsynth.text.sentences import sentences


def relevance_signs(question: str, response: str) -> Signs:
    """A long response is read in windows, and the one that answers best counts."""
    # A sentence that declines echoes the question, which a ranker would take for an answer.
    said = [part for line in sentences(response) for part in clauses(line) if not declines(part)]
    passages = Passages(("\n\n".join(said),))
    windows = [passages.premise(window) for window in passages.windows(set(passages.languages))]
    rank = max(
        nli.log_odds(RANKER, asked, window)
        for asked in pieces(question)
        for window in windows or [response]
    )
    claims = split_claims(response)
    if all(map(is_bare, claims)):
        return Signs("bare_relevance", {"rank": rank, "fits": fits(question, " ".join(claims))})
    return Signs("relevance", {"rank": rank})
