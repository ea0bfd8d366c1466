"""Users' text stays text in Markdown, XML and the terminal."""

import io
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from ragsynth.analysis.comparison import compare_runs
from ragsynth.report.blocks import Paragraph, Table, interval
from ragsynth.report.comparison import comparison_blocks
from ragsynth.report.junit import comparison_junit
from ragsynth.report.markdown import to_markdown
from ragsynth.report.terminal import print_blocks
from ragsynth.settings.gates import CompareSettings
from tests.support.evaluations import evaluation

AWKWARD = "[/bold] <b>&</b> ]]> \x1b[2J\x00 :smile: 日本語"


def comparison(new_values, **settings):
    base, new = (
        evaluation(values, label=AWKWARD, golden=lambda at: {"user_input": AWKWARD})
        for values in ([1.0] * 20, new_values)
    )
    return compare_runs(base, [new], CompareSettings(**settings))


@pytest.mark.parametrize(
    "text",
    [
        "a | b \\| c \\",
        "![x](http://example.test/x.png) [y](z) <img src=x> &amp;",
        "**bold** _it_ __b__ `code` ~~gone~~ snake_case_name",
        "# heading",
        "- item",
        "1. item",
        "> quote",
        "---",
    ],
)
def test_markdown_renders_as_the_text_itself(text):
    markdown = to_markdown([Paragraph(text), Table(["h"], [[text]])])

    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(markdown)

    paragraph, _, cell = (token.children for token in tokens if token.type == "inline")
    assert tokens[0].type == "paragraph_open"
    for children in (paragraph, cell):
        assert [(c.type, c.content.replace("\u2060", "")) for c in children] == [("text", text)]


def test_markdown_mentions_and_links_no_one():
    markdown = to_markdown([Paragraph("@team https://example.test www.example.test")])

    assert not any(live in markdown for live in ("@team", "://", "www."))


@pytest.mark.parametrize(
    ("values", "strict", "counts"),
    [
        ([0.0] * 20, False, ("1", "0")),
        ([0.0] + [1.0] * 19, False, ("0", "1")),
        ([0.0] + [1.0] * 19, True, ("1", "0")),
    ],
)
def test_junit_parses_and_agrees_with_the_gate(values, strict, counts):
    root = ElementTree.fromstring(comparison_junit(comparison(values, strict=strict)).encode())

    assert (root.get("tests"), root.get("failures"), root.get("skipped")) == ("3", *counts)
    assert "<b>&</b> ]]>" in root[0].get("name")


def test_junit_cases_match_across_pipelines_and_hold_their_interval_as_text():
    def case(run_id):
        runs = evaluation([1.0] * 20, "base"), [evaluation([0.0] * 20, run_id)]
        root = ElementTree.fromstring(comparison_junit(compare_runs(*runs, CompareSettings())))
        return root[0][0]

    assert case("monday").attrib == case("tuesday").attrib
    assert "95% interval" in case("monday").find("failure").text


def test_the_terminal_gets_no_markup_or_control_codes(capsys):
    print_blocks(comparison_blocks(comparison([0.0] * 20)))

    shown = capsys.readouterr().out
    assert "[/bold] <b>&</b>" in shown
    assert ":smile: 日本語" in shown
    assert not {"\x1b", "\x00"} & set(shown)


def test_a_console_that_lacks_a_character_still_gets_the_rest(monkeypatch):
    monkeypatch.setattr("sys.stdout", stream := io.TextIOWrapper(io.BytesIO(), "ascii"))

    print_blocks([Paragraph("日本 regressed")])

    stream.seek(0)
    assert stream.read() == "?? regressed\n"


def test_rounding_never_closes_an_interval():
    assert interval(0.9981, 1.0) == "0.998 to 1.000"
    assert interval(-0.001, 0.25, "+") == "+0.00 to +0.25"
