import asyncio

import pandas as pd
import pytest

import ragsynth
from tests.support.samples import samples


def test_the_whole_job_inside_a_running_event_loop(cli, model, corpus):
    async def notebook():
        goldens = ragsynth.build(corpus, "set", 5, build={"mix": {"factoid": 1}})
        by_question = goldens.set_index("user_input")

        async def system(question):
            golden = by_question.loc[question]
            return {"answer": golden.reference, "contexts": list(golden.reference_contexts)}

        return goldens, ragsynth.evaluate("set", system, label="first", meta={"top_k": 3})

    goldens, scores = asyncio.run(notebook())

    assert len(goldens) == 5
    assert scores.groupby("metric").value.mean()["faithfulness"] == 1
    history = ragsynth.sql("FROM metric_history WHERE label = ?", ["first"])
    assert len(history) == 5


def test_a_url_is_a_target(rag):
    scores = ragsynth.evaluate(target=rag.url, metrics=["evidence_recall"])

    assert scores.value.tolist() == [1] * 12


def test_a_metric_of_ones_own(cli):
    def brevity(sample):
        number = int(sample["user_input"].split("valve")[1][0])
        return [0.25, None, 7, float("nan"), 1, 1][number]

    scores = ragsynth.score(pd.DataFrame(samples(6)), metrics=[brevity])

    assert scores.status.tolist()[:4] == [
        "scored",
        "not_applicable",
        "judge_failed",
        "judge_failed",
    ]
    assert scores.value.tolist()[:2] == [0.25, pd.NA]


def test_errors_are_typed(cli):
    with pytest.raises(ragsynth.InputError, match="Unknown setting 'jugde'"):
        ragsynth.score(samples(1), jugde="x")
    with pytest.raises(ragsynth.InputError, match="The views are"):
        ragsynth.sql("FROM nothing")
