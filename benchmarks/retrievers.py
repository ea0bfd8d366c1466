"""Twelve retrievers for the validity benchmark. They share no code with the product."""

import hashlib
import re
from pathlib import Path

import bm25s
import numpy as np
from sentence_transformers import SentenceTransformer
from sklearn.feature_extraction.text import TfidfVectorizer

SIZES = (250, 500, 1000)
KINDS = ("bm25", "trigram", "dense", "fusion")
NAMES = [f"{kind}-{size}" for size in SIZES for kind in KINDS]
BUDGET = 1000  # characters of chunks that count as retrieved


class Retrievers:
    def __init__(self, documents: list[dict], cache: Path) -> None:
        self._model = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2")
        self._cache = cache
        self._indexes = [self._index(documents, size) for size in SIZES]

    def hits(self, questions: list[str], answers: list[list[tuple[str, int]]]) -> np.ndarray:
        """Questions by retrievers: whether a (doc_id, offset) of the answer was retrieved."""
        vectors = self._embed(questions)
        columns = []
        for chunks, bm25, trigrams, matrix, dense in self._indexes:
            keyword = np.array([bm25.get_scores(_words(text) or [" "]) for text in questions])
            semantic = vectors @ dense.T
            fused = 1 / (60 + _ranks(keyword)) + 1 / (60 + _ranks(semantic))
            spelling = (trigrams.transform(questions) @ matrix.T).toarray()
            for scores in (keyword, spelling, semantic, fused):
                columns.append([_hit(chunks, *pair) for pair in zip(scores, answers, strict=True)])
        return np.array(columns, dtype=float).T

    def _index(self, documents: list[dict], size: int) -> tuple:
        chunks = [
            (document["doc_id"], start, document["text"][start : start + size])
            for document in documents
            for start in range(0, len(document["text"]), size)
        ]
        texts = [text for *_, text in chunks]
        bm25 = bm25s.BM25()
        bm25.index([_words(text) or [" "] for text in texts], show_progress=False)
        trigrams = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3), sublinear_tf=True)
        return chunks, bm25, trigrams, trigrams.fit_transform(texts), self._embed(texts)

    def _embed(self, texts: list[str]) -> np.ndarray:
        path = self._cache / f"{hashlib.sha256(repr(texts).encode()).hexdigest()[:16]}.npy"
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            np.save(path, self._model.encode(texts, normalize_embeddings=True))
        return np.load(path)


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def _ranks(scores: np.ndarray) -> np.ndarray:
    return np.argsort(np.argsort(-scores, axis=1, kind="stable"), axis=1) + 1


def _hit(chunks: list, scores: np.ndarray, answer: list[tuple[str, int]]) -> bool:
    left = BUDGET
    for at in np.argsort(-scores, kind="stable")[:50]:
        doc_id, start, text = chunks[at]
        if any(
            doc_id == doc and start <= offset < start + len(text[:left]) for doc, offset in answer
        ):
            return True
        left -= len(text)
        if left <= 0:
            break
    return False
