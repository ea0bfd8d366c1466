"""The top-level settings."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from ragsynth.settings.api import ApiSettings
from ragsynth.settings.build import BuildSettings
from ragsynth.settings.corpus import CorpusSettings
from ragsynth.settings.gates import CompareSettings, MonitorSettings
from ragsynth.settings.places import PlaceSetting
from ragsynth.settings.section import Names, Section, Table
from ragsynth.settings.target import TargetSettings

LOCAL = "local"


class Price(Section):
    """A price is in US dollars for a million tokens."""

    input: float = Field(ge=0)
    output: float = Field(0, ge=0)
    # Each of these is the plain price unless it is given.
    cached: float | None = Field(None, ge=0)
    cache_write: float | None = Field(None, ge=0)
    reasoning: float | None = Field(None, ge=0)
    batch_share: float = Field(0.5, ge=0, le=1)  # of the price, under --batch


class Settings(Section):
    outputs: PlaceSetting = Path("outputs")
    seed: int = 0

    llm: str = LOCAL
    judge: str = LOCAL
    embedder: str = LOCAL
    device: Literal["auto", "cpu"] = "auto"
    concurrency: int = Field(16, ge=1, le=512)
    timeout: float = Field(120, gt=0)
    retries: int = Field(5, ge=0, le=20)
    requests_per_minute: float | None = Field(None, gt=0)
    max_tokens: int | None = Field(None, ge=1)
    max_calls: int | None = Field(None, ge=0)
    max_cost: float | None = Field(None, ge=0)
    prices: Annotated[dict[str, Price], Table] = Field(default_factory=dict)
    cache: bool = True
    batch: bool = False
    batch_poll_seconds: float = Field(60, gt=0)

    system: str | None = Field(None, min_length=1)
    metrics: Names = ()
    judge_share: float | None = Field(None, gt=0, le=1)
    evidence_rank: int | None = Field(None, ge=1)
    evidence_chars: int | None = Field(None, ge=1)
    max_response_chars: int = Field(20_000, ge=1)
    prompts: Path | None = None
    max_failure_share: float = Field(0.5, ge=0, le=1)
    columns: Annotated[dict[str, str], Table] = Field(default_factory=dict)

    batch_size: int = Field(50, ge=1)
    runner: str = Field("threads", pattern=r"^(threads|dask|(tcp|tls)://.+)$")
    webhook: str | None = None
    webhook_format: Literal["auto", "slack", "teams"] = "auto"
    cloudwatch_namespace: str | None = Field(None, min_length=1, max_length=255)

    llm_api: ApiSettings = ApiSettings()
    judge_api: ApiSettings = ApiSettings()
    embedder_api: ApiSettings = ApiSettings()
    target: TargetSettings = TargetSettings()
    corpus: CorpusSettings = CorpusSettings()
    build: BuildSettings = BuildSettings()
    compare: CompareSettings = CompareSettings()
    monitor: MonitorSettings = MonitorSettings()
