"""[build]: what kind of golden set to make."""

from ragsynth.settings.section import Section


class BuildSettings(Section):
    audience: str | None = None
