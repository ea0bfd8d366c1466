"""Retrieved contexts, indexed by sentence, from which the evidence for a claim is chosen."""

import math
import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise

from ragsynth.local.quantities import Quantity, quantities_in
from ragsynth.text.claims import Statement, leans_on, pieces
from ragsynth.text.layout import Cells, Line, lines_of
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
    cells: Cells = ()  # of a table's row

    @property
    def size(self) -> int:
        return len(self.text.encode(errors="replace"))


class Contexts:
    def __init__(self, contexts: tuple[str, ...]) -> None:
        whole = "\n".join(contexts)
        self.sentences = [
            Sentence(index, piece, frozenset(stems(piece)), line.cells)
            for index, context in enumerate(contexts)
            for line in lines_of(context)
            for piece in pieces(_with_lead(line))
            if any(character.isalnum() for character in piece)
        ]
        self.languages = [language(context) for context in contexts]
        self.stems = Counter(stem for sentence in self.sentences for stem in sentence.stems)
        self.pairs = set(pairwise(stems(whole)))
        self.numbers = implied_numbers(whole)

    @cached_property
    def quantities(self) -> list[Quantity]:
        return [each for sentence in self.sentences for each in quantities_in(sentence.text)]

    def rows_named(self, words: set[str]) -> list[int]:
        """Returns the rows of tables whose first cell these words name. The fullest name wins."""
        keys = {
            at: key
            for at, sentence in enumerate(self.sentences)
            if sentence.cells and (key := frozenset(stems(sentence.cells[0][1]))) and key <= words
        }
        distinct = set(keys.values())
        return [at for at, key in keys.items() if not any(key < other for other in distinct)]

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
        # Beside the row that a claim names, the others would only lend it their values.
        named = self.rows_named(set(emphasis))
        usable = [
            at for at, s in enumerate(self.sentences) if at in named or not (named and s.cells)
        ]
        chosen: list[int] = []
        fresh = dict(weights)
        while len(chosen) < min(_MOST_SENTENCES, len(self.sentences)):
            best = self._best(usable, weights, fresh, chosen)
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
        self,
        usable: list[int],
        weights: dict[str, float],
        fresh: dict[str, float],
        chosen: list[int],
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
            at for at in usable if (s := self.sentences[at]).size <= room and s.text not in taken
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


def _with_lead(line: Line) -> str:
    leans = line.kind == "row" or (line.kind == "item" and leans_on(line.text, line.lead))
    return Statement(line.text, line.lead if leans else "").whole


@lru_cache(maxsize=64)
def indexed(contexts: tuple[str, ...]) -> Contexts:
    return Contexts(contexts)
