"""Every pattern of the package runs in linear time.

No clock is read. A small backtracking matcher runs each parsed pattern as `re` would, and counts
its steps on texts that repeat a piece: twice the text may take twice the steps, not four times.
"""

import importlib
import inspect
import pkgutil
import random
import re
import sys
from re import _compiler, _parser

import pytest

import ragsynth

PIECES = [
    *"a1A .,-_:/|*#\n\"'<[(`=\\あ漢、",
    "a ",
    "1,",
    "1.",
    ". ",
    "a-",
    " a=",
    "[1]",
    ' a="b"',
    "\n ",
]
SHORT, GROWTH = 48, 2.6


def patterns():
    """Yields each, and whether its module only ever tries it at one place."""
    for found in pkgutil.walk_packages(ragsynth.__path__, "ragsynth."):
        if not found.name.endswith("__main__") and "orchestration" not in found.name:
            module = importlib.import_module(found.name)
            for name, value in vars(module).items():
                for each in value if isinstance(value, list | tuple) else [value]:
                    if isinstance(each, re.Pattern) and isinstance(each.pattern, str):
                        uses = set(re.findall(rf"\b{name}\.(\w+)", inspect.getsource(module)))
                        yield each, bool(uses) and uses <= {"match", "fullmatch"}


class TooManySteps(Exception):
    pass


class Matcher:
    def __init__(self, pattern, anchored):
        self.anchored = anchored
        self.tree = _parser.parse(pattern.pattern, pattern.flags)
        self.flags, self.leaves = pattern.flags, {}

    def steps(self, text, limit):
        """Counts the steps of a search for all matches."""
        self.text, self.left, at = text, limit, 0
        try:
            while at <= (0 if self.anchored else len(text)):
                at = max(at + 1, next(self.ends(self.tree.data, 0, at), 0))
        except TooManySteps:
            pass
        return limit - self.left

    def ends(self, nodes, index, at):
        if index == len(nodes):
            yield at
            return
        for end in self.node(nodes[index], at):
            yield from self.ends(nodes, index + 1, end)

    def node(self, node, at):
        self.left -= 1
        if self.left < 0:
            raise TooManySteps
        name, value = node[0].name, node[1]
        if name == "BRANCH":
            for branch in value[1]:
                yield from self.ends(branch.data, 0, at)
        elif name == "SUBPATTERN":
            yield from self.ends(value[3].data, 0, at)
        elif name == "ATOMIC_GROUP":
            yield from self.first(self.ends(value.data, 0, at))
        elif name == "POSSESSIVE_REPEAT":
            yield from self.first(self.repeat(*value, at, greedy=True))
        elif name.endswith("REPEAT"):
            yield from self.repeat(*value, at, greedy=name == "MAX_REPEAT")
        elif name.startswith("ASSERT") and value[0] > 0:
            if bool(self.first(self.ends(value[1].data, 0, at))) == (name == "ASSERT"):
                yield at
        elif name.startswith("GROUPREF"):
            yield at
        elif match := self.leaf(node).match(self.text, at):
            yield match.end()

    def repeat(self, low, high, body, at, *, greedy):
        # A bounded repeat is linear whatever its bound, so it is held to one that the text passes.
        high = high if high == _parser.MAXREPEAT else min(high, max(low, 6))
        if low <= 0 and not greedy:
            yield at
        for end in self.ends(body.data, 0, at) if high else ():
            if end > at or low > 0:
                fewer = high if high == _parser.MAXREPEAT else high - 1
                yield from self.repeat(low - 1, fewer, body, end, greedy=greedy)
        if low <= 0 and greedy:
            yield at

    def first(self, ends):
        return [end] if (end := next(ends, None)) is not None else []

    def leaf(self, node):
        if id(node) not in self.leaves:
            alone = _parser.SubPattern(self.tree.state, [node])
            self.leaves[id(node)] = _compiler.compile(alone, self.flags)
        return self.leaves[id(node)]


def superlinear_on(pattern, anchored=False):
    """Returns a text on which the steps grow faster than the text, or None."""
    matcher, rng = Matcher(pattern, anchored), random.Random(0)
    own = sorted(set(re.findall(r"(?<!\\)[a-z]{2,}", pattern.pattern))) or ["a"]
    pieces = [p for p in PIECES if len(pattern.pattern) < 400 or rng.random() < 0.3]
    for piece in [*pieces, *(f"{word} " for word in rng.sample(own, min(2, len(own))))]:
        for opening in ("", rng.choice(["<a", "[", "(", "a", "1", "# ", *own])):
            short, long = (f"{opening}{piece * (n // len(piece))}\x00" for n in (SHORT, 2 * SHORT))
            steps = matcher.steps(short, 200_000)
            if steps > 200_000 or matcher.steps(long, 3 * steps + 500) > GROWTH * steps + 400:
                return short
    return None


@pytest.fixture(autouse=True)
def _deep_stack():
    before = sys.getrecursionlimit()
    sys.setrecursionlimit(10_000)
    yield
    sys.setrecursionlimit(before)


@pytest.mark.parametrize("slow", [r"(a+)+b", r"\s*x", r"""(?:\s+\w+=(?:"[^"]*"|\S+))*>"""])
def test_a_slow_pattern_is_caught(slow):
    assert superlinear_on(re.compile(slow))


def test_every_pattern_is_linear():
    found = {p.pattern: superlinear_on(p, anchored) for p, anchored in dict(patterns()).items()}

    assert len(found) > 100
    assert {name: text for name, text in found.items() if text} == {}
