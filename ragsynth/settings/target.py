"""[target]: how to ask the system under test."""

from ragsynth.settings.section import Section


class TargetSettings(Section):
    url: str | None = None
    concurrency: int = 4
