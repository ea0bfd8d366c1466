"""Which sentences of a chunk are worth a question, judged with no model."""

import re
from collections.abc import Container

from ragsynth.text.sentences import Span, sentence_spans, uncited
from ragsynth.text.words import HAS_CJK, content_words, normalise, tokens

_LONGEST = 450  # characters of one fact; past this it is a list or a run-on
_EASY_LENGTH = 220

_DULL_SECTION = re.compile(
    r"(?:^|> )[\d. ]*(?:references|bibliography|(?:table of )?contents|(?<=> )index|see also"
    r"|further reading|external links|acknowledge?ments?|works cited"
    r"|目次|参考文献|索引|脚注|関連項目|謝辞)\W*$",
    re.I,
)
_NOT_A_FACT = re.compile(
    r"""^\s*(?:\#|```|~~~|\|[\s|:-]*$)                  # headings, fences, table rules
    |[:：?？]\W*$                                       # lead-ins and questions
    |(?:\.\s?){4}|…{2}|・{4}                            # the dots of a table of contents
    |©|\(c\)\s\d{4}|all\srights\sreserved|creative\scommons|無断転載
    |\bdoi\b\W+10\.|\bisbn\b|\bpmid\b|\b\d+\s?\(\d+\)\s?[:,]\s?\d+|\bpp\.\s?\d|\bet\sal\.,?\s\(?\d{4}\)?\.
    |\b(?-i:[A-Z][a-z]+\s+[A-Z]{1,2},\s+[A-Z][a-z]+\s+[A-Z]{1,2}[,.])(?!\sand)  # authors, cited
    |^authors?:|(?:(?-i:[A-Z][\w‐-]+,\s[A-Z])[\w .‐-]*;\s){3}  # and in a byline
    |\b(?:we|authors?)\s(?:\w+\s)?(?:thank|acknowledge|declare)|competing\sinterests?
    |\b(?:see|shown\sin)\s(?:fig|table|section|chapter|appendix)|click\shere""",
    re.I | re.X,
)
_POINTS_BACK = re.compile(
    r"\W*(?:(?:he|she|it|they|his|her|its|their|this|these|that|those|such|both|there|then|thus|yes"
    r"|no|however|but|and|also|instead|therefore|otherwise|most\sof\sthem|another|the\s(?:latter|former))\b"
    r"|[\w ]{1,30},\s(?:he|she|it|they|this|these)\b"
    r"|[こそあ](?:の|れ|こ)|同[社氏年国]|また|しかし|はい|いいえ|彼)",
    re.I,
)
_ASKS = re.compile(r"[?？]\W*$|か。$")
# What one study did or saw makes a question that only its readers could ask.
_ABOUT_ITSELF = re.compile(
    r"\b(?:[Ww]e (?:(?:also|have|then|\w+ly) )?(?:\w+[^e\W]ed|found|show|report|demonstrate)"
    r"|[Ff]ig(?:ure)?s?|Table|respectively|CI|(?:[Tt]hese|[Oo]ur) data"
    r"|(?:[Tt]h(?:e|is|ese)|[Oo]ur) (?:\w+ )?(?:study|survey|work|results|findings|experiments?"
    r"|procedure|analys[ie]s|review))\b"
    r"|\b[pPn] ?[<=>]|\d \(\d+\S{0,2} ?%\)|\d ?(?:[µμ][lL]|[µμm]M)\b|\b(?:was|were) (?:\w+ )?"
    r"(?:perform|conduct|collect|us|analy[sz]|incubat|wash|add|obtain|calculat|observ|test|measur"
    r"|appli|determin|assess|explor|includ|exclud|detect|compar|evaluat|prepar)ed\b"
)
# A guess, or a step in an argument, has no one right answer.
_ARGUES = re.compile(
    r"\b(?:might|could|suggest\w*|possibly|perhaps|seems?|unclear|may (?:be|have|not))\b"
    r"|^(?:Further\w*|Moreover|Similarly|Finally|First|Second|As [\w ]+|Taken together"
    r"|In (?:addition|contrast|summary|conclusion|particular|fact)),"
)
_TIMELESS = re.compile(r"\b(?:is|are|has|have|can)\b")
_CONCRETE = re.compile(r"\d|(?<=[a-z,] )[A-Z]|[\u30a1-\u30fa]{3}")
_IS_A_PIECE = re.compile(r"[a-z,;)\]]")
_ENDS = re.compile(r"[.!。！|)）」\"'”\]]\W*$")


def facts(text: str, topic: str, boilerplate: Container[str] = ()) -> list[tuple[float, Span]]:
    """Each askable span, with how well it stands by itself, up to 1."""
    if _DULL_SECTION.search(topic):
        return []
    subject = set(content_words(topic))
    spans = sentence_spans(text)
    # Among a study's methods or results, even a plain sentence is about that study.
    narrow = sum(bool(_ABOUT_ITSELF.search(text[slice(*span)])) for span in spans)
    found = []
    for at, (start, end) in enumerate(spans):
        sentence = text[start:end]
        before = spans[at - 1] if at else None
        answers = before is not None and bool(_ASKS.search(text[slice(*before)]))
        leans = bool(_POINTS_BACK.match(sentence))
        if _in_code(text, start) or normalise(sentence) in boilerplate:
            continue
        if not _says_something(sentence, least=1 if answers else 3, subject=subject):
            continue
        if before and (answers or leans) and end - before[0] <= _LONGEST:
            start = before[0]
        merit = (
            # Small, since a fact that does not name its subject is where retrievers differ.
            0.2 * bool(subject & set(content_words(sentence)))
            + 0.2 * (answers or not leans)
            + 0.25 * bool(_CONCRETE.search(uncited(sentence)))
            + 0.15 * (end - start <= _EASY_LENGTH)
            + 0.1 * bool(_ENDS.search(sentence))
            + 0.1 * bool(_TIMELESS.search(sentence) or HAS_CJK.search(sentence))
            - 0.4 * bool(_ABOUT_ITSELF.search(sentence) or _IS_A_PIECE.match(sentence))
            - 0.3 * bool(_ARGUES.search(sentence))
            - 1.0 * narrow / len(spans)
        )
        found.append((merit, (start, end)))
    return found


def _says_something(sentence: str, least: int, subject: set[str]) -> bool:
    if len(sentence) > _LONGEST or _NOT_A_FACT.search(sentence) or _ASKS.search(sentence):
        return False
    prose = re.sub(r"https?://\S+", "", sentence)
    words = [word for word in content_words(prose) if word.isalpha()]
    letters = sum(character.isalpha() for character in prose)
    if len(words) < least or letters < 0.4 * len(sentence.replace(" ", "")):
        return False
    # With no full stop, a short line is a heading or a menu item, unless it is a row of a table.
    is_label = len(tokens(prose)) < (14 if HAS_CJK.search(prose) else 9) and not re.search(
        "[:：]", prose
    )
    return bool(_ENDS.search(sentence)) or not (is_label or subject.issuperset(words)) or least == 1


def _in_code(text: str, at: int) -> bool:
    return text.count("```", 0, at) % 2 == 1
