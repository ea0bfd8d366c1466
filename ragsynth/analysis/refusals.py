"""Whether a response declines: a judge's word where one has read it, else its plain wording."""

from collections.abc import Iterable

from ragsynth.records import Declined, Sample, Score
from ragsynth.settings import LOCAL
from ragsynth.text.refusals import is_plain_refusal


def declined(sample: Sample, scores: Iterable[Score]) -> Declined:
    # Where both tiers read the response, the LLM judge has the last word.
    ordered = sorted(scores, key=lambda score: score.judge == LOCAL)
    if judged := next((score.declined for score in ordered if score.declined), None):
        return judged
    # Version 0.1 kept its judge's word only in these two scores.
    for score in ordered:
        if score.metric == "abstention" and score.value is not None:
            return "wholly" if bool(score.value) != sample.golden.answerable else "no"
    if sample.reply.response is None:
        return "no"
    claimless = sample.reply.retrieved_contexts is not None and any(
        score.metric == "faithfulness" and score.status == "not_applicable" for score in ordered
    )
    return "wholly" if claimless or is_plain_refusal(sample.response) else "no"


def is_wrongly_refused(sample: Sample, scores: Iterable[Score]) -> bool:
    """To decline is right where the question is unanswerable, or its reference says so."""
    rows = list(scores)
    is_right = any(s.metric in ("correctness", "abstention") and s.value == 1 for s in rows)
    return sample.golden.answerable and not is_right and declined(sample, rows) == "wholly"
