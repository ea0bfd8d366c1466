"""However a scheduled run fails, that is announced once, by an event and by the webhook."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from prefect.events import emit_event
from prefect.runtime import flow_run

from ragsynth import settings as configuration
from ragsynth.errors import GateFailed, InputError, RagsynthError
from ragsynth.pipeline.gating import alert
from ragsynth.settings import Settings
from ragsynth.settings.loading import alert_settings
from ragsynth.target.webhook import check_webhook

_announced: set[str] = set()  # the flow runs whose failure this process has told of


def load_settings(config: Path | str | None = None, /, **flags: Any) -> Settings:
    """Bad settings are announced too, where the flow is one that alerts."""
    try:
        return configuration.load_settings(config, **flags)
    except InputError as error:
        if _alerts(flow_run.parameters):
            _announce(error, alert_settings(config), flow_run.id, flow_run.flow_name)
        raise


@contextmanager
def alerting(settings: Settings) -> Iterator[None]:
    """Whatever fails inside is announced, and still fails the flow."""
    try:
        check_webhook(settings.webhook)
        yield
    except Exception as error:
        _announce(error, settings, flow_run.id, flow_run.flow_name)
        raise


def alert_if_unannounced(flow: Any, run: Any, state: Any) -> None:
    """This hook tells of what a flow's own code cannot: bad parameters, a time-out, a crash."""
    parameters = {"log": None} if "log" in flow.parameters.properties else run.parameters
    if str(run.id) not in _announced and _alerts(parameters):
        error = RagsynthError(f"{state.name}: {state.message}")
        _announce(error, alert_settings(run.parameters.get("config")), str(run.id), flow.name)


def _alerts(parameters: Mapping[str, Any]) -> bool:
    return bool(parameters.get("gate")) or "log" in parameters


def _announce(error: Exception, settings: Settings, flow_run_id: str, flow_name: str) -> None:
    _announced.add(flow_run_id)
    job = "monitor" if "monitor" in flow_name or "log" in flow_run.parameters else "evaluate"
    message = alert(error, job, flow_name, settings)
    run_id = error.run_id if isinstance(error, RagsynthError) else None
    emit_event(
        event=f"ragsynth.{error.kind if isinstance(error, GateFailed) else 'failure'}",
        resource={"prefect.resource.id": f"ragsynth.run.{run_id or flow_run_id}"},
        payload={"message": message, "run_id": run_id},
    )
