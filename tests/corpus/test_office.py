import io
from datetime import datetime

import docx
import openpyxl
import pptx
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

PLANS = [["Plan", "Price"], ["Larder", "3 euros"]]


def saved(document):
    file = io.BytesIO()
    document.save(file)
    return file.getvalue()


def fill(table, rows):
    for y, row in enumerate(rows):
        for x, text in enumerate(row):
            table.cell(y, x).text = text


def word(*blocks):
    document = docx.Document()
    for block in blocks:
        for element in list(parse_xml(f"<w:body {nsdecls('w')}>{block}</w:body>")):
            document.element.body.sectPr.addprevious(element)
    return document


def run(text):
    return f'<w:r><w:t xml:space="preserve">{text}</w:t></w:r>'


def test_docx(read):
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "Confidential"
    document.add_heading("Guide", 1)
    document.add_heading("Plans", 2)
    document.add_paragraph("-5 °C is the limit.")
    document.add_paragraph("Scan the code.", "List Number")
    document.add_paragraph("A magnet", "List Bullet")
    fill(document.add_table(2, 2), PLANS)
    found, chunks = read("a.docx", saved(document))
    assert found.text.split("\n\n") == [
        *["Guide", "Plans", "-5 °C is the limit.", "1. Scan the code.", "- A magnet"],
        "Plan: Larder; Price: 3 euros",
    ]
    assert (found.title, chunks[0].heading) == ("Guide", "Guide > Plans")


def test_partitioning_needs_no_downloaded_model(read, monkeypatch):
    from unstructured.nlp import tokenize

    from ragsynth.corpus import partitioning

    monkeypatch.setattr(tokenize, "_load_spacy_model", None)
    partitioning._blank_pipeline.cache_clear()
    sentence = "No other test has classified this sentence before."
    assert read("a.docx", saved(word(f"<w:p>{run(sentence)}</w:p>")))[0].text == sentence
    assert partitioning._blank_pipeline.cache_info().currsize == 1


def test_docx_as_it_reads_with_changes_accepted(read):
    document = word(
        f"<w:p>{run('Return within ')}<w:del><w:r><w:delText>30</w:delText></w:r></w:del>"
        f"<w:ins>{run('14')}</w:ins>{run(' days.')}</w:p>",
        f"<w:sdt><w:sdtPr/><w:sdtContent><w:p>{run('In a control.')}</w:p></w:sdtContent></w:sdt>",
    )
    notes = f"<w:footnotes {nsdecls('w')}><w:footnote><w:p>{run('A note.')}</w:p></w:footnote>"
    part = Part(
        PackURI("/word/footnotes.xml"),
        CONTENT_TYPE.WML_FOOTNOTES,
        f"{notes}</w:footnotes>".encode(),
        document.part.package,
    )
    document.part.relate_to(part, RELATIONSHIP_TYPE.FOOTNOTES)
    expected = "Return within 14 days.\n\nIn a control.\n\nA note."
    assert read("a.docx", saved(document))[0].text == expected


def test_a_docx_page_does_not_cut_a_sentence(read):
    document = word(
        f"<w:p>{run('The hub lasts ')}<w:r><w:lastRenderedPageBreak/></w:r>{run('a day.')}</w:p>",
        f"<w:p>{run('Next.')}</w:p>",
    )
    _, chunks = read("a.docx", saved(document))
    assert [(c.page, c.text) for c in chunks] == [(1, "The hub lasts a day."), (2, "Next.")]


def test_docx_headers_that_run_down_a_column(read):
    document = docx.Document()
    table = document.add_table(2, 2)
    fill(table, [["Colour", "Red"], ["Shape", "Round"]])
    table.cell(0, 0).paragraphs[0].runs[0].bold = True
    assert read("a.docx", saved(document))[0].text == "Colour: Red\n\nShape: Round"


def test_pptx(read):
    deck = pptx.Presentation()
    first = deck.slides.add_slide(deck.slide_layouts[1])
    first.shapes.title.text = "The hub"
    first.placeholders[1].text = "Backup battery\nIt lasts 14 hours."
    first.notes_slide.notes_text_frame.text = "Mention the modem."
    second = deck.slides.add_slide(deck.slide_layouts[5])
    second.shapes.title.text = "Plans"
    fill(second.shapes.add_table(2, 2, 0, 0, 9000, 9000).table, PLANS)
    sales = CategoryChartData()
    sales.categories = ["March"]
    sales.add_series("Sold", [40])
    second.shapes.add_chart(XL_CHART_TYPE.LINE, 0, 0, 9000, 9000, sales)
    _, chunks = read("a.pptx", saved(deck))
    assert [(c.page, c.heading, c.text.split("\n\n")[1:]) for c in chunks] == [
        (1, "The hub", ["Backup battery", "It lasts 14 hours.", "Mention the modem."]),
        (2, "Plans", ["Plan: Larder; Price: 3 euros", "March; Sold: 40"]),
    ]


def test_xlsx(read):
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.title = "Prices"
    for row in [
        ["Price list"],
        [],
        ["Plan", "Code", "Discount", "From"],
        ["Larder", "007", 0.13, datetime(2024, 3, 1)],
        [None, 8, 0, "NA"],
    ]:
        sheet.append(row)
    sheet["C4"].number_format, sheet["B5"].number_format = "0%", "000"
    sheet.merge_cells("A1:D1")
    sheet.merge_cells("A4:A5")
    book.create_sheet("Empty")
    assert read("a.xlsx", saved(book))[0].text.split("\n\n") == [
        "Prices",
        "Price list",
        "Plan: Larder; Code: 007; Discount: 13%; From: 2024-03-01",
        "Plan: Larder; Code: 008; Discount: 0; From: NA",
    ]
