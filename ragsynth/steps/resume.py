"""Finishing a run that stopped early."""

from collections.abc import Callable

from ragsynth.errors import InputError
from ragsynth.settings import Settings
from ragsynth.steps.evaluate import finish_evaluation
from ragsynth.steps.importing import finish_import
from ragsynth.steps.job import Job
from ragsynth.steps.lifecycle import resumed
from ragsynth.steps.outcome import Made, Scored
from ragsynth.steps.rounds import finish_set
from ragsynth.steps.score import finish_scoring

_FINISHERS: dict[str, Callable[[Job], Scored | Made]] = {
    "evaluate": finish_evaluation,
    "score": finish_scoring,
    "monitor": finish_scoring,
    "build": finish_set,
    "refresh": finish_set,
    "import": finish_import,
}


def resume(run_id: str, settings: Settings) -> Scored | Made:
    with resumed(run_id, settings) as job:
        if job.run.kind == "ingest":
            job.work.remove("run")
            raise InputError("An ingest has nothing to resume. Run `ragsynth ingest` again.")
        return _FINISHERS[job.run.kind](job)
