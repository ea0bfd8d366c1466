"""A question on its way from a passage to a golden."""

from dataclasses import dataclass, replace
from typing import Literal

from ragsynth.records import Chunk, Evidence, Golden, QuestionType, Reject, Style, golden_id
from ragsynth.text.quotes import Haystack
from ragsynth.text.sentences import Span, sentence_spans


@dataclass(frozen=True)
class Passage:
    chunk: Chunk
    topic: str  # the document's title and the headings above the chunk
    focus: Span = (0, 0)  # within the chunk: the part to ask about

    @property
    def text(self) -> str:
        return self.chunk.text

    @property
    def titled(self) -> str:
        return f"{self.topic}\n{self.text}"

    def overlaps(self, other: "Passage") -> bool:
        a, b = self.chunk, other.chunk
        return a.doc_id == b.doc_id and a.start_char < b.end_char and b.start_char < a.end_char

    @property
    def fact(self) -> str:
        return self.text[slice(*self.focus)]

    def evidence(self, span: Span, hop: int = 1) -> Evidence:
        chunk = self.chunk
        start, end = (chunk.start_char + at for at in span)
        return Evidence(hop, self.text[slice(*span)], chunk.doc_id, chunk.content_hash, start, end)

    def locate(self, quote: str, hop: int = 1) -> Evidence | None:
        """Widened to whole sentences: a fragment can be found anywhere, and supports nothing."""
        found = Haystack(self.text).find(quote, near=self.focus[0])
        if found is None:
            return None
        touched = [(a, b) for a, b in sentence_spans(self.text) if a < found[1] and b > found[0]]
        return self.evidence((touched[0][0], touched[-1][1]), hop)


@dataclass(frozen=True)
class Assignment:
    """One thing to ask the writer for."""

    question_type: QuestionType
    style: Style
    passages: tuple[Passage, ...]
    failed: Reject | None = None  # an earlier try at this passage, to do better than
    outdated: Golden | None = None  # a question to answer anew, instead of writing one


@dataclass(frozen=True)
class Brief:
    """The brief tells the writer who asks, and in what manner."""

    audience: str | None = None
    real_queries: tuple[str, ...] = ()


@dataclass(frozen=True)
class Written:
    """This is what the writer made of an assignment."""

    question: str
    answer: str | None = None
    quotes: tuple[str, ...] = ()  # one from each passage
    reworded: str = ""
    fault: str | None = None


@dataclass(frozen=True)
class OtherPassage:
    """This is what another passage says to the question."""

    answer: Literal["none", "same", "different"]
    quote: str = ""


@dataclass(frozen=True)
class CheckResult:
    """A field is None where the judge could not tell, or stopped at an earlier fault."""

    supported: bool | None = None  # by the evidence
    answers: bool | None = None  # the reference answers the question
    standalone: bool | None = None
    needs_both: bool | None = None
    rivals: tuple[OtherPassage, ...] = ()
    unclear: str = ""  # why it does not stand alone, if the judge can say


@dataclass(frozen=True)
class Candidate:
    golden: Golden
    passages: tuple[Passage, ...] = ()  # one for each hop
    wordings: tuple[str, ...] = ()  # other ways to put the question
    rivals: tuple[Passage, ...] = ()  # the corpus's other best matches for the question
    reject: Reject | None = None
    checked: CheckResult | None = None

    def rejected(self, by: str, reason: str) -> "Candidate":
        golden = self.golden
        doc_id = self.passages[0].chunk.doc_id if self.passages else None
        why = Reject(golden.user_input, golden.reference, by, reason, golden.golden_id, doc_id)
        return replace(self, reject=why)

    def in_each_wording(self) -> list["Candidate"]:
        def worded(question: str) -> Golden:
            new_id = golden_id(question, self.golden.reference)
            return replace(self.golden, user_input=question, golden_id=new_id)

        goldens = self.golden, *map(worded, self.wordings)
        return [replace(self, golden=golden, wordings=()) for golden in goldens]
