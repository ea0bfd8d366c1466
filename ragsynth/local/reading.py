"""The embedded judge's reading of an answer: its claims, and whether it declines."""

import re
from dataclasses import dataclass
from functools import lru_cache

from ragsynth.errors import ModelFailure
from ragsynth.local import nli
from ragsynth.local.hub import RANKER
from ragsynth.local.roles import Role, role_of
from ragsynth.records import Declined
from ragsynth.text.answers import is_bare, polarity
from ragsynth.text.claims import Statement, pieces, statements_in
from ragsynth.text.refusals import clauses
from ragsynth.text.sentences import sentences
from ragsynth.text.words import detect, language

_NEXT_PART = re.compile(
    r",? and (?=(?:what|when|where|which|who|why|how|is|are|do|does|can)\b)|、(?:また|そして)、?",
    re.I,
)
_ANSWERS = -2.5  # the ranker's logit, for what stands beside a refusal to answer a part


@dataclass(frozen=True)
class Claim:
    text: str
    lead: str = ""
    question: str | None = None  # set when the text is a bare answer to it

    @property
    def whole(self) -> str:
        return Statement(self.text, self.lead).whole


@dataclass(frozen=True)
class Reading:
    claims: tuple[Claim, ...]
    declined: Declined


@lru_cache(maxsize=256)
def reading(question: str, answer: str) -> Reading:
    """An answer that is only small talk, or only a referral, is judged as it stands."""
    if not (statements := statements_in(answer)):
        return Reading((), "wholly")
    check_language("answer", answer, question)
    found = [pair for statement in statements for pair in _with_roles(statement)]
    claims = [statement for statement, role in found if role == "claim"]
    if all(role != "decline" for _, role in found):
        said = [statement for statement, role in found if role != "small_talk"]
        return Reading(read_with(question, said or statements), "no")
    answers = claims and _answers_a_part(question, claims)
    return Reading(read_with(question, claims), "partly" if answers else "wholly")


def read_with(question: str, statements: list[Statement]) -> tuple[Claim, ...]:
    # A short item among sentences belongs to them and not to the question; a yes or no does not.
    all_bare = all(not each.lead and is_bare(each.text) for each in statements)
    asked = list(pieces(question))[-1] or None
    return tuple(
        Claim(s.text, s.lead, asked if all_bare or polarity(s.text) is not None else None)
        for s in statements
    )


def check_language(part: str, text: str, question: str = "") -> None:
    """A short text tells little of its language, so it is read with its question too."""
    # A few foreign words in reply to an English question are a name or a title.
    if is_foreign(question, text) or (not is_bare(text) and language(text) == "other"):
        raise unknown_language(part)


def is_foreign(question: str, more: str) -> bool:
    return is_doubtful(question) and language(f"{question} {more}".strip()) == "other"


def is_doubtful(text: str) -> bool:
    return not text.strip() or detect(text) not in ("en", "ja")


def unknown_language(part: str) -> ModelFailure:
    return ModelFailure(
        f"the local judge reads English and Japanese, and the language of the {part} is neither; "
        "use an LLM judge"
    )


def _with_roles(statement: Statement) -> list[tuple[Statement, Role]]:
    """'I do not know the price, but it ships in a week' both declines and claims."""
    if statement.lead or polarity(statement.text) is not None:
        return [(statement, "claim")]
    if len(parts := clauses(statement.text)) > 1:
        roles = list(map(role_of, parts))
        if "decline" in roles:
            return list(zip(map(Statement, parts), roles, strict=True))
        return [(statement, "claim" if "claim" in roles else roles[-1])]
    return [(statement, role_of(statement.text))]


def _answers_a_part(question: str, claims: list[Statement]) -> bool:
    said = nli.head(" ".join(claim.whole for claim in claims))
    parts = (part for each in sentences(question) for part in _NEXT_PART.split(each))
    return any(nli.log_odds(RANKER, nli.head(part, 300), said) > _ANSWERS for part in parts)
