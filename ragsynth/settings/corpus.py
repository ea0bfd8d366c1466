"""[corpus]: how documents are read and chunked."""

from pydantic import Field

from ragsynth.settings.section import Section


class CorpusSettings(Section):
    chunk_size: int = Field(1000, ge=50)
