"""`build --from-queries` on real search queries, a quarter of whose pages are taken away.

python -m benchmarks.from_queries DATA --outputs DIR
"""

import argparse
import json
import logging
import random
from pathlib import Path

import ragsynth
from benchmarks.dedup import rate
from benchmarks.validity import lines
from ragsynth.store.store import Store


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--outputs", type=Path, required=True)
    parser.add_argument("--size", type=int, default=200)
    parser.add_argument("--skip", type=int, default=400, help="queries left for tuning")
    given = parser.parse_args()
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("ragsynth").setLevel(logging.INFO)

    folder = given.data / "qa" / "qed-nq"
    one_a_page = list({row["doc_id"]: row for row in lines(folder / "questions.jsonl")}.values())
    random.Random(0).shuffle(one_a_page)
    asked = one_a_page[given.skip :][: given.size]
    gone, kept = asked[: len(asked) // 4], asked[len(asked) // 4 :]
    removed = {row["doc_id"] for row in gone}
    given.outputs.mkdir(parents=True, exist_ok=True)
    corpus, queries = given.outputs / "corpus.jsonl", given.outputs / "queries.txt"
    pages = (row for row in lines(folder / "corpus.jsonl") if row["doc_id"] not in removed)
    corpus.write_text("".join(json.dumps(page) + "\n" for page in pages))
    queries.write_text("\n".join(sorted(row["user_input"] for row in asked)))
    ragsynth.build(corpus, "asked", outputs=given.outputs, build={"from_queries": queries})
    goldens = {g.user_input: g for g in Store(given.outputs).golden_set("asked").goldens}

    def spans(row):
        return goldens[row["user_input"]].evidence if row["user_input"] in goldens else ()

    def is_found(row):
        return any(
            s.doc_id == row["doc_id"] and s.start_char < row["end"] and row["start"] < s.end_char
            for s in spans(row)
        )

    called = {query for query, golden in goldens.items() if not golden.answerable}
    print("Evidence overlaps people's answer:", rate(sum(map(is_found, kept)), len(kept)))
    print("Other evidence:", sum(bool(spans(row)) and not is_found(row) for row in kept))
    print("No answer, with the page gone:", rate(sum(not spans(row) for row in gone), len(gone)))
    right = sum(row["user_input"] in called for row in gone)
    print("Page gone, of those called unanswerable:", rate(right, len(called)))
    print("To review:", sum("review" in golden.tags for golden in goldens.values()))


if __name__ == "__main__":
    main()
