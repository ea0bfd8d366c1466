import os
import time

import duckdb
import pyarrow.parquet as pq
import pytest

from ragsynth.store.tables import SCHEMAS
from tests.support.samples import sample

IDS = {"retrieved_context_ids": [1], "reference_context_ids": [1]}


@pytest.fixture
def scored(cli, write_jsonl):
    return lambda *more: cli.json(
        "score", write_jsonl([sample(1, **IDS)]), "--metrics", "fast", *more
    )


def test_every_view_answers_on_an_empty_store(cli, tmp_path):
    assert sorted(cli.column("SHOW TABLES")) == sorted(SCHEMAS)
    assert [cli.sql(f"FROM {view}") for view in SCHEMAS] == [[]] * len(SCHEMAS)
    assert not (tmp_path / "outputs").exists()


@pytest.mark.parametrize("query", ["SELEC 1", "SELECT nope FROM scores", "FROM nowhere", " "])
def test_bad_sql_is_one_message(cli, query):
    assert cli("sql", query, code=2).stderr.startswith("Error: ")


def test_results_are_plain_json(cli):
    [row] = cli.sql("SELECT 1 a, 2 a, sum(3) s, 'nan'::DOUBLE n, DATE '2030-01-02' d, 1.5 e")

    assert list(row.values()) == [1, 2, 3, None, "2030-01-02", 1.5]


def test_stored_text_cannot_drive_the_terminal(cli):
    assert "\x1b" not in cli("sql", "SELECT chr(27) || '[2J [bold]x' AS text").stdout


def test_any_duckdb_reads_the_files_whatever_the_folder_is_called(cli, scored, tmp_path):
    scored()
    scored("--outputs", "it's [odd]*=1")

    assert duckdb.sql(
        f"SELECT avg(value) FROM '{tmp_path}/outputs/scores/**/*.parquet'"
    ).fetchall() == [(1,)]
    assert len(cli.sql("FROM scores", "--outputs", "it's [odd]*=1")) == 2


def test_a_file_from_before_a_column_existed_still_opens(cli, scored, tmp_path):
    scored()
    [path] = tmp_path.glob("outputs/scores/*.parquet")
    pq.write_table(pq.read_table(path).drop_columns("reason"), path)

    assert cli.column("SELECT reason FROM scores") == [None, None]


def test_a_file_from_a_newer_release_is_refused(cli, scored, tmp_path):
    run_id = scored()["run_id"]
    [path] = tmp_path.glob("outputs/replies/*.parquet")
    pq.write_table(pq.read_table(path).replace_schema_metadata({"ragsynth_format": "99"}), path)

    assert "Upgrade" in cli("score", run_id, "--metrics", "fast", code=2).stderr


def test_documents_show_each_corpus_as_last_read(cli, tmp_path):
    (tmp_path / "docs").mkdir()
    for text in ("One version.", "Another version.", "One version."):
        (tmp_path / "docs" / "a.txt").write_text(text)
        cli("ingest", "docs")
        assert (
            cli.column("SELECT text FROM documents")
            == cli.column("SELECT text FROM chunks")
            == [text]
        )


def test_pruning_spares_sets_baselines_and_what_is_new(cli, rag, tmp_path):
    pinned, other = (cli.json("evaluate", "--target", rag.url)["run_id"] for _ in range(2))
    cli("baseline", "set", pinned)
    entry = next(tmp_path.glob("outputs/cache/*/*"))
    os.utime(entry, (time.time() - 40 * 86_400,) * 2)

    assert cli.json("prune", "--older-than", 0, "--dry-run")["runs"] == [other]
    pruned = cli.json("prune", "--older-than", 30)
    assert (pruned["runs"], pruned["cache_entries"], entry.exists()) == ([], 1, False)
    cli("prune", "--older-than", 0)
    assert [run["kind"] for run in cli.json("runs")] == ["evaluate", "build"]
    assert cli.column("SELECT DISTINCT run_id FROM scores") == [pinned]
