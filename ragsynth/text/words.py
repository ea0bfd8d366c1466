"""Words and scripts. Japanese has no spaces, so its runs of characters are read as bigrams."""

import re
import threading
import unicodedata
from functools import cache, lru_cache
from typing import Any

KANA = "\u3041-\u3096\u30a1-\u30fa\u30fc"
KANJI = "\u3005\u3400-\u4dbf\u4e00-\u9fff"
CJK = KANA + KANJI
HAS_CJK = re.compile(f"[{CJK}]")
# Accents and vowel signs, which \w leaves out. A variation selector only chooses a glyph.
MARKS = "".join(
    mark
    for mark in map(chr, range(0x300, 0xFE00))
    if unicodedata.category(mark) in ("Mn", "Mc") and "VARIATION" not in unicodedata.name(mark)
)

_LETTER = rf"[^\W\d_{CJK}]"
_TOKEN = re.compile(rf"([{CJK}]+)|\d+(?:[.,]\d+)*|{_LETTER}+(?:[{MARKS}]+{_LETTER}*)*")
_CONTENT_RUN = re.compile(rf"[{KANJI}]+|[\u30a1-\u30fa\u30fc]+")
_KANA = re.compile(f"[{KANA}]")
_LATIN = "A-Za-zÀ-ɏḀ-ỿ"
_LATIN_WORD = re.compile(f"[{_LATIN}]+")
_OTHER_LETTER = re.compile(rf"[^\W\d_{_LATIN}{CJK}]")
_CODE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*`", re.DOTALL)
# A word stands between spaces and punctuation, which a path, a flag or an identifier does not.
_PLAIN_WORD = re.compile(
    rf"(?<!\S)[(\"'“„«¿¡*]*+([{_LATIN}]++(?:['’-][{_LATIN}]++)*+)[)\"'”“»*.,;:!?]*+(?!\S)"
)

_SAMPLE = 2000  # characters, of a long text
_KANJI_SENTENCE = 20  # so many characters without kana are no Japanese heading
_UNLIKE_A_HEADING, _UNLIKE_A_QUESTION = 0.002, 0.03  # the probability that kanji are Japanese
_SURE, _SURE_OF_A_PHRASE = 70, 250  # odds against English
_CLEAR_LEAD = 3  # odds of the likeliest language against the next
_LOADING = threading.Lock()

STOP_WORDS = frozenset(
    """a about after all also am an and any are as at be been before being between both but by
    can could d did do does doing during each for from had has have having he her here him his how
    i if in into is it its ll m many may me might more most much must my of on or other our out
    over re s shall she should so some such t than that the their them then there these they this
    those through to under up us ve was we were what when where which while who whom whose why will
    with would you your""".split()  # noqa: SIM905
)


def normalise(text: str) -> str:
    """Returns the same string for texts that differ only in width, case or spacing."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def tokens(text: str) -> list[str]:
    found: list[str] = []
    for match in _TOKEN.finditer(normalise(text)):
        found += _bigrams(match[0]) if match[1] else [match[0]]
    return found


def content_words(text: str) -> list[str]:
    """Returns tokens less stop words; in Japanese, less the hiragana that carries the grammar."""
    found: list[str] = []
    for match in _TOKEN.finditer(normalise(text)):
        if match[1]:
            found += [gram for run in _CONTENT_RUN.findall(match[0]) for gram in _bigrams(run)]
        elif match[0] not in STOP_WORDS:
            found.append(match[0])
    return found


@lru_cache(maxsize=4096)
def language(text: str) -> str:
    """Returns 'en', 'ja' or 'other'. Where it is doubtful, Latin text is 'en' and kanji is 'ja'."""
    script = _script(text)
    if script == "cjk":
        return "other" if _is_chinese(text) else "ja"
    return "other" if script == "other" or _is_foreign(text) else "en"


@lru_cache(maxsize=4096)
def detect(text: str) -> str | None:
    """Returns the ISO 639-1 code, or None when the text is too short or doubtful to tell."""
    script = _script(text)
    if script == "cjk":
        return "ja" if _KANA.search(text) else "zh" if _is_chinese(text) else None
    sample = _prose(text) if script == "latin" else text
    if script == "latin" and (_is_too_short(sample) or _KANA.search(text)):
        return None
    (best, most), (_, second), *_ = _chances(sample).items()
    is_clear = most > _CLEAR_LEAD * second and (best == "en") == (language(text) == "en")
    return best if is_clear else None


def _script(text: str) -> str:
    if text.isascii():
        return "latin"
    words = _LATIN_WORD.findall(text)
    cjk = len(HAS_CJK.findall(text))
    if len(_OTHER_LETTER.findall(text)) > cjk + sum(map(len, words)):
        return "other"
    return "cjk" if cjk and cjk >= len(words) else "latin"


def _is_chinese(text: str) -> bool:
    """A heading or a query may be all kanji, and the detector takes most of those for Chinese."""
    if _KANA.search(text):
        return False
    han = "".join(HAS_CJK.findall(text))
    if len(han) >= _KANJI_SENTENCE or any(map(_is_simplified, han)):
        return True
    # A Japanese question seldom does without kana.
    is_question = len(han) > 3 and text.rstrip().endswith(("?", "？"))
    return _chances(han)["ja"] < (_UNLIKE_A_QUESTION if is_question else _UNLIKE_A_HEADING)


def _is_simplified(han: str) -> bool:
    return bool(han.encode("gb2312", "ignore")) and not han.encode("shift_jis_2004", "ignore")


def _is_foreign(text: str) -> bool:
    """Names and code say nothing of the language around them, so it must show without them."""
    prose = _prose(text)
    words = prose.lower().split()
    small = [word for word in words if word in STOP_WORDS]
    is_plainly_english = 3 * len(small) >= len(words) and len({w for w in small if w[2:]}) >= 2
    if is_plainly_english or _is_too_short(prose):  # most texts, which so need no model
        return False
    nameless = _nameless(prose)
    # 'Tierra del Fuego' and 'how to cook sinigang na baboy' are what people write in English.
    end = text.rstrip()[-1]
    is_clause = len(nameless.split()) > 3 or (end == "." and len(words) > 4)
    is_phrase = end != "?" and (len(small) > 1 or not is_clause)
    odds = min(_odds_against_english(prose), _odds_against_english(nameless))
    return odds > (_SURE_OF_A_PHRASE if is_phrase else _SURE)


def _is_too_short(prose: str) -> bool:
    return len(prose.split()) < 3 or len(_nameless(prose).split()) < 2


def _prose(text: str) -> str:
    sample = unicodedata.normalize("NFC", text[:_SAMPLE])
    return " ".join(_PLAIN_WORD.findall(_CODE.sub(" ", sample)))


def _nameless(prose: str) -> str:
    """Past the first word, a capital marks a name: Los Angeles, MIT."""
    return " ".join(word for at, word in enumerate(prose.split()) if word.islower() or not at)


def _odds_against_english(text: str) -> float:
    chances = _chances(text)
    return max(chances.values()) / max(chances["en"], 1e-30)


def _chances(text: str) -> dict[str, float]:
    """Returns the probability of each language that has an ISO 639-1 code, the likeliest first."""
    with _LOADING:
        identifier = _identifier()
    return {code: chance for code, chance in identifier.rank(text[:_SAMPLE]) if len(code) == 2}


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def _bigrams(run: str) -> list[str]:
    return [run[at : at + 2] for at in range(max(1, len(run) - 1))]
