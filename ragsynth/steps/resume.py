"""Finishing a run that stopped early."""

from ragsynth.settings import Settings
from ragsynth.steps.evaluate import finish_evaluation
from ragsynth.steps.lifecycle import resumed
from ragsynth.steps.outcome import Made, Scored
from ragsynth.steps.score import finish_scoring

_FINISHERS = {"evaluate": finish_evaluation, "score": finish_scoring, "monitor": finish_scoring}


def resume(run_id: str, settings: Settings) -> Scored | Made:
    with resumed(run_id, settings) as job:
        return _FINISHERS[job.run.kind](job)
