from contextlib import nullcontext

from prefect import flow

from ragsynth.orchestration import (
    alert_if_unannounced,
    alerting,
    check_against_baseline,
    load_settings,
    refresh_if_stale,
    stages,
)


@flow(name="evaluate-rag", on_failure=[alert_if_unannounced], on_crashed=[alert_if_unannounced])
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
    system: str | None = None,
    batch: bool | None = None,
) -> str:
    """Asks the target a set's questions and scores the replies.

    `refresh` first carries the set over to edited documents. `gate` compares the run with the
    pinned baseline, and fails and alerts on a regression. Prefect stores parameters, so write a
    secret in `target` as ${VARIABLE}.
    """
    settings = load_settings(
        config,
        outputs=outputs,
        target=target,
        judge=judge,
        embedder=embedder,
        metrics=metrics,
        system=system,
        batch=batch,
    )
    with alerting(settings) if gate else nullcontext():
        if refresh:
            refresh_if_stale(name, settings)
        with stages.evaluating(name, settings, label=label, meta=meta) as run:
            goldens = stages.load_goldens(run)
            samples = stages.ask_target(run, goldens)
            judged = stages.judge_replies(run, samples)
            run_id = stages.save_scores(run, judged)
        if gate:
            check_against_baseline(run_id, settings)
    return run_id
