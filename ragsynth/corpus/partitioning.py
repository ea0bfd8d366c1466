"""Lets unstructured's partitioners run offline. Import it only where one is about to be used."""

import os
from functools import cache
from typing import Any

import spacy
from unstructured.nlp import tokenize

# Or its first use prints an advertisement among our own notes.
os.environ.setdefault("UNSTRUCTURED_DISABLE_NOTICE", "1")

# An empty language turns off detection, which is slow and whose result is not used.
OPTIONS = {"languages": [""]}


@cache
def _blank_pipeline() -> Any:
    pipeline = spacy.blank("en")
    pipeline.add_pipe("sentencizer")
    return pipeline


# unstructured has no switch for the spaCy model that it would download and install at first use.
# The model only tells narrative from other text, and both are read alike here.
tokenize._get_nlp = _blank_pipeline
