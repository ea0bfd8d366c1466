"""Turns the list of questions into data for the page's script."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from ragsynth.analysis.slices import columns_of
from ragsynth.records import Evaluation, Sample, Score
from ragsynth.report.blocks import printable
from ragsynth.report.highlights import claim_spans, cut, evidence_spans
from ragsynth.settings import LOCAL
from ragsynth.text.quotes import Haystack


def question_data(evaluation: Evaluation, metrics: Sequence[str]) -> dict[str, Any]:
    scores: dict[str, dict[str, Score]] = defaultdict(dict)
    # Where both tiers scored a question, the LLM judge has the last word, as in the diagnosis.
    for score in sorted(evaluation.scores, key=lambda s: (s.value is not None, s.judge != LOCAL)):
        scores[score.golden_id][score.metric] = score
    causes = {diagnosis.golden_id: diagnosis.cause for diagnosis in evaluation.diagnoses}
    # The same chunks come back for many questions, so each is stored once.
    texts = dict.fromkeys(c for s in evaluation.samples for c in s.reply.retrieved_contexts or ())
    contexts = {text: (at, Haystack(text)) for at, text in enumerate(texts)}
    return {
        "metrics": list(metrics),
        "causes": {d.cause: {"stage": d.stage, "advice": d.advice} for d in evaluation.diagnoses},
        "contexts": [printable(text) for text in texts],
        "questions": [
            _question(sample, scores[sample.golden.golden_id], metrics, contexts)
            | {"cause": causes.get(sample.golden.golden_id)}
            for sample in evaluation.samples
        ],
    }


def _question(
    sample: Sample,
    scores: dict[str, Score],
    metrics: Sequence[str],
    contexts: dict[str, tuple[int, Haystack]],
) -> dict[str, Any]:
    golden, reply = sample.golden, sample.reply
    verdicts = scores["faithfulness"].verdicts if "faithfulness" in scores else ()
    unsupported = [v.text for v in verdicts if v.kind == "claim" and v.verdict is False]
    quotes = [span.quote for span in golden.evidence]
    response = reply.response or ""
    return {
        "id": golden.golden_id,
        "question": printable(golden.user_input),
        "reference": golden.reference and printable(golden.reference),
        "columns": columns_of(golden),
        "response": reply.response and printable(reply.response),
        "error": reply.error and printable(reply.error),
        "marks": cut(response, claim_spans(response, unsupported)),
        "unsupported": [printable(claim) for claim in unsupported],
        "evidence": [printable(quote) for quote in golden.reference_contexts],
        "contexts": [
            [contexts[text][0], cut(text, evidence_spans(contexts[text][1], quotes))]
            for text in reply.retrieved_contexts or ()
        ],
        "values": [scores[metric].value if metric in scores else None for metric in metrics],
        "unscored": [
            printable(f"{s.metric}: {s.status.replace('_', ' ')}. {s.reason or ''}")
            for s in scores.values()
            if s.value is None
        ],
    }
