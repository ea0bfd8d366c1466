"""The sheet on which a person labels replies."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from pathlib import Path

from ragsynth.errors import InputError
from ragsynth.records import Sample
from ragsynth.sheets.cells import as_text
from ragsynth.sheets.formats import read_rows, write_rows
from ragsynth.sheets.rows import Row, header_key, listed
from ragsynth.sheets.turns import transcript

YES_OR_NO = {
    **dict.fromkeys(("yes", "y", "true", "pass", "good", "はい", "○", "◯", "〇", "✓"), 1.0),
    **dict.fromkeys(("no", "n", "false", "fail", "bad", "いいえ", "×", "✕", "✗"), 0.0),
}
_NUMBER = re.compile(r"(\d*[.,]?\d+(?:e[-+]?\d+)?) ?(%?)")
_CRITERIA = {
    "faithfulness": "Do the contexts support everything that the response claims?",
    "faithfulness_confidence": "Do the contexts support everything that the response claims?",
    "answer_relevancy": "Does the response address the question?",
    "context_precision": "Do the useful contexts come first?",
    "context_utilization": "Do the contexts that the response uses come first?",
    "context_recall": "Do the contexts support everything that the reference says?",
    "correctness": "Does the response give what the reference gives, and contradict none of it?",
    "factual_correctness": "Does the response say what the reference says?",
    "abstention": "Was the system right to answer, or right to decline?",
}


def write_sheet(path: Path, wanted: Sequence[tuple[Sample, str]]) -> None:
    """Gives a row for each reply and metric. The judge's score would sway a label, so has none."""
    if path.exists():
        raise InputError(f"{path} exists and may hold labels. Name a new file, or drop --sample.")
    has_history = any(sample.golden.history for sample, _ in wanted)
    rows = [
        {
            "id": sample.golden.golden_id,
            "metric": metric,
            "label": None,
            "criterion": _CRITERIA.get(metric, "Is this good?") + " 1 for yes, 0 for no.",
            **({"earlier turns": transcript(sample.golden.history)} if has_history else {}),
            "user_input": sample.golden.user_input,
            "response": sample.reply.response,
            "retrieved_contexts": "\n\n".join(
                f"({rank}) {text}"
                for rank, text in enumerate(sample.reply.retrieved_contexts or (), start=1)
            ),
            "reference": sample.golden.reference,
        }
        for sample, metric in wanted
    ]
    write_rows(path, rows)


def read_labels(
    path: Path, ids: Collection[str], metrics: Collection[str]
) -> dict[str, dict[str, float]]:
    """By metric and golden. A row whose label is empty or n/a is skipped."""
    names = {header_key(metric): metric for metric in metrics}
    labels: dict[str, dict[str, float]] = {}
    columns: dict[str, None] = {}
    for row in read_rows(path, ("id", "metric", "label", "golden_id")):
        columns |= dict.fromkeys(row.values)
        if (label := _label(row)) is None:
            continue
        golden = as_text(row.values.get("id", row.values.get("golden_id")))
        if golden not in ids:
            raise row.problem("id", f"the run has no question with the id '{golden}'.")
        written = as_text(row.values.get("metric"))
        if (metric := names.get(header_key(written))) is None:
            raise row.problem("metric", f"'{written}' is not among the run's: {listed(metrics)}.")
        if labels.setdefault(metric, {}).setdefault(golden, label) != label:
            raise row.problem("label", f"an earlier row gives '{golden}' another. Keep one.")
    if not labels:
        raise InputError(
            f"{path} holds no labels. Fill in its column 'label' with 1 for good and 0 for bad. "
            f"Its columns are: {listed(columns) or 'none'}."
        )
    return labels


def _label(row: Row) -> float | None:
    text = unicodedata.normalize("NFKC", as_text(row.values.get("label"))).casefold()
    if text in ("", "n/a") or text in YES_OR_NO:
        return YES_OR_NO.get(text)
    if number := _NUMBER.fullmatch(text):
        value = float(number[1].replace(",", ".")) / (100 if number[2] else 1)
        if value <= 1:
            return value
    raise row.problem("label", f"'{text[:40]}' is no label. Write 1 or 0, yes or no, or 0 to 1.")
