from types import SimpleNamespace

import numpy as np
import pytest

from ragsynth.candidates import Candidate, Passage
from ragsynth.curation.anchoring import Anchors
from ragsynth.curation.bias import Traits, to_drop
from ragsynth.curation.dedup import duplicates
from ragsynth.curation.filters import apply_filters
from ragsynth.records import Chunk, Document, Evidence, Golden, digest
from ragsynth.settings.build import BuildSettings

ENGLISH = "The Orla pump may be sent back to the maker within 30 days of its delivery."
JAPANESE = "給水ポンプは納品から30日以内であれば、製造元へ返送して全額の払い戻しを受けられます。"


def dropped_by(question, reference="30 days", text=ENGLISH):
    passage = Passage(Chunk("c", "d", "h", 0, len(text), text), "Orla pump")
    rules = "language", "overlap"
    screening = SimpleNamespace(settings=BuildSettings(filters=rules))
    [done] = apply_filters([Candidate(Golden("id", question, reference), (passage,))], screening)
    return done.reject and done.reject.filter


@pytest.mark.parametrize(
    ("question", "name"),
    [
        ("How long do I have to return an Orla pump?", None),
        ("orla pump return period", None),
        ("What may be sent back to the maker within a month?", "overlap"),
        ("返品の期限はいつですか？", "language"),
    ],
)
def test_english_wording(question, name):
    assert dropped_by(question) == name


@pytest.mark.parametrize(
    ("question", "name"),
    [
        ("給水ポンプはいつまで返品できますか？", None),
        ("製造元へ返送して全額の払い戻しを受けられますか？", "overlap"),
        ("How long is the return period?", "language"),
    ],
)
def test_japanese_wording(question, name):
    assert dropped_by(question, "30日以内", JAPANESE) == name


@pytest.mark.parametrize(
    ("question", "text", "name"),
    [
        (
            "水泵的保修期是多久？",
            "本公司生产的所有水泵自交货之日起均可在三十天之内退回并获得全额退款。",
            None,
        ),
        ("How long is the warranty?", "Насос можно вернуть в течение тридцати дней.", "language"),
        (
            "How long is the warranty on a pump?",
            "Die Pumpe ist ein Gerät und wird mit der Post gesandt.",
            "language",
        ),
        ("Pumpe Garantie Dauer", "Die Pumpe ist ein Gerät und wird mit der Post gesandt.", None),
    ],
)
def test_a_question_is_in_its_passages_language(question, text, name):
    assert dropped_by(question, text=text) == name


@pytest.mark.parametrize(
    ("first", "second", "is_read"),
    [
        (("When was Orla founded?", "1990"), ("In what year did Orla start?", "in 1990"), True),
        (("When was Orla founded?", "1990"), ("In what year did Orla start?", "In 1991."), False),
        (("Who won in 2016?", None), ("Who won in 2017?", None), False),
        (("Who won in 2016?", None), ("Who won?", None), False),
        (("Is the X-200 loud?", None), ("Is the X 200 noisy?", None), True),
        (("Where is Orla based?", None), ("Where is Vend based?", None), False),
        (("Is the X-200 loud?", None), ("Is the X-300 loud?", None), False),
        (("Was ist erlaubt?", "Hunde."), ("Was ist nicht erlaubt?", "Katzen."), True),
        (("Is Plan A monthly?", "Yes"), ("Is Plan B monthly?", "Yes"), False),
        (("保証は何年ですか？", "2年"), ("保証期間はどのくらい？", "2年間"), True),
        (("2016年の優勝者は？", None), ("2017年の優勝者は？", None), False),
    ],
)
@pytest.mark.parametrize("kind", ["factoid", "unanswerable"])
def test_names_and_numbers_keep_questions_apart_and_a_judge_decides_the_rest(
    first, second, is_read, kind
):
    goldens = [Golden(str(n), *pair, question_type=kind) for n, pair in enumerate((first, second))]
    vectors = np.ones((2, 1), dtype=np.float32)

    assert duplicates(goldens, vectors, 0.8, lambda *_: True) == ({1: 0} if is_read else {})
    assert duplicates(goldens, vectors, 0.8, lambda *_: False) == {}
    assert duplicates(goldens, vectors, 0.8, lambda *_: True, settled=2) == {}


def test_the_same_wording_repeats_whatever_its_answer():
    goldens = [
        Golden("a", "When was Orla founded?", "1990"),
        Golden("b", "when was orla founded", "1991"),
    ]

    assert duplicates(goldens, np.eye(2, dtype=np.float32), 0.75, None) == {1: 0}


def test_balance_drops_only_what_pulls_the_set_away():
    copying, plain = Traits(0.9, 4, 1, 12), Traits(0.4, 1, 0, 8)

    assert to_drop(
        [plain, copying, plain, plain], [copying] * 20, vars(Traits(0.5, 1.3, 0.1, 9)), least=1
    ) == {1}


@pytest.mark.parametrize(
    ("now", "holds"),
    [
        ("Intro. Refunds are\nfree for 30 days. More.", True),
        ("- **Refunds** are free for 30 days\n- More", True),
        ("Refunds are free for 130 days.", False),
        ("Refunds are free for 3.0 days.", False),
        ("No refunds are free for 30 days.", False),
        ("Refunds are free for 30 days, unless opened.", False),
    ],
)
def test_evidence_holds_only_while_it_says_the_same(now, holds):
    old = "Refunds are free for 30 days."
    before, after = (Anchors([Document("a", "A", text, digest(text))]) for text in (old, now))
    golden = before.anchor(Golden("id", "Why?", evidence=(Evidence(1, old),), origin="generated"))

    assert bool(after.carry([golden], before).kept) == holds


def carried(old, new, quote, at=0):
    before, after = (Anchors([Document("a", "A", text, digest(text))]) for text in (old, new))
    start = old.index(quote, at)
    span = Evidence(1, quote, "a", digest(old), start, start + len(quote))
    return bool(
        after.carry([Golden("id", "Why?", evidence=(span,), origin="generated")], before).kept
    )


@pytest.mark.parametrize(("old", "new"), [("load is < 40 W", "load is > 40 W"), ("C++", "C#")])
def test_a_changed_sign_is_a_changed_fact(old, new):
    assert not carried(f"Use {old} here.", f"Use {new} here.", f"Use {old} here.")


def test_a_sentence_that_stood_twice_is_told_from_its_twin():
    quote = "The warranty lasts two years."
    old = f"# Alpha\n\n{quote}\n\n# Beta\n\n{quote}"
    new = old.replace("two", "five", 1)

    assert (carried(old, new, quote), carried(old, new, quote, at=20)) == (False, True)
