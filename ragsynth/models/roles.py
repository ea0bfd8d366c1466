"""Settings become a writer, a judge and an embedder here. Nothing else asks which are local."""

from collections.abc import Callable, Mapping, Sequence
from typing import NoReturn

from ragsynth.errors import Deferred, InputError
from ragsynth.local import device, hub
from ragsynth.models.embedded import EmbeddedChat, EmbeddedEmbedder, EmbeddedJudge, EmbeddedWriter
from ragsynth.models.embedder import HostedEmbedder
from ragsynth.models.gateway import Gateway
from ragsynth.models.llm import Chat
from ragsynth.models.prompted import PromptedModel
from ragsynth.models.providers import Route
from ragsynth.protocols import Embedder, Judge, Map, Models, Writer
from ragsynth.records import Golden, Reply
from ragsynth.settings import LOCAL, Settings
from ragsynth.settings.api import ApiSettings


def open_models(
    gateway: Gateway, prompts: Mapping[str, str], target: Callable[[Golden], Reply], map: Map
) -> Models:
    """Returns the models for one batch. Nothing is loaded or called until a stage asks."""
    settings = gateway.settings
    device.choose(settings.device)

    embedder: Embedder = HostedEmbedder(route_of("embedder", settings), gateway)
    if name := _local_name(settings.embedder, hub.EMBEDDER):
        embedder = EmbeddedEmbedder(name, gateway.ledger)
    if gateway.gathered is not None:
        embedder.embed = _deferred  # type: ignore[method-assign]

    writer: Writer = PromptedModel(Chat(route_of("llm", settings), gateway), embedder, prompts)
    if name := _local_name(settings.llm, hub.WRITER):
        route = Route(f"{LOCAL}/{name}", ApiSettings(), settings)
        writer = EmbeddedWriter(EmbeddedChat(route, gateway), embedder, prompts)

    embedded_judge = EmbeddedJudge(gateway)
    chat = Chat(route_of("judge", settings), gateway, in_batches=settings.batch)
    judge: Judge = PromptedModel(chat, embedder, prompts)
    if settings.judge == LOCAL:
        judge = embedded_judge
    elif _local_name(settings.judge, LOCAL):
        raise InputError("The embedded judge is `local`; its models cannot be swapped.")
    return Models(writer, judge, embedded_judge, embedder, target, map)


def route_of(role: str, settings: Settings) -> Route:
    return Route(getattr(settings, role), getattr(settings, f"{role}_api"), settings)


def is_hosted(role: str, settings: Settings) -> bool:
    return not _local_name(getattr(settings, role), LOCAL)


def _deferred(texts: Sequence[str]) -> NoReturn:
    """While calls are only gathered, nothing needs a vector."""
    raise Deferred


def _local_name(model: str, default: str) -> str | None:
    """Reads `local`, or `local/` and a name on the hub or a folder. Returns None for any other."""
    provider, _, name = model.partition("/")
    return name or default if provider == LOCAL else None
