from dataclasses import replace

import pytest

from ragsynth.curation.review import reviewed
from ragsynth.records import Evidence, Golden, golden_id
from ragsynth.sheets import golden_rows, goldens_from_rows

ASKED, ANSWER = "How do I pay?", "By card, each month."
FACTS, HOPS = ("You pay by card.", "You pay monthly."), (1, 2)
SPANS = (Evidence(1, "Cards only", "a.md", "h", 0, 10), Evidence(2, "Monthly", "b.md", "i", 0, 7))
BUILT = Golden(golden_id(ASKED, ANSWER), ASKED, ANSWER, SPANS, key_facts=FACTS, key_fact_hops=HOPS)
HASH = ("key_facts_hash",)


def imported(golden, is_known, without=(), **cells):
    row = {k: v for k, v in (golden_rows([golden])[0] | cells).items() if k not in without}
    return reviewed(goldens_from_rows([row]), [golden] if is_known else [])[0]


@pytest.mark.parametrize("is_known", [True, False])
@pytest.mark.parametrize("origin", ["generated", "asked", "imported"])
@pytest.mark.parametrize(
    ("cells", "facts", "hops"),
    [
        ({}, FACTS, HOPS),
        ({"user_input": "How is it paid?"}, FACTS, HOPS),
        ({"reference": "In cash."}, (), ()),
        ({"reference": "In cash.", "key_facts": ["Cash.", "Only."]}, ("Cash.", "Only."), ()),
        ({"key_facts": FACTS[::-1]}, FACTS[::-1], ()),
        ({"reference_contexts": ["Monthly", "Cards only"]}, FACTS, ()),
        ({"reference_contexts": ["Cards only"]}, FACTS, ()),
        ({"reference_contexts": ["Cards only", "Monthly", "More"]}, FACTS, HOPS),
    ],
)
def test_key_facts_last_as_long_as_they_hold(is_known, origin, cells, facts, hops):
    golden = imported(replace(BUILT, origin=origin), is_known, **cells)
    assert (golden.key_facts, golden.key_fact_hops) == (facts, hops)


@pytest.mark.parametrize(("origin", "is_known"), [("asked", False), ("imported", True)])
def test_an_edited_reference_shows_without_the_hash(origin, is_known):
    golden = imported(replace(BUILT, origin=origin), is_known, HASH, reference="In cash.")
    assert (golden.key_facts, golden.origin) == ((), "edited")


def test_lost_columns_come_from_the_earlier_version():
    lost = ("key_facts", "key_fact_hops", *HASH, "evidence", "reference_contexts")
    assert imported(BUILT, True, lost) == BUILT


@pytest.mark.parametrize("is_known", [True, False])
@pytest.mark.parametrize(
    ("reference", "cells"),
    [(ANSWER, {"reference_contexts": "Cards only"}), (None, {"reference": ANSWER})],
)
def test_filling_a_cell_settles_the_review(is_known, reference, cells):
    tags = {"review": "nothing found", "team": "billing"}
    flagged = Golden(golden_id(ASKED, reference), ASKED, reference, origin="asked", tags=tags)
    assert imported(flagged, is_known) == flagged
    golden = imported(flagged, is_known, **cells)
    assert (golden.origin, golden.tags) == ("edited", {"team": "billing"})
