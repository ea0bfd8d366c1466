"""What a filter works with, besides its candidates."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from ragsynth.candidates import Candidate
from ragsynth.errors import Deferred, ModelFailure
from ragsynth.protocols import Map, Models, Stage
from ragsynth.records import Golden
from ragsynth.settings.build import BuildSettings
from ragsynth.synthesis.passages import CorpusIndex
from ragsynth.synthesis.search import Search

Step = Callable[[list[Candidate]], list[Candidate]]


@dataclass
class Screening:
    settings: BuildSettings
    index: CorpusIndex
    search: Search
    models: Models
    # It takes a description, a stage and its candidates, and hands them to the runner.
    run_batches: Callable[[str, Stage[Candidate, Candidate], list[Candidate]], list[Candidate]]
    held: list[Golden] = field(default_factory=list)  # what the set holds so far
    wanted: Counter[str] = field(default_factory=Counter)  # how many more of each type
    target: dict[str, float] = field(default_factory=dict)  # the means that `balance` aims for


def on_some(
    step: Step, candidates: Sequence[Candidate], wanted: Callable[[Candidate], bool]
) -> list[Candidate]:
    """Applies the step to the wanted candidates. All keep their places."""
    done = iter(step([candidate for candidate in candidates if wanted(candidate)]))
    return [next(done) if wanted(candidate) else candidate for candidate in candidates]


def in_groups(step: Step, candidates: list[Candidate], size: int, map: Map) -> list[Candidate]:
    """Applies a step that asks a model. A group that fails is tried again one by one."""

    def tried(group: list[Candidate]) -> list[Candidate]:
        try:
            return step(group)
        except ModelFailure as failure:
            if len(group) == 1 or isinstance(failure, Deferred):
                return [each.failed("judge", str(failure)) for each in group]
        return [done for one in group for done in tried([one])]

    groups = [candidates[at : at + size] for at in range(0, len(candidates), size)]
    return [candidate for group in map(tried, groups) for candidate in group]
