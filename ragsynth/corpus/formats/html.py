"""Reads HTML with unstructured, once the page is in a shape from which it loses nothing."""

import re
from collections.abc import Iterator

import lxml.etree
import lxml.html
from lxml.html import HtmlElement
from unstructured.partition.html import partition_html

from ragsynth.corpus.formulas import mathml, shifted
from ragsynth.corpus.html_tables import cell_text, is_layout, row_paragraphs
from ragsynth.corpus.navigation import main_content
from ragsynth.corpus.parsed import BadDocument, Parsed, TextBlock, assemble, one_line, source_text
from ragsynth.corpus.partitioning import OPTIONS
from ragsynth.text.words import CJK

_KEPT = {"h1", "h2", "h3", "h4", "h5", "h6", "pre"}
_BLOCKS = re.compile(
    r"address|article|aside|blockquote|body|caption|center|d[dlt]|details|div|fieldset|figcaption"
    r"|figure|footer|form|header|hgroup|hr|legend|li|main|[ou]l|p|section|summary"
    r"|t(?:able|body|foot|head|[dhr])"
)
_TEXT_START = re.compile(r">\s*+(?=[^<])")
_WRAP_IN_JAPANESE = re.compile(rf"(?<=[{CJK}、。])[ \t]*+\n\s*+(?=[{CJK}「])")
_PAGE_END = re.compile(r"</(?:body|html)\s*>", re.IGNORECASE)
_DEEPEST = 50
_BREAK = "\u2063"  # stands for <br>, which unstructured would make a space
_BREAKS = re.compile(rf" ?{_BREAK} ?")


def read(data: bytes) -> Parsed:
    page = parse_page(source_text(data))
    title = one_line(page.findtext("head/title") or "")
    parsed = assemble(paragraphs(main_content(page)))
    # A <title> tends to add the site's name to the heading.
    if title and not (parsed.title and title.startswith(parsed.title)):
        return parsed._replace(title=title)
    return parsed


def parse_page(markup: str) -> HtmlElement:
    # The encoding is named so that a stale <meta charset> cannot undo the decoding.
    parser = lxml.html.HTMLParser(
        encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True
    )
    markup = _PAGE_END.sub("", markup)  # browsers show what follows, and lxml would not
    page = lxml.etree.fromstring(markup.encode(errors="replace"), parser)
    if any("depth" in error.message.lower() for error in parser.error_log):
        raise BadDocument("Its tags nest too deeply to be read to the end. Close those left open.")
    return lxml.html.Element("html") if page is None else page


def paragraphs(content: HtmlElement) -> Iterator[TextBlock]:
    _write_out_formulas(content)
    _write_out_tables(content)
    _mark_list_items(content)
    _simplify(content)
    markup = lxml.html.tostring(content, encoding="unicode", with_tail=False)
    # After a word joiner, the minus of "-5 °C" is not taken for a bullet and removed.
    markup = _TEXT_START.sub("\\g<0>\u2060", markup)
    for element in partition_html(text=markup, **OPTIONS):
        if element.category == "Title":
            level = (element.metadata.category_depth or 0) + 1
            yield TextBlock(element.text.replace(_BREAK, " "), "heading", level)
        elif element.category == "CodeSnippet":
            yield TextBlock(element.text.replace(_BREAK, "\n"), "whole")
        else:
            lines = _BREAKS.sub("\n", element.text.replace("\u2060", ""))
            yield from map(TextBlock, lines.split("\n\n"))


def _write_out_formulas(content: HtmlElement) -> None:
    for element in list(content.iter("math", "sup", "sub")):
        if element.tag == "math":
            text = mathml(element)
        elif element.find(".//a") is None:  # else it is a footnote's mark
            previous = element.getprevious()
            before = element.getparent().text if previous is None else previous.tail
            text = shifted(before or "", element.text_content(), up=element.tag == "sup")
        else:
            continue
        element.clear(keep_tail=True)
        element.text = text


def _mark_list_items(content: HtmlElement) -> None:
    for items in content.iter("ol", "ul"):
        start = items.get("start", "1")
        for number, item in enumerate(items.findall("li"), int(start) if start.isdecimal() else 1):
            if not cell_text(item):
                continue
            while not (item.text or "").strip() and len(item) and item[0].tag in ("p", "div"):
                item = item[0]
            item.text = (f"{number}. " if items.tag == "ol" else "- ") + (item.text or "")


def _write_out_tables(content: HtmlElement) -> None:
    for table in [table for table in content.iter("table") if not is_layout(table)]:
        rows = list(row_paragraphs(table))
        table.clear(keep_tail=True)
        for row in rows:
            lxml.etree.SubElement(table, "pre").text = row.text


def _simplify(content: HtmlElement) -> None:
    """unstructured drops <details>, <figure>, <form> and unknown tags with all that they hold."""
    for element in content.iter():
        element.attrib.clear()
        if element.tag == "br":
            element.text = _BREAK
        if element.tag not in _KEPT:
            element.tag = "div" if _BLOCKS.fullmatch(element.tag) else "span"
    for code in content.findall(".//pre"):
        text = code.text_content()
        code.clear(keep_tail=True)
        code.text = text
    for element in content.iter("div", "span"):
        element.text = element.text and _WRAP_IN_JAPANESE.sub("", element.text)
        element.tail = element.tail and _WRAP_IN_JAPANESE.sub("", element.tail)
    content.tag = "div"
    _flatten(content)


def _flatten(content: HtmlElement) -> None:
    """Unclosed tags nest without end, and unstructured's parser stops at a depth of 256."""
    depth = 0
    for event, element in lxml.etree.iterwalk(content, events=("start", "end"), tag="div"):
        depth += 1 if event == "start" else -1
        if event == "end" and depth > _DEEPEST:
            element.text = 2 * _BREAK + (element.text or "")
            element.tail = 2 * _BREAK + (element.tail or "")
            element.tag = "span"
    lxml.etree.strip_tags(content, "span")
