"""Where no judge has read a response: does it plainly say that it cannot answer, or has failed?

The system must speak of itself, of its sources or of the answer. "We cannot give refunds" speaks of
a policy, so "we" counts only with the answer or the question as its object.
"""

import re
import unicodedata

from ragsynth.text.responses import unwrapped
from ragsynth.text.sentences import sentences

# The words by which a response speaks of what it was given to read.
SOURCE = (
    r"(?:contexts?|passages?|documents?|documentation|docs|texts?|sources?|excerpts?|articles?"
    r"|information|materials?|snippets?|knowledge base|search results)"
)
GIVEN = r"(?:provided|given|retrieved|available|supplied|above)"
SOURCE_JA = (
    r"(?:コンテキスト|コンテクスト|文脈|文書|文章|資料"
    r"|ドキュメント|情報|テキスト|検索結果|本文|記事)"
)

_NOT = r"(?: not|n't)"
_CANNOT = (
    rf"(?: can ?not| can't| could{_NOT}"
    rf"|(?:'m|'re| am| are| was| were)(?: unable|{_NOT} able) to)"
)
_ADVERB = r"(?:\w{1,12}ly )?"
_TELL = (
    r"(?:contain|mention|provide|say|specif|state|includ|give|address|discuss|cover|answer|explain)"
)
_SOURCES = rf"(?:the|these|those|my) (?:{GIVEN} )?{SOURCE}"
_KNOWLEDGE = r"(?:information|info|details?|data|answer|context|idea|knowledge)"
_CANNOT_ANSWER = [
    rf"\bi {_ADVERB}do{_NOT} {_ADVERB}know\b|\bi(?:'m| am) (?:not (?:sure|certain)|unsure)\b",
    rf"\bi {_ADVERB}(?:do{_NOT} {_ADVERB}have|have no|found no|lack) "
    rf"(?:[\w-]{{1,20}} ){{0,4}}{_KNOWLEDGE}\b",
    rf"\bi{_CANNOT} {_ADVERB}(?:answer|find|determine|locate|(?:say|tell)\W*+$"
    r"|(?:help|assist)(?: you)?(?: with (?:that|this)(?: request| question)?)?\W*+$)",
    rf"(?:^|, |\b(?:i|we)){_CANNOT} (?:answer (?:that|this|your|the) question"
    r"|(?:find|give|provide) (?:an?|the|any) (?:\w{1,12} )?answer)",
    r"(?:^|, )(?:unable to|cannot|can't|could not|couldn't) answer",
    rf"(?:^|, |but ){_SOURCES}(?: (?:{GIVEN}|you|i|have|here)){{0,3}} "
    rf"(?:(?:do|does|did){_NOT} {_ADVERB}{_TELL}|{_TELL}\w{{0,4}} (?:no|nothing)\b)",
    rf"{_NOT} {_ADVERB}(?:mentioned|specified|stated|found|covered|provided|present) in {_SOURCES}",
    rf"\banswer .{{0,40}}{_NOT} (?:\w{{1,12}} )?in {_SOURCES}",
    r"^(?:there(?:'s| is| are) )?(?:no|not enough|insufficient) (?:relevant |matching )?"
    rf"(?:information|answer|results|documents)(?:\W*+$| found| to answer| .{{0,80}}in {_SOURCES})",
    r"\bquestion (?:cannot|can't|could not) be answered",
    r"^\W*+(?:n/a|unknown|unanswerable|no idea|not sure|(?:answer )?not found|don't know)\W*+$",
    r"(?:わかり|分かり|判り|存じ|存じ上げ)(?:ません|かね)",
    r"(?:^|質問には?|、)(?:回答|お答え)(?:すること)?[はが]?(?:できません|いたしかね|しかね)",
    r"(?:情報|記載|記述|言及|回答|答え)[はがも](?:ありません|ございません|見つかりません|見当たりません)",
    rf"{SOURCE_JA}(?:に|から)は?.{{0,60}}"
    r"(?:(?:記載|言及)されてい|含まれてい|見つかり|見当たり|判断でき)ません",
    r"^\W*+(?:不明|回答不能|該当なし|情報なし|知りません)(?:です)?\W*+$",
]
_FAILED = [
    r"^(?:(?:sorry|oops)\W{1,3})?(?:something went wrong|an? (?:\w{1,12} )?error (?:has )?occurred"
    r"|(?:i|we) (?:encountered|ran into) an? (?:\w{1,12} )?error)",
    r"^\W*+(?:\d{3} )?(?:internal server error|service unavailable|empty response)\W*+$",
    r"エラーが発生しました",
]
_PLAIN = re.compile("|".join([*_CANNOT_ANSWER, *_FAILED]))
_QUOTED = re.compile(r'(?<=.)(?:"[^"]{0,200}+"|“[^”]{0,200}+”|「[^」]{0,200}+」)')
_TURN = re.compile(r"[,;] (?:but|however|though|although|yet)\b,? ?| but |; |(?<=[んすた])が[、,]")
# What may stand beside a refusal: an apology before it, and after it a request or an offer.
_APOLOGY = re.compile(r"sorry|apolog|afraid|unfortunately|申し訳|すみません|残念")
_REQUEST = re.compile(r"^(?:please|try|let me know|feel free|if you)\b|\?$|ください")
_LONGEST = 1000  # characters; a longer response says more than that it cannot answer


def is_plain_refusal(response: str) -> bool:
    """An empty response is one too. A response that also says something else is none."""
    text = unwrapped(response)
    if not any(character.isalnum() for character in text):
        return True
    if len(text) > _LONGEST:
        return False
    parts = [part for sentence in sentences(text) for part in clauses(_plain(sentence))]
    rest = [part for part in parts if not _says_it_cannot(part)]
    return len(rest) < len(parts) and all(map(_adds_nothing, rest))


def clauses(sentence: str) -> list[str]:
    """Cuts a sentence where it turns to say something else."""
    return [part.strip() for part in _TURN.split(sentence) if part.strip()]


def _says_it_cannot(clause: str) -> bool:
    is_advice = clause.startswith(("if ", "when "))
    return not is_advice and bool(_PLAIN.search(_QUOTED.sub("it", clause)))


def _adds_nothing(clause: str) -> bool:
    is_apology = _APOLOGY.search(clause) and len(clause.split()) <= 6 and len(clause) <= 40
    return bool(is_apology or _REQUEST.search(clause)) and not re.search(r"\d", clause)


def _plain(sentence: str) -> str:
    plain = unicodedata.normalize("NFKC", sentence).replace("’", "'").replace("*", "")
    return " ".join(plain.lower().split())
