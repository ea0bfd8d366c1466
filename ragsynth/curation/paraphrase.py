"""Whether two questions ask the same, when no answers are at hand to show it."""

from ragsynth.errors import TooLong
from ragsynth.local import nli
from ragsynth.local.hub import ENGLISH, MULTILINGUAL
from ragsynth.text.words import language

_ENTAILED = 1.5  # log-odds


def paraphrases(first: str, second: str) -> bool:
    """In English one direction will do, since a rewording often drops a detail."""
    is_english = language(first) == language(second) == "en"
    model, enough = (ENGLISH, any) if is_english else (MULTILINGUAL, all)
    try:
        return enough(
            nli.log_odds(model, *pair) > _ENTAILED for pair in ((first, second), (second, first))
        )
    except TooLong:
        return False
