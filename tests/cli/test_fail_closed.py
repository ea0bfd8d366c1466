"""Broken systems fail the gate and sound ones pass, from a real endpoint to the exit code."""

import itertools
import json
import random
import time
from pathlib import Path

import pytest

import ragsynth
from ragsynth.errors import InputError
from ragsynth.pipeline.baseline import against_baseline
from ragsynth.settings import Settings
from tests.support.model_server import Raw
from tests.support.rag_server import JsonServer

SOUP = "The canteen serves soup."


def fact(number):
    return f"Valve{number} of the northern boiler opens at {number + 100} bar."


def sound(number):
    return {"answer": fact(number), "contexts": [fact(number)]}


@pytest.fixture
def system(cli, write_jsonl):
    """Returns a function that evaluates a system on 60 questions in 12 groups."""
    rows = [
        {"id": n, "user_input": f"When does valve{n} open?", "reference": fact(n)}
        | {"reference_contexts": [fact(n)], "group": f"g{n // 5}", "must_pass": n == 59}
        for n in range(60)
    ]
    cli("import", write_jsonl(rows), "--name", "set")
    with JsonServer(None) as server:

        def evaluate(label, reply, *options, metrics="fast", code=0, query=""):
            server.reply = lambda body: reply(int(body["question"].split()[2][5:]))
            named = "--target", server.url + query, "--label", label, "--metrics", metrics
            return cli.json("evaluate", *named, *options, code=code)["run_id"]

        yield evaluate


def where(broken, reply):
    return lambda n: reply(n) if broken(n) else sound(n)


@pytest.mark.parametrize(
    ("reply", "measure"),
    [
        (where(lambda n: n < 15, lambda n: sound(n) | {"contexts": [SOUP]}), "evidence_recall"),
        (where(lambda n: n % 10 < 9, lambda n: {"answer": fact(n)}), "missing_rate"),
        (lambda n: {"contexts": [fact(n)]}, "missing_rate"),
        (where(lambda n: 5 <= n < 25, lambda n: 500), "failure_rate"),
        (
            where(
                lambda n: n % 2 < 1, lambda n: sound(n) | {"answer": "Sorry, something went wrong"}
            ),
            "refusal_rate",
        ),
    ],
)
def test_a_broken_system_regresses(cli, system, reply, measure):
    system("old", sound), system("new", reply)

    [found] = cli.json("compare", "old", "new", code=1)["candidates"]

    assert measure in [each["metric"] for each in found["changes"] if each["status"] == "regressed"]


def test_failures_at_random_in_two_groups_regress(cli, write_jsonl):
    rows = [
        {"user_input": f"{n}?", "reference_contexts": [SOUP], "group": n % 2} for n in range(24)
    ]
    cli("import", write_jsonl(rows), "--name", "set")
    failing = set(random.Random(0).sample(range(24), 10))

    def flaky(question):
        assert int(question[:-1]) not in failing
        return "Soup.", [SOUP]

    old = ragsynth.evaluate("set", lambda question: ("Soup.", [SOUP]), metrics="fast")
    found = ragsynth.compare(old, ragsynth.evaluate("set", flaky, metrics="fast"))

    assert not found
    assert "failure_rate +0.42" in found.headline
    assert ragsynth.compare(old, old, tolerance=0.1, floor={"evidence_recall": 1})


def test_a_judge_that_is_cut_off_passes_nothing(cli, system, model):
    model.script = lambda asked: "dragons" in str(asked.material) and Raw("{", "length")
    system("old", sound, metrics="faithfulness")
    inventing = where(lambda n: n < 24, lambda n: sound(n) | {"answer": f"{n} dragons live here."})
    system("new", inventing, metrics="faithfulness")

    assert "judge failed on 24 of 60" in cli("compare", "old", "new", code=2).stderr


@pytest.mark.parametrize(("reply", "code"), [(500, 3), ({"other": 1}, 2)])
def test_a_label_does_not_fall_back_on_an_older_run(cli, system, reply, code):
    system("old", sound), system("new", sound), system("new", lambda n: reply, code=code)

    assert "newest run labelled 'new'" in cli("compare", "old", "new", code=2).stderr
    assert "The base is the earlier run" in cli("compare", "new", "old").stdout


def test_limits_fail_the_gate_by_themselves(cli, system):
    def slow_and_large(n):
        time.sleep(0.03)
        return sound(n) | {"contexts": [SOUP] * 49 + [fact(n)]}

    system("old", slow_and_large), system("new", slow_and_large)

    cli("compare", "old", "new", "--floor", "evidence_recall=1", "--max-latency-ms", 60_000)
    for limit in (
        "--max-latency-ms=20",
        "--max-context-chars=500",
        "--floor=evidence_precision=.5",
    ):
        assert "past a limit" in cli("compare", "old", "new", limit, code=1).stdout
    assert "did not score" in cli("compare", "old", "new", "--floor", "mrr=1", code=2).stderr


def test_one_question_that_must_pass(cli, system):
    def missing(number):
        return where(lambda n: n == number, lambda n: sound(n) | {"contexts": [SOUP]})

    system("old", sound), system("other", missing(58)), system("new", missing(59))

    cli("compare", "old", "other")
    assert "valve59" in cli("compare", "old", "new", "--junit", "j.xml", code=1).stdout
    assert "must_pass 59" in Path("j.xml").read_text()


def test_a_policy_is_no_refusal_and_a_busy_target_no_failure(cli, system, monkeypatch):
    requests = itertools.count()
    policy = where(lambda n: n < 15, lambda n: sound(n) | {"answer": "We cannot provide refunds."})

    def busy(n):
        return (429, {"Retry-After": "0"}) if next(requests) % 5 == 4 else policy(n)

    monkeypatch.setenv("RAGSYNTH_TARGET_CONCURRENCY", "1")
    system("old", sound), system("new", busy)
    cli("compare", "old", "new", "--strict")

    monkeypatch.setenv("RAGSYNTH_TARGET_RETRIES", "0")
    system("new", busy)
    cli("compare", "old", "new", code=1)


def test_a_new_query_string_does_not_become_the_baseline(cli, system):
    worse = where(lambda n: n < 24, lambda n: sound(n) | {"contexts": [SOUP]})
    first = system("weekly", sound)
    against_baseline(first, Settings())

    with pytest.raises(InputError, match="differs only in its query"):
        against_baseline(system("weekly", worse, query="?v=2"), Settings())

    assert against_baseline(system("weekly", sound, "--system", "bot"), Settings())
    moved = system("weekly", worse, "--system", "bot", query="elsewhere")
    assert against_baseline(moved, Settings()).failed
    assert set(cli.column("SELECT run_id FROM baselines")) == {first}
    assert "weekly regressed" in Path(cli.json("report")["path"]).read_text()


def test_a_sweep_names_the_best_at_an_equal_budget(cli, system):
    def padded(chunks, found):
        return lambda n: {"answer": "", "contexts": [SOUP] * chunks + [fact(n)] * (n < found)}

    for label, chunks, found in (("big", 40, 60), ("lean", 0, 50), ("near", 0, 49), ("poor", 1, 9)):
        system(label, padded(chunks, found), "--meta", f"k={chunks}", "--meta", "same=1")

    lines = cli("compare", "big", "lean", "near", "poor", code=1).stdout.splitlines()

    assert "characters: lean, tied with near. Best on evidence_recall: big" in lines[0]
    assert [line.split()[1] for line in lines[3:7]] == ["lean", "near", "poor", "big"]
    assert lines[1].split()[-2:] == ["k", "Verdict"]
    assert "tied with near" in Path(cli.json("report", "big", "lean", "near")["path"]).read_text()


@pytest.mark.parametrize("name", ["run.json", "run.jsonl"])
def test_an_export_of_the_same_system_differs_in_one_line(cli, system, model, name):
    texts = []
    for label in "ab":
        system(label, sound, metrics="default,fast")
        cli("export", "--run", label, name)
        texts.append(Path(name).read_text())

    assert texts[0].splitlines()[1:] == texts[1].splitlines()[1:]
    assert texts[0].count(json.dumps(fact(7))) == 1
