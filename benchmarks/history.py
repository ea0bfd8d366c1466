"""`ragsynth sql` as a whole process, on 500 runs of 1,000 questions.

python -m benchmarks.history
"""

import re
import subprocess
import sys
import tempfile
import time
from datetime import timedelta
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

import ragsynth

RUNS, QUESTIONS = 500, 1000
QUERIES = {
    "the weekly trend of docs/sql.md": re.findall(
        r"```sql\n(.*?)```", (Path(__file__).parents[1] / "docs/sql.md").read_text(), re.S
    )[0],
    "the same from every score": """SELECT date_trunc('week', started_at), metric, avg(value)
        FROM scores JOIN runs USING (run_id) GROUP BY ALL""",
}


def fill(outputs):
    """One real run, copied under other ids and dates."""
    rows = [
        {
            "question": f"What is part {n}?",
            "contexts": [f"Part {n + n % 3} is a valve of brass."],
            "reference_contexts": [f"Part {n} is a valve of brass."],
        }
        for n in range(QUESTIONS)
    ]
    ragsynth.score(rows, metrics="fast", outputs=outputs)
    for path in list(outputs.glob("*/*.parquet")):
        table = pq.read_table(path)
        for day in range(1, RUNS):
            copy = table.set_column(0, "run_id", pa.array([f"run{day}"] * len(table)))
            if (at := table.schema.get_field_index("started_at")) >= 0:
                copy = copy.set_column(at, "started_at", pc.subtract(table[at], timedelta(day)))
            pq.write_table(copy, path.with_stem(f"run{day}"), compression="zstd")


def main():
    with tempfile.TemporaryDirectory() as folder:
        fill(Path(folder))
        print(ragsynth.sql("SELECT count(*) AS scores FROM scores", outputs=folder))
        for name, query in QUERIES.items():
            times = []
            for _ in range(3):
                started = time.perf_counter()
                command = [sys.executable, "-m", "ragsynth", "sql", query, "--outputs", folder]
                subprocess.run(command, check=True, capture_output=True)
                times.append(time.perf_counter() - started)
            print(f"{name}: {sorted(times)[1]:.2f} s")


if __name__ == "__main__":
    main()
