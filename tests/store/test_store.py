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


def test_every_view_answers_on_an_empty_store(cli, files, tmp_path):
    assert sorted(cli.column("SHOW TABLES")) == sorted(SCHEMAS)
    assert [cli.sql(f"FROM {view}") for view in SCHEMAS] == [[]] * len(SCHEMAS)
    assert not ((tmp_path / "outputs").exists() or files.entries(deep=True))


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


def test_documents_show_each_corpus_as_last_read(cli, outputs, tmp_path):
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


def test_a_second_prune_removes_what_a_killed_one_left(cli, files, scored):
    run_id = scored()["run_id"]
    files.delete([f"runs/{run_id}.parquet"])

    assert cli.json("prune", "--older-than", 1)["bytes"] == 0
    time.sleep(1)  # a bucket gives times in whole seconds
    cli("prune", "--older-than", 0)
    assert files.entries(deep=True) == []


@pytest.mark.parametrize("table", ["runs", "scores", "metric_history", "baselines"])
def test_a_damaged_file_is_named_and_blocks_no_other_run(cli, files, put, scored, table):
    broken, *sound = (scored("--label", label)["run_id"] for label in ("broken", "a", "b"))
    cli("baseline", "set", broken)
    [key] = (e.key for e in files.entries(table) if e.stem not in sound)
    put(key, files.read(key)[:100])

    said = cli("sql", f"FROM {table}").stderr
    assert f"{files.name_of(key)} is damaged" in said
    assert set(sound) <= {run["run_id"] for run in cli.json("runs")}
    assert set(sound) <= set(cli.column("SELECT run_id FROM scores"))
    cli("compare", "a", "b")
    cli("report", "b")
    cli("prune", "--older-than", 30)
    if table != "baselines":
        assert key in cli("compare", "a", broken, code=2).stderr


def test_a_label_whose_newest_run_is_damaged_does_not_pass(cli, put, scored):
    *_, newest = (scored("--label", label)["run_id"] for label in ("base", "new", "new"))
    put(f"runs/{newest}.parquet", b"")

    assert "is damaged" in cli("compare", "base", "new", code=2).stderr


@pytest.mark.parametrize("table", ["goldens", "evidence"])
def test_an_export_that_fails_leaves_its_output(cli, files, write_jsonl, tmp_path, table):
    rows = write_jsonl([{"question": "Why?", "reference_contexts": ["So."]}])
    run_id = cli.json("import", rows, "--name", "set")["run_id"]
    (tmp_path / "set.csv").write_text("kept")
    files.delete([f"{table}/{run_id}.parquet"])

    assert f"{run_id}.parquet is missing" in cli("export", "set", "set.csv", code=2).stderr
    assert (tmp_path / "set.csv").read_text() == "kept"


def test_versions_that_clash_after_a_merge_are_reported(cli, copy_in, write_jsonl, tmp_path):
    for copy in ("one", "two"):
        rows = write_jsonl([{"question": f"Why {copy}?"}])
        run_id = cli.json("import", rows, "--name", "users", "--outputs", copy)["run_id"]
        copy_in(tmp_path / copy)

    assert "users@1 was made more than once" in cli("runs").stderr
    assert f"users@{run_id}" in cli("export", "users", "set.csv", code=2).stderr
    cli("export", f"users@{run_id}", "set.csv")
    assert cli.json("import", "set.csv", "--name", "users")["version"] == 2
    cli("export", "users", "set.csv")


def test_no_secret_in_a_path_or_a_header_is_stored(cli, files, rag, tmp_path):
    secrets = "sk-live0123456789abcdefgh", "9f8e7d6c5b4a39281706", "Zx81Kq27Lm93Np45Rt60Vw"
    headers = f'{{ X-Session-Id = "{secrets[1]}", X-Team = "blue", Accept = "*/*" }}'
    (tmp_path / "ragsynth.toml").write_text(f"[target]\nheaders = {headers}")
    rag.reply = lambda body: {"answer": f"It is blue, {secrets[1]}.", "contexts": ["Blue."]}
    run = cli.json("evaluate", "--target", f"{rag.url}/{secrets[0]}/v1/{secrets[2]}")
    cli("baseline", "set", run["run_id"])
    cli("report")

    held = str([cli.sql(f"FROM {view}") for view in SCHEMAS])
    held += files.read(f"reports/{run['run_id']}.html").decode()
    assert [secret for secret in secrets if secret in held] == []
    assert "It is blue" in held and "/v1/" in run["target"]


@pytest.mark.parametrize(
    "command",
    [
        "runs --outputs gs://bucket/x",
        "runs --outputs s3://",
        "ingest https://example.invalid/docs",
        "export --run base s3://bucket/run.json",
        "report --html s3://bucket/report.html",
    ],
)
def test_a_url_never_becomes_a_folder(cli, scored, tmp_path, command):
    scored("--label", "base")

    assert "://" in cli(*command.split(), code=2).stderr
    assert not list(tmp_path.glob("*:"))
