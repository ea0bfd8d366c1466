"""Tells when a server has dropped a part of a prompt, and answered as if it had not."""

import re

from ragsynth.text.words import CJK

# No tokeniser makes fewer tokens than a text has words, or threes of Japanese characters.
_AT_LEAST_A_TOKEN = re.compile(rf"[{CJK}]{{1,3}}|[^\W{CJK}]+")
_LONG = 1000  # tokens; a shorter prompt fits any window
_CREDIBLE = 250  # a smaller count is no window's: the server counts only what was not in its cache
_WINDOWS = [2**power for power in range(11, 18)]


def may_be_cut(text: str, counted: int, *, fills_a_window: bool) -> bool:
    """`counted` is the server's count of the prompt. Ollama cuts one to its window, or to half."""
    if counted < _CREDIBLE or (size := len(text.encode(errors="replace"))) < 2 * _LONG:
        return False
    if fills_a_window and size > 3 * counted and any(abs(counted - w) <= 4 for w in _WINDOWS):
        return True
    return size > 4 * counted and len(_AT_LEAST_A_TOKEN.findall(text)) > max(_LONG, counted / 0.9)
