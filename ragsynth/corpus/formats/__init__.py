"""Lists the file formats. Each is a module with `read(data: bytes) -> Parsed`."""

from importlib import import_module
from typing import NamedTuple

from ragsynth.corpus.parsed import BadDocument, Parsed

# Part of the cache key: raise it when a reader gives another result for the same bytes.
READER_VERSION = 9


class Format(NamedTuple):
    module: str
    suffixes: tuple[str, ...]
    zipped: bool = False
    unpacks: bool = False  # only its reader learns how large it is, and so takes the limit

    def read(self, data: bytes, max_unpacked_mb: float) -> Parsed:
        # Imported at first use, so that a corpus pays only for the libraries of its own formats.
        module = import_module(f"{__name__}.{self.module}")
        parsed: Parsed = module.read(data, max_unpacked_mb) if self.unpacks else module.read(data)
        return parsed


FORMATS = (
    Format("plain", (".txt", ".text")),
    Format("markdown", (".md", ".markdown", ".mdx")),
    Format("html", (".html", ".htm", ".xhtml")),
    Format("rst", (".rst",)),
    Format("pdf", (".pdf",), unpacks=True),
    Format("docx", (".docx",), zipped=True),
    Format("pptx", (".pptx",), zipped=True),
    Format("xlsx", (".xlsx", ".xlsm"), zipped=True),
    Format("csv", (".csv", ".tsv")),
    Format("epub", (".epub",), zipped=True),
    Format("eml", (".eml",)),
)

_REMEDIES = {
    (".doc", ".odt", ".rtf", ".pages"): "Save it as .docx.",
    (".ppt", ".odp", ".key"): "Save it as .pptx.",
    (".xls", ".ods", ".numbers"): "Save it as .xlsx.",
    (".msg",): "Save it as .eml.",
    (".json",): "Write it as .jsonl, with a doc_id and a text on each line.",
    (".zip", ".gz", ".tgz", ".tar", ".7z"): "Unpack it into the corpus.",
    (".png", ".jpg", ".jpeg", ".gif", ".tif", ".tiff"): "If it shows text, make a PDF with OCR.",
}


def format_of(suffix: str) -> Format:
    for form in FORMATS:
        if suffix in form.suffixes:
            return form
    known = ", ".join(form.suffixes[0] for form in FORMATS)
    remedy = next(
        (remedy for suffixes, remedy in _REMEDIES.items() if suffix in suffixes),
        f"Convert or rename it to one of {known} or .jsonl.",
    )
    raise BadDocument(f"Unknown file type ({suffix or 'no extension'}). {remedy}")
