import json
import os
import socket
from dataclasses import dataclass

import pytest
from typer.testing import CliRunner

from ragsynth.cli import app
from tests.support.model_server import ModelServer
from tests.support.rag_server import JsonServer, knowing
from tests.support.scripted_writer import documents, write_corpus


@dataclass
class Done:
    code: int
    stdout: str
    stderr: str

    @property
    def json(self):
        return json.loads(self.stdout)


class Cli:
    """Runs ragsynth in this process, in a folder of the test's own."""

    def __call__(self, *arguments, code=0):
        result = CliRunner().invoke(app, [str(argument) for argument in arguments])
        assert "Traceback" not in result.stderr, result.stderr
        assert result.exit_code == code, result.output
        return Done(result.exit_code, result.stdout, result.stderr)

    def json(self, *arguments, code=0):
        return self(*arguments, "--json", code=code).json

    def sql(self, query, *arguments):
        return self.json("sql", query, *arguments)

    def column(self, query, *arguments):
        return [next(iter(row.values())) for row in self.sql(query, *arguments)]


def pytest_collection_modifyitems(items):
    """The deployments take half of the time, so one worker starts on them at once."""
    items.sort(key=lambda item: item.path.parent.name != "orchestration")


@pytest.fixture(autouse=True)
def _no_outside_settings(monkeypatch):
    for name in os.environ:
        if name.startswith(("RAGSYNTH_", "OPENAI_")):
            monkeypatch.delenv(name)


@pytest.fixture
def cli(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Cli()


@pytest.fixture
def model(monkeypatch):
    """The scripted server, set as writer, judge and embedder."""
    server = ModelServer()
    monkeypatch.setenv("OPENAI_API_BASE", server.url)
    monkeypatch.setenv("OPENAI_API_KEY", "sk-test-0123456789abcdef")
    monkeypatch.setenv("RAGSYNTH_LLM", "openai/scripted")
    monkeypatch.setenv("RAGSYNTH_JUDGE", "openai/scripted")
    monkeypatch.setenv("RAGSYNTH_EMBEDDER", "openai/scripted-embedder")
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture
def write_jsonl(tmp_path):
    def write(rows, name="samples.jsonl"):
        path = tmp_path / name
        path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
        return path

    return write


@pytest.fixture
def corpus(tmp_path):
    """Twelve documents of four facts each, about which the scripted writer can write."""
    return write_corpus(tmp_path / "corpus", documents(12))


@pytest.fixture
def rag(cli, model, corpus):
    """A set of twelve named 'set' in the store, and a target that answers it perfectly."""
    cli("build", corpus, "--name", "set", "--size", 12, "--mix", "factoid=1")
    model.asked.clear()
    with JsonServer(knowing(cli.sql("FROM goldens"))) as server:
        yield server


@pytest.fixture
def loopback_only(monkeypatch):
    """Cloud clients get dummy keys and a region, and a look-up of any other host fails the test."""
    dummies = {"AWS_ACCESS_KEY_ID": "dummy", "AWS_SECRET_ACCESS_KEY": "dummy-0123456789"}
    regions = dict.fromkeys(("AWS_REGION", "AWS_DEFAULT_REGION", "AWS_REGION_NAME"), "us-east-1")
    for name, value in (dummies | regions | {"AWS_EC2_METADATA_DISABLED": "true"}).items():
        monkeypatch.setenv(name, value)
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    look_up, others = socket.getaddrinfo, []

    def guarded(host, *rest, **more):
        if host not in ("127.0.0.1", "localhost"):
            others.append(host)
            raise OSError(f"{host} is not loopback")
        return look_up(host, *rest, **more)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)
    yield
    assert others == []
