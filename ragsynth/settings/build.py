"""[build]: what kind of golden set to make."""

from pathlib import Path
from typing import Annotated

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
    queries: Path | None = None
    attempts: int = Field(8, ge=1)  # candidates, at most, for each golden asked for

    filters: Names = ("default",)  # the names are those of the table in curation/filters.py
    min_support: Share = 0.5
    max_leakage: Share = 0.75
    max_copied_words: int = Field(7, ge=1)
    rivals: int = Field(3, ge=1, le=20)
    closed_book_match: Share = 0.8
    dedup_similarity: Share = 0.75

    overlap: Share | None = None
    spare: float = Field(0.5, ge=0)  # sound candidates that `balance` may drop, for each it takes
