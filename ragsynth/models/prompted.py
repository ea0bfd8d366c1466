"""A language model as a writer or a judge: it does each method by that method's prompts."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from ragsynth.errors import ModelFailure
from ragsynth.models import first_release
from ragsynth.protocols import (
    LLM,
    Abilities,
    Answer,
    Arguments,
    Embedder,
    Identity,
    Map,
    Method,
    Prompt,
    Request,
    Shape,
    Vectors,
)
from ragsynth.records import digest
from ragsynth.text.prompts import messages


class PromptedModel:
    """It serves one batch, whose methods share their replies and vectors through it."""

    abilities = Abilities()

    def __init__(self, llm: LLM, embedder: Embedder, prompts: Mapping[str, str]) -> None:
        self.name = self.description = llm.name
        self.require, self.server, self.surroundings = llm.require, llm.server, llm.surroundings
        self._llm = llm
        self._embedder = embedder
        self._prompts = prompts
        self._replies: dict[tuple[str, ...], Any] = {}
        self._vectors: dict[str, Vectors] = {}

    def can(self, method: Method[..., Any]) -> bool:
        return method.by_llm is not None

    def embeds(self, method: Method[..., Any]) -> bool:
        return method.to_embed is not None

    def identity(self, method: Method[..., Any]) -> Identity:
        chosen = [
            messages(self._prompts.get(p.step, first_release.PROMPTS.get(p.step, "")), {})
            for p in method.prompts
        ]
        embedder = self._embedder if method.to_embed else None
        theirs = embedder.surroundings() if embedder else {}
        surroundings = self.surroundings() | {f"embedder {k}": v for k, v in theirs.items()}
        ours = digest([messages(self._instructions(prompt), {}) for prompt in method.prompts])
        return Identity(digest(self.name, chosen, embedder and embedder.name), ours, surroundings)

    def replaces(self, prompt: Prompt) -> bool:
        return prompt.step in self._prompts

    def run(
        self, method: Method[Arguments, Answer], *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Answer:
        assert method.by_llm is not None
        return method.by_llm(self, *args, **kwargs)

    def prepare(self, method: Method[..., Any], cases: Sequence[Sequence[Any]], map: Map) -> None:
        def texts(arguments: Sequence[Any]) -> list[str]:
            with suppress(ModelFailure):  # the method meets it again, and reports it
                return method.to_embed(self, *arguments) if method.to_embed else []
            return []

        with suppress(ModelFailure):
            if method.to_embed:
                self.embed([text for some in map(texts, cases) for text in some])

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
        sent = messages(self._instructions(prompt) + addition, material)
        key = tuple(message["content"] for message in sent)
        if key not in self._replies:
            try:
                reply = self._llm.ask(Request(prompt.step, sent, shape, check, stand_in))
            except ModelFailure as failure:
                self._replies[key] = failure
                raise
            self._replies[key] = reply
        if isinstance(known := self._replies[key], ModelFailure):
            raise known
        return known  # type: ignore[no-any-return]

    def embed(self, texts: Sequence[str]) -> Vectors:
        if new := [text for text in dict.fromkeys(texts) if text not in self._vectors]:
            self._vectors.update(zip(new, self._embedder.embed(new), strict=True))
        return np.array([self._vectors[text] for text in texts])

    def _instructions(self, prompt: Prompt) -> str:
        return self._prompts.get(prompt.step, prompt.instructions)
