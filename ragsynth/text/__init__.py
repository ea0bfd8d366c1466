"""Sentences, words and quotes, in English and Japanese."""
