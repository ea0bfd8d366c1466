"""Embeddings, from sentence-transformers in this process or from a provider."""

import base64
import threading
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from ragsynth.errors import ModelFailure
from ragsynth.local.hub import EMBEDDER, load
from ragsynth.models.gateway import Gateway, ModelCall
from ragsynth.models.providers import endpoint_of, litellm, local_name
from ragsynth.protocols import Vectors
from ragsynth.records import digest
from ragsynth.settings import LOCAL

_TEXTS_A_CALL = 96  # the lowest limit among the large providers
_encoding = threading.Lock()


class LocalEmbedder:
    def __init__(self, model: str = LOCAL) -> None:
        self._hub_name = local_name(model, EMBEDDER)
        self.name = f"{LOCAL}/{self._hub_name}"

    def embed(self, texts: Sequence[str]) -> Vectors:
        with _encoding:
            return _unit(_model(self._hub_name).encode(list(texts), show_progress_bar=False))


@cache
def _model(name: str) -> Any:
    from sentence_transformers import SentenceTransformer

    return load(SentenceTransformer, name)


class HostedEmbedder:
    """Cached text by text, so that a new batch pays only for what is new in it."""

    def __init__(self, model: str, gateway: Gateway) -> None:
        self.name = model
        self._gateway = gateway
        self._endpoint = endpoint_of(model)

    def embed(self, texts: Sequence[str]) -> Vectors:
        store = self._gateway.cache
        keys = {text: digest(self._endpoint, self.name, text, length=32) for text in texts}
        known: dict[str, Any] = {text: store.get(key) for text, key in keys.items()}
        missing = [text for text, vector in known.items() if vector is None]
        for at in range(0, len(missing), _TEXTS_A_CALL):
            some = missing[at : at + _TEXTS_A_CALL]
            call = self._errand(some)
            kept = self._gateway.send(call)
            self._gateway.account(call, kept["usage"], cached=False)
            for text, vector in zip(some, _checked(kept["vectors"], len(some)), strict=True):
                known[text] = base64.b64encode(vector.tobytes()).decode()
                store.put(keys[text], known[text])
        return _unit([np.frombuffer(base64.b64decode(known[text]), "<f4") for text in texts])

    def _errand(self, texts: list[str]) -> ModelCall:
        def send() -> Any:
            timeout = self._gateway.settings.timeout
            return litellm().embedding(model=self.name, input=texts, timeout=timeout, max_retries=0)

        def keep(response: Any) -> dict[str, Any]:
            items = sorted(response.data, key=lambda item: item["index"])
            return {"vectors": [item["embedding"] for item in items]}

        size = sum(len(text.encode()) + 8 for text in texts)
        return ModelCall("embed", self.name, digest(self.name, texts), send, keep, (size, 0))


def _checked(vectors: list[Any], expected: int) -> Any:
    try:
        array = np.array(vectors, dtype="<f4")
    except (TypeError, ValueError):
        raise ModelFailure("the embedder's reply is not a list of vectors") from None
    if array.ndim != 2 or len(array) != expected:
        raise ModelFailure(f"the embedder gave {len(array)} vectors for {expected} texts")
    if not (np.isfinite(array).all() and array.any(axis=1).all()):
        raise ModelFailure("the embedder gave a vector that is zero or not a number")
    return array


def _unit(vectors: Any) -> Vectors:
    array = np.asarray(vectors, dtype=np.float32)
    unit: Vectors = array / np.linalg.norm(array, axis=-1, keepdims=True)
    return unit
