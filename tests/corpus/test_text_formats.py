from email.message import EmailMessage

import pytest

SOURCE = "# 保証\n\nRun `korv <name>`.\n\n3. 保証は5年です。\n4. 返品は40日以内です。\n"


@pytest.mark.parametrize("name", ["a.md", "a.txt"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp932", "euc_jp"])
@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_text_is_the_source_however_it_was_saved(read, name, encoding, newline):
    assert read(name, SOURCE.replace("\n", newline).encode(encoding))[0].text == SOURCE


def test_front_matter_gives_the_title_and_is_not_text(read):
    document, _ = read("a.md", '---\ntitle: "The hub"\ntags: [a]\n---\n\n# Intro\n\nBody.')
    assert (document.title, document.text) == ("The hub", "# Intro\n\nBody.")


def test_a_rule_at_the_top_is_not_front_matter(read):
    source = "---\n\nNote: this is text.\n\n---\n"
    assert read("a.md", source)[0].text == source


@pytest.mark.parametrize("space", ["\xa0", "\u3000"])
def test_a_heading_may_have_another_kind_of_space(read, space):
    assert read("a.md", f"#{space}Guide\n\nBody.")[1][0].heading == "Guide"


def test_plain_text_has_underlined_headings(read):
    document, chunks = read("a.txt", "Guide\n=====\n\nOne.\n\nHub\n---\nTwo.")
    assert (document.title, [c.heading for c in chunks]) == ("Guide", ["Guide", "Guide > Hub"])


@pytest.mark.parametrize(
    "source",
    [
        'Plan,Note,Code\nLarder,"Small, cheap",007\nDepot,,NA\n',
        "Plan;Note;Code\n\nLarder;Small, cheap;007\n;;\nDepot;;NA\n",
        "sep=;\nPlan;Note;Code\nLarder;Small, cheap;007\nDepot;;NA",
        'Plan\tNote\tCode\nLarder\t"Small,\ncheap"\t007\nDepot\t\tNA\n',
        'Plan,Note,Html,Code\nLarder,"Small, cheap","<p>Small, cheap</p>",007\nDepot,,,NA\n',
    ],
)
def test_csv_rows_keep_their_headers(read, source):
    expected = "Plan: Larder; Note: Small, cheap; Code: 007\n\nPlan: Depot; Code: NA"
    assert read("a.csv", source)[0].text == expected


def test_a_title_above_a_csv_header_is_not_the_header(read):
    document, _ = read("a.csv", "Price list,\n\nPlan,Price\nLarder,3\n")
    assert document.text == "Price list\n\nPlan: Larder; Price: 3"


def test_rst_is_read_and_includes_nothing(read, tmp_path):
    private = tmp_path / "private.txt"
    private.write_text("Private words.")
    source = (
        "Guide\n=====\n\nThe *hub* lasts\n14 hours.\n\nUse\n---\n\n::\n\n    korv  <name>\n\n"
        f".. include:: {private}\n\n.. raw:: html\n   :file: {private}\n\nEnd.\n"
    )
    document, chunks = read("a.rst", source)
    assert document.text == "Guide\n\nThe hub lasts 14 hours.\n\nUse\n\nkorv  <name>\n\nEnd."
    assert chunks[-1].heading == "Guide > Use"


def test_email_in_its_declared_charset(read, caplog):
    message = EmailMessage()
    message["Subject"], message["From"] = "保証について", "desk@example.com"
    message.set_content("保証は5年です。\n\n以上です。", charset="iso-2022-jp")
    message.add_attachment(b"\0", maintype="application", subtype="pdf", filename="a.pdf")
    document, _ = read("a.eml", message.as_bytes())
    assert document.title == "保証について"
    assert (
        document.text == "保証について\n\nFrom: desk@example.com\n\n保証は5年です。\n\n以上です。"
    )
    assert "a.eml: Its 1 attachment(s) were not read" in caplog.text


def test_email_with_two_bodies_is_read_once(read):
    message = EmailMessage()
    message.set_content("The café is open.")
    message.add_alternative("<p>The <b>café</b> is open.</p>", subtype="html")
    assert read("a.eml", message.as_bytes())[0].text == "The café is open."
