from prefect import flow

from ragsynth import orchestration as steps


@flow(name="monitor-rag")
def monitor_rag(
    log: str = "traffic.jsonl",
    judge: str | None = None,
    embedder: str | None = None,
    outputs: str | None = None,
    config: str | None = None,
) -> str | None:
    """Judges a sample of recent traffic. Fails and alerts when faithfulness is too low."""
    settings = steps.load_settings(config, outputs=outputs, judge=judge, embedder=embedder)
    with steps.alerting(settings):
        return steps.monitor(log, settings)
