"""What each install declares, and what the light one can do in an environment of its own."""

import ast
import json
import os
import subprocess
import sys
import tomllib
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from uv import find_uv_bin

from tests.support.rag_server import JsonServer, knowing
from tests.support.samples import samples

ROOT = Path(__file__).parents[1]
FULL = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
LIGHT = tomllib.loads((ROOT / "packaging/light/pyproject.toml").read_text())
LEFT_OUT = LIGHT["tool"]["hatch"]["metadata"]["hooks"]["custom"]["leave-out"]
DECLARED = {Requirement(line).name: Requirement(line) for line in FULL["dependencies"]}


def imported_packages():
    for path in (*ROOT.glob("ragsynth/**/*.py"), *ROOT.glob("flows/*.py")):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                yield from (alias.name.split(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.split(".")[0]


def test_every_import_is_declared():
    declared = set(map(canonicalize_name, DECLARED))
    provided = {
        package
        for package, distributions in metadata.packages_distributions().items()
        if declared & set(map(canonicalize_name, distributions))
    }

    assert set(imported_packages()) - provided - sys.stdlib_module_names == {"ragsynth"}


def test_version(cli):
    assert cli("--version").stdout == f"ragsynth {metadata.version('ragsynth')}\n"


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("light")
    uv = [find_uv_bin(), "--quiet"]
    subprocess.run([*uv, "venv", "--python", sys.executable, folder], check=True)
    install = ["pip", "install", "--python", folder, "--constraint", "constraints.txt"]
    subprocess.run([*uv, *install, "./packaging/light"], cwd=ROOT, check=True)
    return folder


@pytest.fixture
def light(environment, tmp_path):
    """Runs a program of the light environment, outside the checkout."""

    def run(program, *arguments, code=0):
        done = subprocess.run(
            [environment / "bin" / program, *arguments],
            cwd=tmp_path,
            env=os.environ | {"PYTHONPATH": ""},
            capture_output=True,
            text=True,
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == code, done.stdout + done.stderr
        return done

    return run


def test_the_light_install_is_the_full_one_less_what_it_leaves_out(environment, light):
    [site] = environment.glob("lib/*/site-packages")
    installed = {canonicalize_name(d.name): d for d in metadata.distributions(path=[str(site)])}

    assert set(LEFT_OUT) <= set(DECLARED)
    required = map(Requirement, installed["ragsynth"].requires)
    assert {requirement for requirement in required if not requirement.marker} == {
        requirement for name, requirement in DECLARED.items() if name not in LEFT_OUT
    }
    heavy = {"torch", "transformers", "sentence-transformers", "unstructured", "prefect", "dask"}
    assert heavy & set(installed) == set()
    assert sum(path.stat().st_size for path in site.rglob("*")) < 10**9
    assert light("ragsynth", "--version").stdout == f"ragsynth {FULL['version']}+light\n"


def test_the_light_install_gates_a_change(light, write_jsonl, tmp_path):
    goldens = [
        {key: row[key] for key in ("user_input", "reference")}
        | {"reference_contexts": [row["reference"]]}
        for row in samples(12)
    ]
    light("ragsynth", "import", write_jsonl(goldens), "--name", "set")
    with JsonServer(knowing(goldens)) as rag:
        evaluate = "ragsynth", "evaluate", "set", "--target", rag.url, "--metrics", "fast"
        light(*evaluate, "--label", "before")
        light(*evaluate, "--label", "same")
        rag.reply = lambda body: {"answer": "Soup.", "contexts": ["The canteen serves soup."]}
        light(*evaluate, "--label", "worse")

    light("ragsynth", "compare", "before", "same")
    assert "worse regressed" in light("ragsynth", "compare", "before", "worse", code=1).stdout
    light("ragsynth", "report", "worse", "--base", "before", "--html", "report.html")
    assert "worse regressed" in (tmp_path / "report.html").read_text()


def test_the_light_install_scores_with_hosted_models(light, model, write_jsonl):
    path = write_jsonl(samples(3))
    light("python", "-c", f"import ragsynth; ragsynth.score('{path}')")

    query = "SELECT mean FROM metric_history WHERE metric = 'faithfulness'"
    assert json.loads(light("ragsynth", "sql", query, "--json").stdout) == [{"mean": 0.5}]


@pytest.mark.parametrize("command", ["ingest corpus", "build corpus --name set --size 3"])
def test_the_light_install_says_what_to_install(light, corpus, command):
    [line] = light("ragsynth", *command.split(), code=2).stderr.splitlines()

    assert "the light install leaves out: run `pip install .`" in line


@pytest.mark.parametrize("command", ["score samples.jsonl", "up"])
def test_the_embedded_judge_and_prefect_say_so_too(light, write_jsonl, command):
    write_jsonl(samples(1))
    [line] = light("ragsynth", *command.split(), code=2).stderr.splitlines()

    assert "the light install leaves out: run `pip install .`" in line
