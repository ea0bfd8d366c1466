import json
import subprocess
import sys
import zipfile
from pathlib import Path

import httpx

from ragsynth.text.words import content_words

ROOT = Path(__file__).parents[2]


def test_init_writes_a_workspace_and_keeps_what_is_there(cli, tmp_path):
    cli("init", "mine")
    settings = tmp_path / "mine" / "ragsynth.toml"
    assert cli.json("ingest", "mine/corpora/ja", "--config", settings)["read"] == 4
    settings.write_text("seed = 7")

    assert cli.json("init", "mine")["written"] == []
    assert settings.read_text() == "seed = 7"
    assert "outputs/" in (tmp_path / "mine" / ".gitignore").read_text().splitlines()


def test_the_demo_builds_evaluates_compares_and_reports(cli, model):
    def ask(material):
        items = material["items"].values()
        shown = [(item.get("outlines") or item["passages"])[0] for item in items]
        said = [content_words(each.get("opening") or each.get("focus", "")) for each in shown]
        return {"items": [{"questions": [f"What about {' and '.join(w[:4])}?"]} for w in said]}

    def reference(material):
        asked, lines = (
            set(content_words(material["questions"]["1"])),
            material["passages"][0]["lines"],
        )
        best = max(reversed(lines), key=lambda n: len(asked & set(content_words(lines[n]))))
        facts = [{"fact": lines[best], "lines": [int(best)]}]
        return {"question": 1, "type": "factoid", "reference": lines[best], "key_facts": facts}

    model.scripts |= {"ask": ask, "reference": reference}
    (Path() / "ragsynth.toml").write_text('[build]\nmix = "factoid=1"\n[target]\nanswer = "theirs"')
    result = cli.json("demo")

    assert result["set"]["size"] == 12
    assert [estimate["n_total"] for estimate in result["estimates"]] == [12] * 5
    recall = "SELECT mean FROM metric_history WHERE metric = 'context_recall' ORDER BY started_at"
    healthy, weak = cli.column(recall)
    assert healthy > weak
    assert "demo-weak" in Path(result["report"]).read_text()


def test_serve_rag_answers_in_japanese():
    command = [sys.executable, "-m", "ragsynth", "serve-rag", ROOT / "corpora/ja", "--port", "0"]
    with subprocess.Popen([*command, "--top-k", "2", "--json"], stdout=subprocess.PIPE) as server:
        try:
            url = json.loads(b"".join(server.stdout.readline() for _ in range(3)))["url"]
            reply = httpx.post(url, json={"question": "アラートの猶予時間は何分ですか？"}).json()
        finally:
            server.terminate()

    assert len(reply["contexts"]) == 2
    assert "猶予" in reply["answer"]


def test_help_imports_nothing_heavy():
    code = "import sys, ragsynth.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()

    assert {"pydantic", "numpy", "pyarrow", "duckdb", "httpx", "prefect", "litellm"}.isdisjoint(
        loaded
    )


def test_the_wheel_holds_one_package_and_the_workspace(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "uv", "build", "-q", "--wheel", "-o", tmp_path, ROOT], check=True
    )
    names = zipfile.ZipFile(next(tmp_path.glob("*.whl"))).namelist()

    assert {name.split("/")[0] for name in names if "dist-info" not in name} == {"ragsynth"}
    for part in ("prefect.yaml", "ragsynth.toml", "flows/evaluate_rag.py", "corpora/ja/alerts.md"):
        assert f"ragsynth/workspace/{part}" in names
    assert [name for name in names if "__pycache__" in name] == []
