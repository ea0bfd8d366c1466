"""[compare] and [monitor]: when a result is bad enough to fail."""

from typing import Annotated, Literal

from pydantic import Field

from ragsynth.settings.section import Section, Table


class CompareSettings(Section):
    tolerance: float = Field(default=0.05, ge=0, le=1)
    strict: bool = False
    rule: Literal["test", "threshold"] = "test"
    floor: Annotated[dict[str, Annotated[float, Field(ge=0, le=1)]], Table] = Field(
        default_factory=dict
    )
    max_latency_ms: float | None = Field(default=None, gt=0)
    max_context_chars: float | None = Field(default=None, gt=0)
    budget: int | None = Field(default=None, ge=1)  # characters of context, for a ranking


class MonitorSettings(Section):
    share: float = Field(default=0.05, gt=0, le=1)
    hours: float = Field(default=24, gt=0, le=24 * 366 * 100)
    warn: float = Field(default=0.75, ge=0, le=1)
    alert: float = Field(default=0.60, ge=0, le=1)
    min_samples: int = Field(default=10, ge=1)
    dataset: str | None = None  # the golden set that drift is measured against; else the newest
