"""Finding a quote in a text, whatever was done to its spacing, case or markup."""

import re
import unicodedata
from bisect import bisect_right
from functools import cached_property

from ragsynth.text.sentences import Span
from ragsynth.text.words import CJK, MARKS

# Letters and digits, and the signs that change their meaning: 3.0, -5, < 40, C++.
_PIECE = re.compile(
    rf"[^\W_]+(?:[{MARKS}]+[^\W_]*)*"
    r"|(?<=\d)[.．:/](?=\d)|(?<![\w)\-])[-−](?=\d)|[%％$€£¥￥≤≥]"
    r"|(?:(?<=\s)<|(?<=\w )>)=?(?= ?\d)|(?<=[A-Za-z])(?:\+\+?|#)(?![\w+])"
)
_SIGN = re.compile(r"[%$<>+#]|[-.:/]\d")  # wherever _PIECE could keep a sign in ASCII text
_NOT_ALPHANUMERIC = bytes(code for code in range(128) if not chr(code).isalnum())
_WORD_CHARACTER = re.compile(rf"[^\W_{CJK}]|(?![\u3099\u309a])[{MARKS}]")
_MARK = re.compile(f"[{MARKS}ﾞﾟ]")


def fold(text: str) -> str:
    """Returns the text's letters, their marks and its digits alone, in one case and width."""
    if text.isascii() and not _SIGN.search(text):  # the usual case, many times faster
        return text.encode().translate(None, _NOT_ALPHANUMERIC).decode().lower()
    return _plain("".join(_PIECE.findall(text)))


class Haystack:
    """A haystack is a text made ready for many searches."""

    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def folded(self) -> str:
        return fold(self.text)

    def find_all(self, quote: str) -> list[Span]:
        """Finds everywhere that the quote stands as whole words: '30 days' is not in '130 days'."""
        needle = fold(quote)
        spans = []
        at = self.folded.find(needle) if needle else -1
        while at >= 0:
            start, end = self._offset(at), self._offset(at + len(needle) - 1) + 1
            while _MARK.match(self.text, end):  # those that folding joined to the last letter
                end += 1
            lacks_a_mark = _MARK.match(self.folded, at + len(needle))
            if not (lacks_a_mark or self._inside_a_word(start) or self._inside_a_word(end)):
                spans.append(self._with_punctuation(start, end, quote.strip()))
            at = self.folded.find(needle, at + 1)
        return spans

    def find(self, quote: str, near: int = 0) -> Span | None:
        return min(self.find_all(quote), key=lambda span: abs(span[0] - near), default=None)

    @cached_property
    def _pieces(self) -> tuple[list[int], list[Span]]:
        """Returns where each piece starts in the folded text, and where it lies in the real one."""
        starts, spans, length = [], [], 0
        for match in _PIECE.finditer(self.text):
            starts.append(length)
            spans.append(match.span())
            length += len(_plain(match[0]))
        return starts, spans

    def _offset(self, folded_at: int) -> int:
        starts, spans = self._pieces
        index = bisect_right(starts, folded_at) - 1
        start, end = spans[index]
        within = folded_at - starts[index]
        # Folding can change a piece's length (ﬁ, ß, ｶﾞ), so count prefixes.
        return start + bisect_right(
            range(start + 1, end), within, key=lambda stop: len(_plain(self.text[start:stop]))
        )

    def _inside_a_word(self, at: int) -> bool:
        around = self.text[max(0, at - 1) : at + 1]
        if len(_WORD_CHARACTER.findall(around)) == 2:
            return True
        return at > 0 and bool(
            re.fullmatch(r"\d[.,]\d", self.text[at - 1 : at + 2])
            or re.fullmatch(r"\d[.,]\d", self.text[max(0, at - 2) : at + 1])
        )

    def _with_punctuation(self, start: int, end: int, quote: str) -> Span:
        pieces = list(_PIECE.finditer(quote))
        for character in reversed(quote[: pieces[0].start()]):
            if self.text[start - 1 : start] == character:
                start -= 1
        for character in quote[pieces[-1].end() :]:
            if self.text[end : end + 1] == character:
                end += 1
        return start, end


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()
