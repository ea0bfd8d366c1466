import pytest

from ragsynth.candidates import Passage
from ragsynth.local.vagueness import invents_a_name, says_nothing, unclear
from ragsynth.records import Chunk, Golden

TEXT = "Tolls on the Orla Bridge are set by the Harbour Board of India, over Wi-Fi."
PASSAGE = Passage(Chunk("c", "d", "h", 0, len(TEXT), TEXT), "Orla Bridge (road) > Tolls")


@pytest.mark.parametrize(
    ("question", "said"),
    [
        ("Who sets tolls on the Orla Bridge?", None),
        ("What is the Orla Bridge a part of?", None),
        ("What is a common name for the Orla Bridge?", None),
        ("Which role did the Harbour Board have in the film 'Tolls'?", None),
        ("How long does a typical Orla Bridge crossing take?", None),
        ("How much is one crossing of the Orla Bridge?", None),
        ("What happens if one of the Orla Bridge's gates fails?", None),
        ("What is the character limit on Orla signs?", None),
        ("What does the play button do in the Orla app?", None),
        ("What do India and WHO say of the Orla Bridge?", None),
        ("Who built the Orla Bridge and when?", "two things"),
        ("What is one of the Orla Bridge's tolls?", "many right answers"),
        ("What is the Orla Bridge known for?", "many right answers"),
        ("What is a unique feature of the Orla Bridge?", "many right answers"),
        ("Which toll is one of the Orla Bridge's?", "many right answers"),
        ("Where does the character cross the Orla Bridge?", "which is 'the character'"),
        ("Who pays the company in India?", "which is 'the company'"),
        ("Who sets tolls on the bridge?", "does not name Orla Bridge"),
    ],
)
def test_a_question_asks_one_thing_of_a_named_subject(question, said):
    why = unclear(Golden("id", question), PASSAGE)

    assert why is None if said is None else said in why


def test_a_heading_is_not_a_name_that_every_question_needs():
    text = "# Returns Policy\n\nParcels go back by post."
    passage = Passage(Chunk("c", "d", "h", 0, len(text), text), "Returns Policy")

    assert unclear(Golden("id", "How do I send the parcel back?"), passage) is None


@pytest.mark.parametrize(
    ("reference", "is_empty"),
    [
        ("in various countries", True),
        ("Several factors", True),
        ("it's one of the tolls", True),
        ("Some Like It Hot", False),
        ("several weeks", False),
        ("some 300 people", False),
        ("many-to-many", False),
    ],
)
def test_an_answer_that_says_nothing(reference, is_empty):
    assert says_nothing(reference) == is_empty


def test_a_name_must_come_from_the_passage():
    assert not invents_a_name(
        "Which Indian board, seen on TV and WiFi, runs the Orla Bridge?", PASSAGE
    )
    assert invents_a_name("Who sets tolls on the Orla Bridge in Vendland?", PASSAGE)
