"""Prints fifty goldens at random for labelling. It first builds the set, if DIR lacks it.

python -m benchmarks.set_sample NAME --outputs DIR [--corpus CORPUS] [--size N]
"""

import argparse
import logging
import random
import time
from pathlib import Path

import ragsynth
from ragsynth.store.store import Store


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name")
    parser.add_argument("--outputs", type=Path, required=True)
    parser.add_argument("--corpus", type=Path)
    parser.add_argument("--size", type=int, default=50)
    given = parser.parse_args()
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("ragsynth").setLevel(logging.INFO)

    if not Store(given.outputs).versions(given.name):
        started = time.process_time()
        ragsynth.build(given.corpus, given.name, given.size, outputs=given.outputs)
        print(f"{(time.process_time() - started) / given.size:.1f} CPU seconds a golden")
    goldens = Store(given.outputs).golden_set(given.name).goldens
    for number, golden in enumerate(random.Random(0).sample(goldens, min(50, len(goldens))), 1):
        source = golden.evidence[0].doc_id if golden.evidence else None
        print(f"{number}. [{golden.question_type}, {golden.tags.get('made_from')}, {source}]")
        print(f"Question: {golden.user_input}\nReference: {golden.reference}")
        print("Evidence:", " […] ".join(golden.reference_contexts), end="\n\n")


if __name__ == "__main__":
    main()
