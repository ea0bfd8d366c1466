"""[compare] and [monitor]: when a result is bad enough to fail."""

from pydantic import Field

from ragsynth.settings.section import Section


class CompareSettings(Section):
    tolerance: float = Field(0.05, ge=0, le=1)


class MonitorSettings(Section):
    share: float = Field(0.05, gt=0, le=1)
