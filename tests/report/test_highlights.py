import pytest

from ragsynth.report.highlights import claim_spans, cut, evidence_spans
from ragsynth.text.quotes import Haystack

QUOTE = "The valve opens at nine bar and closes at six bar."


@pytest.mark.parametrize(
    ("context", "marked"),
    [
        (f"Intro. {QUOTE} Outro.", [QUOTE]),
        ("Intro. The valve opens at nine", ["The valve opens at nine"]),
        ("bar and closes at six bar. Outro.", ["bar and closes at six bar."]),
        ("A valve opens when it is told to.", []),
    ],
)
def test_evidence_is_marked_also_where_a_chunker_cut_it(context, marked):
    assert [context[a:b] for a, b in evidence_spans(Haystack(context), [QUOTE])] == marked


def test_a_reworded_claim_marks_its_sentence():
    response = "It opens at noon. It was made in Peru, in 1990."

    spans = claim_spans(response, ["The valve was made in Peru.", "Elephants fly."])

    assert [response[a:b] for a, b in spans] == ["It was made in Peru, in 1990."]


def test_borders_are_merged_and_counted_as_javascript_does():
    assert cut("🙂abcdef", [(2, 4), (1, 3), (6, 7)]) == [2, 5, 7, 8]


def test_a_short_piece_of_japanese_evidence_is_marked():
    context = "案内です。保証は二年間"

    assert evidence_spans(Haystack(context), ["保証は二年間で、修理は無料です。"]) == [(5, 11)]
