import random

import pytest

from ragsynth.metrics.arithmetic import average_precision
from ragsynth.metrics.evidence import evidence_precision, evidence_recall
from ragsynth.metrics.matching import string_precision, string_recall
from ragsynth.records import Evidence, Golden, Reply, Sample, Verdict
from ragsynth.text.quotes import fold

QUOTE = "Orla pumps may be returned within 30 days of delivery, if the seal is intact."
JAPANESE = "給水ポンプは納品から30日以内であれば、封が切られていない場合に限り返品できます。"
OTHER = "The canteen serves soup on weekdays, and is closed in August."


def sample(contexts, *hops):
    evidence = tuple(Evidence(n, quote) for n, hop in enumerate(hops, 1) for quote in hop)
    return Sample(Golden("id", "Why?", evidence=evidence), Reply("", tuple(contexts)))


@pytest.mark.parametrize(
    ("relevant", "expected"),
    [([1, 0, 1], 5 / 6), ([1, 1, 0, 1], 11 / 12), ([0, 1], 0.5), ([0, 0], 0), ([], 0)],
)
def test_average_precision(relevant, expected):
    verdicts = [Verdict("context", "", bool(each)) for each in relevant]

    assert average_precision(verdicts) == pytest.approx(expected)


def test_a_similarity_of_one_half_counts_for_precision_and_not_for_recall():
    half = sample(["abcd"], ["abxy"])

    assert (string_precision(half).value, string_recall(half).value) == (1, 0)


@pytest.mark.parametrize(
    "context",
    [
        f"{OTHER * 30} {QUOTE} {OTHER * 30}",
        f"Keep the load <max at all times. {QUOTE} See Settings > Power.",
        QUOTE.upper().replace(" ", "\n  "),
        QUOTE.replace("30 days", '<b class="x">30&nbsp;days</b>'),
        QUOTE.replace("returned", "[**returned**](https://example.com/returns)"),
    ],
)
def test_evidence_is_found_whatever_surrounds_or_marks_it(context):
    found = sample([context], [QUOTE])

    assert (evidence_recall(found).value, evidence_precision(found).value) == (1, 1)


@pytest.mark.parametrize("quote", [QUOTE, JAPANESE])
def test_evidence_survives_any_chunking(quote):
    rng = random.Random(0)
    for _ in range(200):
        text = f"{OTHER[rng.randrange(40) :]} {quote} {OTHER}"
        size = rng.randrange(25, 150)
        chunks = [text[at : at + size] for at in range(0, len(text), rng.randrange(15, size + 1))]
        rng.shuffle(chunks)

        assert evidence_recall(sample(chunks, [quote])).value == 1, chunks


def test_part_of_a_quote_is_that_share_and_a_stock_phrase_is_nothing():
    assert evidence_recall(sample([f"{OTHER} {QUOTE[:40]}"], [QUOTE])).value == pytest.approx(
        0.53, abs=0.03
    )
    stock = sample(["Invoices are due within 30 days of issue."], [QUOTE])
    assert (evidence_recall(stock).value, evidence_precision(stock).value) == (0, 0)


@pytest.mark.parametrize(
    "other", [QUOTE.replace("Orla pumps", "Gift vouchers"), QUOTE.replace("30", "90")]
)
def test_another_sentence_with_the_same_boilerplate_is_not_the_evidence(other):
    assert evidence_recall(sample([f"{OTHER} {other} {OTHER}"], [QUOTE])).value == 0
    assert evidence_recall(
        sample([f"{other} {OTHER}"], [f"{QUOTE} {OTHER}"])
    ).value == pytest.approx(0.45, abs=0.03)


def test_a_title_before_each_chunk_and_a_mark_within_hide_nothing():
    chunks = [f"Returns\n{QUOTE[:24]}", f"Returns\n{QUOTE[24:]}"]
    marked = f"{OTHER} {QUOTE[:48]} [note 4] {QUOTE[48:]}"

    assert evidence_recall(sample(chunks, [QUOTE])).value == 1
    assert evidence_recall(sample([marked], [QUOTE])).value > 0.6


def test_hops_are_averaged_and_alternatives_take_the_best():
    assert evidence_recall(sample([QUOTE], [JAPANESE, QUOTE], [OTHER])).value == 0.5


def test_recall_can_be_cut_at_a_rank_or_a_budget():
    late = sample([OTHER, QUOTE], [QUOTE])

    assert evidence_precision(late).value == 0.5
    assert [evidence_recall(late, rank=rank).value for rank in (1, 2)] == [0, 1]
    assert [evidence_recall(late, budget=size).value for size in (len(OTHER), 200)] == [0, 1]


def test_ascii_text_folds_as_any_other_does():
    rng = random.Random(0)
    for _ in range(3000):
        text = "".join(rng.choices("aB3 7.,:/-_<>=+#%$()\n", k=rng.randrange(8)))

        assert fold(text) + "é" == fold(text + " é"), text
