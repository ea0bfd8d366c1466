"""Words and scripts. Japanese has no spaces, so its runs of characters are read as bigrams."""

import re
import unicodedata

KANA = "\u3041-\u3096\u30a1-\u30fa\u30fc"
KANJI = "\u3005\u3400-\u4dbf\u4e00-\u9fff"
CJK = KANA + KANJI
HAS_CJK = re.compile(f"[{CJK}]")

_TOKEN = re.compile(rf"([{CJK}]+)|\d+(?:[.,]\d+)*|[^\W\d_{CJK}]+")
_CONTENT_RUN = re.compile(rf"[{KANJI}]+|[\u30a1-\u30fa\u30fc]+")
_KANA = re.compile(f"[{KANA}]")
_LATIN_WORD = re.compile(r"[A-Za-zÀ-ɏ]+")
_OTHER_LETTER = re.compile(rf"[^\W\d_A-Za-zÀ-ɏ{CJK}]")

STOP_WORDS = frozenset(
    """a about after all also am an and any are as at be been before being between both but by
    can could d did do does doing during each for from had has have having he her here him his how
    i if in into is it its ll m many may me might more most much must my of on or other our out
    over re s shall she should so some such t than that the their them then there these they this
    those through to under up us ve was we were what when where which while who whom whose why will
    with would you your""".split()  # noqa: SIM905
)
# Frequent in German, French, Spanish, Portuguese, Italian or Dutch, and rare in English.
_FOREIGN_WORDS = frozenset(
    """der das und ist nicht ein eine wie wird wer welche für von mit le les des est une et du dans
    pour quel quelle qui que el los las es una por para cuál qué del con não uma em são il di che è
    della het een niet zijn""".split()  # noqa: SIM905
)


def normalise(text: str) -> str:
    """The same string for texts that differ only in width, case or spacing."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def tokens(text: str) -> list[str]:
    found: list[str] = []
    for match in _TOKEN.finditer(normalise(text)):
        found += _bigrams(match[0]) if match[1] else [match[0]]
    return found


def content_words(text: str) -> list[str]:
    """Tokens less stop words; in Japanese, less the hiragana that carries the grammar."""
    found: list[str] = []
    for match in _TOKEN.finditer(normalise(text)):
        if match[1]:
            found += [gram for run in _CONTENT_RUN.findall(match[0]) for gram in _bigrams(run)]
        elif match[0] not in STOP_WORDS:
            found.append(match[0])
    return found


def language(text: str) -> str:
    """'en', 'ja' or 'other'. Latin text is English unless its small words say otherwise."""
    words = _LATIN_WORD.findall(text)
    cjk = len(HAS_CJK.findall(text))
    if len(_OTHER_LETTER.findall(text)) > cjk + sum(map(len, words)):
        return "other"
    if cjk and cjk >= len(words):
        # A heading or a query may be all kanji; a whole sentence without kana is Chinese.
        return "ja" if _KANA.search(text) or cjk < 20 else "other"
    # Past the first word, a capital marks a name: Los Angeles, MIT.
    foreign = sum((word if at else word.lower()) in _FOREIGN_WORDS for at, word in enumerate(words))
    english = sum(word.lower() in STOP_WORDS for word in words)
    return "other" if foreign >= 2 and foreign > english else "en"


def _bigrams(run: str) -> list[str]:
    return [run[at : at + 2] for at in range(max(1, len(run) - 1))]
