"""How often the 95% intervals cover the truth, by simulation: `python -m benchmarks.ppi`."""

import argparse
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from ragsynth.analysis.clusters import Floats
from ragsynth.analysis.estimates import estimate
from ragsynth.records import Estimate, Score

ROWS = 500
JUDGED = 50
PER_DOCUMENT = 5


@dataclass(frozen=True)
class World:
    """Each claim has a hidden quality. The LLM passes it from some level; the local judge sees
    it through noise, and is too harsh."""

    truth: float  # the LLM judge's mean
    likeness: float  # the correlation of what the two judges see
    claims: int = 1
    shared: float = 0.0  # the share of the variance that a document's questions have in common

    def draw(self, random: np.random.Generator, rows: int) -> tuple[Floats, Floats]:
        common = random.normal(size=(rows // PER_DOCUMENT, 1)).repeat(PER_DOCUMENT, axis=0)
        own, noise = random.normal(size=(2, rows, self.claims))
        quality = self.shared**0.5 * common + (1 - self.shared) ** 0.5 * own
        seen = self.likeness * quality + (1 - self.likeness**2) ** 0.5 * noise
        level = ndtri(1 - self.truth)
        return ndtr(3 * (seen - level - 0.3)).mean(axis=1), (quality > level).mean(axis=1)

    def clusters(self, rows: int) -> dict[str, str]:
        return {str(row): str(row // PER_DOCUMENT) for row in range(rows)} if self.shared else {}


WORLDS = {
    "0 or 1, mean 0.7, a good local judge": World(0.7, 0.9),
    "0 or 1, mean 0.7, a fair local judge": World(0.7, 0.6),
    "0 or 1, mean 0.7, a useless local judge": World(0.7, 0.0),
    "0 or 1, mean 0.9, a good local judge": World(0.9, 0.9),
    "4 claims, mean 0.8, a good local judge": World(0.8, 0.9, claims=4),
    "12 claims, mean 0.6, a good local judge": World(0.6, 0.9, claims=12),
    "4 claims, mean 0.8, a good local judge, clustered": World(0.8, 0.9, claims=4, shared=0.3),
}


def scores(values: Floats, rows: list[int], judge: str) -> list[Score]:
    return [Score(str(row), "m", float(values[row]), "scored", None, judge, judge) for row in rows]


def summarise(found: list[Estimate], truth: float) -> str:
    low, high = np.array([(each.ci_low, each.ci_high) for each in found], dtype=float).T
    return f"{np.mean((low <= truth) & (truth <= high)):.1%} | {np.mean(high - low):.3f}"


def two_tiers(random: np.random.Generator, trials: int) -> None:
    print("| Scores | Covers | Width | The 50 alone: covers | Width |\n|---|---|---|---|---|")
    for name, world in WORLDS.items():
        alone, corrected, clusters = [], [], world.clusters(ROWS)
        for _ in range(trials):
            local, llm = world.draw(random, ROWS)
            drawn = random.choice(ROWS, JUDGED, replace=False).tolist()
            rows = scores(local, list(range(ROWS)), "local") + scores(llm, drawn, "llm")
            _, plain, ppi = estimate(rows, clusters)
            alone.append(plain)
            corrected.append(ppi)
        print(f"| {name} | {summarise(corrected, world.truth)} | {summarise(alone, world.truth)} |")


def one_judge(random: np.random.Generator, trials: int) -> None:
    print("\n| Scores | Questions | Covers | Width |\n|---|---|---|---|")
    worlds = {
        "0 or 1, mean 0.9": World(0.9, 1),
        "4 claims, mean 0.9": World(0.9, 1, claims=4),
        "4 claims, mean 0.9, clustered": World(0.9, 1, claims=4, shared=0.3),
    }
    for name, world in worlds.items():
        for rows in (20, 100):
            draws = (world.draw(random, rows)[1] for _ in range(trials))
            clusters, every = world.clusters(rows), list(range(rows))
            found = [estimate(scores(llm, every, "llm"), clusters)[0] for llm in draws]
            print(f"| {name} | {rows} | {summarise(found, world.truth)} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=2_000)
    trials = parser.parse_args().trials
    two_tiers(np.random.default_rng(0), trials)
    one_judge(np.random.default_rng(1), trials)
