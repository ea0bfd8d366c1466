"""The manual's examples run, and its lists are complete."""

import re
import shlex
from pathlib import Path

import pytest

from ragsynth.cli import app
from ragsynth.metrics.catalogue import METRICS
from ragsynth.settings.loading import setting_names
from ragsynth.store.tables import SCHEMAS

ROOT = Path(__file__).parents[1]
PAGES = {path: path.read_text() for path in (ROOT / "README.md", *ROOT.glob("docs/*.md"))}


def page(name):
    return PAGES[ROOT / "docs" / name]


def blocks(name, language):
    return re.findall(rf"```{language}\n(.*?)```", page(name), re.S)


def test_each_sql_recipe_finds_rows(cli, rag):
    perfect = rag.reply
    rag.reply = lambda body: perfect(body) | {"answer": "Purple elephants decide that."}
    cli("evaluate", "--target", rag.url)

    assert [bool(cli.sql(recipe)) for recipe in blocks("sql.md", "sql")] == [True] * 8


def test_the_ci_recipe_from_an_empty_store(cli, rag, tmp_path):
    def run(block, outputs, last_code=0):
        lines = block.replace("$RAG_URL", rag.url).replace("manual", "set").splitlines()
        lines = [line for line in lines if not line.startswith("pip ")]  # see test_packaging.py
        for line in lines:
            done = cli(
                *shlex.split(line)[1:], "--outputs", outputs, code=last_code * (line is lines[-1])
            )
        return done

    once, each_commit, weekly = blocks("ci.md", "sh")
    run(once, "outputs")
    run(each_commit, "first")
    run(weekly, "second")
    assert "faithfulness" in (tmp_path / "report.html").read_text()
    assert (
        len(cli.sql("FROM metric_history WHERE metric = 'faithfulness'", "--outputs", "second"))
        >= 2
    )

    rag.reply = lambda body: {"answer": "Soup.", "contexts": ["The canteen serves soup."]}
    run(each_commit, "third", last_code=1)
    assert "regressed" in (tmp_path / "comparison.md").read_text()
    assert "<failure" in (tmp_path / "comparison.xml").read_text()


def test_the_python_example(rag):
    [example] = blocks("reference.md", "python")
    names = {}
    exec(example.replace('"manual"', '"set"'), names)

    assert names["history"].set_index("metric")["mean"]["brevity"] == 1


def test_every_view_is_listed_with_its_columns():
    for view, schema in SCHEMAS.items():
        [line] = (
            line for line in page("store.md").splitlines() if line.startswith(f"| `{view}` |")
        )
        assert set(re.findall(r"`(\w+)`", line.split("|")[3])) - {"is_current"} == set(
            schema.names[1:]
        )


def test_every_setting_metric_and_command_is_documented():
    manual = " ".join(PAGES.values())

    assert [n for n in setting_names() if not re.search(rf"[`.]{n.split('.')[-1]}\b", manual)] == []
    assert [name for name in METRICS if f"`{name}`" not in page("metrics.md")] == []
    assert [
        c.name for c in app.registered_commands if f"`{c.name}" not in page("reference.md")
    ] == []


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[path]):
        target = (path.parent / file).resolve() if file else path
        assert target.exists(), file
        headings = re.findall(r"^#+ (.*)", PAGES.get(target, ""), re.M)
        assert anchor in (
            "",
            *(re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings),
        )
