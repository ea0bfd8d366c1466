"""Telling a response that declines from one that answers, by its wording."""

import re
import unicodedata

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
REASONING = re.compile(r"\A\s*<think>.*?</think>", re.S)

_NOT = r"(?:\s+not|n't)"
_TELL = (
    r"(?:contain|mention|provide|say|specif|state|includ|offer|give|address|discuss|cover|answer"
    r"|explain|describ|indicat|detail|have|list|tell|seem|appear)"
)
_SOURCES = rf"(?:the|these|those|this|my|your|our)\s+(?:{GIVEN}\s+)?{SOURCE}"
_KNOWLEDGE = r"(?:information|info|mention|details?|data|answer|context)"
_DECLINES = re.compile(
    "|".join(
        [
            rf"\b(?:i|we)\s+(?:\w+ly\s+)?(?:do|did){_NOT}\s+(?:\w+ly\s+)?(?:know|see|find)\b",
            rf"\b(?:i|we)\s+(?:\w+ly\s+)?(?:do{_NOT}\s+(?:\w+ly\s+)?have|have no|found no|lack)\s+"
            rf"(?:[\w-]+\s+){{0,4}}(?:{_KNOWLEDGE}|idea|knowledge|access|way|{SOURCE})\b",
            rf"\b(?:i|we)(?:\s+can\s?not|\s+can't|\s+could{_NOT}|\s+won't|\s+will not"
            rf"|(?:'m|'re|\s+am|\s+are|\s+was|\s+were)(?:\s+unable|{_NOT}\s+able) to)\s+"
            r"(?:\w+ly\s+)?(?:answer|find|help|assist|provide|say|tell|determine|locate|give"
            r"|confirm|share|verify|comment|respond)",
            r"\bi(?:'m| am) (?:not (?:sure|certain|aware)|unsure|unaware)\b",
            r"(?:^|, )(?:unable to|cannot|can't|could not|couldn't) (?:answer|determine|find|say)",
            rf"(?:{_SOURCES}|^{SOURCE}|\bpassages? \d)(?:\s+(?:{GIVEN}|you|i|have|here|\d))*\s+"
            rf"(?:(?:do|does|did){_NOT}\s+(?:\w+ly\s+)?{_TELL}|{_TELL}\w*\s+(?:no|nothing)\b"
            r"|has no\b|lacks?\b|(?:is|are) (?:silent|insufficient|not (?:enough|sufficient)))",
            rf"\b(?:none|neither) of {_SOURCES}\s+(?:\w+\s+)?{_TELL}",
            rf"(?:{_NOT}|\bno\b|\bnothing\b).{{0,80}}\b(?:in|from|by|within) "
            rf"(?:any of )?(?:the|these|my) (?:{GIVEN} {SOURCE}|{SOURCE} {GIVEN}"
            r"|context(?! of)|passages?(?! of))\b",
            rf"{_NOT} (?:\w+ly )?(?:mentioned|specified|stated|found|covered|provided|available) "
            rf"in {_SOURCES}",
            r"(?:^|\bthere(?:'s| is| are| was))\s*(?:no|n't enough|not enough|insufficient)\s+"
            r"(?:(?:relevant|specific|direct|explicit|clear|such|further|matching)\s+)*"
            r"(?:(?:information|mention)\b"
            r"|(?:answer|context|results|documents)(?:\W*$| (?:was |were )?found))",
            r"\b(?:answer|question|this|that|it) (?:cannot|can't|could not) "
            r"be (?:answered|determined)",
            r"\b(?:not possible|impossible) to (?:answer|provide an? (?:\w+ )?answer)",
            r"\b(?:outside|beyond) (?:of )?(?:my (?:knowledge|scope)|the scope of (?:my|what i))",
            r"^\W*(?:n/a|unknown|unanswerable|no idea|not sure|(?:answer )?not (?:found|available"
            r"|specified|mentioned|stated|provided)|don't know|empty response)\W*$",
            r"(?:わかり|分かり|判り|存じ|存じ上げ)(?:ません|かね)|(?:わから|分から)ない(?:です)?\W*$",
            r"(?:回答|お答え|答え|お手伝い)(?:すること|る?こと)?[はがも]?(?:でき|出来|られ|いたしかね|しかね)"
            r"(?:ません|ない|かね|ます(?<=かねます))",
            r"(?:情報|記載|記述|言及|説明|回答|答え|該当する\w{1,6})[はがも](?:\w{0,12}[にはで])?"
            r"(?:ありません|ございません|見つかりません|見当たりません|含まれて(?:い|おり)ません"
            r"|持ち合わせて|不足して|されて(?:い|おり)ません|ない(?:ため|ので|です|\W*$))",
            rf"{SOURCE_JA}(?:の中|内|中)?(?:に|から|で|だけで)は?.{{0,60}}"
            r"(?:(?:記載|言及|明記|説明|記述)されて(?:い|おり)|書かれてい|含まれてい|触れられてい|見つかり|見当たり"
            r"|(?:判断|確認|特定)でき|見つけ(?:られ|ることが?は?でき))(?:ません|ない)",
            r"^\W*(?:不明|回答不能|該当なし|情報なし|知りません)(?:です)?\W*$",
        ]
    )
)
_COURTESY = re.compile(
    "|".join(
        [
            r"^\W*(?:(?:i'm|i am) (?:\w+ )?(?:sorry|afraid)|sorry|(?:i |my )?apologi[sz]es?"
            r"|unfortunately|sure(?: thing)?|certainly|of course|okay|hello|hi|thanks|thank you"
            r"|(?:great|good) question|good luck|you(?:'re| are) welcome|enjoy|that's it)"
            r"(?: for (?:the|any|your|asking)[\w ]{0,25}| about that)?\W*$",
            r"^(?:i )?hope (?:this|that|it)\b|\blet me know\b|\bfeel free to (?:ask|reach|provide)",
            r"\b(?:i'd|i would|i'll|i will|i'm|i am) (?:be )?(?:happy|glad)\b|\bi can help\b",
            r"^(?:is there anything else|would you like|do you want me|can i help)",
            r"^(?:if you |could you |can you |please )+(?:\w+ ){0,2}"
            r"(?:provide|give me|share|clarify|rephrase) (?:me |with )*"
            r"(?:more|additional|further|your question|the question|what)",
            r"^\W*(?:大変|誠に)?(?:申し訳(?:ありません|ございません)|すみません|ごめんなさい|残念ながら|恐れ入ります)"
            r"(?:でした|が)?\W*$",
            r"ご質問ありがとう|参考になれば|お役に立て|お気軽に|ご了承ください|(?:質問|不明な?点).{0,12}(?:あれば|ありましたら)",
        ]
    )
)
# Sending the asker elsewhere answers nothing when it follows a refusal, but may be an answer alone.
_REFERRAL = re.compile(
    r"(?:^|\b(?:please|you|recommend|suggest|consider|best to|better to)\b[\w' ]{0,25}?\b)"
    r"(?:contact|consult|check|refer|reach|ask|visit|search|try|rephras|look)(?:e|ing|ring)?\b"
    r"|(?:問い?合わ?せ|確認|参照|相談|提供|教えて).{0,8}(?:ください|お勧め|おすすめ|いただけ)"
)
_QUOTED = re.compile(r'(?<=.)(?:"[^"]*"|“[^”]*”|「[^」]*」)')
_OF_ITSELF = re.compile(rf"\bi\b|\bunable to answer|{_SOURCES}")
_TURN = re.compile(
    r"[,;]\s*(?:but|however|though|although|yet)\b,?\s*|\s+but\s+|;\s+|(?<=[んすた])が[、,]\s*",
    re.I,
)


def is_refusal(text: str) -> bool:
    """A refusal declines as a whole, or is empty. A response that declines a part is none."""
    text = REASONING.sub("", text)
    if not any(character.isalnum() for character in text):
        return True
    parts = [part for sentence in sentences(text) for part in clauses(sentence)]
    rest = [part for part in parts if not declines(part)]
    return len(rest) < len(parts) and all(is_courtesy(part) or _refers(part) for part in rest)


def clauses(sentence: str) -> list[str]:
    """Cuts a sentence that declines where it turns to say something else."""
    return [part for part in _TURN.split(sentence) if part] if declines(sentence) else [sentence]


def declines(sentence: str) -> bool:
    plain = _QUOTED.sub("it", _plain(sentence))
    # "If the light is off, there is no information on the display" is advice.
    if plain.startswith(("if ", "when ")) and not _OF_ITSELF.search(plain):
        return False
    return bool(_DECLINES.search(plain))


def is_courtesy(sentence: str) -> bool:
    return bool(_COURTESY.search(_plain(sentence)))


def _refers(sentence: str) -> bool:
    return bool(_REFERRAL.search(_plain(sentence))) and not re.search(r"\d", sentence)


def _plain(sentence: str) -> str:
    plain = unicodedata.normalize("NFKC", sentence).replace("’", "'").replace("*", "")
    return " ".join(plain.lower().split())
