from prefect import flow

from ragsynth.orchestration import alert_if_unannounced, alerting, load_settings, monitor


@flow(name="monitor-rag", on_failure=[alert_if_unannounced], on_crashed=[alert_if_unannounced])
def monitor_rag(
    log: str = "traffic.jsonl",
    judge: str | None = None,
    embedder: str | None = None,
    outputs: str | None = None,
    config: str | None = None,
) -> str | None:
    """Judges a sample of recent traffic. Fails and alerts when faithfulness is too low."""
    settings = load_settings(config, outputs=outputs, judge=judge, embedder=embedder)
    with alerting(settings):
        return monitor(log, settings)
