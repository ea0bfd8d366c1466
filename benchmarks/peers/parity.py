"""ragsynth's scores against ragas's, given the same verdicts and vectors."""

import math
import random
from argparse import Namespace
from collections import Counter
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np

from benchmarks.peers import table
from benchmarks.peers.cases import draw_case
from benchmarks.peers.processes import run, scratch
from benchmarks.peers.tools import driven_scores
from benchmarks.peers.workload import write_rows
from ragsynth.metrics.catalogue import DEFAULT, METRICS
from ragsynth.metrics.scoring import score
from ragsynth.models.prompted import PromptedModel
from ragsynth.protocols import Request, Vectors
from ragsynth.records import Sample, Score
from ragsynth.sheets import read_samples

# Each with the lists of a case that it cannot do without.
UNJUDGED = {
    "id_precision": ("retrieved_context_ids", "reference_context_ids"),
    "id_recall": ("reference_context_ids",),
    "string_precision": ("reference_contexts",),
    "string_recall": ("reference_contexts",),
}
NEEDS = UNJUDGED | {"faithfulness": ("claims",)}
TOLERANCE = 1e-6  # ragsynth keeps vectors in float32, and rounds a cosine to six places


class StandIn:
    """The model and the embedder behind the real LLM judge."""

    name = "stand-in"
    require = server = surroundings = dict

    def __init__(self, case: dict[str, Any]) -> None:
        self._case = case

    def ask(self, request: Request[Any]) -> Any:
        case = self._case

        def findings(verdicts: str) -> list[dict[str, bool]]:
            return [{"verdict": verdict} for verdict in case[verdicts]]

        replies = {
            "claims": {
                "claims": ["A claim."] * len(case["claims"]),
                "declines": not case["claims"],
            },
            "support": {"verdicts": findings("claims")},
            "retrieval": {"contexts": findings("useful"), "statements": findings("statements")},
            "questions": {"questions": case["reverse"], "noncommittal": case["noncommittal"]},
        }
        return request.shape.model_validate(replies[request.step])

    def embed(self, texts: Sequence[str]) -> Vectors:
        vectors = np.array([self._case["vectors"][text] for text in texts], dtype=np.float32)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def our_scores(case: dict[str, Any], sample: Sample) -> dict[str, Score]:
    judge = PromptedModel(StandIn(case), StandIn(case), {})
    models = SimpleNamespace(judge=judge, embedded_judge=judge, map=lambda f, s: list(map(f, s)))
    metrics = {name: METRICS[name] for name in (*UNJUDGED, *DEFAULT)}
    return {row.metric: row for row in score([sample], models, metrics=metrics)}


def on_purpose(case: dict[str, Any], ours: Score, theirs: float | None) -> str | None:
    """How the definitions differ here. The case itself must show the cause."""
    given = case | case["sample"]
    what = "raises" if theirs is None else "NaN" if math.isnan(theirs) else f"{theirs:g}"
    if ours.status == "not_applicable" and what in ("raises", "NaN", "0"):
        empty = [name for name in NEEDS.get(ours.metric, ()) if not given[name]]
        return f"no {empty[0]}: ragas {what}, ours not_applicable" if empty else None
    if ours.value == 0 and theirs is None and not given["retrieved_contexts"]:
        return "no retrieved_contexts: ragas raises, ours 0"
    if ours.value == 0 and ours.metric == "answer_relevancy" and theirs is not None and theirs < 0:
        return "ragas below 0, ours clipped to 0"
    return None


def main(options: Namespace) -> None:
    draw = random.Random(options.seed)
    cases = [draw_case(draw, number) for number in range(options.cases)]
    with scratch() as folder:
        listed = write_rows(folder / "cases.jsonl", cases)
        command = [options.python, "-m", "benchmarks.peers.parity_ragas", str(listed)]
        run(command, folder, 300 + options.cases)
        theirs = driven_scores(folder)
        # Through the product's reader, which is where ids become text.
        sheet = write_rows(folder / "samples.jsonl", (case["sample"] for case in cases))
        ours = [our_scores(*pair) for pair in zip(cases, read_samples(sheet, {}), strict=True)]

    table.header("Metric", "Compared", "Largest difference", "Unequal", "Different on purpose")
    unequal = []
    for metric in (*UNJUDGED, *DEFAULT):
        differences, intended, before = [], Counter(), len(unequal)
        for case, our, their in zip(cases, ours, theirs, strict=True):
            row, value = our[metric], their[metric]
            if cause := on_purpose(case, row, value):
                intended[cause] += 1
                continue
            comparable = row.value is not None and value is not None and not math.isnan(value)
            differences.append(abs(row.value - value) if comparable else math.inf)
            if differences[-1] > TOLERANCE:
                unequal.append(f"{row} against {value} for {case}")
        causes = "; ".join(f"{count} ({cause})" for cause, count in intended.most_common())
        largest = f"{max(differences, default=math.nan):.1e}"
        table.row(metric, len(differences), largest, len(unequal) - before, causes or 0)
    print(
        f"\n{options.cases:,} cases, seed {options.seed}. Unequal is more than {TOLERANCE:g} apart."
    )
    if unequal:
        raise SystemExit(f"{len(unequal)} scores differ. The first: {unequal[0]}")
