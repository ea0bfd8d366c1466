"""The filters, in order. This table drives the build, the import, the settings and the card."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial

from ragsynth.candidates import Candidate
from ragsynth.curation import balancing, checks, closed_book, dedup, wording
from ragsynth.curation.screening import Screening, on_some
from ragsynth.errors import InputError
from ragsynth.progress import log
from ragsynth.settings import Settings
from ragsynth.settings.build import BuildSettings


@dataclass(frozen=True)
class Filter:
    name: str
    function: Callable[[list[Candidate], Screening], list[Candidate]]  # rejects, and keeps places
    needs: tuple[str, ...] = ()  # of: corpus, build, writer, judge, embedder
    on_real_queries: bool = True

    def apply(self, candidates: Sequence[Candidate], screening: Screening) -> list[Candidate]:
        """The filter sees the candidates that are not yet rejected."""

        def is_seen(each: Candidate) -> bool:
            return each.reject is None and (self.on_real_queries or each.golden.origin != "asked")

        return on_some(lambda some: self.function(some, screening), candidates, is_seen)


def _by_rule(name: str, fault_in: Callable[[Candidate, BuildSettings], str | None]) -> Filter:
    def screened(some: list[Candidate], screening: Screening) -> list[Candidate]:
        faults = ((each, fault_in(each, screening.settings)) for each in some)
        return [each.rejected(name, fault) if fault else each for each, fault in faults]

    return Filter(name, screened, ("corpus",), on_real_queries=False)


def _by_judge(name: str, *needs: str) -> Filter:
    return Filter(name, partial(checks.by_judge, name), ("judge", *needs))


# The cheapest come first.
FILTERS = (
    _by_rule("language", wording.language),
    _by_rule("overlap", wording.overlap),
    _by_judge("standalone"),
    _by_judge("leakage"),
    _by_judge("grounded"),
    _by_judge("ambiguous", "corpus"),
    Filter("dedup", dedup.drop_repeats, ("embedder",)),
    Filter("balance", balancing.thin, ("build",), on_real_queries=False),
    Filter("closed_book", closed_book.mark_known, ("writer", "judge")),
)
NAMES = tuple(each.name for each in FILTERS)


def with_filters_named(settings: Settings) -> Settings:
    """Checks the setting `filters` against the table, and spells out `default` and `none`."""
    asked = settings.build.filters
    if unknown := [name for name in asked if name not in (*NAMES, "default", "none")]:
        raise InputError(
            f"Setting 'build.filters': there is no filter '{unknown[0]}'; use {', '.join(NAMES)}, "
            "default or none"
        )
    if "max_leakage" in settings.build.model_fields_set:
        log.warning("Setting 'build.max_leakage' has no effect: the judge decides what leaks.")
    named: dict[str, object] = {
        "filters": tuple(n for n in NAMES if n in asked or "default" in asked)
    }
    if "closed_book" in asked and settings.build.closed_book_match is None:
        named["closed_book_match"] = closed_book.USUAL_MATCH
    return settings.model_copy(update={"build": settings.build.model_copy(update=named)})


def chosen(settings: BuildSettings, among: Collection[str] = NAMES) -> list[Filter]:
    return [each for each in FILTERS if each.name in settings.filters and each.name in among]


def apply_filters(
    candidates: list[Candidate], screening: Screening, among: Collection[str] = NAMES
) -> list[Candidate]:
    for each in chosen(screening.settings, among):
        candidates = each.apply(candidates, screening)
    return candidates
