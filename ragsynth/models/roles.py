"""Settings become a writer, a judge and an embedder here. Nothing else asks which are local."""

from collections.abc import Callable, Mapping

from ragsynth.errors import InputError
from ragsynth.local import device, hub
from ragsynth.models.embedded import EmbeddedChat, EmbeddedEmbedder, EmbeddedJudge, EmbeddedWriter
from ragsynth.models.embedder import HostedEmbedder
from ragsynth.models.gateway import Gateway
from ragsynth.models.llm import Chat
from ragsynth.models.prompted import PromptedModel
from ragsynth.protocols import Embedder, Judge, Map, Models, Writer
from ragsynth.records import Golden, Reply
from ragsynth.settings import LOCAL


def open_models(
    gateway: Gateway, prompts: Mapping[str, str], target: Callable[[Golden], Reply], map: Map
) -> Models:
    """Returns the models for one batch. Nothing is loaded or called until a stage asks."""
    settings = gateway.settings
    device.choose(settings.device)

    embedder: Embedder = HostedEmbedder(settings.embedder, gateway)
    if name := _local_name(settings.embedder, hub.EMBEDDER):
        embedder = EmbeddedEmbedder(name, gateway.ledger)

    writer: Writer = PromptedModel(Chat(settings.llm, gateway), embedder, prompts)
    if name := _local_name(settings.llm, hub.WRITER):
        writer = EmbeddedWriter(EmbeddedChat(f"{LOCAL}/{name}", gateway), embedder, prompts)

    embedded_judge = EmbeddedJudge(gateway)
    judge: Judge = PromptedModel(Chat(settings.judge, gateway), embedder, prompts)
    if settings.judge == LOCAL:
        judge = embedded_judge
    elif _local_name(settings.judge, LOCAL):
        raise InputError("The embedded judge is `local`; its models cannot be swapped.")
    return Models(writer, judge, embedded_judge, embedder, target, map)


def _local_name(model: str, default: str) -> str | None:
    """Reads `local`, or `local/` and a name on the hub or a folder. Returns None for any other."""
    provider, _, name = model.partition("/")
    return name or default if provider == LOCAL else None
