"""A question on its way from an outline to a golden."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from ragsynth.records import REVIEW, Chunk, Evidence, Golden, QuestionType, Reject, Style
from ragsynth.text.sentences import Span
from ragsynth.text.units import completed, units_of

CHIT_CHAT = "chit_chat"
_BRIDGED = 120  # characters; lines that are closer than this make one span of evidence


@dataclass(frozen=True)
class Passage:
    chunk: Chunk
    topic: str  # the document's title and the headings above the chunk
    focus: Span = (0, 0)  # within the chunk: the part to ask about, if the asker is to see it

    @property
    def text(self) -> str:
        return self.chunk.text

    @property
    def titled(self) -> str:
        return f"{self.topic}\n{self.text}"

    @property
    def fact(self) -> str:
        return self.text[slice(*self.focus)]

    def overlaps(self, other: "Passage") -> bool:
        a, b = self.chunk, other.chunk
        return a.doc_id == b.doc_id and a.start_char < b.end_char and b.start_char < a.end_char

    def holds(self, span: Evidence) -> bool:
        chunk = self.chunk
        return (
            chunk.doc_id == span.doc_id
            and chunk.start_char <= (span.start_char or 0) < chunk.end_char
        )

    def evidence(self, span: Span, hop: int = 1) -> Evidence:
        chunk = self.chunk
        start, end = (chunk.start_char + at for at in span)
        return Evidence(hop, self.text[slice(*span)], chunk.doc_id, chunk.content_hash, start, end)


class Lines:
    """These are the passages' units, numbered from 1. A model points at them and copies nothing."""

    def __init__(self, passages: Sequence[Passage]) -> None:
        self.passages = passages
        self.units = [units_of(passage.text) for passage in passages]
        places = ((p, u) for p, units in enumerate(self.units) for u in range(len(units)))
        self.places = dict(enumerate(places, 1))  # the passage and the unit of each line

    def of(self, passage: int) -> list[int]:
        return [line for line, (home, _) in self.places.items() if home == passage]

    def span(self, line: int) -> Span:
        passage, unit = self.places[line]
        return self.units[passage][unit].span

    def touching(self, passage: int, span: Span) -> list[int]:
        return [
            n for n in self.of(passage) if self.span(n)[0] < span[1] and self.span(n)[1] > span[0]
        ]

    def text(self, line: int) -> str:
        return self.passages[self.places[line][0]].text[slice(*self.span(line))]

    def has_steps(self, lines: Iterable[int]) -> bool:
        """Tells whether these lines lead into code or a list."""
        places = [self.places[line] for line in lines]
        [home] = {passage for passage, _ in places}
        units = self.units[home]
        whole = completed(self.passages[home].text, units, (unit for _, unit in places))
        kinds = {units[at].kind for at in whole}
        return "prose" in kinds and bool(kinds & {"code", "item"})

    def material(self) -> list[dict[str, object]]:
        return [
            {"topic": p.topic, "lines": {str(n): self.text(n) for n in self.of(at)}}
            for at, p in enumerate(self.passages)
        ]

    def require(self, lines: Iterable[int]) -> None:
        if unknown := set(lines) - set(self.places):
            raise ValueError(f"there is no line {min(unknown)}")

    def evidence(self, lines: Iterable[int]) -> list[Evidence]:
        """Returns a hop for each run of these lines, with all that they cannot be read without."""
        wanted = [self.places[line] for line in lines]
        runs: list[tuple[Passage, int, int]] = []
        for at, (passage, units) in enumerate(zip(self.passages, self.units, strict=True)):
            for unit in completed(passage.text, units, (u for home, u in wanted if home == at)):
                start, end = units[unit].span
                if runs and runs[-1][0] is passage and start - runs[-1][2] <= _BRIDGED:
                    start = runs.pop()[1]
                runs.append((passage, start, end))
        return [p.evidence((start, end), hop) for hop, (p, start, end) in enumerate(runs, 1)]

    def hop_of(self, line: int, evidence: Sequence[Evidence]) -> int:
        own = self.passages[self.places[line][0]].evidence(self.span(line))
        return max(
            span.hop
            for span in evidence
            if span.doc_id == own.doc_id
            and (span.start_char or 0) <= (own.start_char or 0) < (span.end_char or 0)
        )


@dataclass(frozen=True)
class Outline:
    """An outline is all that the asker sees of a section."""

    topic: str
    opening: str
    headings: tuple[str, ...] = ()  # others on the same page


@dataclass(frozen=True)
class Assignment:
    """An assignment is one question to be asked, or a given one to be answered."""

    question_type: QuestionType
    style: Style
    passages: tuple[Passage, ...]
    outlines: tuple[Outline, ...] = ()  # with none, the asker sees the passages
    failed: Reject | None = None  # an earlier try at this passage, to do better than
    outdated: Golden | None = None  # a real query, or a question whose answer has changed


@dataclass(frozen=True)
class Brief:
    """The brief tells the asker what the corpus is about, who asks, and in what manner."""

    product: str | None = None
    titles: tuple[str, ...] = ()
    audience: str | None = None
    real_queries: tuple[str, ...] = ()


@dataclass(frozen=True)
class KeyFact:
    fact: str
    lines: tuple[int, ...]


@dataclass(frozen=True)
class Answer:
    question: str
    question_type: str  # or CHIT_CHAT, which needs no answer
    reference: str = ""
    key_facts: tuple[KeyFact, ...] = ()
    lines: tuple[int, ...] = ()  # all that the reference rests on, besides those of its key facts


@dataclass(frozen=True)
class OtherPassage:
    """This is what another passage says to the question."""

    answer: Literal["none", "partly", "same", "different"]
    evidence: tuple[Evidence, ...] = ()


@dataclass(frozen=True)
class CheckResult:
    """A field is None where the judge could not tell, or stopped at an earlier fault."""

    standalone: bool | None = None
    gives_away: bool | None = None  # the question holds its answer
    supported: bool | None = None  # by the evidence
    answers: bool | None = None  # the reference answers all of the question
    fits_type: bool | None = None
    rivals: tuple[OtherPassage, ...] = ()


@dataclass(frozen=True)
class FollowUp:
    opening: str
    reply: str
    question: str


@dataclass(frozen=True)
class FollowUpCheck:
    needs_history: bool
    same: bool  # after its history, it asks what the stand-alone wording asks
    gives_away: bool  # the history holds its answer


@dataclass(frozen=True)
class Candidate:
    golden: Golden
    passages: tuple[Passage, ...] = ()  # where its answer is looked for
    others: tuple[str, ...] = ()  # the asker's other questions, in case this one has no answer
    rivals: tuple[Passage, ...] = ()  # the corpus's other best matches for the question
    reject: Reject | None = None
    checked: CheckResult | None = None
    place: int = 0  # in its round

    def rejected(self, by: str, reason: str) -> "Candidate":
        golden = self.golden
        doc_id = self.passages[0].chunk.doc_id if self.passages else None
        why = Reject(golden.user_input, golden.reference, by, reason, golden.golden_id, doc_id)
        return replace(self, reject=why)

    def failed(self, by: str, reason: str) -> "Candidate":
        """A real query whose answer is in doubt is kept with none. Any other is rejected."""
        if self.golden.origin != "asked":
            return self.rejected(by, reason)
        golden = self.golden
        bare = Golden(golden.golden_id, golden.user_input, language=golden.language, origin="asked")
        tags = {**golden.tags, REVIEW: reason}
        return replace(self, golden=replace(bare, tags=tags), rivals=(), checked=CheckResult())

    def tagged(self, **tags: str) -> "Candidate":
        return replace(self, golden=replace(self.golden, tags=self.golden.tags | tags))
