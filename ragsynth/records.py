"""The records that pass between the layers."""

import hashlib
import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from importlib import metadata
from typing import Literal

QuestionType = Literal[
    "factoid",
    "how_to",
    "explanation",
    "comparison",
    "reasoning",
    "multi_hop",
    "unanswerable",
    "follow_up",
]
Style = Literal["question", "query"]
Origin = Literal["generated", "imported", "edited", "asked"]
ScoreStatus = Literal["scored", "not_applicable", "target_failed", "judge_failed"]
RunStatus = Literal["running", "stopped", "failed", "complete"]
RunKind = Literal["ingest", "build", "import", "refresh", "evaluate", "score", "monitor", "rejudge"]
Stance = Literal["supported", "absent", "contradicted"]
Declined = Literal["no", "partly", "wholly"]

REVIEW = "review"  # the tag on a golden that needs a person's attention
APPROVAL = "approval"  # the tag that holds a reviewer's decision
STANDALONE = "standalone_question"  # the tag that words a follow-up so that it needs no history


def digest(*parts: object, length: int = 16) -> str:
    """Returns a stable id for any JSON-like content."""
    encoded = json.dumps(parts, sort_keys=True, default=str).encode()
    return hashlib.sha256(encoded).hexdigest()[:length]


@cache
def version() -> str:
    with suppress(metadata.PackageNotFoundError):  # run from a checkout that is not installed
        return metadata.version("ragsynth")
    return ""


def golden_id(user_input: str, reference: str | None) -> str:
    return digest(user_input, reference or "")


@dataclass(frozen=True)
class Document:
    doc_id: str
    title: str
    text: str
    content_hash: str  # digest(text)
    status: Literal["read", "skipped"] = "read"
    reason: str | None = None


@dataclass(frozen=True)
class Chunk:
    chunk_id: str
    doc_id: str
    content_hash: str
    start_char: int
    end_char: int
    text: str
    heading: str = ""  # the path of headings, joined by " > "
    page: int | None = None


@dataclass(frozen=True)
class Corpus:
    path: str
    documents: tuple[Document, ...]
    chunks: tuple[Chunk, ...]


@dataclass(frozen=True)
class Evidence:
    """Evidence is a span of a document. Every hop is needed; a hop's spans are alternatives.

    A quote that was imported but not found in a corpus has no document or offsets.
    """

    hop: int  # 1, 2, ...
    quote: str
    doc_id: str | None = None
    content_hash: str | None = None
    start_char: int | None = None
    end_char: int | None = None


@dataclass(frozen=True)
class Turn:
    role: str  # user, assistant, system or tool
    content: str


def as_messages(turns: Iterable[Turn]) -> list[dict[str, str]]:
    return [{"role": turn.role, "content": turn.content} for turn in turns]


@dataclass(frozen=True)
class Golden:
    golden_id: str
    user_input: str
    reference: str | None = None
    evidence: tuple[Evidence, ...] = ()
    question_type: str = "factoid"  # a QuestionType, or a person's own word
    language: str = "en"
    origin: Origin = "imported"
    style: Style = "question"
    reference_context_ids: tuple[str, ...] = ()
    group: str | None = None
    tags: dict[str, str] = field(default_factory=dict)
    key_facts: tuple[str, ...] = ()  # the statements that a right answer must give
    key_fact_hops: tuple[int, ...] = ()  # for each of those, the hop of the evidence that gives it
    history: tuple[Turn, ...] = ()  # the conversation before `user_input`

    @property
    def in_context(self) -> str:
        """This is the question for a model that cannot be given a conversation."""
        if not self.history:
            return self.user_input
        asked = [turn.content for turn in self.history if turn.role == "user"]
        return self.tags.get(STANDALONE) or " ".join([*asked[-1:], self.user_input])

    @property
    def hops(self) -> list[list[Evidence]]:
        numbers = sorted({span.hop for span in self.evidence})
        return [[span for span in self.evidence if span.hop == number] for number in numbers]

    @property
    def reference_contexts(self) -> list[str]:
        return [alternatives[0].quote for alternatives in self.hops]

    @property
    def answerable(self) -> bool:
        return self.question_type != "unanswerable"

    @property
    def outgrew_its_id(self) -> bool:
        """An id that a build gave still tells what it stood for, in any store."""
        is_built = self.origin in ("generated", "asked")
        return is_built and self.golden_id != golden_id(self.user_input, self.reference)

    @property
    def cluster(self) -> str:
        """Questions on one document succeed or fail together, so intervals count them as one."""
        source = next((span.doc_id for span in self.evidence if span.doc_id), None)
        return self.group or source or self.golden_id


@dataclass(frozen=True)
class GoldenSet:
    name: str
    version: int
    goldens: tuple[Golden, ...]
    corpus: str | None = None
    run_id: str = ""  # the run that made this version


@dataclass(frozen=True)
class Reject:
    user_input: str
    reference: str | None
    filter: str
    reason: str
    golden_id: str | None = None
    doc_id: str | None = None


@dataclass(frozen=True)
class Measure:
    """A measure is one line of a set's quality card."""

    section: str  # such as funnel, coverage or bias
    measure: str
    before: float | None = None
    after: float | None = None
    target: float | None = None


@dataclass(frozen=True)
class Reply:
    """A part of the target's reply is None if it gives no such part, and () if it found none."""

    response: str | None = None
    retrieved_contexts: tuple[str, ...] | None = None
    retrieved_context_ids: tuple[str, ...] | None = None
    ranked: bool = True  # False for citations, whose order means nothing
    latency_ms: float | None = None
    error: str | None = None
    fault: Literal["unreachable", "mapping", "other"] | None = None  # the kind of `error`
    # These four are as the target reports them.
    cost: float | None = None
    tokens: int | None = None
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


@dataclass(frozen=True)
class Sample:
    golden: Golden
    reply: Reply

    @property
    def question(self) -> str:
        return self.golden.user_input

    @property
    def reference(self) -> str:
        return self.golden.reference or ""

    @property
    def response(self) -> str:
        return self.reply.response or ""

    @property
    def contexts(self) -> tuple[str, ...]:
        return self.reply.retrieved_contexts or ()


@dataclass(frozen=True)
class Exchange:
    """An exchange is what a judge reads: a question, an answer, and the facts to give."""

    question: str
    answer: str
    facts: tuple[str, ...] = ()
    history: tuple[Turn, ...] = ()
    in_context: str = ""  # as on a golden, where there is a history


@dataclass(frozen=True)
class Verdict:
    """A verdict decides one claim, context, reference statement, citation or reverse question."""

    kind: Literal["claim", "context", "statement", "citation", "question"]
    text: str
    verdict: bool | None
    probability: float | None = None
    reason: str | None = None
    stance: Stance | None = None  # of the text against which a claim or a statement was held
    partly: bool = False  # a key fact of which the response gives a part


Verdicts = tuple[Verdict, ...]


@dataclass(frozen=True)
class Relevance:
    """A judge says with this how well a response addresses its question, from 0 to 1."""

    value: float
    verdicts: Verdicts = ()
    reason: str | None = None


@dataclass(frozen=True)
class Score:
    golden_id: str
    metric: str
    value: float | None
    status: ScoreStatus
    reason: str | None
    judge: str  # "none" for a metric that needs no model
    fingerprint: str
    verdicts: tuple[Verdict, ...] = ()
    declined: Declined | None = None  # where the metric had the judge read the response


@dataclass(frozen=True)
class Estimate:
    """An estimate is a metric's mean over one run, with its 95% interval if it has one."""

    metric: str
    judge: str
    fingerprint: str
    estimator: Literal["mean", "ppi"]
    mean: float | None
    ci_low: float | None
    ci_high: float | None
    n_scored: int
    n_total: int
    n_not_applicable: int = 0
    n_target_failed: int = 0
    n_judge_failed: int = 0


@dataclass(frozen=True)
class Diagnosis:
    golden_id: str
    stage: Literal["retrieval", "generation", "target"]
    cause: str
    advice: str


@dataclass(frozen=True)
class Call:
    """A call is one request to a model, or one reply taken from the cache."""

    step: str
    model: str
    prompt_tokens: int
    completion_tokens: int
    cost: float | None  # None: the price is unknown, which is not a price of 0
    cached: bool
    key: str  # of the reply in the cache
    served_by: str | None = None  # the model that the reply names
    cached_tokens: int = 0  # of the prompt, read from the provider's own cache
    reasoning_tokens: int = 0  # of the completion


@dataclass(frozen=True)
class Run:
    run_id: str
    kind: RunKind
    status: RunStatus
    started_at: datetime
    finished_at: datetime | None = None
    reason: str | None = None  # why it is not complete
    label: str | None = None
    dataset: str | None = None
    version: int | None = None
    corpus: str | None = None
    corpus_hash: str | None = None
    target: str | None = None
    source: str | None = None  # the file or run that was scored or imported
    llm: str | None = None
    judge: str | None = None
    embedder: str | None = None
    settings: str = "{}"  # JSON, with no secret
    meta: dict[str, str] = field(default_factory=dict)
    git_commit: str | None = None
    ragsynth_version: str = ""
    servers: dict[str, str] | None = None  # host and port by role; the first release kept none
    system: str | None = None  # what it tested, whatever the target's address
    served_by: dict[str, str] | None = None  # for each model asked, those that its replies name
    corpus_from_workspace: str | None = None  # its relative path, which other checkouts share


@dataclass(frozen=True)
class Baseline:
    """A baseline is the run that a set and a system, or else a target, are compared with."""

    dataset: str | None
    target: str | None
    run_id: str
    pinned_at: datetime
    system: str | None = None


@dataclass(frozen=True)
class Label:
    """A label is what a person gave one reply of a run, for one metric."""

    run_id: str
    golden_id: str
    metric: str
    label: float
    labelled_at: datetime


@dataclass(frozen=True)
class Evaluation:
    """An evaluation is all that a finished evaluate, score or monitor run holds."""

    run: Run
    samples: tuple[Sample, ...]
    scores: tuple[Score, ...]
    estimates: tuple[Estimate, ...]
    diagnoses: tuple[Diagnosis, ...] = ()
