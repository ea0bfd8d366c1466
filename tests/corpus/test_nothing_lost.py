import io
import zlib

import docx
import openpyxl
import pptx
import pytest
import xlsxwriter
from lxml import etree
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont

from ragsynth.corpus import read_corpus
from ragsynth.corpus.formats import format_of
from ragsynth.corpus.parsed import BadDocument
from ragsynth.settings.corpus import CorpusSettings
from ragsynth.text.decoding import decode
from ragsynth.text.number_formats import with_units

SPACES = {
    "w": "http://schemas.openxmlformats.org/wordprocessingml/2006/main",
    "m": "http://schemas.openxmlformats.org/officeDocument/2006/math",
    "mc": "http://schemas.openxmlformats.org/markup-compatibility/2006",
    "a14": "http://schemas.microsoft.com/office/drawing/2010/main",
}


def xml(markup):
    declared = " ".join(f'xmlns:{name}="{space}"' for name, space in SPACES.items())
    return etree.fromstring(f"<root {declared}>{markup}</root>")[0]


def part(name, text):
    return f"<m:{name}><m:r><m:t>{text}</m:t></m:r></m:{name}>"


EQUATION = (
    f"<m:oMath><m:r><m:t>y=</m:t></m:r><m:f>{part('num', 'a+b')}<m:den><m:sSup>{part('e', 'x')}"
    f"{part('sup', '2')}</m:sSup></m:den></m:f></m:oMath>"
)


def read(document, suffix):
    file = io.BytesIO()
    document.save(file)
    return format_of(suffix).read(file.getvalue(), 300)


def test_word_keeps_text_boxes_powers_and_equations():
    document = docx.Document()
    line = document.add_paragraph()
    for text, shift in [
        ("On the 2", None),
        ("nd", "super"),
        (" try, 10", None),
        ("-", "super"),
        ("6", "super"),
        (" of H", None),
        ("2", "sub"),
        ("O gave ", None),
    ]:
        font = line.add_run(text).font
        if shift:
            setattr(font, f"{shift}script", True)
    line._p.append(xml(EQUATION))
    box = "<w:txbxContent><w:p><w:r><w:t>Wear gloves.</w:t></w:r></w:p></w:txbxContent>"
    both = f"<mc:Choice><w:drawing>{box}</w:drawing></mc:Choice>"
    both += f"<mc:Fallback><w:pict>{box}</w:pict></mc:Fallback>"
    line._p.append(xml(f"<w:r><mc:AlternateContent>{both}</mc:AlternateContent></w:r>"))
    document.add_paragraph("Then rinse.")

    assert read(document, ".docx").text.split("\n\n") == [
        "On the 2nd try, 10^-6 of H2O gave y=(a+b)/(x^2)",
        "Wear gloves.",
        "Then rinse.",
    ]


def test_slides_keep_powers_and_equations_and_name_what_they_lose():
    deck = pptx.Presentation()
    shapes = deck.slides.add_slide(deck.slide_layouts[6]).shapes
    line = shapes.add_textbox(0, 0, 9, 9).text_frame.paragraphs[0]
    for text in ("It takes 10", "3", " turns, as "):
        line.add_run().text = text
    line.runs[1].font._element.set("baseline", "30000")
    line._p.append(xml(f"<a14:m>{EQUATION}</a14:m>"))
    shapes.add_ole_object(io.BytesIO(b"old"), "Equation.3", 0, 0)

    parsed = read(deck, ".pptx")
    assert parsed.text == "It takes 10^3 turns, as y=(a+b)/(x^2)"
    assert "embedded objects" in parsed.warning


def test_a_workbook_keeps_units_and_powers():
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["Delivery", "Life"])
        sheet.write(1, 0, 3, book.add_format({"num_format": '0 "weeks"'}))
        sheet.write_rich_string(1, 1, "10", book.add_format({"font_script": 1}), "5")

    parsed = format_of(".xlsx").read(file.getvalue(), 1)
    assert ("Delivery: 3 weeks; Life: 10^5" in parsed.text, parsed.warning) == (True, "")


def test_a_power_in_a_cells_own_string_is_reported_as_lost():
    book = openpyxl.Workbook()
    book.active.append([CellRichText("10", TextBlock(InlineFont(vertAlign="superscript"), "5"))])

    assert "superscripts" in read(book, ".xlsx").warning


@pytest.mark.parametrize(
    ("value", "form", "shown"),
    [
        (1.25, "General", "1.25"),
        (1.25, "0.0\\ \\k\\g", "1.25 kg"),
        (1200, '#,##0"円"', "1200円"),
        (2_500_000, '0.0,, "million"', "2.5 million"),
        (-4, "_-[$€-407]* #,##0.00_-;\\(#\\)", "-€4"),
        (9, "[$CHF] 0", "CHF 9"),
        (0, '0;-0;"free"', "free"),
        (0, '0;-0;"-"', "0"),
        (1, '[=1]0 "day";0 "days"', "1 day"),
        (2, '[=1]0 "day";0 "days"', "2 days"),
        (0.155, "0%", "15.5%"),
        (7, "000", "007"),
        (1234567, "000-0000", "123-4567"),
        (0.5, "# ?/?", "0.5"),
        (12000, "0.00E+00", "12000"),
        (5, "@", "5"),
    ],
)
def test_a_number_is_read_with_what_its_format_says(value, form, shown):
    assert with_units(value, form) == shown


def test_a_page_keeps_powers_and_equations():
    math = "<math><msup><mi>e</mi><mi>x</mi></msup><annotation>tex</annotation></math>"
    page = f"<p>It is 2<sup>n+1</sup> on the 1<sup>st</sup>, or {math}.</p>"

    assert format_of(".html").read(page.encode(), 1).text == "It is 2^(n+1) on the 1st, or e^x."


def test_a_page_too_deep_to_read_whole_is_refused():
    page = "".join(f"<div><p>Paragraph {n} is here.</p>" for n in range(3000))
    with pytest.raises(BadDocument, match="nest too deeply"):
        format_of(".html").read(page.encode(), 1)


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        (
            "cp1251",
            "Возврат товара возможен в течение тридцати дней после покупки. Сохраняйте чек.",
        ),
        (
            "cp1250",
            "Zboží lze vrátit do třiceti dnů od nákupu. Účtenku si pečlivě uschovejte, děkujeme.",
        ),
        ("gbk", "商品可以在购买后三十天内退货。请保留您的收据，并联系我们的客户服务中心。"),
        (
            "euc_kr",
            "구매 후 삼십일 이내에 반품할 수 있습니다. 영수증을 보관하고 고객 센터에 문의하십시오.",
        ),
    ],
)
def test_text_in_another_encoding_is_read(encoding, text):
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize("layers", [1, 2])
def test_a_pdf_that_unpacks_past_the_limit_is_refused(tmp_path, layers):
    stream = b" " * 3_000_000
    for _ in range(layers):
        stream = zlib.compress(stream)
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Kids[3 0 R]/Count 1>>",
        b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 9 9]/Contents 4 0 R>>",
        b"<</Filter[%s]/Length %d>>\nstream\n%s\nendstream"
        % (b"/FlateDecode" * layers, len(stream), stream),
    ]
    body = b"".join(b"%d 0 obj\n%s\nendobj\n" % pair for pair in enumerate(objects, 1))
    (tmp_path / "big.pdf").write_bytes(b"%PDF-1.4\n" + body + b"trailer\n<</Root 1 0 R>>\n%%EOF")
    (tmp_path / "fine.txt").write_text("This one is read.")

    big, fine = read_corpus(tmp_path, CorpusSettings(max_unpacked_mb=2)).documents
    assert "corpus.max_unpacked_mb" in big.reason and fine.status == "read"
