"""[corpus]: how documents are read and chunked."""

from pydantic import Field

from ragsynth.settings.section import Names, Section


class CorpusSettings(Section):
    include: Names = ()  # patterns as in .gitignore; with none, every file
    exclude: Names = ()
    chunk_size: int = Field(default=1000, ge=50)  # characters
    max_file_mb: float = Field(default=100, gt=0)
    max_unpacked_mb: float = Field(default=300, gt=0)  # of a PDF, docx, pptx, xlsx or epub
