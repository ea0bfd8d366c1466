"""How many questions of which kind to ask for in each round, and when to give up."""

import math
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

from ragsynth.candidates import Assignment, Candidate, Passage
from ragsynth.records import Golden, QuestionType, Style
from ragsynth.synthesis.answering import NO_ANSWER

DEFAULT_MIX: dict[QuestionType, float] = {
    "factoid": 0.3,
    "how_to": 0.2,
    "explanation": 0.2,
    "comparison": 0.05,
    "reasoning": 0.05,
    "multi_hop": 0.1,
    "unanswerable": 0.1,
}

_FIRST_ROUND = 40  # small, so that a hopeless build is found out cheaply
_TELLING = 20  # candidates, from which one filter that drops nearly all of them is no accident
_A_TRIAL = 8  # candidates of one type
_NEARLY_ALL = 0.9
_ROOM_TO_SPARE = 1.5
_LATER_ROUNDS = 240
_LOOKAHEAD = 100  # new passages tried for a type before it is taken to have none
SET_ASIDE = ("balance", "surplus")  # nothing is wrong with these questions themselves
# A second try at a passage cannot mend these.
_FINAL = (*SET_ASIDE, "dedup", "closed_book", "judge", "writer")
_POOR = 0.25  # of the best type's yield


def shortfall(mix: Mapping[QuestionType, float], held: Iterable[str], missing: int) -> Counter[str]:
    """Returns how many more of each type bring the set nearest to the mix."""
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
    # It takes a type, a passage and whether to ask blind. It gives None if they do not suit.
    assign: Callable[[QuestionType, Passage, bool], Assignment | None]
    expected_yield: float
    blind: bool = True  # whether the asker sees outlines, where they tell enough
    given_up: list[str] = field(default_factory=list)
    why_short: str = ""
    _tried: Counter[str] = field(default_factory=Counter)
    _kept: Counter[str] = field(default_factory=Counter)
    _dropped: Counter[str] = field(default_factory=Counter)  # by filter
    _set_aside: dict[Passage, set[str]] = field(default_factory=dict)  # and the types they failed
    _given: set[tuple[str, tuple[Passage, ...]]] = field(default_factory=set)
    _second_tries: deque[Assignment] = field(default_factory=deque)

    def wanted(self, goldens: Sequence[Golden]) -> Counter[str]:
        return shortfall(self.mix, (g.question_type for g in goldens), self.size - len(goldens))

    def next_round(self, goldens: Sequence[Golden]) -> list[Assignment]:
        """Returns nothing when the set is full, or when `why_short` says why it cannot be."""
        if len(goldens) >= self.size:
            return []
        self._stop_asking_blind_if_hopeless(goldens)
        tried = self._tried.total()
        if tried >= self.limit or (tried >= _FIRST_ROUND and not self._kept.total()):
            self.why_short = f"only {self._kept.total()} of the last {tried} candidates passed"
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
            if not (task.failed or task.outlines) and candidate.reject.filter not in _FINAL:
                self._second_tries.append(replace(task, failed=candidate.reject))

    def _stop_asking_blind_if_hopeless(self, goldens: Sequence[Golden]) -> None:
        """When outlines lead to too few answers to fill the set, the asker is shown passages."""
        tried, missing = self._tried.total(), self.size - len(goldens)
        in_reach = self._kept.total() * (self.limit - tried) >= _ROOM_TO_SPARE * missing * tried
        is_telling = min(_TELLING, self.limit / 3) <= tried < self.limit
        if self.blind and is_telling and not in_reach and 3 * self._dropped[NO_ANSWER] > tried:
            self.blind, self.limit = False, self.limit - tried
            for counts in (self._tried, self._kept, self._dropped):
                counts.clear()

    def _need(self, kind: str, wanted: int) -> int:
        need = math.ceil(wanted / self._yield(kind))
        is_unproven = self._kept.total() and not self._kept[kind]  # it may not suit this corpus
        return min(need, _A_TRIAL) if is_unproven else need

    def _yield(self, kind: str) -> float:
        return (self._kept[kind] + 2 * self.expected_yield) / (self._tried[kind] + 2)

    def _give_up_on_poor_types(self, goldens: Sequence[Golden]) -> None:
        """A type that seldom passes, or has used up its share of the attempts, gives way."""
        best, whole = max(self.mix, key=self._yield), sum(self.mix.values())
        for kind, share in list(self.mix.items()):
            spent = self._tried[kind] >= max(4, 0.75 * self.limit * share / whole)
            is_poor = self._tried[kind] >= _A_TRIAL and self._yield(kind) < _POOR * self._yield(
                best
            )
            if kind != best and (spent or is_poor) and self.wanted(goldens)[kind]:
                self._give_up(kind)

    def _give_up(self, kind: QuestionType) -> None:
        del self.mix[kind]
        self.given_up.append(kind)

    def _task(self, kind: QuestionType, style: Style) -> Assignment | None:
        passed_over = {each: None for each, kinds in self._set_aside.items() if kind not in kinds}
        unsuited = 0
        for passage in chain(passed_over, self.passages):
            task = self.assign(kind, passage, self.blind)
            if task and (kind, task.passages) not in self._given:
                self._given.add((kind, task.passages))
                self._set_aside.pop(passage, None)
                return replace(task, style=style)
            self._set_aside.setdefault(passage, set()).add(kind)
            unsuited += task is None and passage not in passed_over
            if unsuited >= _LOOKAHEAD:
                break
        again = next((task for task in self._second_tries if task.question_type == kind), None)
        if again:
            self._second_tries.remove(again)
        return again
