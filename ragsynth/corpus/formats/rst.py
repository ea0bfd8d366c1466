"""Reads reStructuredText, which pandoc turns into HTML."""

import re

import pypandoc

from ragsynth.corpus.formats.html import paragraphs, parse_page
from ragsynth.corpus.parsed import Parsed, assemble, source_text

# The sandbox keeps `include`, `raw` and `csv-table` from reading other files or the network.
_OPTIONS = ["--sandbox", "--quiet", "--wrap=none"]
_ROLE_TARGET = re.compile(r"(:[\w:]{1,40}:`[^`<]{1,300}?)\s{0,40}<[^`>]{1,300}>`")
_NOT_TEXT = "//script | //style | //*[@class='toctree' or @class='contents' or @class='index']"


def read(data: bytes) -> Parsed:
    source = _ROLE_TARGET.sub(r"\1`", source_text(data))
    markup = pypandoc.convert_text(source, "html", "rst", _OPTIONS, verify_format=False)
    page = parse_page(markup)
    for element in page.xpath(_NOT_TEXT):
        element.drop_tree()
    return assemble(paragraphs(page))
