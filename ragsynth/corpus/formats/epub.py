"""Reads e-books: the HTML files of the spine, in order."""

import io
import posixpath
import zipfile
from typing import Any
from urllib.parse import unquote

from lxml import etree

from ragsynth.corpus.formats.html import paragraphs, parse_page
from ragsynth.corpus.navigation import main_content
from ragsynth.corpus.parsed import BadDocument, Parsed, TextBlock, assemble, source_text


def read(data: bytes) -> Parsed:
    with zipfile.ZipFile(io.BytesIO(data)) as book:
        path = _xml(book, "META-INF/container.xml").find(".//{*}rootfile").get("full-path")
        package = _xml(book, path)
        items = {item.get("id"): item for item in package.iterfind(".//{*}item")}
        spine = dict.fromkeys(entry.get("idref") for entry in package.iterfind(".//{*}itemref"))
        locked = _encrypted(book)
        found: list[TextBlock] = []
        for item in (items[key] for key in spine):
            name = posixpath.join(posixpath.dirname(path), unquote(item.get("href")))
            name = posixpath.normpath(name)
            if name in locked:
                raise BadDocument("It is encrypted (DRM). Use a copy without protection.")
            if "html" in item.get("media-type", ""):
                found += paragraphs(main_content(parse_page(source_text(book.read(name)))))
    return assemble(found, package.findtext(".//{*}title") or "")


def _encrypted(book: zipfile.ZipFile) -> set[str]:
    if "META-INF/encryption.xml" not in book.namelist():
        return set()
    references = _xml(book, "META-INF/encryption.xml").iterfind(".//{*}CipherReference")
    return {unquote(reference.get("URI", "")) for reference in references}


def _xml(book: zipfile.ZipFile, name: str) -> Any:
    return etree.fromstring(book.read(name), etree.XMLParser(resolve_entities=False))
