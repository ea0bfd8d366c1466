"""Turns the questions into data for the page's script: a light list, and details read on demand."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from ragsynth.analysis.diagnosis import last_words
from ragsynth.analysis.losses import ADVICE
from ragsynth.analysis.slices import columns_of
from ragsynth.metrics.evidence import holders
from ragsynth.records import Evaluation, Sample, Score
from ragsynth.report.blocks import printable
from ragsynth.report.highlights import claim_spans, cut, evidence_spans
from ragsynth.text.quotes import Haystack


def question_data(
    new: Evaluation, base: Evaluation | None, lost: Mapping[str, str], metrics: Sequence[str]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """`lost` holds the cause for each question that fell."""
    # The same chunks come back for many questions, so each is stored once.
    samples = (*new.samples, *(base.samples if base else ()))
    texts = dict.fromkeys(text for sample in samples for text in sample.contexts)
    contexts = {text: (at, Haystack(text)) for at, text in enumerate(texts)}
    scores, old_scores = _scores(new), _scores(base)
    earlier = {sample.golden.golden_id: sample for sample in (base.samples if base else ())}
    causes = {diagnosis.golden_id: diagnosis.cause for diagnosis in new.diagnoses}
    listed, details = [], []
    for sample in new.samples:
        golden, key = sample.golden, sample.golden.golden_id
        old = earlier.get(key)
        listed.append(
            {
                "id": printable(key),
                "question": printable(golden.user_input),
                "columns": columns_of(golden),
                "cause": causes.get(key),
                "fell": lost.get(key),
                "values": _values(scores[key], metrics),
                "before": old and _values(old_scores[key], metrics),
            }
        )
        details.append(
            {
                "history": [f"{turn.role}: {printable(turn.content)}" for turn in golden.history],
                "reference": golden.reference and printable(golden.reference),
                "evidence": [printable(quote) for quote in golden.reference_contexts],
                "lost": _lost_hops(old, sample) if old else [],
                "now": _reply(sample, scores[key], contexts),
                "before": old and _reply(old, old_scores[key], contexts),
            }
        )
    advice = {cause: ADVICE[cause] for cause in {*causes.values(), *lost.values()} & {*ADVICE}}
    return (
        {"metrics": list(metrics), "causes": advice, "questions": listed},
        {"contexts": [printable(text) for text in texts], "questions": details},
    )


def _scores(evaluation: Evaluation | None) -> Mapping[str, dict[str, Score]]:
    found: dict[str, list[Score]] = defaultdict(list)
    for score in evaluation.scores if evaluation else ():
        found[score.golden_id].append(score)
    return defaultdict(dict, {golden: last_words(rows) for golden, rows in found.items()})


def _values(scores: Mapping[str, Score], metrics: Sequence[str]) -> list[float | None]:
    values = (scores[metric].value if metric in scores else None for metric in metrics)
    return [value and round(value, 3) for value in values]


def _lost_hops(old: Sample, new: Sample) -> list[int]:
    def has(sample: Sample, at: int) -> bool:
        return any(holders(span.quote, sample.contexts) for span in new.golden.hops[at])

    hops = range(len(new.golden.hops)) if old.contexts != new.contexts else ()
    return [at for at in hops if not has(new, at) and has(old, at)]


def _reply(
    sample: Sample, scores: Mapping[str, Score], contexts: Mapping[str, tuple[int, Haystack]]
) -> dict[str, Any]:
    reply, quotes = sample.reply, [span.quote for span in sample.golden.evidence]

    def failed(metric: str) -> list[tuple[str, str]]:
        verdicts = scores[metric].verdicts if metric in scores else ()
        return [(printable(v.text), v.stance or "absent") for v in verdicts if v.verdict is False]

    claims = failed("faithfulness")
    return {
        "response": reply.response and printable(reply.response),
        "error": reply.error and printable(reply.error),
        "marks": cut(sample.response, claim_spans(sample.response, [text for text, _ in claims])),
        "claims": claims,
        "facts": failed("correctness"),
        "contexts": reply.retrieved_contexts
        and [
            [contexts[text][0], cut(text, evidence_spans(contexts[text][1], quotes))]
            for text in sample.contexts
        ],
        "unscored": [
            printable(f"{s.metric}: {s.status.replace('_', ' ')}. {s.reason or ''}")
            for s in scores.values()
            if s.value is None
        ],
    }
