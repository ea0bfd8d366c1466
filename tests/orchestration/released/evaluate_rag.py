from contextlib import nullcontext

from prefect import flow

from ragsynth import orchestration as steps


@flow(name="evaluate-rag")
def evaluate_rag(
    name: str | None = None,
    target: str | None = None,
    judge: str | None = None,
    embedder: str | None = None,
    metrics: str | list[str] | None = None,
    label: str | None = None,
    meta: dict[str, str] | None = None,
    refresh: bool = False,
    gate: bool = False,
    outputs: str | None = None,
    config: str | None = None,
) -> str:
    """Asks the target a set's questions and scores the replies.

    `refresh` first carries the set over to edited documents. `gate` compares the run with the
    pinned baseline, and fails and alerts on a regression. Prefect stores parameters, so write a
    secret in `target` as ${VARIABLE}.
    """
    settings = steps.load_settings(
        config, outputs=outputs, target=target, judge=judge, embedder=embedder, metrics=metrics
    )
    with steps.alerting(settings) if gate else nullcontext():
        if refresh:
            steps.refresh_if_stale(name, settings)
        run_id = steps.evaluate(name, settings, label=label, meta=meta)
        if gate:
            steps.check_against_baseline(run_id, settings)
    return run_id
