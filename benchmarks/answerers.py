"""Does `correctness` order four answerers as designed? `python -m benchmarks.answerers DIR NAME`

Each question joins two goldens of a built set, so that every answer has halves.
"""

import argparse
import re
import tempfile
from pathlib import Path

import ragsynth
from ragsynth.store.store import Store


def falsified(text):
    """Changes a number, or else negates. Returns None where neither can be done by rule."""
    changed = re.sub(r"(?<![\w/.-])\d+\b", lambda number: str(int(number[0]) + 3), text, count=1)
    if changed == text:
        changed = re.sub(r"\b(is|are|can|should|will) (?!not)", r"\1 not ", text, count=1)
    return None if changed == text else changed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("outputs", type=Path)
    parser.add_argument("name")
    given = parser.parse_args()
    goldens = [g for g in Store(given.outputs).golden_set(given.name).goldens if g.key_facts]
    pairs = [
        (a, b) for a, b in zip(goldens[::2], goldens[1::2], strict=False) if falsified(b.reference)
    ]
    answerers = {
        "whole": lambda a, b: f"Certainly. {a.reference} {b.reference} I hope that helps.",
        "half": lambda a, b: f"Certainly. {a.reference}",
        "one wrong fact": lambda a, b: f"Certainly. {a.reference} {falsified(b.reference)}",
        "refusal": lambda a, b: "I could not find that in the documents.",
    }
    with tempfile.TemporaryDirectory() as outputs:
        for name, answer in answerers.items():
            rows = [
                {"user_input": f"{a.user_input} {b.user_input}", "response": answer(a, b)}
                | {"reference": f"{a.reference} {b.reference}"}
                | {"key_facts": [*a.key_facts, *b.key_facts]}
                for a, b in pairs
            ]
            values = ragsynth.score(rows, metrics="correctness", outputs=outputs)["value"]
            print(f"{name}: {values.mean():.2f} over {values.count()} questions")


if __name__ == "__main__":
    main()
