"""The probability that passages support one claim."""

import math
from collections.abc import Sequence

from ragsynth.models import nli
from ragsynth.text.claims import pieces
from ragsynth.text.sentences import sentences
from ragsynth.text.words import content_words

MULTILINGUAL = "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli"


def support(claim: str, contexts: Sequence[str], question: str = "") -> float:
    own = set(content_words(claim))
    if len(own) < 4:
        claim = f"{question} {claim}"
    wanted = set(content_words(claim))
    units = [unit for text in contexts for line in sentences(text) for unit in pieces(line)]
    if not units:
        return 0.0
    best = sorted(units, key=lambda unit: -len(wanted & set(content_words(unit))))[:2]
    premise = " ".join(best)
    cover = len(own & set(content_words(premise))) / max(1, len(own))
    return 1 / (1 + math.exp(-(0.6 * nli.log_odds(MULTILINGUAL, premise, claim) + 6 * cover - 3.5)))
