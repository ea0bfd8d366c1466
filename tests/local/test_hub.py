"""Loading real models through caches in every state that a user's may be in."""

import shutil
from pathlib import Path

import pytest
from huggingface_hub import constants
from transformers import AutoTokenizer

from ragsynth.errors import InputError
from ragsynth.local import hub

OWN = "HuggingFaceTB/SmolLM2-135M-Instruct"
SMALL = [name for name in hub.PINNED if name != hub.WRITER] + [OWN]
WORDS = "The bridge opened in 1931."


@pytest.fixture
def half_filled(tmp_path, monkeypatch):
    """A cache with a model's config and weights, as a download that was cut off leaves it."""

    def make(name):
        whole = hub.fetch(name)
        snapshot = tmp_path.joinpath(*whole.parts[-3:])
        snapshot.mkdir(parents=True)
        for path in [whole / "config.json", *whole.glob("*.safetensors")]:
            (snapshot / path.name).symlink_to(path.resolve())
        if name not in hub.PINNED:
            shutil.copytree(whole.parents[1] / "refs", snapshot.parents[1] / "refs")
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
        return snapshot

    return make


def reads_words(name):
    tokenizer = hub.load(AutoTokenizer.from_pretrained, name)
    return tokenizer.decode(tokenizer.encode(WORDS), skip_special_tokens=True) == WORDS


@pytest.mark.parametrize("name", SMALL)
def test_a_half_filled_cache_is_completed_and_then_needs_no_network(
    name, half_filled, monkeypatch, caplog
):
    snapshot = half_filled(name)
    with caplog.at_level("INFO", "ragsynth"):
        monkeypatch.setattr(hub.log, "propagate", True)
        assert reads_words(name)
    assert f"Downloading {name}" in caplog.text and " MB" in caplog.text

    for path in [*snapshot.glob("tokenizer*"), *snapshot.glob("vocab*")]:
        path.resolve().unlink()
    assert reads_words(name)

    connections = []
    monkeypatch.setattr("httpx2.Client.send", lambda *a, **k: connections.append(a) or 1 / 0)
    assert reads_words(name)
    assert connections == []


def test_a_half_filled_cache_with_no_connection_is_an_error(half_filled, monkeypatch):
    half_filled(hub.RANKER)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)

    with pytest.raises(InputError, match="no tokenizer files"):
        reads_words(hub.RANKER)


def test_a_folder_is_a_model_too(tmp_path):
    folder = Path(
        shutil.copytree(hub.fetch(OWN), tmp_path / "mine", ignore=lambda *_: ["model.safetensors"])
    )
    assert reads_words(str(folder))

    for name in ("tokenizer.json", "vocab.json"):
        (folder / name).unlink()
    with pytest.raises(InputError, match="no tokenizer files"):
        reads_words(str(folder))


def test_a_model_that_cannot_be_had_is_named_with_the_cause(monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)

    with pytest.raises(InputError, match=r"nobody/nothing: .*HF_HOME"):
        hub.fetch("nobody/nothing")
