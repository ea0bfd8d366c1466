from dataclasses import replace

import pytest

from ragsynth.analysis.comparison import compare_runs
from ragsynth.errors import InputError
from ragsynth.records import Evidence
from ragsynth.settings.gates import CompareSettings
from tests.support.evaluations import assemble, evaluation, score

BASE = evaluation([1.0] * 40, "base")


def compared(new, base=BASE, by=None, **settings):
    return compare_runs(base, [new], CompareSettings(**settings), by).candidates[0]


def statuses(candidate):
    return {change.metric: change.status for change in candidate.changes}


def test_a_drop_fails_and_names_the_questions_that_fell_most():
    found = compared(evaluation([0.5] * 20 + [0.0] + [1.0] * 19, "new"))

    assert found.failed
    assert found.headline == "new regressed against base: faithfulness -0.28."
    assert (found.falls[0].user_input, found.falls[0].new) == ("Question 20?", 0)


def test_pairs_are_matched_by_id_and_not_by_place():
    base = evaluation([at / 40 for at in range(40)])

    found = compared(assemble(base.samples[::-1], base.scores[::-1]), base)

    assert set(statuses(found).values()) == {"unchanged"}


@pytest.mark.parametrize("groups", [1, 2, 3, 40])
@pytest.mark.parametrize(
    ("reply", "rate"),
    [
        ({"error": "HTTP 500", "response": None, "retrieved_contexts": None}, "failure_rate"),
        ({"response": "I don't know."}, "refusal_rate"),
        ({"response": "わかりません。"}, "refusal_rate"),
        ({"response": ""}, "refusal_rate"),
        ({"response": "Who can say, traveller?"}, "refusal_rate"),
    ],
)
def test_a_system_that_answers_nothing_regresses(reply, rate, groups):
    def golden(at):
        return {"group": f"g{at % groups}"}

    new = evaluation([None] * 40, golden=golden, reply=lambda at: reply)

    found = compared(new, evaluation([1.0] * 40, golden=golden))

    assert statuses(found)[rate] == "regressed"
    assert statuses(found)["faithfulness"] == "inconclusive"


def test_refusing_the_hard_questions_does_not_look_better():
    base = evaluation([0.0] * 12 + [1.0] * 28)
    new = evaluation(
        [None] * 12 + [1.0] * 28, reply=lambda at: {"response": "I don't know."} if at < 12 else {}
    )

    assert statuses(compared(new, base)) == {
        "faithfulness": "unchanged",
        "failure_rate": "unchanged",
        "refusal_rate": "regressed",
    }


def test_declining_an_unanswerable_question_is_no_wrong_refusal():
    def golden(at):
        return {"question_type": "unanswerable" if at < 20 else "factoid"}

    new = evaluation(
        [None] * 20 + [1.0] * 20,
        golden=golden,
        reply=lambda at: {"response": "I don't know."} if at < 20 else {},
    )

    assert not compared(new, evaluation([1.0] * 40, golden=golden)).failed


def test_a_run_failed_by_its_target_regresses_however_small():
    new = evaluation([None, 1.0], reply=lambda at: {} if at else {"error": "500"}, status="failed")

    assert statuses(compared(new))["failure_rate"] == "regressed"


def test_a_run_failed_by_its_judge_is_no_regression():
    scores = [score(at, None, status="judge_failed") for at in range(40)]

    with pytest.raises(InputError, match="judge failed"):
        compared(assemble(BASE.samples, scores, status="failed"))


def test_questions_on_a_single_document_can_still_regress():
    def golden(at):
        return {"evidence": (Evidence(1, "quote", "handbook.pdf"),)}

    found = compared(evaluation([0.5, 0.0] * 20, golden=golden))

    assert found.failed
    assert "one document" in found.notes[0]


def test_one_declared_group_gives_no_interval_but_a_large_drop_fails():
    def change(values):
        return compared(evaluation(values, golden=lambda at: {"group": "all"})).changes[0]

    small, large = change([0.8, 1.0] * 20), change([0.5, 0.0] * 20)

    assert (small.status, small.ci_low, large.status) == ("inconclusive", None, "regressed")


@pytest.mark.parametrize(("times", "failed"), [(1, True), (4, False)])
def test_larger_chunks_are_not_failed_for_their_size(times, failed):
    def run(context, likeness):
        samples = evaluation([1] * 30, reply=lambda _: {"retrieved_contexts": (context,)}).samples
        values = {"evidence_recall": 1.0, "string_recall": likeness}
        return assemble(samples, [score(n, v, m) for n in range(30) for m, v in values.items()])

    found = compared(run("It opens at noon. " * times, 0.0), run("It opens at noon. ", 1.0))

    assert found.failed is failed
    assert any("size of the chunks" in note for note in found.notes) is not failed


def test_only_shared_questions_count():
    new = evaluation([1.0] * 30, golden=lambda at: {"user_input": "Other?"} if at < 5 else {})

    found = compared(new)

    assert found.n_shared == 25
    assert "25 shared questions, of 40" in found.notes[0]


@pytest.mark.parametrize(
    ("new", "message"),
    [
        (evaluation([1.0], golden=lambda at: {"golden_id": "x"}), "share no question"),
        (evaluation([1.0] * 40, judge="llm"), "different fingerprints"),
        (assemble(BASE.samples, [score(0, 1.0, "id_recall")]), "share no scored metric"),
    ],
)
def test_runs_that_cannot_be_compared_are_refused(new, message):
    with pytest.raises(InputError, match=message):
        compared(new)


def test_the_llms_share_corrects_a_cheap_judge_that_sees_no_drop():
    def two_tier(values):
        cheap = evaluation([1.0] * 200)
        share = tuple(score(at, value, judge="llm") for at, value in enumerate(values))
        return replace(cheap, scores=share + cheap.scores)

    base, new = two_tier([1.0] * 50), two_tier([0.0] * 15 + [1.0] * 35)
    change = compared(new, base).changes[0]

    assert (change.status, change.estimator, change.n_pairs) == ("regressed", "ppi", 200)
    assert change.difference == pytest.approx(-0.3)
    assert compared(base, base).status == "unchanged"


def test_a_new_refusal_is_not_blamed_on_an_old_miss():
    def run(response):
        made = evaluation([1.0] * 20, reply=lambda at: {"response": response})
        return assemble(made.samples, [score(at, 0.0, "id_recall") for at in range(20)])

    [fault] = compared(run("I don't know."), run("At noon.")).new_faults

    assert (fault.stage, fault.cause, fault.questions) == ("generation", "refused", 20)


def test_a_fall_with_no_low_score_has_a_cause_too():
    def run(value):
        return assemble(BASE.samples, [score(at, value, "context_precision") for at in range(40)])

    assert [fault.cause for fault in compared(run(0.5), run(1.0)).new_faults] == ["ranked_low"]


def test_an_inconclusive_result_says_what_is_left_open():
    found = compared(evaluation([0.0] * 2 + [1.0] * 38))

    assert found.changes[0].not_excluded == pytest.approx(0.12, abs=0.01)
    assert (
        "A drop of 0.12 in faithfulness cannot be excluded; about 180 questions" in found.headline
    )


def test_strict_fails_on_inconclusive():
    new = evaluation([0.0] * 2 + [1.0] * 38)

    assert (compared(new).failed, compared(new, strict=True).failed) == (False, True)


def test_slices_show_where_the_drop_is():
    new = evaluation([0.2, 1.0] * 20, golden=lambda at: {"language": "en" if at % 2 else "ja"})

    slices = compared(new, by="language").slices

    assert {s.value: s.changes[0].status for s in slices} == {"en": "unchanged", "ja": "regressed"}
    with pytest.raises(InputError, match="question_type, language"):
        compared(new, by="colour")


def test_a_slice_by_document_finds_the_one_that_broke():
    def golden(at):
        return {"evidence": (Evidence(1, "quote", f"{at // 10}.md"),)}

    found = compared(evaluation([0.5] * 10 + [1.0] * 30, golden=golden), by="document")

    assert [s.value for s in found.slices if s.changes[0].status == "regressed"] == ["0.md"]
    assert not found.failed


def test_costs_and_changed_settings_are_listed():
    base = evaluation([1.0] * 21, meta={"k": "5", "llm": "a", "same": "1"})
    new = evaluation(
        [1.0] * 21,
        reply=lambda at: {"latency_ms": 10.0 * at, "retrieved_contexts": ("abc", "de")},
        meta={"k": "1", "same": "1"},
    )

    found = compared(new, base)

    assert (found.run.context_chars, found.run.latency_p95_ms) == (5, 190)
    assert found.meta == {"k": ("5", "1"), "llm": ("a", None)}
    assert found.notes == ()
    both = evaluation([1.0] * 21, meta={"k": "1", "llm": "b"})
    assert "more than one setting" in compared(both, base).notes[0]
