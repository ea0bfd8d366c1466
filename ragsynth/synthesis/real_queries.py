"""Goldens from users' own queries. They take the schedule's place, and go by the same stages."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from ragsynth.candidates import Assignment, Candidate
from ragsynth.records import Golden, golden_id
from ragsynth.synthesis.asking import MADE_FROM
from ragsynth.synthesis.search import Search
from ragsynth.text import private
from ragsynth.text.quotes import fold
from ragsynth.text.words import language

TIMES_ASKED = "times_asked"  # the tag that counts a real query and its repeats
PRIVATE = "private"  # the tag that names what private data a query held
_ROUND = 240


def as_goldens(queries: Sequence[str], *, mask: bool) -> list[Golden]:
    """Returns each distinct query as it was first typed, the most asked first."""
    first: dict[str, str] = {}
    times: Counter[str] = Counter()
    for query in queries:
        key = fold(private.masked(query) if mask else query) or query
        first.setdefault(key, query)
        times[key] += 1
    goldens = []
    for key, count in times.most_common():
        tags = {MADE_FROM: "query", TIMES_ASKED: str(count)}
        if kinds := private.kinds_in(first[key]):
            tags[PRIVATE] = ", ".join(kinds)
        text = private.masked(first[key]) if mask else first[key]
        goldens.append(
            Golden(golden_id(text, None), text, language=language(text), origin="asked", tags=tags)
        )
    return goldens


def masked(goldens: Sequence[Golden]) -> tuple[Golden, ...]:
    """Masks the real queries of a set that was built with no mask."""

    def one(golden: Golden) -> Golden:
        text = private.masked(golden.user_input) if golden.origin == "asked" else golden.user_input
        if text == golden.user_input:
            return golden
        return replace(golden, user_input=text, golden_id=golden_id(text, golden.reference))

    return tuple({each.golden_id: each for each in map(one, goldens)}.values())


def to_answer(queries: Sequence[Golden], search: Search, pooled: int) -> list[Assignment]:
    pools = search.pool([[each.user_input] for each in queries], pooled)
    return [
        Assignment("factoid", each.style, tuple(pool), outdated=each)
        for each, pool in zip(queries, pools, strict=True)
    ]


@dataclass
class QuerySchedule:
    size: int  # at most
    waiting: list[Golden]
    search: Search
    pooled: int  # passages for each query
    given_up: list[str] = field(default_factory=list)
    why_short: str = ""

    def wanted(self, goldens: Sequence[Golden]) -> Counter[str]:
        return Counter()

    def next_round(self, goldens: Sequence[Golden]) -> list[Assignment]:
        room = max(0, min(_ROUND, self.size - len(goldens)))
        now, self.waiting = self.waiting[:room], self.waiting[room:]
        return to_answer(now, self.search, self.pooled)

    def record(self, tasks: Sequence[Assignment], outcomes: Sequence[Candidate]) -> None:
        """What became of one query changes nothing for the next."""
