"""Whether a set's evidence still stands in its corpus."""

from ragsynth.curation.anchoring import Anchors, Carried
from ragsynth.errors import InputError
from ragsynth.pipeline import ingest
from ragsynth.progress import log
from ragsynth.records import Corpus, GoldenSet
from ragsynth.settings import Settings
from ragsynth.store.store import Store, open_store


def carried_over(store: Store, golden_set: GoldenSet, corpus: Corpus) -> Carried:
    return Anchors(corpus.documents).carry(golden_set.goldens, Anchors(store.documents(golden_set)))


def count_stale(golden_set: GoldenSet, settings: Settings) -> int:
    """Returns 0 also where the corpus is not on this machine, as in CI with a committed set."""
    if not (place := ingest.corpus_of(golden_set, open_store(settings))):
        return 0
    try:
        corpus = ingest.read(place, settings)
    except InputError as error:
        log.warning("Cannot tell whether the set is up to date. %s", error)
        return 0
    carried = carried_over(open_store(settings), golden_set, corpus)
    return len(carried.retired) + len(carried.adrift)


def warn_if_stale(golden_set: GoldenSet, settings: Settings) -> None:
    if stale := count_stale(golden_set, settings):
        log.warning(
            "The set is stale: the evidence of %d of its %d goldens is no longer in the corpus, so "
            "a drop may be the documents' doing. Run `ragsynth refresh %s`.",
            stale,
            len(golden_set.goldens),
            golden_set.name,
        )
