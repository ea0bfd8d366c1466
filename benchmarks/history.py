"""`ragsynth sql` as a whole process, on 500 runs of 1,000 questions, in a folder and in a bucket.

    python -m benchmarks.history

The bucket is moto's, with 20 ms added to each request.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path
from statistics import median

import boto3
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

import ragsynth
from tests.support.s3_server import s3_server

RUNS, QUESTIONS = 500, 1000
LATENCY = 0.02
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


def seconds(query, outputs):
    started = time.perf_counter()
    command = [sys.executable, "-m", "ragsynth", "sql", query, "--outputs", outputs]
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - started


def upload(folder):
    s3 = boto3.client("s3")
    s3.create_bucket(Bucket="history")

    def put(path):
        s3.put_object(Bucket="history", Key=str(path.relative_to(folder)), Body=path.read_bytes())

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(put, folder.glob("*/*.parquet")))


def main():
    with tempfile.TemporaryDirectory() as home, s3_server(LATENCY) as url:
        os.environ.update(
            AWS_ACCESS_KEY_ID="dummy",
            AWS_SECRET_ACCESS_KEY="dummy-0123456789",
            AWS_DEFAULT_REGION="us-east-1",
            AWS_EC2_METADATA_DISABLED="true",
            AWS_ENDPOINT_URL=url,
            XDG_CACHE_HOME=home,
        )
        fill(folder := Path(home, "outputs"))
        upload(folder)
        print(ragsynth.sql("SELECT count(*) AS scores FROM scores", outputs=folder))
        print("| Query | Folder | Bucket, first | Bucket, cached |\n|---|---|---|---|")
        for name, query in QUERIES.items():
            first = seconds(query, "s3://history")
            pairs = [(seconds(query, folder), seconds(query, "s3://history")) for _ in range(5)]
            near, far = map(median, zip(*pairs, strict=True))
            print(f"| {name} | {near:.2f} s | {first:.2f} s | {far:.2f} s |")


if __name__ == "__main__":
    main()
