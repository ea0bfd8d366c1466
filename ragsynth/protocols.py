"""What a stage asks of models and targets, without knowing who answers."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Concatenate, Generic, ParamSpec, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field, create_model

from ragsynth.records import Golden, QuestionType, Reply

Shape = TypeVar("Shape", bound=BaseModel)
Item = TypeVar("Item")
Answer = TypeVar("Answer")
Arguments = ParamSpec("Arguments")
Vectors = NDArray[np.float32]


@dataclass(frozen=True)
class Request(Generic[Shape]):
    """A request is one question to a language model. The prompt's fixed part comes first."""

    step: str
    messages: Sequence[dict[str, str]]
    shape: type[Shape]
    check: Callable[[Shape], None] | None = None  # raises ValueError to have the model asked again
    stand_in: Callable[[], Shape] | None = None  # a likely reply, for a dry run to go on with
    max_tokens: int | None = None


@dataclass(frozen=True)
class Prompt:
    """A prompt holds the instructions that a user's file STEP.txt can replace."""

    step: str
    instructions: str


class Prompter(Protocol):
    """A method's `by_llm` works with this: a language model, and an embedder beside it."""

    def ask(
        self,
        prompt: Prompt,
        material: Mapping[str, object],
        shape: type[Shape],
        *,
        check: Callable[[Shape], None] | None = None,
        stand_in: Callable[[], Shape] | None = None,
        addition: str = "",
    ) -> Shape:
        """Raises ModelFailure for this request alone, and Stopped or InputError for the run."""

    def replaces(self, prompt: Prompt) -> bool:
        """Tells whether the user has a file of their own for this prompt."""

    def embed(self, texts: Sequence[str]) -> Vectors: ...


@dataclass(frozen=True)
class Method(Generic[Arguments, Answer]):
    """A method is one thing that a writer or a judge can be asked to do.

    A language model does it by `by_llm`. An embedded model has code of its own under `name`.
    """

    name: str
    by_llm: Callable[Concatenate[Prompter, Arguments], Answer] | None
    prompts: tuple[Prompt, ...] = ()
    # The texts that `by_llm` will embed, so that a whole batch's can go in one call.
    to_embed: Callable[Concatenate[Prompter, Arguments], list[str]] | None = None


@dataclass(frozen=True)
class Abilities:
    """These say what a writer or a judge is good for. The defaults are a hosted model's."""

    languages: frozenset[str] | None = None  # None stands for any
    sure_of_silence: frozenset[str] | None = None  # where it can tell that no passage answers
    most_at_once: int = 100  # items in one request
    mix: Mapping[QuestionType, float] | None = None  # the types that it writes well, if not all
    query_share: float = 0.2
    expected_yield: float = 0.7
    seconds_a_golden: float = 0.0  # of this machine's time, on 2 cores
    seconds_a_sample: float = 0.0


@dataclass(frozen=True)
class Identity:
    """An identity names all that decides a method's answers, for a fingerprint."""

    chosen: str  # the models and prompts that the user chose
    ours: str  # the prompts, rules and weights that an upgrade may change
    # What the first release did not record, where it is not the usual: a path, an arithmetic.
    surroundings: dict[str, str] = field(default_factory=dict)


class Map(Protocol):
    def __call__(
        self, function: Callable[[Item], Answer], items: Sequence[Item], width: int | None = None
    ) -> list[Answer]:
        """Applies the function to each item, several at once, and keeps their order."""


class Model(Protocol):
    name: str

    def require(self) -> None:
        """Raises now, before any work is done, what the first call would raise."""

    def server(self) -> str | None:
        """Returns the host and port that the user named for this model, if any."""

    def surroundings(self) -> dict[str, str]: ...


class LLM(Model, Protocol):
    def ask(self, request: Request[Shape]) -> Shape: ...


class Embedder(Model, Protocol):
    def embed(self, texts: Sequence[str]) -> Vectors:
        """Returns one row of unit length for each text."""


class Writer(Model, Protocol):
    abilities: Abilities

    def run(
        self, method: Method[Arguments, Answer], *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Answer:
        """Raises ModelFailure if the model cannot do it for these arguments."""

    def prepare(self, method: Method[..., Any], cases: Sequence[Sequence[Any]], map: Map) -> None:
        """Does ahead what is cheaper for a batch's arguments together than one by one."""


class Judge(Writer, Protocol):
    """A judge classifies, and the metrics count."""

    description: str

    def can(self, method: Method[..., Any]) -> bool: ...

    def embeds(self, method: Method[..., Any]) -> bool: ...

    def identity(self, method: Method[..., Any]) -> Identity: ...


class Target(Protocol):
    def require(self, goldens: Collection[Golden]) -> None:
        """Raises InputError if these would reach the target without something that they need."""

    def ask(self, golden: Golden) -> Reply:
        """A fault of the target comes back as `Reply.error` and is never raised."""


@dataclass(frozen=True)
class Models:
    """A stage gets these with its records."""

    writer: Writer
    judge: Judge
    embedded_judge: Judge  # for the cheap tier, and for what only it can do
    embedder: Embedder
    target: Callable[[Golden], Reply]
    map: Map


Stage = Callable[[list[Item], Models], list[Answer]]


@cache
def exactly(shape: type[Shape], **counts: int) -> type[Shape]:
    """Returns `shape` with these lists held to these lengths, in the schema and in the reply."""
    lists: dict[str, Any] = {
        name: (shape.model_fields[name].annotation, Field(min_length=count, max_length=count))
        for name, count in counts.items()
    }
    return create_model(shape.__name__, __base__=shape, **lists)
