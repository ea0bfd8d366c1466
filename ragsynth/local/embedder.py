"""Embeddings from sentence-transformers."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from ragsynth.local import device
from ragsynth.local.hub import load
from ragsynth.protocols import Vectors


def embed(name: str, texts: Sequence[str]) -> Vectors:
    with device.BUSY:
        model = _model(name, str(device.accelerator() or "cpu"))
        vectors = model.encode(list(texts), show_progress_bar=False, normalize_embeddings=True)
        return vectors.astype("float32")  # type: ignore[no-any-return]


@cache
def _model(name: str, place: str) -> Any:
    from sentence_transformers import SentenceTransformer

    return load(SentenceTransformer, name, device=place)
