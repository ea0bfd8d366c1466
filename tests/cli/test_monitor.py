import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from ragsynth.records import Golden, Run
from ragsynth.store.conversion import set_tables
from ragsynth.store.store import Store
from tests.support.samples import sample

NOW = datetime.now(UTC)
ONLY = ("--metrics", "faithfulness")


def traffic(numbers, hours_ago=1, **changes):
    when = (NOW - timedelta(hours=hours_ago)).isoformat()
    return [sample(n, reference=None, timestamp=when, **changes) for n in numbers]


def test_a_stable_share_of_the_last_day_is_judged_once(cli, model, write_jsonl):
    rows = traffic(range(400)) + traffic(range(400, 800), hours_ago=30)

    first = cli.json("monitor", write_jsonl(rows), code=1)
    asked = len(model.asked)
    second = cli.json("monitor", write_jsonl(rows[::-1]), code=1)

    assert (first["status"], first["n_logged"], first["n_in_window"]) == ("alert", 800, 400)
    assert 10 <= first["n_sampled"] == second["n_sampled"] <= 30
    assert len(model.asked) == asked
    metrics = {found["metric"] for found in first["estimates"]}
    assert metrics == {"faithfulness", "answer_relevancy", "context_utilization"}
    assert cli.column("SELECT DISTINCT kind FROM runs") == ["monitor"]


@pytest.mark.parametrize(
    ("options", "start"),
    [(("--alert", 0.4), "Warning"), (("--alert", 0.4, "--warn", 0.5), "Healthy")],
)
def test_the_limits_are_adjustable(cli, model, write_jsonl, options, start):
    done = cli("monitor", write_jsonl(traffic(range(10))), "--share", 1, *ONLY, *options)

    assert done.stdout.startswith(f"{start}: faithfulness is 0.50 over 10")


@pytest.mark.parametrize(
    ("rows", "note"),
    [
        ([], "0 rows in the log"),
        (traffic(range(3)), "3 sampled answers"),
        (traffic(range(30), hours_ago=48), "The newest row"),
        (traffic(range(12), response="I don't know."), "refusals"),
    ],
)
def test_too_little_traffic_is_not_healthy(cli, model, write_jsonl, rows, note):
    shown = cli("monitor", write_jsonl(rows), "--share", 1, *ONLY, code=3).stdout

    assert shown.startswith("Too little traffic")
    assert note in shown


def test_a_log_without_timestamps_exits_2(cli, model, write_jsonl):
    assert "--column timestamp=" in cli("monitor", write_jsonl([sample(1)]), code=2).stderr


def test_drift_is_measured_against_the_newest_set(cli, model, write_jsonl):
    goldens = [Golden(str(n), f"When does valve {n} open?") for n in range(20)]
    made = Run("made", "import", "complete", NOW, dataset="valves", version=1)
    Store(Path("outputs")).commit(made, set_tables(goldens, []))
    log = write_jsonl(traffic(range(40), user_input="How do I get an invoice refund?"))

    shown = cli("monitor", log, *ONLY, code=3).stdout

    assert "Drift against valves@1" in shown
    assert "The questions have drifted: 100%" in shown


def test_bad_lines_are_skipped_and_counted(cli, model, tmp_path):
    rows = [json.dumps(row, ensure_ascii=False).encode() for row in traffic(range(12), team="営業")]
    cut = rows[0][: rows[0].index("営".encode()) + 1]
    empty = json.dumps(traffic([99], user_input="")[0]).encode()
    (log := tmp_path / "log.jsonl").write_bytes(b"\n".join([cut, *rows, empty, rows[1][:30]]))

    found = cli.json("monitor", log, "--share", 1, "--alert", 0)

    assert (found["n_sampled"], found["n_skipped"]) == (12, 3)
    assert "3 bad lines were skipped" in found["notes"][0]
    assert cli.column("SELECT DISTINCT tags['team'] FROM replies") == ["営業"]
