"""ragas's four judged metrics under ragsynth's names, each as a function of a sample."""

from collections.abc import Awaitable, Callable
from typing import Any

from ragas.metrics.collections import AnswerRelevancy, ContextPrecision, ContextRecall, Faithfulness

Metric = Callable[[dict[str, Any]], Awaitable[float]]


def judged_metrics(llm: Any, embeddings: Any) -> dict[str, Metric]:
    def reading(metric: Any, *columns: str) -> Metric:
        async def score(row: dict[str, Any]) -> float:
            result = await metric.ascore(**{name: row[name] for name in ("user_input", *columns)})
            return result.value

        return score

    return {
        "faithfulness": reading(Faithfulness(llm), "response", "retrieved_contexts"),
        "answer_relevancy": reading(AnswerRelevancy(llm, embeddings), "response"),
        "context_precision": reading(ContextPrecision(llm), "reference", "retrieved_contexts"),
        "context_recall": reading(ContextRecall(llm), "reference", "retrieved_contexts"),
    }
