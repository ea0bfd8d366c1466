"""A set's quality card: the funnel by filter, coverage, and each bias before and after."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from ragsynth.candidates import CHIT_CHAT
from ragsynth.curation.bias import golden_traits, mean_of, overlap_spread
from ragsynth.curation.filters import NAMES
from ragsynth.records import REVIEW, Golden, Measure, QuestionType, Reject
from ragsynth.synthesis.answering import NO_ANSWER
from ragsynth.synthesis.asking import MADE_FROM
from ragsynth.synthesis.passages import CorpusIndex
from ragsynth.synthesis.real_queries import PRIVATE, TIMES_ASKED

_ORDER = ("writer", NO_ANSWER, CHIT_CHAT, *NAMES, "judge", "follow_up", "surplus")
_THIRDS = ("first", "middle", "last")


def funnel(kept: int, rejects: Sequence[Reject]) -> Iterator[Measure]:
    dropped = Counter(reject.filter for reject in rejects)
    left = kept + len(rejects)
    yield Measure("funnel", "all", left, kept)
    for name in sorted(dropped, key=lambda name: _ORDER.index(name) if name in _ORDER else -1):
        yield Measure("funnel", name, left, left - dropped[name])
        left -= dropped[name]


def coverage(goldens: Sequence[Golden], index: CorpusIndex) -> Iterator[Measure]:
    """`before` is what the corpus has, and `after` what the set touches."""
    spans = [hop[0] for golden in goldens for hop in golden.hops]
    homes = [(span, home) for span in spans if (home := index.around(span))]
    sections = {(chunk.doc_id, chunk.heading) for chunk in index.corpus.chunks}
    touched = {(home.chunk.doc_id, home.chunk.heading) for _, home in homes}
    yield Measure("coverage", "documents", len(index.documents), len({d for d, _ in touched}))
    yield Measure("coverage", "sections", len(sections), len(touched))
    thirds = Counter(
        3 * ((span.start_char or 0) + len(span.quote) // 2) // len(text)
        for span, home in homes
        if (text := index.documents[home.chunk.doc_id].text)
    )
    for at, name in enumerate(_THIRDS if homes else ()):
        yield Measure(
            "coverage", f"share in a document's {name} third", None, thirds[at] / len(homes)
        )


def bias(
    raw: Sequence[Golden],
    goldens: Sequence[Golden],
    index: CorpusIndex,
    target: Mapping[str, float],
) -> Iterator[Measure]:
    before, after = (
        [traits for golden in some if (traits := golden_traits(golden, index))]
        for some in (raw, goldens)
    )
    means = mean_of(before), mean_of(after)
    for name in ("overlap", "borrowed", "copies", "length") if after else ():
        first, last = (getattr(mean, name, None) for mean in means)
        yield Measure("bias", name, first, last, target.get(name))
    if after:
        yield Measure("bias", "overlap_spread", overlap_spread(before), overlap_spread(after))


def kinds(
    raw: Sequence[Golden],
    goldens: Sequence[Golden],
    mix: Mapping[QuestionType, float],
    query_share: float | None,
) -> Iterator[Measure]:
    def share(some: Sequence[Golden], field: str, value: str) -> float | None:
        return sum(getattr(each, field) == value for each in some) / len(some) if some else None

    aims: dict[str, float] = {kind: part / sum(mix.values()) for kind, part in mix.items()}
    for kind in dict.fromkeys([*aims, *(golden.question_type for golden in goldens)]):
        before, after = (share(some, "question_type", kind) for some in (raw, goldens))
        yield Measure("mix", kind, before, after, aims.get(kind))
    before, after = (share(some, "style", "query") for some in (raw, goldens))
    yield Measure("mix", "terse queries", before, after, query_share)


def origins(goldens: Sequence[Golden]) -> Iterator[Measure]:
    """Says how the goldens were made, and what real queries showed."""
    for tag in (MADE_FROM, "closed_book"):
        for value, count in sorted(Counter(g.tags[tag] for g in goldens if tag in g.tags).items()):
            yield Measure(tag, value, after=count)
    asked = [golden for golden in goldens if golden.origin == "asked"]
    gaps = [golden for golden in asked if not golden.answerable]
    outcomes = {
        "answered": sum(bool(golden.reference) for golden in asked),
        "unanswerable": len(gaps),
        "to review": sum(REVIEW in golden.tags for golden in asked),
    }
    yield from (Measure("queries", name, after=n) for name, n in outcomes.items() if asked)
    for golden in gaps:
        times = golden.tags.get(TIMES_ASKED, "")
        yield Measure("gap", golden.user_input, after=int(times) if times.isdecimal() else None)
    for kinds, count in Counter(g.tags[PRIVATE] for g in asked if PRIVATE in g.tags).items():
        yield Measure(PRIVATE, kinds, after=count)
