"""`format_1/` is what the first release wrote, from scripted models. It is never written again."""

from pathlib import Path

import pyarrow.parquet as pq
import pytest

from ragsynth.records import Golden
from ragsynth.settings.places import place_of
from ragsynth.store.conversion import record
from ragsynth.store.run_file import read_run
from ragsynth.store.store import Store

RELEASED = Path(__file__).parent / "format_1"


@pytest.fixture
def store(cli, outputs, copy_in):
    copy_in(RELEASED / "store")
    return Store(place_of(outputs))


@pytest.mark.parametrize("view", sorted({f.parent.name for f in RELEASED.glob("*/*/*.parquet")}))
def test_every_stored_value_is_in_its_view(store, view):
    stored = pq.read_table(RELEASED / "store" / view)
    shown = store.query(f"FROM {view}").select(stored.column_names).cast(stored.schema)

    assert sorted(shown.to_pylist(), key=str) == sorted(stored.to_pylist(), key=str)


def test_exports_read_as_what_the_store_holds(cli, store):
    exported = read_run(RELEASED / "run.json")
    cli("import", RELEASED / "set.jsonl", "--name", "again")

    assert exported == store.evaluation(exported.run.run_id)
    assert [golden.history for golden in store.golden_set("set").goldens] == [()] * 5
    assert store.golden_set("again").goldens == store.golden_set("set").goldens


def test_old_replies_can_be_scored_again(cli, store):
    run_id = cli.json("score", "first", "--metrics", "fast")["run_id"]

    assert len(list(store.samples(run_id))) == 5


@pytest.fixture
def stopped(cli, model, copy_in):
    """Resumes the run of this kind that the first release left stopped at a cap."""
    copy_in(RELEASED / "stopped")

    def resume(kind):
        [run_id] = cli.column(f"SELECT run_id FROM runs WHERE kind = '{kind}'")
        assert cli.json("resume", run_id)["status"] == "complete"

    return resume


@pytest.mark.parametrize(("kind", "faithfulness"), [("evaluate", 1), ("score", 0.5)])
def test_a_stopped_scoring_run_resumes_from_its_saved_replies(cli, stopped, kind, faithfulness):
    stopped(kind)

    values = cli.column("SELECT value FROM scores WHERE metric = 'faithfulness'")
    assert values == [faithfulness] * 4


def test_a_stopped_build_keeps_what_passed_and_is_topped_up_from_outlines(cli, stopped):
    stopped("build")

    goldens = cli.sql("FROM goldens WHERE dataset = 'half'")
    assert [golden["tags"].get("made_from") for golden in goldens] == [None, None, None, "outline"]
    assert "64794 cycles" in [golden["reference"] for golden in goldens]


def test_key_facts_are_stored_beside_rows_that_have_none(cli, store, write_jsonl, tmp_path):
    row = {"question": "Why?", "answer": "So.", "reference_contexts": ["So."], "origin": "edited"}
    row |= {"key_facts": ["It is so."], "key_fact_hops": [1], "reference": "So."}
    file = write_jsonl([row | {"retrieved_contexts": ["So."]}])
    cli("import", file, "--name", "new")
    run_id = cli.json("score", file, "--metrics", "fast")["run_id"]
    cli("export", "--run", run_id, tmp_path / "run.json")

    for view in ("goldens", "replies"):
        shown = cli.sql(f"SELECT DISTINCT key_facts, key_fact_hops FROM {view} ORDER BY 1")
        assert [list(each.values()) for each in shown] == [[["It is so."], [1]], [None, None]]
    [sample] = read_run(tmp_path / "run.json").samples
    for golden in (sample.golden, *store.golden_set("new").goldens):
        assert (golden.key_facts, golden.key_fact_hops) == (("It is so.",), (1,))
    old = store.rows("FROM goldens WHERE dataset = 'set'")[0]
    assert record(Golden, old).key_facts == store.golden_set("set").goldens[0].key_facts == ()
