"""Embeddings from a provider."""

import base64
from collections.abc import Sequence
from typing import Any

import numpy as np

from ragsynth.errors import ModelFailure
from ragsynth.models.gateway import Hosted, ModelCall
from ragsynth.models.providers import Tokens, litellm
from ragsynth.protocols import Vectors
from ragsynth.records import digest
from ragsynth.store.work import batched

_TEXTS_A_CALL = 96  # the lowest limit among the large providers


class HostedEmbedder(Hosted):
    """It caches text by text, so that a new batch pays only for what is new in it."""

    def embed(self, texts: Sequence[str]) -> Vectors:
        ledger, route = self._gateway.ledger, self.route
        asked = route.endpoint, self.name, *filter(None, [self._options()])
        keys = {text: digest(*asked, text, length=32) for text in texts}
        known: dict[str, Any] = {text: ledger.recall(key) for text, key in keys.items()}
        missing = [text for text, vector in known.items() if vector is None]
        takes_one = route.provider.startswith("vertex_ai") and "gemini-embedding" in self.name
        for some in batched(missing, 1 if takes_one else _TEXTS_A_CALL):
            kept = self._gateway.send(self._call(some))
            for text, vector in zip(some, _checked(kept["vectors"], len(some)), strict=True):
                known[text] = base64.b64encode(vector.tobytes()).decode()
                ledger.remember(keys[text], known[text])
        rows = np.array([np.frombuffer(base64.b64decode(known[text]), "<f4") for text in texts])
        unit: Vectors = rows / np.linalg.norm(rows, axis=-1, keepdims=True)
        return unit

    def _call(self, texts: list[str]) -> ModelCall:
        limits = {"timeout": self._gateway.settings.timeout, "max_retries": 0}
        arguments = limits | self.route.connection | self.route.options

        def send() -> Any:
            return litellm().embedding(model=self.name, input=texts, **arguments)

        def keep(response: Any) -> dict[str, Any]:
            items = sorted(response.data, key=lambda item: item["index"])
            return {"vectors": [item["embedding"] for item in items], "model": response.model}

        key, most = digest(self.name, texts), Tokens(sum(len(t.encode()) + 8 for t in texts))
        return ModelCall("embed", self.route, key, {}, send, keep, most, lambda: self._call(["a"]))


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
