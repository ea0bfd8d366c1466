"""What the logic asks of models and targets, without knowing who answers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Generic, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field, create_model

from ragsynth.records import Reply, Verdict

Shape = TypeVar("Shape", bound=BaseModel)
Vectors = NDArray[np.float32]


@dataclass(frozen=True)
class Request(Generic[Shape]):
    """One question to a language model. The fixed part of the prompt comes first."""

    step: str
    messages: Sequence[dict[str, str]]
    shape: type[Shape]
    check: Callable[[Shape], None] | None = None  # raises ValueError to have the model asked again
    temperature: float = 0.0
    seed: int | None = None
    max_tokens: int | None = None
    attempts: int = 2  # replies that may be asked for before one that does not fit is a failure


class LLM(Protocol):
    @property
    def name(self) -> str: ...

    def ask(self, request: Request[Shape]) -> Shape:
        """Raises ModelFailure for this request alone, and Stopped or InputError for the run."""
        ...


class Embedder(Protocol):
    @property
    def name(self) -> str: ...

    def embed(self, texts: Sequence[str]) -> Vectors:
        """One row of unit length for each text."""
        ...


class Target(Protocol):
    def ask(self, question: str) -> Reply:
        """A fault of the target comes back as `Reply.error` and is never raised."""
        ...


@dataclass(frozen=True)
class Relevance:
    """How well a response addresses its question, from 0 to 1."""

    value: float
    verdicts: tuple[Verdict, ...] = ()
    reason: str | None = None


class Judge(Protocol):
    """Classifies; the metrics count. A method that cannot decide raises ModelFailure."""

    @property
    def name(self) -> str: ...

    def identity(self, method: str) -> str:
        """The models and prompts behind one of the methods below, for the fingerprint."""
        ...

    def claims(self, question: str, response: str, contexts: Sequence[str]) -> tuple[Verdict, ...]:
        """Each claim of the response, and whether the contexts support it. A refusal has none."""
        ...

    def retrieval(
        self, question: str, answer: str, contexts: Sequence[str]
    ) -> tuple[tuple[Verdict, ...], tuple[Verdict, ...]]:
        """Whether each context helps to reach `answer`, and each statement of it is supported."""
        ...

    def relevance(self, question: str, response: str) -> Relevance: ...

    def correctness(
        self, question: str, response: str, reference: str
    ) -> tuple[tuple[Verdict, ...], tuple[Verdict, ...]]:
        """The response's claims held against the reference, and the reverse."""
        ...

    def declines(self, question: str, response: str) -> bool: ...


@cache
def exactly(shape: type[Shape], **counts: int) -> type[Shape]:
    """`shape` with these lists held to these lengths, in the schema sent and the reply read."""
    lists: dict[str, Any] = {
        name: (shape.model_fields[name].annotation, Field(min_length=count, max_length=count))
        for name, count in counts.items()
    }
    return create_model(shape.__name__, __base__=shape, **lists)
