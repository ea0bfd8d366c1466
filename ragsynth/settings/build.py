"""[build]: what kind of golden set to make."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from ragsynth.records import QuestionType
from ragsynth.settings.section import Names, Section, Table


def _some(mix: dict[QuestionType, float]) -> dict[QuestionType, float]:
    if mix and not any(mix.values()):
        raise ValueError("at least one share must be above 0")
    return mix


Share = Annotated[float, Field(ge=0, le=1)]
Mix = dict[QuestionType, Annotated[float, Field(ge=0)]]


class BuildSettings(Section):
    mix: Annotated[Mix, Table, AfterValidator(_some)] = Field(default_factory=dict)
    query_share: Share | None = None
    audience: str | None = None
    product: str | None = None
    ask_from: Literal["outline", "passage"] = "outline"
    queries: Path | None = None
    from_queries: Path | None = None
    mask: bool = False  # private data in real queries
    attempts: int = Field(8, ge=1)  # candidates, at most, for each golden asked for

    filters: Names = ("default",)  # the names are those of the table in curation/filters.py
    min_support: Share = 0.5
    max_leakage: Share = 0.75  # accepted, and of no effect
    max_copied_words: int = Field(7, ge=1)
    rivals: int = Field(3, ge=1, le=20)
    closed_book_match: Share | None = None  # if set, `closed_book` drops and does not only tag
    dedup_similarity: Share = 0.75

    overlap: Share | None = None
    spare: float = Field(0.5, ge=0)  # sound candidates that `balance` may drop, for each it takes
