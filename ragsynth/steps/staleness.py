from ragsynth.records import GoldenSet
from ragsynth.settings import Settings


def warn_if_stale(golden_set: GoldenSet, settings: Settings) -> None:
    pass
