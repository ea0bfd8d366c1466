"""The parts of a statement that a rewording keeps: stems, numbers, names and negation."""

import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache
from itertools import pairwise

from ragsynth.text.words import CJK, STOP_WORDS, content_words, normalise

_SUFFIX = re.compile(
    r"(?<=\w{3})(?:ations?|ions?|ments?|ingly|ings?|edly|ied|ies|ed|ly|ers?|es|(?<!s)s|e|y)$"
)
_DOUBLED = re.compile(r"([a-z])\1$")
_STEM_LENGTH = 6

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
fifteen sixteen seventeen eighteen nineteen""".split()  # noqa: SIM905
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()  # noqa: SIM905
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth".split()  # noqa: SIM905
_VALUES = (
    {word: value for value, word in enumerate(_SMALL)}
    | {word: 20 + 10 * index for index, word in enumerate(_TENS)}
    | {digit: value for value, digit in enumerate("〇一二三四五六七八九")}
)
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}
_SCALES |= {"trillion": 10**12, "k": 10**3, "bn": 10**9}
_SCALES |= {"十": 10, "百": 100, "千": 10**3, "万": 10**4, "億": 10**8, "兆": 10**12}
# Words that give a number without being one: they back a claim's number, and need no backing.
_IMPLIED = {word: index + 1 for index, word in enumerate(_ORDINALS)}
_IMPLIED |= {"a": 1, "an": 1, "once": 1, "single": 1, "twice": 2, "both": 2, "double": 2}
_IMPLIED |= {"pair": 2, "couple": 2, "triple": 3, "decade": 10, "half": 50, "century": 100}

_DIGITS = r"\d{1,3}(?:,\d{3}){1,9}(?!\d)(?:\.\d{1,30}+)?|\d{1,30}+(?:\.\d{1,30}+)?"
_UNIT = "|".join(_SMALL[1:10])
_WORD = rf"(?:{'|'.join(_TENS)})(?:[- ](?:{_UNIT}))?|{'|'.join(_SMALL)}"
_SCALE = "dozen|hundred|thousand|million|billion|trillion"
_COUNTER = "[つ人名個回年月日時分秒倍台本件円歳階匹頭枚種度週番代世位割ヶかカ]"
_NUMBER = re.compile(
    rf"(?:(?:{_DIGITS})[十百千万億兆]+)+(?:{_DIGITS})?"
    rf"|(?:{_DIGITS})(?:\s?(?:{_SCALE}|k|bn)\b)*"
    rf"|\b(?:{_WORD}|a(?= (?:{_SCALE})))\b(?: (?:{_SCALE})\b(?:(?: and)? (?:{_WORD})\b)?)*"
    rf"|(?!十分)[一二三四五六七八九十百千][〇一二三四五六七八九十百千万億兆]{{0,30}}+(?={_COUNTER})",
    re.I,
)
_PART = re.compile(rf"{_DIGITS}|[a-z]+|\S")
_NEGATION = re.compile(
    r"\b(?:not(?! only| just)|no(?!\.? ?\d)|never|cannot|neither|none|nobody|nothing)\b|n['’]t\b"
    r"|(?<![少危])(?<!なければなら)(?<!だけで)(?<!だけでは)な(?:い|かっ|く)|(?<!なければなり)ません"
    r"|(?:(?<=[らわかさきれせえた])|(?<=[\u4e00-\u9fff]ま))ず(?![つかれ])"
)
_CAPITALISED = re.compile(rf"(?<![^\W{CJK}])[A-ZÀ-Þ][^\W\d_{CJK}]+")
_KATAKANA = re.compile("[\u30a1-\u30fa][\u30a1-\u30fa\u30fc]{2,}")


def stems(text: str) -> list[str]:
    """Cuts the endings of content words, so that 'opens' meets 'opened' and 'two' meets '2'."""
    return [stem(word) for word in content_words(text)]


@lru_cache(maxsize=65_536)
def stem(word: str) -> str:
    if word in _VALUES and word.isascii():
        return str(_VALUES[word])
    if word[0].isdigit():
        return word.replace(",", "")
    bare = "".join(c for c in unicodedata.normalize("NFD", word) if not "\u0300" <= c <= "\u036f")
    return _DOUBLED.sub(r"\1", _SUFFIX.sub("", unicodedata.normalize("NFC", bare)))[:_STEM_LENGTH]


def numbers(text: str) -> set[Decimal]:
    """Returns the values stated in digits, words or kanji. A lone 'one' is a pronoun."""
    found = _NUMBER.findall(normalise(text))
    return {_value(number) for number in found if number not in ("one", "一")}


def number_spans(text: str) -> Iterator[tuple[tuple[int, int], Decimal]]:
    """Returns where each number stands in a text that is already in NFKC, and its value."""
    for match in _NUMBER.finditer(text):
        yield match.span(), _value(match[0].casefold())


def implied_numbers(text: str) -> set[Decimal]:
    """Returns all that the text could be quoted for: '1.5 million' gives 1.5 too, 'twice' 2."""
    plain = normalise(text)
    # Tokenised corpora write 1 , 200 and 3 . 5.
    joined = re.sub(r"(?<=\d) ?([.,]) (?=\d)", r"\1", plain)
    found = {*_NUMBER.findall(plain), *_NUMBER.findall(joined), *re.findall(_DIGITS, plain)}
    worded = {_IMPLIED[word] for word in re.findall("[a-z]+", plain) if word in _IMPLIED}
    years = {
        Decimal(century + end)
        for century, end in re.findall(r"\b(\d\d)\d\d ?[-–] ?(\d\d)\b", plain)
    }
    return {_value(number) for number in found} | set(map(Decimal, worded)) | years


def names(text: str) -> set[str]:
    """Returns the stems of katakana words, and of capitalised ones that open no sentence."""
    text = unicodedata.normalize("NFKC", text)
    words = [
        match[0]
        for match in _CAPITALISED.finditer(text)
        if re.search(r"[\w,][ (\"“'-]*$", text[max(0, match.start() - 4) : match.start()])
        and not re.match(r"[\w ]{0,30}:", text[match.end() :])
        and match[0].lower() not in STOP_WORDS
    ]
    return set(stems(" ".join(words + _KATAKANA.findall(text))))


def negations(text: str) -> int:
    return len(_NEGATION.findall(normalise(text)))


def _value(number: str) -> Decimal:
    if re.fullmatch("[〇一二三四五六七八九]+", number):
        return Decimal("".join(str(_VALUES[digit]) for digit in number))
    # Each scale multiplies what stands before it, back to the last greater scale.
    terms: list[Decimal] = []
    for before, part in pairwise(["", *_PART.findall(number)]):
        if part in _SCALES:
            smaller = Decimal(0)
            while terms and (terms[-1] < _SCALES[part] or not smaller):
                if terms[-1] >= _SCALES[part] and part in "十百千" and before in _SCALES:
                    break
                smaller += terms.pop()
            terms.append((smaller or 1) * Decimal(_SCALES[part]))
        elif part in _VALUES:
            terms.append(Decimal(_VALUES[part]))
        elif part[0].isdecimal():
            terms.append(Decimal(part.replace(",", "")))
    return sum(terms, Decimal(0))
