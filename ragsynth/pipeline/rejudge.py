"""After an upgrade has changed a metric, judges an older run's stored replies again, once."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace

from ragsynth.analysis.comparison import failed_by_target
from ragsynth.analysis.diagnosis import diagnose
from ragsynth.analysis.pairing import name_of
from ragsynth.errors import InputError
from ragsynth.metrics.scoring import configured, scorers_for
from ragsynth.pipeline.lifecycle import unstarted
from ragsynth.pipeline.results import Incomplete
from ragsynth.pipeline.score import score_samples
from ragsynth.progress import log
from ragsynth.records import Evaluation, Score
from ragsynth.settings import Settings
from ragsynth.store.store import open_store

# The settings that decide a judge's scores.
_JUDGING = (
    *("judge", "embedder", "prompts", "judge_share", "seed", "max_tokens", "max_response_chars"),
    *("evidence_rank", "evidence_chars", "judge_api", "embedder_api"),
)


def brought_up_to_date(
    runs: Sequence[Evaluation], settings: Settings
) -> tuple[list[Evaluation], list[str]]:
    """Returns the runs, comparable where only an upgrade lay between them, and notes on that."""
    found, notes = list(runs), []
    for at, run in enumerate(runs):
        # The base is held against the last candidate, and each candidate against the base.
        for other in reversed(runs[1:]) if at == 0 else found[:1]:
            judging = _judging_of(other, settings)
            if metrics := _outdated(found[at], other, judging):
                found[at] = _judged_again(found[at], metrics, other, judging)
                notes.append(
                    f"An upgrade of ragsynth changed {', '.join(metrics)}, so the stored replies "
                    f"of {name_of(run.run)} were judged again. Its stored scores are unchanged."
                )
    return found, notes


def scored_again(old: Evaluation, settings: Settings, **fields: object) -> Evaluation:
    """A run that failed by its target fails again, and is still worth comparing."""
    store = open_store(settings)
    try:
        run = score_samples(old.samples, settings, **fields).run  # type: ignore[arg-type]
    except Incomplete as incomplete:
        run = incomplete.outcome.run
        if not failed_by_target(store.evaluation(run.run_id)):
            raise
    return store.evaluation(run.run_id)


def _judging_of(evaluation: Evaluation, today: Settings) -> Settings:
    """A stored run's judge is one that the user named. An exported file may name none for us."""
    run = evaluation.run
    if run not in open_store(today).runs():
        return today
    stored = Settings.model_validate_json(run.settings)
    return today.model_copy(update={name: getattr(stored, name) for name in _JUDGING})


def _outdated(old: Evaluation, new: Evaluation, settings: Settings) -> list[str]:
    """Returns the metrics that `new` has as of today, and `old` as an earlier version had them."""
    before, after = _fingerprints(old), _fingerprints(new)
    # Version 0.1 recorded no surroundings.
    ours = re.compile(r"\.\w+" if old.run.servers is not None else r"[.-].*")
    changed = [
        metric
        for metric in after
        if not before[metric] & after[metric]
        and {ours.sub("", f) for f in before[metric]} & {ours.sub("", f) for f in after[metric]}
        and not {f.partition("-")[0] for f in after[metric]} & before[metric]
    ]
    if not changed:
        return []
    drawn = frozenset[str]() if settings.judge_share else None
    models = unstarted(settings).models
    if "judge" in (new.run.servers or {}) and not models.judge.server():
        raise InputError(
            f"{name_of(old.run)} must be judged again after an upgrade. Set the address of its "
            f"judge, {settings.judge}, as it was for {name_of(new.run)}."
        )
    scorers = scorers_for(configured(changed, settings, {}), drawn, models)
    return list(dict.fromkeys(s.name for s in scorers if s.fingerprint() in after[s.name]))


def _judged_again(
    old: Evaluation, metrics: Collection[str], new: Evaluation, settings: Settings
) -> Evaluation:
    store, wanted = open_store(settings), _fingerprints(new)
    earlier = (
        store.evaluation(run.run_id)
        for run in store.runs()
        if (run.kind, run.source) == ("rejudge", old.run.run_id) and store.is_committed(run.run_id)
    )
    for again in earlier:
        is_usable = again.run.status == "complete" or failed_by_target(again)
        held = _fingerprints(again)
        if is_usable and again.samples == old.samples and all(held[m] & wanted[m] for m in metrics):
            break
    else:
        log.info("An upgrade changed the metrics, so %s is judged again, once.", name_of(old.run))
        judging = settings.model_copy(update={"metrics": tuple(metrics)})
        again = scored_again(old, judging, kind="rejudge", source=old.run.run_id)
    scores = [s for s in old.scores if s.metric not in metrics]
    scores += [s for s in again.scores if s.metric in metrics]
    estimates = [e for e in old.estimates if e.metric not in metrics]
    estimates += [e for e in again.estimates if e.metric in metrics]
    by_golden: dict[str, list[Score]] = defaultdict(list)
    for score in scores:
        by_golden[score.golden_id].append(score)
    diagnoses = filter(None, (diagnose(s, by_golden[s.golden.golden_id]) for s in old.samples))
    run = replace(old.run, served_by=again.run.served_by)
    return replace(
        old, run=run, scores=tuple(scores), estimates=tuple(estimates), diagnoses=tuple(diagnoses)
    )


def _fingerprints(evaluation: Evaluation) -> defaultdict[str, set[str]]:
    found = defaultdict(set)
    for estimate in evaluation.estimates:
        found[estimate.metric].add(estimate.fingerprint)
    return found
