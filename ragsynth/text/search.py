"""Keyword search over passages."""

import logging
from collections.abc import Sequence

import numpy as np

from ragsynth.text.words import content_words


class KeywordIndex:
    """The index ranks by BM25."""

    def __init__(self, passages: Sequence[str]) -> None:
        import bm25s

        logging.getLogger("bm25s").setLevel(logging.WARNING)  # it sets DEBUG for itself
        # bm25s cannot index nothing, so a space, which no query holds, stands in for no words.
        words = [content_words(text) or [" "] for text in passages] or [[" "]]
        self._index = bm25s.BM25()
        self._index.index(words, show_progress=False)

    def search(self, query: str, limit: int) -> list[tuple[int, float]]:
        """Returns (position, score) of passages that share a word with the query, best first."""
        words = content_words(query)
        if not words:
            return []
        scores = self._index.get_scores(words)
        matches = np.flatnonzero(scores > 0)
        best = matches[np.argsort(-scores[matches], kind="stable")[:limit]]
        return [(int(at), float(scores[at])) for at in best]
