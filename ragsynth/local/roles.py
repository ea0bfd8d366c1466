"""What a sentence does in a response: it claims, declines, makes small talk or refers elsewhere.

A linear classifier reads the middle of the entailment model, where a sentence's purpose shows
better than at its top. `python -m benchmarks.judge_roles DATA` fits it and writes `roles.json`.
"""

import json
from functools import cache, lru_cache
from importlib.resources import files
from typing import Literal, get_args

import numpy as np

from ragsynth.local import nli
from ragsynth.local.hub import ENGLISH, MULTILINGUAL
from ragsynth.protocols import Vectors
from ragsynth.records import digest
from ragsynth.text.refusals import is_plain_refusal
from ragsynth.text.words import HAS_CJK

Role = Literal["claim", "decline", "small_talk", "referral"]
ROLES: tuple[Role, ...] = get_args(Role)
_DEPTH = 8
_JAPANESE_END = 44  # characters; Japanese says what it does at the end


@lru_cache(maxsize=16_384)
def role_of(sentence: str) -> Role:
    weights = _weights()[language_of(sentence)]
    return ROLES[int(np.argmax(weights @ np.append(meaning(sentence), 1)))]


def language_of(sentence: str) -> str:
    return "ja" if HAS_CJK.search(sentence) else "en"


def meaning(sentence: str) -> Vectors:
    """The last number tells of the plain wording of a refusal, which is one sign among the rest."""
    if language_of(sentence) == "ja":
        state = nli.meaning(MULTILINGUAL, sentence[-_JAPANESE_END:], _DEPTH)
    else:
        state = nli.meaning(ENGLISH, sentence, _DEPTH)
    return np.append(state, np.float32(is_plain_refusal(sentence)))


@cache
def version() -> str:
    return digest({language: rows.tolist() for language, rows in _weights().items()})


@cache
def _weights() -> dict[str, Vectors]:
    """Returns a row for each role, whose last number is its bias."""
    stored = json.loads((files("ragsynth.local") / "roles.json").read_text(encoding="utf-8"))
    return {language: np.array(rows) for language, rows in stored.items()}
