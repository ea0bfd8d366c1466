import io
import zipfile

import pytest


def test_navigation_is_dropped(read):
    page = """<title>The hub | Shop</title><header>Shop</header><nav>Home</nav>
    <div><a href="/a">One</a> | <a href="/b">Two</a> | <a href="/c">Three</a></div>
    <div class="cookie-banner">We use cookies.</div><script>track()</script>
    <h1>The hub<a class="headerlink" href="#hub">¶</a></h1>
    <section id="menu"><h2>Menu</h2>
    <p>The menu of the hub opens with a long press.<sup><a href="#n">[1]</a></sup></p></section>
    <footer>All rights reserved.</footer>"""
    document, chunks = read("a.html", page)
    assert document.text == "The hub\n\nMenu\n\nThe menu of the hub opens with a long press."
    assert (document.title, chunks[0].heading) == ("The hub", "The hub > Menu")


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<details><summary>Why?</summary>Because.</details>", "Why?\n\nBecause."),
        ("<form><p>A whole page.</p></form>", "A whole page."),
        ("<figure><figcaption>A hub.</figcaption></figure>", "A hub."),
        ("<p>A <font>red</font> <x-ring>ring</x-ring>.</p>", "A red ring."),
        ("<p>-5 °C is the limit.</p><p>7</p>", "-5 °C is the limit.\n\n7"),
        ("<p>10<sup>3</sup> &lt;name&gt;</p>", "10^3 <name>"),
        ('<ol start="3"><li><p>Scan.</p></li><li>Wait.</li></ol>', "3. Scan.\n\n4. Wait."),
        ("One<br>two.<br> <br>Three.", "One\ntwo.\n\nThree."),
        ("<pre>if a:\n    <b>b</b>()</pre>", "if a:\n    b()"),
        ("<p><ruby>保証<rt>ほしょう</rt></ruby>は五\n  年です。</p>", "保証は五年です。"),
        ('<meta charset="shift_jis"><p>保証は5年です。</p>', "保証は5年です。"),
        ('<?xml version="1.0" encoding="utf-8"?><html><body>Café</body></html>', "Café"),
        ('<body><div class="sidebar"><p>All of the page.</p></div></body>', "All of the page."),
        ("<div>" * 300 + "Deep." + "</div>" * 300 + "<p>After.</p>", "Deep.\n\nAfter."),
        ("<font>Unclosed. " * 300 + "<p>After.</p>", "Unclosed. " * 299 + "Unclosed.\n\nAfter."),
        ("<html><body><p>In.</p></body></html><p>Out.</p>", "In.\n\nOut."),
    ],
    ids=lambda value: value[:20],
)
def test_no_content_is_lost(read, markup, text):
    assert read("a.html", markup)[0].text == text


@pytest.mark.parametrize(
    ("rows", "text"),
    [
        (
            "<tr><th rowspan=2>Model<th colspan=2>Range<tr><th>Low<th>High"
            "<tr><td rowspan=2>Polar<td>-86<td>20<tr><td>0<td>0",
            "Model: Polar; Range Low: -86; Range High: 20\n\n"
            "Model: Polar; Range Low: 0; Range High: 0",
        ),
        (
            "<tr><th>Colour<td>Red<tr><th>Uses<td><ul><li>Fish<li>Seed</ul>",
            "Colour: Red\n\nUses: Fish, Seed",
        ),
        ("<tr><td><h1>Title</h1><tr><td><p>One.</p><p>Two.</p>", "Title\n\nOne.\n\nTwo."),
    ],
    ids=["merged", "properties", "layout"],
)
def test_tables(read, rows, text):
    assert read("a.html", f"<table>{rows}</table>")[0].text == text


def epub(**extra):
    files = {
        "META-INF/container.xml": '<container><rootfile full-path="b/c.opf"/></container>',
        "b/c.opf": """<package><metadata><title>Cold Rooms</title></metadata><manifest>
            <item id="a" href="a.xhtml" media-type="application/xhtml+xml"/>
            <item id="z" href="z%20z.xhtml" media-type="application/xhtml+xml"/></manifest>
            <spine><itemref idref="z"/><itemref idref="a"/></spine></package>""",
        "b/a.xhtml": "<html><head><title/></head><body><h1>Second</h1><p>Two.</p></body></html>",
        "b/z z.xhtml": "<html><body><h1>First</h1><p>One.</p></body></html>",
    } | {f"META-INF/{name}.xml": text for name, text in extra.items()}
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as book:
        for name, text in files.items():
            book.writestr(name, text)
    return file.getvalue()


def test_epub_follows_its_spine(read):
    document, _ = read("a.epub", epub())
    assert (document.title, document.text) == ("Cold Rooms", "First\n\nOne.\n\nSecond\n\nTwo.")


def test_a_protected_epub_is_skipped(read):
    book = epub(encryption='<encryption><CipherReference URI="b/a.xhtml"/></encryption>')
    assert "DRM" in read("a.epub", book)[0].reason
