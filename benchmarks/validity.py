"""Does a built set rank twelve retrievers as real questions do?

    python -m benchmarks.validity DATA qed-nq --size 200 --outputs DIR
    python -m benchmarks.validity DATA covid-qa --size 100 --documents 20 --outputs DIR

The build gets the corpus alone. Run it again with the same DIR and the set is reused.
"""

import argparse
import json
import logging
import time
from itertools import combinations
from pathlib import Path

import numpy as np
from scipy.stats import kendalltau, sem

import ragsynth
from benchmarks.retrievers import NAMES, Retrievers
from ragsynth.store.store import Store
from ragsynth.text.terms import stems

RESAMPLES = 2000


def lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def answers_of(golden):
    """The middle of each alternative for the golden's longest hop."""
    hop = max(golden.hops, key=lambda spans: len(spans[0].quote))
    return [(span.doc_id, (span.start_char + span.end_char) // 2) for span in hop]


def asks_its_title(question, title):
    """Whether it has no content word but the title's, and those that ask for a definition."""
    return set(stems(question)) <= set(stems(f"{title} mean meaning definition define term"))


def same_order(hits, real):
    """Of the pairs of retrievers that real questions separate at 95%, those in the same order."""
    pairs = [
        (real[:, a] - real[:, b], hits[:, a] - hits[:, b]) for a, b in combinations(range(12), 2)
    ]
    apart = [(people, ours) for people, ours in pairs if abs(people.mean()) > 1.96 * sem(people)]
    return sum(people.mean() * ours.mean() > 0 for people, ours in apart), len(apart)


def row(name, hits, real, rng):
    def resampled(rows):
        return rows[rng.integers(len(rows), size=len(rows))].mean(axis=0)

    taus = [kendalltau(resampled(hits), resampled(real))[0] for _ in range(RESAMPLES)]
    low, high = np.nanpercentile(taus, [2.5, 97.5])
    rates, truth = hits.mean(axis=0), real.mean(axis=0)
    lead = 100 * (rates[2::4].mean() - rates[0::4].mean())
    larger = 100 * (rates[8:].mean() - rates[:4].mean())
    same, apart = same_order(hits, real)
    return (
        f"| {name} | {len(hits)} | {kendalltau(rates, truth)[0]:.2f} ({low:.2f} to {high:.2f}) "
        f"| {same} of {apart} | {lead:+.1f} | {larger:+.1f} |"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("corpus")
    parser.add_argument("--size", type=int, required=True)
    parser.add_argument("--documents", type=int, help="use only the first so many")
    parser.add_argument("--outputs", type=Path, required=True)
    parser.add_argument("--mix", default="", help="else the default")
    given = parser.parse_args()
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("ragsynth").setLevel(logging.INFO)

    folder = given.data / "qa" / given.corpus
    documents = lines(folder / "corpus.jsonl")[: given.documents]
    corpus = given.outputs / f"{given.corpus}.jsonl"
    corpus.parent.mkdir(parents=True, exist_ok=True)
    corpus.write_text("".join(json.dumps(document) + "\n" for document in documents))
    store = Store(given.outputs)
    if not store.versions(given.corpus):
        started, build = time.process_time(), {"mix": given.mix}
        ragsynth.build(corpus, given.corpus, given.size, outputs=given.outputs, build=build)
        print(f"{(time.process_time() - started) / given.size:.1f} CPU seconds a golden")
    built = Store(given.outputs).golden_set(given.corpus).goldens

    titles = {document["doc_id"]: document["title"] for document in documents}
    asked = [each for each in lines(folder / "questions.jsonl") if each["doc_id"] in titles]
    retrievers = Retrievers(documents, given.outputs / "vectors")
    real = retrievers.hits(
        [each["user_input"] for each in asked], [[(e["doc_id"], e["start"])] for e in asked]
    )
    places, homes = list(map(answers_of, built)), [titles[g.evidence[0].doc_id] for g in built]
    hits = {
        "built": retrievers.hits([golden.user_input for golden in built], places),
        "title only": retrievers.hits(homes, places),
    }

    rng = np.random.default_rng(0)
    print("| Questions | n | Tau (95%) | Same order | Dense less BM25 | 1,000 less 250 |")
    print("|---|---|---|---|---|---|")
    for name, found in hits.items():
        print(row(name, found, real, rng))
    drawn, rest = np.split(rng.permutation(real), [given.size])
    print(row(f"people's, against the other {len(rest)}", drawn, rest, rng))
    print(row("people's, all", real, real, rng))
    for name, found in {"people's": real, **hits}.items():
        print(name, dict(zip(NAMES, found.mean(axis=0).round(2).tolist(), strict=True)))
    bare = sum(map(asks_its_title, (golden.user_input for golden in built), homes))
    evidence = np.median([len("".join(golden.reference_contexts)) for golden in built])
    words = np.median([len(golden.reference.split()) for golden in built])
    print(
        f"{bare} ask what their title is. "
        f"Medians: evidence {evidence} characters, reference {words} words"
    )


if __name__ == "__main__":
    main()
