"""How many questions of which kind to ask for in each round, and when to give up."""

import math
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice

from ragsynth.candidates import Assignment, Candidate, Passage
from ragsynth.records import Golden, QuestionType, Style

DEFAULT_MIX: dict[QuestionType, float] = {
    "factoid": 0.6,
    "reasoning": 0.2,
    "multi_hop": 0.1,
    "unanswerable": 0.1,
}

_FIRST_ROUND = 40  # small, so that a hopeless build is found out cheaply
_TELLING = 20  # candidates, from which one filter that drops nearly all of them is no accident
_NEARLY_ALL = 0.9
_LATER_ROUNDS = 240
_LOOKAHEAD = 100  # new passages tried for a type before it is taken to have none
SET_ASIDE = ("balance", "surplus")  # nothing is wrong with these questions themselves
# A second try at a passage cannot mend these.
_FINAL = (*SET_ASIDE, "dedup", "closed_book", "judge")


def shortfall(mix: Mapping[QuestionType, float], held: Iterable[str], missing: int) -> Counter[str]:
    """How many more of each type bring the set nearest to the mix."""
    counts, wanted = Counter(held), Counter[str]()
    for _ in range(missing):
        neediest = max(mix, key=lambda kind: mix[kind] / (counts[kind] + wanted[kind] + 0.5))
        wanted[neediest] += 1
    return wanted


@dataclass
class Schedule:
    size: int
    mix: dict[QuestionType, float]
    query_share: float
    limit: int  # candidates in all
    passages: Iterator[Passage]
    sources: Callable[[QuestionType, Passage], tuple[Passage, ...]]  # () if it does not suit
    expected_yield: float
    given_up: list[str] = field(default_factory=list)
    why_short: str = ""
    _tried: Counter[str] = field(default_factory=Counter)
    _kept: Counter[str] = field(default_factory=Counter)
    _dropped: Counter[str] = field(default_factory=Counter)  # by filter
    _set_aside: dict[Passage, set[str]] = field(default_factory=dict)  # and the types they failed
    _second_tries: deque[Assignment] = field(default_factory=deque)

    def wanted(self, goldens: Sequence[Golden]) -> Counter[str]:
        return shortfall(self.mix, (g.question_type for g in goldens), self.size - len(goldens))

    def next_round(self, goldens: Sequence[Golden]) -> list[Assignment]:
        """Empty when the set is full, or when `why_short` says why it cannot be."""
        tried = self._tried.total()
        if len(goldens) >= self.size:
            return []
        if tried >= self.limit or (tried >= _FIRST_ROUND and not self._kept.total()):
            self.why_short = f"only {self._kept.total()} of {tried} candidates passed"
            return []
        for name, count in self._dropped.most_common(1):
            in_reach = self._kept.total() / tried * (self.limit - tried) + len(goldens) >= self.size
            if tried >= _TELLING and count >= _NEARLY_ALL * tried and not in_reach:
                self.why_short = f"`{name}` dropped {count} of the first {tried} candidates"
                return []
        self._give_up_on_poor_types(goldens)
        room = min(self.limit - tried, _LATER_ROUNDS if tried else _FIRST_ROUND)
        needs = {kind: self._need(kind, n) for kind, n in self.wanted(goldens).items()}
        shares = {kind: float(needs[kind]) for kind in self.mix if kind in needs}
        counts = shortfall(shares, [], min(room, sum(needs.values())))
        queries = sum(golden.style == "query" for golden in goldens)
        tasks: list[Assignment] = []
        for kind in shares:
            for _ in range(counts[kind]):
                is_query = queries + 0.5 < self.query_share * (len(goldens) + len(tasks) + 1)
                if (task := self._task(kind, "query" if is_query else "question")) is None:
                    break
                tasks.append(task)
                queries += task.style == "query"
        if not tasks and len(shares) < len(self.mix):
            for kind in shares:
                self._give_up(kind)
            return self.next_round(goldens)
        self.why_short = "" if tasks else "the corpus has nothing more to ask about"
        return tasks

    def record(self, tasks: Sequence[Assignment], outcomes: Sequence[Candidate]) -> None:
        for task, candidate in zip(tasks, outcomes, strict=True):
            self._tried[task.question_type] += 1
            if candidate.reject is None or candidate.reject.filter == "surplus":
                self._kept[task.question_type] += 1
                continue
            self._dropped[candidate.reject.filter] += 1
            if not task.failed and candidate.reject.filter not in _FINAL:
                self._second_tries.append(replace(task, failed=candidate.reject))

    def _need(self, kind: str, wanted: int) -> int:
        return math.ceil(wanted / self._yield(kind))

    def _yield(self, kind: str) -> float:
        return (self._kept[kind] + 2 * self.expected_yield) / (self._tried[kind] + 2)

    def _give_up_on_poor_types(self, goldens: Sequence[Golden]) -> None:
        """A type that has used up its share of the attempts hands its places to the others."""
        best, whole = max(self.mix, key=self._yield), sum(self.mix.values())
        for kind, share in list(self.mix.items()):
            spent = self._tried[kind] >= max(4, 0.75 * self.limit * share / whole)
            if kind != best and spent and self.wanted(goldens)[kind]:
                self._give_up(kind)

    def _give_up(self, kind: QuestionType) -> None:
        del self.mix[kind]
        self.given_up.append(kind)

    def _task(self, kind: QuestionType, style: Style) -> Assignment | None:
        passed_over = [each for each in self._set_aside if kind not in self._set_aside[each]]
        for passage in chain(passed_over, islice(self.passages, _LOOKAHEAD)):
            if sources := self.sources(kind, passage):
                self._set_aside.pop(passage, None)
                return Assignment(kind, style, sources)
            self._set_aside.setdefault(passage, set()).add(kind)
        again = next((task for task in self._second_tries if task.question_type == kind), None)
        if again:
            self._second_tries.remove(again)
        return again
