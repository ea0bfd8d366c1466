"""Files to documents, and documents to chunks."""

from ragsynth.corpus.reading import read_corpus

__all__ = ["read_corpus"]
