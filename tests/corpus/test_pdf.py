FONTS = (
    "/Font << /Plain << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> "
    + "".join(
        f"/{way} << /Type /Font /Subtype /Type0 /BaseFont /Mincho /Encoding /UniJIS-UCS2-{way} "
        "/DescendantFonts [<< /Type /Font /Subtype /CIDFontType0 /BaseFont /Mincho "
        "/CIDSystemInfo << /Registry (Adobe) /Ordering (Japan1) /Supplement 2 >> >>] >> "
        for way in "HV"
    )
    + ">>"
)
PICTURE = "q 600 0 0 800 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q "


def pdf(*pages, trailer=""):
    kids = " ".join(f"{3 + 2 * at} 0 R" for at in range(len(pages)))
    objects = ["<< /Type /Catalog /Pages 2 0 R >>", f"<< /Type /Pages /Kids [{kids}] >>"]
    for content in pages:
        objects += [
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 600 800] /Resources << {FONTS} >> "
            f"/Contents {len(objects) + 2} 0 R >>",
            f"<< /Length {len(content)} >>\nstream\n{content}\nendstream",
        ]
    file, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        table += f"{len(file):010} 00000 n \n"
        file += f"{number} 0 obj\n{body}\nendobj\n"
    return f"{file}{table}trailer\n<< /Root 1 0 R {trailer} >>\nstartxref\n{len(file)}\n%%EOF"


def lines(x, y, *texts, size=10):
    return "".join(
        f"BT /Plain {size} Tf {x} {y - 1.2 * size * at} Td ({text}) Tj ET "
        for at, text in enumerate(texts)
    )


def japanese(way, x, y, text):
    return f"BT /{way} 10 Tf {x} {y} Td <{text.encode('utf-16-be').hex()}> Tj ET "


def test_columns_are_read_in_order_and_their_lines_joined(read):
    right = lines(320, 650, "Console, which keeps them for years.", "It also draws the charts.")
    left = lines(
        50,
        650,
        "Each sensor is a small battery-",
        "powered disc. Its battery tracks tempera-",
        "ture and passes readings on to the Korvessa",
    )
    note = lines(50, 200, "A note at the foot.", size=7)
    title = lines(200, 690, "How the readings travel", size=18)
    document, _ = read("a.pdf", pdf(right + left + note + title))
    assert document.title == "How the readings travel"
    assert document.text.split("\n\n")[1:] == [
        "Each sensor is a small battery-powered disc. Its battery tracks temperature and passes "
        "readings on to the Korvessa Console, which keeps them for years. "
        "It also draws the charts.",
        "A note at the foot.",
    ]


def test_furniture_is_dropped_and_a_sentence_crosses_pages(read):
    bodies = ["The backup battery of the hub lasts for", "fourteen hours.", "It charges in two."]
    pages = [
        lines(50, 770, "Korvessa manual") + lines(50, 600, body) + lines(50, 30, f"Sheet {n + 7}")
        for n, body in enumerate(bodies)
    ]
    _, chunks = read("a.pdf", pdf(*pages, trailer="/Info << /Title (Hub manual) >>"))
    assert [(chunk.page, chunk.text) for chunk in chunks] == [
        (1, "The backup battery of the hub lasts for fourteen hours."),
        (3, "It charges in two."),
    ]


def test_text_at_the_top_of_each_page_is_not_furniture(read):
    texts = [f"Zone {n} holds the stock of shop {n}." for n in (1, 2, 3)]
    document, _ = read("a.pdf", pdf(*(lines(50, 750, text) for text in texts)))
    assert document.text.split("\n\n") == texts


def test_table_rows_keep_their_headers_and_lists_are_no_tables(read):
    table = lines(50, 600, "Plan", "Larder", "Depot") + lines(200, 600, "Price", "3", "7")
    items = lines(50, 500, "1.", "2.") + lines(75, 500, "Scan the code.", "Wait.")
    between = lines(50, 540, "Pairing a sensor takes two steps and about four minutes.")
    assert read("a.pdf", pdf(table + between + items))[0].text.split("\n\n") == [
        "Plan: Larder; Price: 3",
        "Plan: Depot; Price: 7",
        "Pairing a sensor takes two steps and about four minutes.",
        "1. Scan the code.",
        "2. Wait.",
    ]


def test_the_cells_of_a_tight_table_stay_apart(read):
    rows = [("Model", "Low"), ("Standard", "-30"), ("Polar", "-86")]
    page = "".join(
        lines(50, 600 - 16 * at, name) + lines(100, 600 - 16 * at, low)
        for at, (name, low) in enumerate(rows)
    )
    assert read("a.pdf", pdf(page))[0].text == "Model: Standard; Low: -30\n\nModel: Polar; Low: -86"


def test_japanese_is_read_in_either_direction(read):
    parts = ["ハブの予備電池は停電のときに十", "四時間動作します。", "保証は五年です。"]
    down = [japanese("V", 500 - 16 * at, 650, text) for at, text in enumerate(parts)]
    across = [japanese("H", 50, 650 - 16 * at, text) for at, text in enumerate(parts)]
    for page in (down, across):
        document, _ = read("a.pdf", pdf("".join(reversed(page))))
        assert document.text == f"{parts[0]}{parts[1]}\n\n{parts[2]}"


def test_a_scan_is_skipped(read):
    assert "It is a scan" in read("a.pdf", pdf(PICTURE + lines(300, 30, "1")))[0].reason


def test_a_scanned_page_among_others_is_named(read, caplog):
    assert read("a.pdf", pdf(lines(50, 600, "Real text."), PICTURE))[0].text == "Real text."
    assert "a.pdf: These pages are pictures and were not read: 2." in caplog.text


def test_an_encrypted_file_is_skipped(read):
    key = "ab" * 32
    lock = f"/ID [<01> <01>] /Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <{key}> /U <{key}> >>"
    assert "encrypted" in read("a.pdf", pdf(lines(50, 600, "Text."), trailer=lock))[0].reason
