from collections import Counter
from itertools import islice

import pytest

from ragsynth.corpus import read_corpus
from ragsynth.settings.corpus import CorpusSettings
from ragsynth.synthesis.facts import facts
from ragsynth.synthesis.passages import CorpusIndex
from ragsynth.text.sentences import uncited
from tests.support.scripted_writer import documents, write_corpus


def askable(text, topic="Orla"):
    return [text[slice(*span)] for _, span in facts(text, topic)]


@pytest.mark.parametrize(
    "text",
    [
        "Installing the pump correctly ........ 12",
        "Copyright © 2020 Orla Pumps Limited. All rights reserved.",
        "Valve wear in small pumps, Journal of Pumps 12(3): 45-67.",
        "# Installing the pump correctly in cold weather and in warm",
        "Getting started with pumps",
        "Authors: Orla Research Group and the Vend Pump Society, 2020.",
        "The following parts come with every pump:",
        "```\nStart the pump with this long command now.\n```",
    ],
)
def test_there_is_nothing_to_ask(text):
    assert askable(text) == []


def test_a_reference_list_is_passed_over():
    text = "Small pumps wear out quickly in winter."

    assert (askable(text), askable(text, "Orla > 7. References")) == ([text], [])


@pytest.mark.parametrize("topic", ["Index", "Orla > Reference"])
def test_a_front_page_and_a_reference_manual_are_not(topic):
    assert askable("Small pumps wear out quickly in winter.", topic)


@pytest.mark.parametrize(
    "text",
    [
        "In 1931, the bridge opened to traffic.",
        "We refund unused pumps within 40 days.",
        "Orla deletes the data after 90 days.",
        "Orla has offices in Austin, Texas; Portland, Oregon; and Boston.",
        "Orla adds Vitamin A, Vitamin C, and zinc.",
    ],
)
def test_a_plain_fact_is_a_good_one(text):
    assert facts(text, "Orla")[0][0] >= 0.6


def test_a_sentence_that_points_back_or_answers_brings_the_one_before():
    assert askable("Can I return it?\nYes, within 30 days.") == [
        "Can I return it?\nYes, within 30 days."
    ]
    assert askable("Meet Orla. It weighs four kilograms empty.") == [
        "Meet Orla. It weighs four kilograms empty."
    ]


def test_a_plain_fact_outranks_a_guess_and_a_line_among_methods():
    def merit(text):
        return facts(text, "Orla")[0][0]

    plain = "Orla valves wear out in 3 years."

    assert merit(plain) > merit("Orla valves might wear out in 3 years.")
    assert merit(plain) > merit(f"{plain} We tested forty valves. Samples were washed twice.")
    assert merit("Valves wear out quickly [3].") == merit("Valves wear out quickly.")


def test_citation_marks_are_cut():
    assert uncited("Valves wear [3] , [4-6] in 2 years [7, 8].") == "Valves wear in 2 years."
    assert uncited(plain := "Set argv[1] in the range [1, 5], or to [0, 2].") == plain


@pytest.mark.parametrize("seed", range(5))
def test_every_beginning_of_the_order_is_spread(tmp_path, seed):
    footer = "\nOrla Pumps Limited makes no promise about anything written here.\n"
    texts = {name: text + footer for name, text in documents(10, facts=3).items()}
    library = CorpusIndex(read_corpus(write_corpus(tmp_path, texts), CorpusSettings()))

    first = Counter(passage.chunk.doc_id for passage in islice(library.spread(seed), 20))
    assert set(first.values()) == {2}
    everything = [passage.fact for passage in library.spread(seed)]
    assert len(everything) == len(set(everything)) == 30
