"""The filters, in order. This table drives the build, the import, the settings and the card."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

from ragsynth.candidates import Candidate
from ragsynth.curation import balancing, checks, closed_book, dedup, wording
from ragsynth.curation.screening import Screening, on_some
from ragsynth.errors import InputError
from ragsynth.settings import Settings
from ragsynth.settings.build import BuildSettings


@dataclass(frozen=True)
class Filter:
    name: str
    function: Callable[[list[Candidate], Screening], list[Candidate]]  # rejects, and keeps places
    needs: tuple[str, ...] = ()  # of: corpus, wordings, writer, judge, embedder

    def apply(self, candidates: Sequence[Candidate], screening: Screening) -> list[Candidate]:
        """The filter sees the candidates that are not yet rejected."""
        return on_some(lambda some: self.function(some, screening), candidates, _is_standing)


def _on_wording(
    name: str, fault_in: Callable[[Candidate, BuildSettings], str | None], *needs: str
) -> Filter:
    """Makes a filter of a rule. A candidate passes if one of its wordings does."""

    def screened(candidate: Candidate, settings: BuildSettings) -> Candidate:
        sound = [each for each in candidate.in_each_wording() if not fault_in(each, settings)]
        if not sound:
            return candidate.rejected(name, fault_in(candidate, settings) or "")
        return replace(sound[0], wordings=tuple(each.golden.user_input for each in sound[1:]))

    return Filter(name, lambda some, given: [screened(c, given.settings) for c in some], needs)


# The cheapest come first. `balance` chooses a wording before the checks, and thins after them.
FILTERS = (
    _on_wording("language", wording.language, "corpus"),
    _on_wording("leakage", wording.leakage),
    _on_wording("standalone", wording.standalone),
    _on_wording("overlap", wording.overlap, "corpus"),
    Filter("balance", balancing.choose_wordings, ("wordings",)),
    Filter("grounded", checks.grounded, ("judge",)),
    Filter("ambiguous", checks.ambiguous, ("corpus", "judge")),
    Filter("dedup", dedup.drop_repeats, ("embedder",)),
    Filter("balance", balancing.thin, ("wordings",)),
    Filter("closed_book", closed_book.drop_known, ("writer",)),
)
NAMES = tuple(reversed(dict.fromkeys(each.name for each in reversed(FILTERS))))


def with_filters_named(settings: Settings) -> Settings:
    """Checks the setting `filters` against the table, and spells out `default` and `none`."""
    asked = settings.build.filters
    if unknown := [name for name in asked if name not in (*NAMES, "default", "none")]:
        raise InputError(
            f"Setting 'build.filters': there is no filter '{unknown[0]}'; use {', '.join(NAMES)}, "
            "default or none"
        )
    names = tuple(name for name in NAMES if name in asked or "default" in asked)
    build = settings.build.model_copy(update={"filters": names})
    return settings.model_copy(update={"build": build})


def chosen(settings: BuildSettings, among: Collection[str] = NAMES) -> list[Filter]:
    return [each for each in FILTERS if each.name in settings.filters and each.name in among]


def apply_filters(
    candidates: list[Candidate], screening: Screening, among: Collection[str] = NAMES
) -> list[Candidate]:
    for each in chosen(screening.settings, among):
        candidates = each.apply(candidates, screening)
    return candidates


def _is_standing(candidate: Candidate) -> bool:
    return candidate.reject is None
