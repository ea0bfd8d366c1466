"""Turns files into documents, and documents into chunks."""

from ragsynth.corpus.reading import read_corpus

__all__ = ["read_corpus"]
