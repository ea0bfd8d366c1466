"""False alarms and power of the regression gate, by simulation: `python -m benchmarks.gate`."""

import argparse
from itertools import product

import numpy as np

from ragsynth.analysis.clusters import Codes, Floats
from ragsynth.analysis.gate import Change, Pairs, decide
from ragsynth.analysis.ppi import corrected_pairs
from ragsynth.settings.gates import CompareSettings

SPREAD = 0.30  # of the per-question difference between two systems
METRICS = 4
PER_DOCUMENT = 5
SHARED = 0.3  # the share of that variance that a document's questions have in common
SIZES = (30, 50, 100, 300)
SETTINGS = CompareSettings()


def normal(random: np.random.Generator, size: int) -> tuple[Floats, Codes]:
    return random.normal(0, SPREAD, (METRICS, size)), np.arange(size)


def clustered(random: np.random.Generator, size: int) -> tuple[Floats, Codes]:
    codes = random.integers(size // PER_DOCUMENT, size=size)
    common = random.normal(0, SPREAD * SHARED**0.5, (METRICS, size // PER_DOCUMENT))
    own = random.normal(0, SPREAD * (1 - SHARED) ** 0.5, (METRICS, size))
    return common[:, codes] + own, codes


def flips(random: np.random.Generator, size: int) -> tuple[Floats, Codes]:
    """Scores of 0 or 1: most questions stay as they were, and a few flip."""
    chance = SPREAD**2 / 2
    moves = random.choice([-1.0, 0.0, 1.0], (METRICS, size), p=[chance, 1 - 2 * chance, chance])
    return moves, np.arange(size)


def statuses(differences: Floats, codes: Codes) -> list[str]:
    # The gate looks at differences alone, so the base can be anything.
    base = np.zeros(len(codes))
    family = [Pairs(str(at), base, new, codes) for at, new in enumerate(differences)]
    return [change.status for change in decide(family, SETTINGS)]


def false_alarms(random: np.random.Generator, trials: int) -> None:
    print("| Differences | Questions | The gate | The plain rule |\n|---|---|---|---|")
    for draw in (normal, clustered, flips):
        for size in SIZES:
            gate = plain = 0
            for _ in range(trials):
                differences, codes = draw(random, size)
                gate += "regressed" in statuses(differences, codes)
                plain += bool((differences.mean(axis=1) <= -SETTINGS.tolerance).any())
            print(f"| {draw.__name__} | {size} | {gate / trials:.1%} | {plain / trials:.1%} |")


def power(random: np.random.Generator, trials: int) -> None:
    print("\n| Questions | A drop of 0.10 is caught | No change passes --strict |\n|---|---|---|")
    for size in (50, 100, 300, 500, 1000):
        caught = passed = 0
        for _ in range(trials):
            differences, codes = normal(random, size)
            passed += set(statuses(differences, codes)) <= {"unchanged", "improved"}
            differences[0] -= 0.10
            caught += statuses(differences, codes)[0] == "regressed"
        print(f"| {size} | {caught / trials:.1%} | {passed / trials:.1%} |")


def lost_documents(random: np.random.Generator, trials: int) -> None:
    """Three documents of ten fall out of the index, and the other questions stay as they were."""
    print(
        "\n| Base recall | Four questions a document | Documents drawn at random |\n|---|---|---|"
    )
    for recall in (0.9, 0.7):
        caught = [0, 0]
        for _ in range(trials):
            for at, codes in enumerate((np.arange(40) // 4, random.integers(10, size=40))):
                lost = (random.random(40) < recall) & (codes < 3)
                # Precision falls with recall, and two more metrics move by chance.
                differences = np.vstack([-1.0 * lost, -0.8 * lost, normal(random, 40)[0][:2]])
                caught[at] += statuses(differences, codes)[0] == "regressed"
        print(f"| {recall} | {caught[0] / trials:.1%} | {caught[1] / trials:.1%} |")


def two_tier(random: np.random.Generator, size: int, moved: float) -> tuple[Change, Change, float]:
    """Returns the corrected change, the cheap judge's own, and the true one.

    The cheap judge passes 40% of the new run's bad answers, but only 10% of the base's.
    """
    base = random.random(size) < 0.8
    redrawn = random.random(size) < moved
    truth = np.column_stack([base, np.where(redrawn, random.random(size) < 0.6, base)])
    luck = random.random((size, 1))
    cheap = np.where(truth, luck > 0.05, luck < [0.1, 0.4]).astype(float)
    judged = random.permutation(size) < size // 10
    rows = corrected_pairs(cheap, truth[judged].astype(float), judged)
    corrected, plain = (
        decide([Pairs("m", *pairs.T, np.arange(size), judged=count)], SETTINGS)[0]
        for pairs, count in ((rows, size // 10), (cheap, None))
    )
    return corrected, plain, -0.2 * moved


def coverage(random: np.random.Generator, trials: int) -> None:
    print(
        "\n| Questions | Answers that change | Corrected | Cheap judge alone |\n|---|---|---|---|"
    )
    for size, moved in product((500, 2000), (0.0, 0.1, 0.5, 1.0)):
        draws = [two_tier(random, size, moved) for _ in range(trials)]
        covers = np.mean(
            [[c.ci_low <= true <= c.ci_high for c in both] for *both, true in draws], 0
        )
        print(f"| {size} | {moved:.0%} | {covers[0]:.1%} | {covers[1]:.1%} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=10_000)
    trials = parser.parse_args().trials
    false_alarms(np.random.default_rng(0), trials)
    power(np.random.default_rng(1), trials)
    lost_documents(np.random.default_rng(2), trials)
    coverage(np.random.default_rng(3), trials)
