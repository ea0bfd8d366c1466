"""Retrieved contexts, indexed by sentence, from which the evidence for a claim is chosen."""

import math
import re
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from ragsynth.text.claims import pieces
from ragsynth.text.sentences import sentences
from ragsynth.text.terms import implied_numbers, stems
from ragsynth.text.words import language

# Bytes of UTF-8 follow a model's token count in both languages better than characters do.
_ENOUGH = 330
_ROOM = 760
_MOST_SENTENCES = 4
_LOOKS_BACK = re.compile(
    r"(?:it|its|he|his|she|her|they|their|this|these|that|those|such)\b|[こそ][のれこ]|同|彼", re.I
)


@dataclass(frozen=True)
class Sentence:
    context: int
    text: str
    stems: frozenset[str]

    @property
    def size(self) -> int:
        return len(self.text.encode(errors="replace"))


class Contexts:
    def __init__(self, contexts: tuple[str, ...]) -> None:
        whole = "\n".join(contexts)
        texts = [
            (index, " ".join(piece.split()))
            for index, context in enumerate(contexts)
            for sentence in sentences(context)
            for piece in pieces(sentence)
            if any(character.isalnum() for character in piece)
        ]
        self.sentences = [Sentence(index, text, frozenset(stems(text))) for index, text in texts]
        self.languages = [language(context) for context in contexts]
        self.stems = Counter(stem for sentence in self.sentences for stem in sentence.stems)
        self.pairs = set(pairwise(stems(whole)))
        self.numbers = implied_numbers(whole)

    def evidence(self, claim: str, question: str = "") -> list[int]:
        """Returns positions of the sentences that together best cover the claim, the best first.

        All of every context is searched, so no length of context is ever cut off. The words of a
        question, if one is given, count for less than the claim's own.
        """
        emphasis = dict.fromkeys(stems(question), 0.4) | dict.fromkeys(stems(claim), 1.0)
        weights = {
            stem: emphasis[stem] * math.log(1 + len(self.sentences) / self.stems[stem])
            for stem in sorted(emphasis)
            if stem in self.stems
        }
        chosen: list[int] = []
        fresh = dict(weights)
        while len(chosen) < min(_MOST_SENTENCES, len(self.sentences)):
            best = self._best(weights, fresh, chosen)
            if best is None:
                break
            adds = not self.sentences[best].stems.isdisjoint(fresh)
            if not adds and self._size(chosen) >= _ENOUGH:
                break
            chosen.append(best)
            fresh = {s: w for s, w in fresh.items() if s not in self.sentences[best].stems}
            if len(chosen) == 1 and self._needs_antecedent(best):
                chosen.append(best - 1)
        return chosen

    def premise(self, chosen: list[int]) -> str:
        texts = dict.fromkeys(self.sentences[at].text for at in sorted(chosen))
        return " ".join(text + "." if text[-1].isalnum() else text for text in texts)

    def windows(self, languages: set[str]) -> list[list[int]]:
        """All sentences of the contexts in these languages, in runs that fit a premise."""
        runs: list[list[int]] = []
        for at, sentence in enumerate(self.sentences):
            if self.languages[sentence.context] not in languages:
                continue
            last = runs[-1] if runs else []
            same_context = last and self.sentences[last[-1]].context == sentence.context
            if same_context and self._size([*last, at]) <= _ROOM:
                last.append(at)
            else:
                runs.append([at])
        return runs

    def _best(
        self, weights: dict[str, float], fresh: dict[str, float], chosen: list[int]
    ) -> int | None:
        room = _ROOM - self._size(chosen) if chosen else math.inf
        taken = {self.sentences[at].text for at in chosen}

        def gain(at: int) -> tuple[float, int]:
            sentence = self.sentences[at]
            shared = sum(
                weight * (1 if stem in fresh else 0.2)
                for stem, weight in weights.items()
                if stem in sentence.stems
            )
            beside = any(
                abs(at - other) == 1 and self.sentences[other].context == sentence.context
                for other in chosen
            )
            return (shared * 1.3 + 0.3 if beside else shared), -sentence.size

        fitting = (
            at for at, s in enumerate(self.sentences) if s.size <= room and s.text not in taken
        )
        return max(fitting, key=gain, default=None)

    def _needs_antecedent(self, at: int) -> bool:
        return (
            at > 0
            and bool(_LOOKS_BACK.match(self.sentences[at].text))
            and self.sentences[at - 1].context == self.sentences[at].context
            and self._size([at - 1, at]) <= _ROOM
        )

    def _size(self, chosen: list[int]) -> int:
        return sum(self.sentences[at].size for at in chosen)


@lru_cache(maxsize=64)
def indexed(contexts: tuple[str, ...]) -> Contexts:
    return Contexts(contexts)
