"""Finds where passages answer a question, with a reader, a ranker and an entailment model.

The small writer says "no answer" too seldom to be trusted with this.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ragsynth.candidates import Lines, Passage
from ragsynth.local import nli
from ragsynth.local.hub import ENGLISH, MULTILINGUAL, RANKER
from ragsynth.local.reader import read
from ragsynth.records import Evidence
from ragsynth.text.answers import with_question
from ragsynth.text.sentences import sentences
from ragsynth.text.terms import stems
from ragsynth.text.words import language

ENTAILED = 2.5  # log-odds
RELEVANT = 3.0  # the ranker's logit
_PLAINLY_RELEVANT = 6.0  # where the ranker alone decides: for steps, code and Japanese
_SPECIFIC = 1.5  # log-odds
_WINDOW = 450  # characters that the writer is given for a longer answer
_SHORT_ANSWER = 10  # words


@dataclass(frozen=True)
class _Bar:
    margin: float  # logits by which the reader prefers its answer to none
    entailed: float  # log-odds that the lines entail the question with that answer
    relevant: float
    together: float


# A written question is easily replaced, so it must be plainly answered. A real one is not.
_WRITTEN = _Bar(2.0, 0.5, RELEVANT, 10.0)
_REAL = _Bar(-3.0, -6.0, -3.0, 0.0)


@dataclass(frozen=True)
class Found:
    question: str
    kind: str
    lines: tuple[int, ...]
    merit: float
    # The words that answer a real query, in a passage that is plainly on its subject.
    gist: str = ""


def find(questions: Sequence[str], lines: Lines, kind: str | None) -> Found | None:
    """Takes a question that is answered past the opening words, if there is one, else the surest.

    `kind` is None for a real query.
    """
    found = []
    for question in filter(None, questions):
        homes = range(len(lines.passages))
        options = list(filter(None, (_in_passage(question, lines, at, kind) for at in homes)))
        if kind == "multi_hop" and len(options) > 1:
            return replace(options[0], lines=tuple(n for each in options for n in each.lines))
        found += options if kind != "multi_hop" else []
    title = {word for each in lines.passages for word in stems(each.topic)}
    opening = next(iter(windows(lines, 0)), [0])[0] if kind else 0

    def preference(each: Found) -> tuple[bool, bool, float]:
        return (
            bool(kind and set(stems(each.question)) - title),
            opening not in each.lines,
            each.merit,
        )

    return max(found, key=preference, default=None)


def lines_behind(sentence: str, found: Found, lines: Lines) -> tuple[int, ...]:
    """Returns the lines that a sentence of the reference draws its words from."""
    if found.kind == "factoid":
        return found.lines
    words = {n: set(stems(lines.text(n))) for n in found.lines}
    wanted = set(stems(sentence))
    chosen: list[int] = []
    while len(wanted & words[best := max(words, key=lambda n: len(wanted & words[n]))]) > 1:
        chosen.insert(0, best)
        wanted -= words[best]
    return tuple(chosen) or found.lines


def keeps_to(reference: str, found: Found, lines: Lines) -> bool:
    evidence = text_of(lines, found.lines)
    return all(entailment(evidence, each) > ENTAILED for each in sentences(reference))


def titled(passages: Sequence[Passage], span: Evidence) -> str:
    topic = next((each.topic for each in passages if each.holds(span)), "")
    return f"{topic.replace(' > ', ', ')}: {span.quote}" if topic else span.quote


def entailment(premise: str, claim: str) -> float:
    model = ENGLISH if language(premise) == language(claim) == "en" else MULTILINGUAL
    return nli.log_odds(model, nli.head(premise), nli.head(claim, 500))


def names_a_subject(question: str) -> bool:
    return entailment(question, "The question names a specific subject.") > _SPECIFIC


def relevance(question: str, text: str) -> float:
    return nli.log_odds(RANKER, nli.head(question, 300), nli.head(text))


def windows(lines: Lines, passage: int) -> list[list[int]]:
    """Returns the passage's paragraphs, and its long ones in parts that overlap."""
    units = zip(lines.of(passage), lines.units[passage], strict=True)
    body = [(line, unit) for line, unit in units if unit.kind != "heading"]
    runs: list[list[int]] = []
    for at, (_, first) in enumerate(body):
        fitting = [
            n
            for n, u in body[at:]
            if u.block == first.block and u.span[1] - first.span[0] <= _WINDOW
        ]
        run = fitting or [body[at][0]]
        if not runs or run[-1] > runs[-1][-1]:
            runs.append(run)
    return runs


def text_of(lines: Lines, run: Sequence[int]) -> str:
    return " ".join(titled(lines.passages, span) for span in lines.evidence(run))


def _in_passage(question: str, lines: Lines, at: int, kind: str | None) -> Found | None:
    if {language(question), language(lines.passages[at].text)} != {"en"}:
        runs = (
            [[n] for run in windows(lines, at) for n in run]
            if kind == "factoid"
            else windows(lines, at)
        )
        return _ranked(question, lines, runs, kind or "factoid")
    if kind != "how_to" and (found := _read(question, lines, at, kind)):
        return found
    # The reader passes over much that a manual plainly says, and the asker was shown this line.
    shown = lines.touching(at, lines.passages[at].focus) if kind else []
    if shown and (found := _ranked(question, lines, [shown], kind or "factoid")):
        return found
    if kind not in ("how_to", "explanation", None):
        return None
    # The reader is built for short spans, and passes over steps and code.
    steps = [run for run in windows(lines, at) if lines.has_steps(run)]
    return _ranked(question, lines, steps, kind or "how_to") or (
        _read(question, lines, at, kind) if kind else None
    )


def _ranked(question: str, lines: Lines, runs: list[list[int]], kind: str) -> Found | None:
    merit, run = max(((relevance(question, text_of(lines, r)), r) for r in runs), default=(0.0, []))
    return Found(question, kind, tuple(run), merit) if merit > _PLAINLY_RELEVANT else None


def _read(question: str, lines: Lines, at: int, kind: str | None) -> Found | None:
    passage, bar = lines.passages[at], _WRITTEN if kind else _REAL
    (start, end), margin = read(question, passage.titled)
    answer, skipped = passage.titled[start:end], len(passage.titled) - len(passage.text)
    run = lines.touching(at, (start - skipped, end - skipped))
    home = next((each for each in windows(lines, at) if run and run[-1] in each), None)
    if margin < bar.margin or not home:
        return None
    stated = with_question(question, answer)
    entailed = entailment(text_of(lines, run), stated)
    # A sentence may lean on the one before it.
    if entailed < ENTAILED and run[0] > home[0]:
        longer = [run[0] - 1, *run]
        if (better := entailment(text_of(lines, longer), stated)) > entailed + 2:
            run, entailed = longer, better
    relevant = relevance(question, text_of(lines, run))
    merit = margin + entailed + relevant / 2
    if entailed < bar.entailed or relevant < bar.relevant or merit < bar.together:
        return None
    gist = answer if not kind and relevance(question, passage.titled) > RELEVANT else ""
    kind = kind or ("factoid" if len(answer.split()) <= _SHORT_ANSWER else "explanation")
    cited = run if kind == "factoid" else sorted({*home, *run})
    return Found(question, kind, tuple(cited), merit, gist.strip())
