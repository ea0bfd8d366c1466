import socket

import pytest

from ragsynth.corpus import read_corpus
from ragsynth.settings.corpus import CorpusSettings


@pytest.fixture(autouse=True)
def no_network(monkeypatch):
    """Attempts are recorded as well as refused, since a library may swallow the error."""
    attempts = []

    def refuse(*arguments, **_):
        attempts.append(arguments)
        raise OSError("no network in this test")

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(socket.socket, "connect", refuse)
    yield
    assert not attempts


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "corpus").mkdir()
    return tmp_path / "corpus"


@pytest.fixture
def read(folder):
    """Reads one file, and gives its document and chunks. A good file beside it must survive."""

    def read_one(name, content, **settings):
        (folder / "neighbour.txt").write_text("The neighbour is fine.")
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        corpus = read_corpus(folder, CorpusSettings(**settings))
        documents = {document.doc_id: document for document in corpus.documents}
        assert documents["neighbour.txt"].status == "read"
        document = documents[name]
        chunks = [chunk for chunk in corpus.chunks if chunk.doc_id == name]
        assert all(c.text == document.text[c.start_char : c.end_char] for c in chunks)
        assert "".join("".join(c.text for c in chunks).split()) == "".join(document.text.split())
        return document, chunks

    return read_one
