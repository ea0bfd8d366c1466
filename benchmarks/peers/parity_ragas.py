"""ragas's scores for the random cases, from its own metric code and a stand-in judge."""

import asyncio
import json
import sys
from pathlib import Path
from typing import Any

from ragas import SingleTurnSample, metrics
from ragas.embeddings.base import BaseRagasEmbedding
from ragas.llms.base import InstructorBaseRagasLLM

from benchmarks.peers.ragas_metrics import judged_metrics
from benchmarks.peers.workload import read_rows

UNJUDGED = {
    "id_precision": metrics.IDBasedContextPrecision(),
    "id_recall": metrics.IDBasedContextRecall(),
    "string_precision": metrics.NonLLMContextPrecisionWithReference(),
    "string_recall": metrics.NonLLMContextRecall(),
}


class StandInJudge(InstructorBaseRagasLLM):
    def __init__(self, case: dict[str, Any]) -> None:
        self._case = case
        self._useful, self._reverse = iter(case["useful"]), iter(case["reverse"])

    def generate(self, prompt: str, response_model: Any) -> Any:
        return response_model(**self._reply(response_model.__name__))

    async def agenerate(self, prompt: str, response_model: Any) -> Any:
        return self.generate(prompt, response_model)

    def _reply(self, shape: str) -> dict[str, Any]:
        def findings(verdicts: str, field: str) -> list[dict[str, Any]]:
            return [{"statement": "", "reason": "", field: int(v)} for v in self._case[verdicts]]

        return {
            "StatementGeneratorOutput": lambda: {
                "statements": ["A claim."] * len(self._case["claims"])
            },
            "NLIStatementOutput": lambda: {"statements": findings("claims", "verdict")},
            "ContextRecallOutput": lambda: {
                "classifications": findings("statements", "attributed")
            },
            "ContextPrecisionOutput": lambda: {"reason": "", "verdict": int(next(self._useful))},
            "AnswerRelevanceOutput": lambda: {
                "question": next(self._reverse),
                "noncommittal": int(self._case["noncommittal"]),
            },
        }[shape]()


class StandInEmbedder(BaseRagasEmbedding):
    def __init__(self, case: dict[str, Any]) -> None:
        super().__init__()
        self._vectors = case["vectors"]

    def embed_text(self, text: str, **options: Any) -> list[float]:
        return self._vectors[text]

    async def aembed_text(self, text: str, **options: Any) -> list[float]:
        return self._vectors[text]


async def scores_for(case: dict[str, Any]) -> dict[str, float | None]:
    """None where ragas refuses the sample."""
    row = case["sample"]
    sample = SingleTurnSample(**{name: value for name, value in row.items() if name != "id"})
    judged = judged_metrics(StandInJudge(case), StandInEmbedder(case))
    pending = {name: metric.single_turn_ascore(sample) for name, metric in UNJUDGED.items()}
    pending |= {name: metric(row) for name, metric in judged.items()}
    scores = {}
    for name, score in pending.items():
        try:
            scores[name] = float(await score)
        except ValueError:
            scores[name] = None
    return scores


async def main() -> None:
    scores = [await scores_for(case) for case in read_rows(sys.argv[1])]
    Path("scores.json").write_text(json.dumps(scores))


if __name__ == "__main__":
    asyncio.run(main())
