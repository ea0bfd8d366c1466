"""`export`: a set or a run as a file. Each function returns how many questions it wrote."""

from pathlib import Path

from ragsynth.sheets import golden_rows, review, write_rows
from ragsynth.store.run_file import write_run
from ragsynth.store.store import Store


def export_set(store: Store, name: str, file: Path, *, for_review: bool) -> int:
    goldens = store.golden_set(name).goldens
    write_rows(file, review.review_rows(goldens) if for_review else golden_rows(goldens))
    return len(goldens)


def export_run(store: Store, name: str, file: Path, *, only_failed: bool) -> int:
    evaluation = store.evaluation(store.find_run(name).run_id)
    if not only_failed:
        write_run(file, evaluation)
        return len(evaluation.samples)
    samples = {sample.golden.golden_id: sample for sample in evaluation.samples}
    rows = review.failed_rows((samples[each.golden_id], each) for each in evaluation.diagnoses)
    write_rows(file, rows, review.HEADER)
    return len(rows)
