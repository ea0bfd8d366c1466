"""Scores rows that each expect a range of one metric: `python -m benchmarks.judge_rows FILE`.

A row holds a sample, `kind`, `expect_metric`, `expect_min` and `expect_max`; null expects no value.
"""

import argparse
import tempfile
from collections import Counter
from pathlib import Path

import ragsynth
from benchmarks.judge_data import read

COLUMNS = ("id", "user_input", "response", "retrieved_contexts", "reference")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    rows = read(parser.parse_args().file)
    passed = Counter()
    with tempfile.TemporaryDirectory() as outputs:
        for metric in dict.fromkeys(row["expect_metric"] for row in rows):
            own = {row["id"]: row for row in rows if row["expect_metric"] == metric}
            samples = [{name: row[name] for name in COLUMNS} for row in own.values()]
            scores = ragsynth.score(samples, metrics=metric, outputs=outputs, max_failure_share=1)
            for score in scores.itertuples():
                row = own[score.golden_id]
                if score.status != "scored":
                    unread = (row["kind"], score.status) == ("other-languages", "judge_failed")
                    is_right = unread or (row["expect_min"], score.status) == (
                        None,
                        "not_applicable",
                    )
                else:
                    low, high = row["expect_min"], row["expect_max"]
                    is_right = low is not None and low <= score.value <= high
                passed[row["kind"]] += bool(is_right)
                if not is_right:
                    print(row["id"], metric, score.status, score.value, repr(row["response"]))
    print(f"{passed.total()} of {len(rows)} pass:", dict(passed))


if __name__ == "__main__":
    main()
