"""Finds the passages of a whole corpus that may answer a question: by words, meaning and rank."""

from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np

from ragsynth.candidates import Passage
from ragsynth.protocols import Embedder, Method, Models, Vectors
from ragsynth.synthesis.passages import CorpusIndex

DENSE_LIMIT = 5_000  # chunks; in a larger corpus, only a query's best keyword matches are embedded
_SHORTLIST = 30
_FUSION = (
    10  # added to each rank, so that a passage near the top of both lists beats one list's best
)

# It scores each text as an answer to the question. An LLM has no need of it, as it reads them all.
RANK: Method[[str, Sequence[str]], list[float]] = Method("rank", None)


class Search:
    """It holds the corpus's vectors, so it stays with the coordinator."""

    def __init__(self, index: CorpusIndex, embedder: Embedder) -> None:
        self._index, self._embedder = index, embedder
        self._vectors: dict[str, Vectors] = {}

    def pool(
        self, queries: Sequence[Sequence[str]], limit: int, skip: Sequence[Collection[Passage]] = ()
    ) -> list[list[Passage]]:
        """Each query is one or more wordings, such as a question and its answer. The best lead."""
        index, chunks = self._index, self._index.corpus.chunks
        wordings = list(dict.fromkeys(text for query in queries for text in query))
        if not (wordings and chunks):
            return [[] for _ in queries]
        by_words = {text: index.search(text, _SHORTLIST) for text in wordings}
        whole = list(map(index.passage, chunks)) if len(chunks) <= DENSE_LIMIT else None
        among = whole or [each for found in by_words.values() for each in found]
        matrix, _ = self.vectors([each.titled for each in among]), self.vectors(wordings)

        def by_meaning(text: str) -> list[Passage]:
            if not (some := whole or by_words[text]):
                return []
            rows = matrix if whole else self.vectors([each.titled for each in some])
            best = np.argsort(-(rows @ self.vectors([text])[0]), kind="stable")
            return [some[at] for at in best[:_SHORTLIST]]

        def fused(query: Sequence[str], known: Collection[Passage]) -> list[Passage]:
            merit: dict[Passage, float] = defaultdict(float)
            for found in (some for text in query for some in (by_words[text], by_meaning(text))):
                for rank, passage in enumerate(found):
                    merit[passage] += 1 / (_FUSION + rank)
            new = (each for each in merit if not any(map(each.overlaps, known)))
            return sorted(new, key=lambda each: -merit[each])[:limit]

        return list(map(fused, queries, skip or [()] * len(queries)))

    def vectors(self, texts: Sequence[str]) -> Vectors:
        if new := [text for text in dict.fromkeys(texts) if text not in self._vectors]:
            self._vectors.update(zip(new, self._embedder.embed(new), strict=True))
        return np.array([self._vectors[text] for text in texts])


def pool_size(wanted: int, models: Models) -> int:
    """Returns how many passages to pool, so that `reranked` has a choice where it can rank."""
    return 2 * wanted if models.judge.can(RANK) else wanted


def reranked(question: str, pool: Sequence[Passage], wanted: int, models: Models) -> list[Passage]:
    if len(pool) <= wanted or not models.judge.can(RANK):
        return list(pool[:wanted])
    scores = models.judge.run(RANK, question, [each.titled for each in pool])
    return [pool[at] for at in np.argsort(np.negative(scores), kind="stable")[:wanted]]
