import pytest

from ragsynth.text.citations import citations_in, unmarked

CONTEXTS = ["One.", "Two.", "Three."]
IDS = ["docs/fares.pdf", "kb-417", "docs/rules.md"]


@pytest.mark.parametrize(
    ("mark", "contexts"),
    [
        (" [2]", [(1,)]),
        ("[1][3]", [(0,), (2,)]),
        (" [1, 2]", [(0,), (1,)]),
        (" [2-3]", [(1,), (2,)]),
        (" [9]", [()]),
        (" [ID:0]", [(0,)]),
        (" (Source 3)", [(2,)]),
        ("<sup>2</sup>", [(1,)]),
        (" [fares.pdf]", [(0,)]),
        ("【fares.pdf†L10-L12】", [(0,)]),
        (" (Source: rules.md, p. 3)", [(2,)]),
        (" [kb-417]", [(1,)]),
        (" [kb-999]", [()]),
        (" [prices.pdf]", [()]),
    ],
)
def test_a_mark_is_taken_out_and_followed(mark, contexts):
    sentences, citations = citations_in(f"Hello. Dogs go free{mark}. Bye.", CONTEXTS, IDS)

    assert sentences == ["Hello.", "Dogs go free.", "Bye."]
    assert [(each.sentences, each.contexts) for each in citations] == [((1,), c) for c in contexts]


@pytest.mark.parametrize(
    "text",
    ["Take two (2) tablets.", "Use `rows[1]` or rows[0].", "Pick [Save].", "Edit it (a.md)."],
)
def test_other_brackets_stay(text):
    assert unmarked(text) == text


def test_a_closing_list_names_the_numbers():
    response = "Dogs go free [1].\n\nReferences:\n[1] rules.md, page 2"

    assert unmarked(response, IDS) == "Dogs go free."
    assert citations_in(response, CONTEXTS, IDS)[1][0].contexts == (2,)


def test_a_file_cannot_be_held_against_no_ids():
    assert citations_in("Dogs go free [rules.md].", CONTEXTS)[1][0].contexts is None
