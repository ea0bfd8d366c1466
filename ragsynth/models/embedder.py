"""Embeddings from a provider."""

import base64
from collections.abc import Sequence
from typing import Any

import numpy as np

from ragsynth.errors import ModelFailure
from ragsynth.models.gateway import Hosted, ModelCall
from ragsynth.models.providers import litellm
from ragsynth.protocols import Vectors
from ragsynth.records import digest

_TEXTS_A_CALL = 96  # the lowest limit among the large providers


class HostedEmbedder(Hosted):
    """It caches text by text, so that a new batch pays only for what is new in it."""

    def embed(self, texts: Sequence[str]) -> Vectors:
        ledger, endpoint = self._gateway.ledger, self.endpoint()
        keys = {text: digest(endpoint, self.name, text, length=32) for text in texts}
        known: dict[str, Any] = {text: ledger.recall(key) for text, key in keys.items()}
        missing = [text for text, vector in known.items() if vector is None]
        for at in range(0, len(missing), _TEXTS_A_CALL):
            some = missing[at : at + _TEXTS_A_CALL]
            call = self._call(some)
            kept = self._gateway.send(call)
            self._gateway.account(call, kept["usage"], cached=False)
            for text, vector in zip(some, _checked(kept["vectors"], len(some)), strict=True):
                known[text] = base64.b64encode(vector.tobytes()).decode()
                ledger.remember(keys[text], known[text])
        rows = np.array([np.frombuffer(base64.b64decode(known[text]), "<f4") for text in texts])
        unit: Vectors = rows / np.linalg.norm(rows, axis=-1, keepdims=True)
        return unit

    def _call(self, texts: list[str]) -> ModelCall:
        def send() -> Any:
            timeout = self._gateway.settings.timeout
            return litellm().embedding(model=self.name, input=texts, timeout=timeout, max_retries=0)

        def keep(response: Any) -> dict[str, Any]:
            items = sorted(response.data, key=lambda item: item["index"])
            return {"vectors": [item["embedding"] for item in items]}

        size = sum(len(text.encode()) + 8 for text in texts)
        return ModelCall("embed", self.name, digest(self.name, texts), {}, send, keep, (size, 0))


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
