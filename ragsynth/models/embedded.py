"""The models of `ragsynth.local` as a writer, a judge and an embedder."""

from base64 import b64decode, b64encode
from collections.abc import Callable, Mapping, Sequence
from typing import Any, get_type_hints

import numpy as np

from ragsynth.errors import Deferred, require_installed
from ragsynth.local import device, embedder, hub, provider
from ragsynth.local.checker import LocalChecker
from ragsynth.local.judge import LocalJudge
from ragsynth.local.writer import LocalWriter
from ragsynth.models import first_release
from ragsynth.models.gateway import Gateway, Ledger
from ragsynth.models.llm import Chat
from ragsynth.models.prompted import PromptedModel
from ragsynth.models.providers import litellm
from ragsynth.protocols import Abilities, Embedder, Identity, Map, Method, Request, Shape, Vectors
from ragsynth.records import Exchange, digest, version
from ragsynth.settings import LOCAL
from ragsynth.store.work import adapter, batched

_WORTH_KEEPING = 256  # texts
_LANGUAGES = frozenset({"en", "ja"})


class _Embedded:
    name: str
    flag: str

    def require(self) -> None:
        require_installed("torch", f"Unless {self.flag} names a hosted model, this")

    def server(self) -> None:
        return None

    def surroundings(self) -> dict[str, str]:
        return {}


class EmbeddedEmbedder(_Embedded):
    flag = "--embedder"

    def __init__(self, model: str, ledger: Ledger | None = None) -> None:
        self.name = f"{LOCAL}/{model}"
        self._ledger = ledger
        self._model = model

    def surroundings(self) -> dict[str, str]:
        return {} if hub.as_released([self._model]) else {"files": hub.revision(self._model)}

    def embed(self, texts: Sequence[str]) -> Vectors:
        self.require()
        return np.array(
            [row for some in batched(texts, _WORTH_KEEPING) for row in self._embed(some)]
        )

    def _embed(self, texts: list[str]) -> Vectors:
        """A corpus takes minutes, so its vectors are cached."""
        if not self._ledger or len(texts) < _WORTH_KEEPING:
            return embedder.embed(self._model, texts)
        key = digest(self.name, hub.revision(self._model), texts, length=32)
        if (kept := self._ledger.recall(key)) is None:
            kept = b64encode(embedder.embed(self._model, texts).tobytes()).decode()
            self._ledger.remember(key, kept)
        return np.frombuffer(b64decode(kept), np.float32).reshape(len(texts), -1)


class EmbeddedChat(_Embedded, Chat):
    """The embedded writer takes a hosted model's path, through litellm and the gateway."""

    flag = "--llm"
    attempts = 1  # it always writes valid JSON, so asking again would change nothing
    is_deterministic = True

    def ask(self, request: Request[Shape]) -> Shape:
        provider.register(litellm())
        return super().ask(request)


class EmbeddedWriter(PromptedModel):
    abilities = Abilities(
        languages=_LANGUAGES,
        most_at_once=1,
        mix={"factoid": 0.8, "explanation": 0.2},
        query_share=0.0,
        expected_yield=0.55,
        seconds_a_golden=25,
    )

    def __init__(self, llm: Chat, embedder: Embedder, prompts: Mapping[str, str]) -> None:
        super().__init__(llm, embedder, prompts)
        self._own = LocalWriter(llm, prompts)

    def run(self, method: Method[..., Any], *args: Any, **kwargs: Any) -> Any:
        return getattr(self._own, method.name)(*args)

    def prepare(self, method: Method[..., Any], cases: Sequence[Sequence[Any]], map: Map) -> None:
        """With all the evidence found first, the references are decoded together."""
        map(lambda arguments: self._own.find(*arguments), cases)


class EmbeddedJudge(_Embedded):
    """Its price is time, so its answers are cached as a hosted model's replies are."""

    name = LOCAL
    flag = "--judge"
    description = f"local ({', '.join((*LocalJudge.models, hub.READER))})"
    abilities = Abilities(
        languages=_LANGUAGES,
        sure_of_silence=frozenset({"en"}),
        most_at_once=1,
        seconds_a_golden=2,
        seconds_a_sample=3,  # half the one-thread cost on MTRAG; short references cost far less
    )

    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway
        self._judge = LocalJudge()
        self._checker = LocalChecker(self._judge)

    def can(self, method: Method[..., Any]) -> bool:
        return self._code(method) is not None

    def embeds(self, method: Method[..., Any]) -> bool:
        return False

    def surroundings(self) -> dict[str, str]:
        self.require()
        return {} if device.arithmetic() == "int8" else {"arithmetic": device.arithmetic()}

    def identity(self, method: Method[..., Any]) -> Identity:
        chosen = first_release.LOCAL_JUDGE.get(method.name, LOCAL)
        return Identity(chosen, self._judge.identity(method.name), self.surroundings())

    def prepare(self, method: Method[..., Any], cases: Sequence[Sequence[Any]], map: Map) -> None:
        return None

    def run(self, method: Method[..., Any], *args: Any, **kwargs: Any) -> Any:
        if self._gateway.gathered is not None:
            raise Deferred
        code, ledger = self._code(method), self._gateway.ledger
        assert code is not None
        args = tuple(map(_without_history, args))
        answers = adapter(get_type_hints(code)["return"])
        key = digest(version(), method.name, self.identity(method), args, length=32)
        if (kept := ledger.recall(key)) is not None:
            return answers.validate_python(kept)
        answer = code(*args)
        ledger.remember(key, answers.dump_python(answer, mode="json"))
        return answer

    def _code(self, method: Method[..., Any]) -> Callable[..., Any] | None:
        return getattr(self._judge, method.name, None) or getattr(self._checker, method.name, None)


def _without_history(given: Any) -> Any:
    """The small models read one question."""
    if isinstance(given, Exchange) and given.history:
        return Exchange(given.in_context, given.answer, given.facts)
    return given
