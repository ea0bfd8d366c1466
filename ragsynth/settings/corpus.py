"""[corpus]: how documents are read and chunked."""

from pydantic import Field

from ragsynth.settings.section import Section


class CorpusSettings(Section):
    chunk_size: int = Field(default=1000, ge=50)  # characters
    max_file_mb: float = Field(default=100, gt=0)
    max_unpacked_mb: float = Field(default=300, gt=0)  # docx, pptx, xlsx and epub are zip archives
