"""The one way to load a model: fetch its files at a fixed revision, then read that folder."""

import hashlib
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from io import StringIO
from pathlib import Path
from typing import Any, TypeVar

from tqdm import tqdm

from ragsynth.errors import InputError
from ragsynth.progress import log

Loaded = TypeVar("Loaded")

WRITER = "ibm-granite/granite-3.3-2b-instruct"
EMBEDDER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
ENGLISH = "MoritzLaurer/deberta-v3-base-zeroshot-v2.0"
MULTILINGUAL = "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli"
RANKER = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"
READER = "deepset/roberta-base-squad2"
PINNED = {
    WRITER: "707f574c62054322f6b5b04b6d075f0a8f05e0f0",
    EMBEDDER: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    ENGLISH: "8e7e5af5983a0ddb1a5b45a38b129ab69e2258e8",
    MULTILINGUAL: "8adb042d524ecd5c26d3e3ba0e3fbcf7e2d0864c",
    RANKER: "1427fd652930e4ba29e8149678df786c240d8825",
    READER: "adc3b06f79f797d1c575d5479d6f5efe54a9e3b4",
}
# The revisions that the first release's fingerprints stand for.
_RELEASED = frozenset({"707f574c", "e8f8c211", "8e7e5af5", "8adb042d", "1427fd65", "adc3b06f"})

_FILES = ["*.json", "*.txt", "*.model", "*.jinja", "*.safetensors"]
_OTHER_RUNTIMES = ["onnx/*", "openvino/*", "original/*", "runs/*", "consolidated*"]
_VOCABULARIES = ("tokenizer.json", "vocab.*", "*.model")

# Transformers changes process-wide state while it builds a model, so two loads must not overlap.
_LOADING = threading.RLock()


def load(loader: Callable[..., Loaded], name: str, **options: Any) -> Loaded:
    """Calls `loader` on the model's folder. `name` is a name on the hub, or a folder."""
    from transformers.utils import logging

    with _LOADING:
        folder = str(fetch(name))
        logging.set_verbosity_error()
        logging.disable_progress_bar()
        try:
            return loader(folder, local_files_only=True, **options)
        except Exception as error:  # each loader has its own way to say that a file is wrong
            raise InputError(f"Cannot load {name} from {folder}: {_first_line(error)}") from error


def fetch(name: str) -> Path:
    """Returns the model's folder, and first downloads whichever of its files are missing."""
    folder = Path(name).expanduser()
    if not folder.is_dir():
        folder = _snapshot(name, _FILES)
        if not any(folder.glob("*.safetensors")):  # an older model of the user's own
            folder = _snapshot(name, [*_FILES, "*pytorch_model*.bin"])
    # From a folder with no vocabulary, transformers builds an empty tokenizer and says nothing.
    if not any(any(folder.rglob(pattern)) for pattern in _VOCABULARIES):
        raise InputError(f"Cannot load {name}: {folder} holds no tokenizer files.")
    return folder


def as_released(names: Iterable[str]) -> bool:
    return all(PINNED.get(name, "")[:8] in _RELEASED for name in names)


@cache
def revision(name: str) -> str:
    """Returns a model's commit on the hub, or a hash of the files in its folder."""
    if not Path(name).expanduser().is_dir():
        return PINNED.get(name) or fetch(name).name
    hashes = hashlib.sha256()
    for path in sorted(path for path in fetch(name).rglob("*.*") if path.is_file()):
        with path.open("rb") as file:
            hashes.update(hashlib.file_digest(file, "sha256").digest())
    return hashes.hexdigest()


def _snapshot(name: str, files: list[str]) -> Path:
    """Given a commit, the hub's client keeps its list of files, and needs the network no more."""
    import huggingface_hub as hub
    from huggingface_hub import errors, utils

    utils.logging.set_verbosity_error()
    utils.disable_progress_bars()
    try:
        config = hub.try_to_load_from_cache(name, "config.json")
        # A model of the user's own stays at the commit at which it was first fetched.
        commit = PINNED.get(name) or (Path(config).parent.name if isinstance(config, str) else None)
        wanted = {"revision": commit, "allow_patterns": files, "ignore_patterns": _OTHER_RUNTIMES}
        missing = []
        with suppress(errors.DryRunError):  # with no connection, the cache may yet be whole
            listed = hub.snapshot_download(name, dry_run=True, **wanted)
            missing = [file for file in listed if file.will_download]
        if missing:
            megabytes = f"{max(1, sum(file.file_size for file in missing) / 1e6):,.0f}"
            log.info("Downloading %s from the Hugging Face hub: %s MB.", name, megabytes)
        for file in missing:
            hub.hf_hub_download(name, file.filename, revision=commit, tqdm_class=_Progress)
        return Path(hub.snapshot_download(name, **wanted))
    except Exception as error:
        raise InputError(
            f"Cannot fetch the model {name}: {_first_line(error)} Check the name and the "
            "connection to the Hugging Face hub, or set HF_HOME to a cache that holds the model."
        ) from error


class _Progress(tqdm):  # type: ignore[misc]
    """It logs a line now and then, which a flow's log shows as well as a terminal does."""

    def __init__(self, **options: Any) -> None:
        super().__init__(
            **options | {"delay": 5, "mininterval": 5, "leave": False}, file=StringIO()
        )

    def display(self, msg: str | None = None, pos: int | None = None) -> None:
        if msg is None and self.total:
            log.info("  %s: %d%% of %d MB", self.desc, 100 * self.n / self.total, self.total / 1e6)


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__
