"""What the contexts show for one claim: an entailment model's opinion, and the words in common.

Neither is enough. The model accepts fluent additions, and overlap misses a changed word and
rejects a paraphrase. `weights.py` turns the features found here into a probability.
"""

import math
from collections.abc import Collection, Container, Sequence
from dataclasses import dataclass
from itertools import pairwise

from ragsynth.errors import TooLong
from ragsynth.local import nli
from ragsynth.local.contexts import Contexts
from ragsynth.local.edits import Edit, edit
from ragsynth.local.hub import ENGLISH, MULTILINGUAL, RANKER
from ragsynth.text.answers import affirmed, polarity, with_question
from ragsynth.text.claims import Statement
from ragsynth.text.quotes import fold
from ragsynth.text.terms import implied_numbers, names, numbers, stems
from ragsynth.text.words import language, normalise

_CERTAIN = 7.0  # log-odds beyond this say nothing more
_CONTRADICTS = 4.0
_SURE = 5.0  # the models say yes easily, so small differences above this count for much


@dataclass(frozen=True)
class Features:
    kind: str  # which row of weights reads these values
    values: dict[str, float]
    evidence: tuple[int, ...] = ()  # the sentences that the model read


def statement_features(claim: str, passages: Contexts, lead: str = "") -> Features:
    """A list's lead-in is the response's own wording, so only the model reads it."""
    whole = Statement(claim, lead).whole
    chosen = passages.evidence(claim, lead)
    own = stems(claim)
    new = {stem for stem in own if stem not in passages.stems}
    japanese = _is_japanese(claim, passages.premise(chosen))
    edits = edits_in(whole, passages, chosen)
    copied = any(fold(whole) == fold(passages.sentences[at].text) for at in chosen)
    entailment = _CERTAIN if copied else _entailment(passages, chosen, whole)
    closest = max(share(set(own), passages.sentences[at].stems) for at in chosen)
    values = {
        "entailment": entailment,
        "sure": max(0.0, entailment - _SURE),
        # A no means most when one sentence holds the claim's words: the model saw the right place.
        "refuted": max(0.0, -entailment) * closest,
        "words": share(set(own), passages.stems),
        "word_pairs": share(set(pairwise(own)), passages.pairs) if len(own) > 1 else 1 - len(new),
        "new_words": math.log1p(len(new)),
        "new_number": float(bool(numbers(claim) - passages.numbers)),
        "new_name": float(bool(names(claim) & new)),
        "edited": float(bool(edits - {"word"})),
        "word_swapped": float(edits == {"word"}),
    }
    return Features("japanese" if japanese else "english", values, tuple(chosen))


def answer_features(answer: str, passages: Contexts, question: str) -> Features:
    """Shows whether a bare answer stands in the contexts as the answer to this question."""
    said = polarity(answer)
    if said is not None:
        return _polar_features(said, passages, question)
    chosen = passages.evidence(answer, question)
    premise = passages.premise(chosen)
    asked = set(stems(question))
    values = {
        "entailment": _entailment(passages, chosen, with_question(question, answer)),
        "answer_words": presence(answer, premise, question),
        "question_beside": share(asked, passages.sentences[chosen[0]].stems),
    }
    japanese = _is_japanese(question, premise)
    return Features("japanese_answer" if japanese else "english_answer", values, tuple(chosen))


def translated_features(claim: str, passages: Contexts, languages: set[str]) -> Features:
    """Contexts in the other language share no word, so a ranker finds the place."""
    chosen = max(
        passages.windows(languages),
        key=lambda window: nli.log_odds(RANKER, claim, passages.premise(window)),
    )
    values = {
        "entailment": _entailment(passages, chosen, claim),
        # Small numbers are left to the model: May is 5月.
        "new_number": float(any(value > 12 for value in numbers(claim) - passages.numbers)),
    }
    return Features("unfitted", values, tuple(chosen))


def agreement_features(answer: str, other: str, question: str) -> Features:
    """Returns whether `other`, a reply to the same question, gives the bare `answer`."""
    if polarity(answer) is not None and polarity(other, opening=True) is not None:
        same = polarity(answer) == polarity(other, opening=True)
        return Features("unfitted", {"entailment": _CERTAIN if same else -_CERTAIN})
    values = {
        "entailment": entails(with_question(question, other), with_question(question, answer)),
        "answer_words": 2 * presence(answer, other, question) - 1,
    }
    return Features("unfitted", values)


def entails(premise: str, claim: str) -> float:
    """Returns the log-odds, from the model of the two texts' language."""
    model = MULTILINGUAL if _is_japanese(claim, premise) else ENGLISH
    return max(-_CERTAIN, min(_CERTAIN, nli.log_odds(model, premise, claim)))


def contradict(first: str, second: str) -> bool:
    """The model also calls what is merely unrelated a contradiction, but seldom both ways."""
    pairs = ((first, second), (second, first))
    return all(nli.log_odds(MULTILINGUAL, *pair, "contradiction") > _CONTRADICTS for pair in pairs)


def response_features(chances: Sequence[float]) -> Features:
    """Describes a whole response by the probabilities of its claims."""
    # The plain product would take claims for independent, and so punish length.
    together = math.prod(chance ** (len(chances) ** -0.5) for chance in chances)
    return Features("confidence", {"all_hold": _logit(together)})


def presence(answer: str, text: str, question: str) -> float:
    """Returns the share of the answer's own words in the text; 0 if it lacks a number."""
    if numbers(answer) - implied_numbers(text):
        return 0.0
    words = set(stems(answer))
    own = words - set(stems(question)) or words
    if not own:  # all stop words or hiragana: 'The Who', 'つゆ'
        return float(normalise(answer).strip(".。") in normalise(text))
    plain = normalise(text)
    held = {*stems(text), *map(str, implied_numbers(text))}
    # A lone kanji is one token in the answer and a part of a bigram in the text.
    return share(own, held | {stem for stem in own if not stem.isascii() and stem in plain})


def share(wanted: Collection[object], held: Container[object]) -> float:
    return sum(item in held for item in wanted) / len(wanted) if wanted else 0.0


def _polar_features(said: bool, passages: Contexts, question: str) -> Features:
    statement = affirmed(question)
    chosen = passages.evidence(statement)
    odds = _entailment(passages, chosen, statement)
    if not said:
        # Silence is no support for a no: the contexts must be about what was asked.
        odds = min(-odds, nli.log_odds(RANKER, question, passages.premise(chosen)) + 1)
    return Features("unfitted", {"entailment": odds}, tuple(chosen))


def edits_in(claim: str, passages: Contexts, chosen: Sequence[int]) -> set[Edit]:
    """Returns what the claim changed in the sentences it copies, unless it copies one whole."""
    found = {kind for at in chosen if (kind := edit(claim, passages.sentences[at].text))}
    return set() if "none" in found else found


def _entailment(passages: Contexts, chosen: list[int], claim: str) -> float:
    try:
        return entails(passages.premise(chosen), claim)
    except TooLong:  # dense text, such as figures or hashes: do without the least useful part
        if len(chosen) == 1:
            raise
        return _entailment(passages, chosen[:-1], claim)


def _logit(chance: float) -> float:
    inside = min(max(chance, 1e-12), 1 - 1e-12)
    return math.log(inside / (1 - inside))


def _is_japanese(claim: str, premise: str) -> bool:
    return "ja" in (language(claim), language(premise))
