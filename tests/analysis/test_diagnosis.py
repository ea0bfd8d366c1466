import pytest

from ragsynth.analysis.diagnosis import diagnose
from ragsynth.records import Golden, Reply, Sample
from tests.support.evaluations import score

ANSWER = Reply("It opens at noon.", ("It opens at noon.",))
REFUSAL = Reply("I don't know.", ("It opens at noon.",))


def found(reply, kind="factoid", **values):
    sample = Sample(Golden("1", "When?", question_type=kind), reply)
    diagnosis = diagnose(sample, [score(1, value, metric) for metric, value in values.items()])
    return diagnosis and f"{diagnosis.stage}: {diagnosis.cause}"


@pytest.mark.parametrize(
    ("reply", "values", "expected"),
    [
        (ANSWER, {"context_recall": 1, "faithfulness": 1, "context_precision": 0.5}, None),
        (ANSWER, {"my_own": 0, "context_recall": None}, None),
        (Reply(error="HTTP 500"), {}, "target: target_failed"),
        (ANSWER, {"evidence_recall": 0.5, "faithfulness": 0}, "retrieval: evidence_missed"),
        (REFUSAL, {"context_recall": 0}, "retrieval: evidence_missed"),
        (Reply("Noon.", ()), {"faithfulness": 0}, "retrieval: evidence_missed"),
        (ANSWER, {"context_recall": 1, "context_precision": 0.25}, "retrieval: ranked_low"),
        (REFUSAL, {"evidence_recall": 1}, "generation: refused_with_evidence"),
        (REFUSAL, {"answer_relevancy": 0}, "generation: refused"),
        (ANSWER, {"context_recall": 1, "faithfulness": 2 / 3}, "generation: unsupported"),
        (ANSWER, {"faithfulness": 1, "answer_relevancy": 0.2}, "generation: off_question"),
        (ANSWER, {"correctness": 1, "answer_relevancy": 0.2, "factual_correctness": 0.3}, None),
        (ANSWER, {"correctness": 1, "faithfulness": 1, "evidence_recall": 0}, None),
        (ANSWER, {"correctness": 0.5}, "generation: partial"),
        (ANSWER, {"correctness": 0}, "generation: incorrect"),
        (ANSWER, {"faithfulness": 1, "factual_correctness": 0}, "generation: incorrect"),
    ],
)
def test_the_earliest_fault_is_named(reply, values, expected):
    assert found(reply, **values) == expected


def test_an_unanswerable_question_should_be_declined():
    assert found(REFUSAL, "unanswerable", abstention=1) is None
    assert found(ANSWER, "unanswerable", abstention=0) == "generation: answered_unanswerable"


def test_the_llm_judge_outranks_the_local_one():
    sample = Sample(Golden("1", "When?"), ANSWER)

    assert diagnose(sample, [score(1, 1.0, judge="llm"), score(1, 0.0)]) is None
