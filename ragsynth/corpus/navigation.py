"""Tells a web page's content from the menus, banners and controls around it."""

import re

from lxml.html import HtmlElement

_NOT_TEXT = (
    "title script style noscript template svg iframe object video audio canvas dialog "
    "select textarea input nav rt rp del annotation"
)
_ROLES = {"navigation", "banner", "contentinfo", "search", "menu", "menubar", "doc-pagebreak"}
_NAMES = re.compile(
    r"(?:(?:site|main|top|global|page)[-_]?)?"
    r"(?:nav|navbar|navbox|navigation|menu|sidebar|breadcrumbs?|pagination|toc|footer)"
    r"|cookie[-_]?(?:banner|consent|notice)|skip[-_]link|headerlink|noprint|pagenum"
    r"|mw-editsection|mw-cite-backlink|catlinks|printfooter"
)
_HIDDEN = re.compile(r"display\s*:\s*none")
_LINKS_IN_A_MENU = 3
_WITHIN_CONTENT = "ancestor::main | ancestor::article | ancestor::td[../th] | ancestor::li"


def main_content(page: HtmlElement) -> HtmlElement:
    for element in list(page.iter(*_NOT_TEXT.split())):
        element.drop_tree()
    mains = page.xpath("//main | //*[@role='main']")
    content = mains[0] if len(mains) == 1 and _size(mains[0]) else page
    total = _size(content)
    for element in list(content.iterdescendants()):
        # A wrapper of most of the page is no menu, whatever its class says.
        if _is_furniture(element) and _size(element) <= total / 2:
            element.drop_tree()
    return content


def _is_furniture(element: HtmlElement) -> bool:
    if element.tag in ("header", "footer"):
        return not element.xpath("ancestor::article | ancestor::section | ancestor::main | .//h1")
    if element.tag == "button":  # in a heading or an accordion it is the question of a FAQ
        return not (element.get("aria-expanded") or element.getparent().tag in ("h2", "h3", "h4"))
    if element.get("role") in _ROLES:
        return True
    # A hidden panel opens on a click, and is content. Hidden words within a line are not.
    if _HIDDEN.search(element.get("style", "")) and element.find(".//p") is None:
        return True
    # Generated documentation names sections and headings after their titles: "Menu", "Pagination".
    is_section = element.tag in ("section", "h1", "h2", "h3", "h4") or "section" in element.classes
    names = f"{element.get('class', '')} {'' if is_section else element.get('id', '')}"
    return any(map(_NAMES.fullmatch, names.lower().split())) or _is_only_links(element)


def _is_only_links(element: HtmlElement) -> bool:
    if element.tag == "sup":  # the mark of a footnote
        return element.find(".//a[@href]") is not None
    if element.tag not in ("ul", "div", "table", "p", "center"):
        return False
    links = element.findall(".//a[@href]")
    if len(links) < _LINKS_IN_A_MENU or element.xpath(_WITHIN_CONTENT):
        return False
    return sum(map(_size, links)) >= 0.95 * _size(element)


def _size(element: HtmlElement) -> int:
    return sum(map(len, re.findall(r"\w+", element.text_content())))
