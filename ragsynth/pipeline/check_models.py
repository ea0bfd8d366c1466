"""`check-models`: one tiny call to each hosted model, and what is known of it."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pydantic import BaseModel

from ragsynth.errors import RagsynthError
from ragsynth.models.embedder import HostedEmbedder
from ragsynth.models.llm import Chat
from ragsynth.models.roles import is_hosted, route_of
from ragsynth.pipeline.lifecycle import unstarted
from ragsynth.protocols import Request
from ragsynth.settings import Settings
from ragsynth.settings.secrets import scrub
from ragsynth.text.prompts import messages

_ROLES = {"llm": "writer", "judge": "judge", "embedder": "embedder"}


class _Reply(BaseModel):
    ok: bool = True


@dataclass(frozen=True)
class Checked:
    role: str
    model: str
    endpoint: str | None = None
    served_by: str | None = None
    input_price: float | None = None  # dollars for a million tokens
    output_price: float | None = None
    end_of_life: date | None = None
    error: str | None = None
    exit_code: int = 0


def check_models(settings: Settings) -> list[Checked]:
    """An embedded model is listed and not called, since that would download it."""
    return [
        _check(role, settings)
        if is_hosted(role, settings)
        else Checked(name, getattr(settings, role))
        for role, name in _ROLES.items()
    ]


def _check(role: str, settings: Settings) -> Checked:
    route = route_of(role, settings)
    facts: dict[str, Any] = {}
    with TemporaryDirectory() as folder:
        job = unstarted(settings.model_copy(update={"outputs": Path(folder), "retries": 0}))
        job.work.put("checking", [])
        try:
            price = route.price
            facts = {"endpoint": scrub(route.endpoint), "end_of_life": route.end_of_life}
            facts |= {"input_price": price.input, "output_price": price.output} if price else {}
            if role == "embedder":
                (embedder := HostedEmbedder(route, job.worker.gateway)).require()
                embedder.embed(["ready"])
            else:
                (chat := Chat(route, job.worker.gateway)).require()
                chat.ask(Request("probe", messages('Reply: {"ok": true}', {}), _Reply))
        except RagsynthError as error:
            return Checked(
                _ROLES[role], route.name, **facts, error=str(error), exit_code=error.exit_code
            )
        *_, last = job.coordinator.calls()
    return Checked(_ROLES[role], route.name, **facts, served_by=last.served_by)
