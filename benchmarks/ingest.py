"""CPU time and memory of reading and chunking text and Markdown, at 2 MB and at 20 MB.

    python benchmarks/ingest.py

The corpus is made from the sample's sentences in a seeded order, as many files of 20 kB and as one
large file. Each case runs in a process of its own, with an empty cache, and is measured after a
small warm-up has paid for the imports.
"""

import argparse
import multiprocessing
import random
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path

from ragsynth.corpus import read_corpus
from ragsynth.settings.corpus import CorpusSettings
from ragsynth.store.cache import Cache
from ragsynth.store.folder import Folder
from ragsynth.text.sentences import sentences

MB = 1_000_000
SMALL_FILE = 20_000
SAMPLE = Path(__file__).parent.parent / "corpora" / "en"
MARKDOWN_BLOCKS = [
    "| Plan | Price |\n|---|---|\n| Larder | 3 euros |\n| Depot | 7 euros |",
    "```bash\nkorv export --zone 42\nkorv verify report.pdf\n```",
    "- Scan the code.\n- Hold the magnet against the sensor.\n- Choose a zone.",
]


def write_corpus(folder: Path, suffix: str, total: int, per_file: int) -> None:
    sample = [text for path in sorted(SAMPLE.glob("*.md")) for text in sentences(path.read_text())]
    prose = [text for text in sample if text[0].isalpha() and text.endswith(".")]
    chance = random.Random(0)
    folder.mkdir()
    for number in range(total // per_file):
        with (folder / f"{number}{suffix}").open("w", encoding="utf-8") as file:
            written = 0
            while written < per_file:
                lengths = chance.choices([2, 4, 6, 18], k=chance.randint(1, 5))
                blocks = [" ".join(chance.choices(prose, k=length)) for length in lengths]
                if suffix == ".md":
                    blocks = [f"## Section {written}", *blocks, chance.choice(MARKDOWN_BLOCKS)]
                written += file.write("\n\n".join(blocks) + "\n\n")


def peak_mb() -> float:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / MB


def measure(suffix: str, total: int, per_file: int) -> tuple[float, float, int]:
    """CPU seconds, growth of the peak resident memory in MB, and the number of chunks."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_corpus(folder / "warm-up", suffix, SMALL_FILE, SMALL_FILE)
        write_corpus(folder / "corpus", suffix, total, per_file)
        read_corpus(folder / "warm-up", CorpusSettings())
        memory, started = peak_mb(), time.process_time()
        corpus = read_corpus(folder / "corpus", CorpusSettings(), Cache(Folder(folder / "cache")))
        return time.process_time() - started, peak_mb() - memory, len(corpus.chunks)


def main() -> None:
    parser = argparse.ArgumentParser(description="Measures reading and chunking.")
    parser.add_argument("--sizes", type=int, nargs="+", default=[2, 20], metavar="MB")
    sizes = parser.parse_args().sizes
    print("| Format | Files | MB | Chunks | CPU seconds | MB a second | Added memory, MB |")
    print("|---|---|---|---|---|---|---|")
    fresh = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, fresh, max_tasks_per_child=1) as pool:
        for suffix, many, size in product([".txt", ".md"], [True, False], sizes):
            per_file = SMALL_FILE if many else size * MB
            seconds, memory, chunks = pool.submit(measure, suffix, size * MB, per_file).result()
            print(
                f"| {suffix} | {size * MB // per_file:,} | {size} | {chunks:,} | {seconds:.2f} "
                f"| {size / seconds:.1f} | {memory:.0f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
