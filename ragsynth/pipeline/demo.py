"""The whole job on the sample corpus: build, evaluate two systems, compare, report."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from ragsynth.analysis.comparison import Comparison
from ragsynth.pipeline import ingest
from ragsynth.pipeline.build import build
from ragsynth.pipeline.compare import compare
from ragsynth.pipeline.evaluate import evaluate
from ragsynth.pipeline.report import report
from ragsynth.pipeline.results import BuildResult, ScoreResult
from ragsynth.pipeline.workspace import templates
from ragsynth.settings import Settings
from ragsynth.settings.places import Place
from ragsynth.settings.target import TargetSettings
from ragsynth.target.sample_rag import SampleRag, serve

_NAME = "demo"


@dataclass(frozen=True)
class Demo:
    made: BuildResult
    healthy: ScoreResult
    comparison: Comparison
    report: Place


@contextmanager
def sample_rag(path: Path, settings: Settings, top_k: int, port: int = 0) -> Iterator[str]:
    corpus = ingest.read(path, settings)
    ingest.report_skipped(corpus)
    with serve(SampleRag(corpus.chunks, top_k), port) as url:
        yield url


def demo(settings: Settings, size: int) -> Demo:
    corpus = templates() / "corpora" / "en"
    made = build(corpus, _NAME, size, settings, extend=False)
    settings = made.usage.taken_from(settings)
    healthy = _evaluate(corpus, settings, "demo", top_k=3, chunk_size=1000)
    # At the same address, so that the two runs are one target's history.
    port = urlsplit(healthy.run.target or "").port or 0
    settings = healthy.usage.taken_from(settings)
    weak = _evaluate(corpus, settings, "demo-weak", top_k=1, chunk_size=50, port=port)
    base, new = healthy.run.run_id, weak.run.run_id
    return Demo(
        made, healthy, compare(base, [new], settings), report(new, None, settings, base=base)
    )


def _evaluate(
    corpus: Path, settings: Settings, label: str, top_k: int, chunk_size: int, port: int = 0
) -> ScoreResult:
    chunking = settings.corpus.model_copy(update={"chunk_size": chunk_size})
    with sample_rag(corpus, settings.model_copy(update={"corpus": chunking}), top_k, port) as url:
        # A workspace's own [target] has headers and expressions meant for another system.
        aimed = settings.model_copy(update={"target": TargetSettings(url=url)})
        meta = {"retriever": f"top {top_k} of {chunk_size} characters"}
        return evaluate(_NAME, aimed, label=label, meta=meta)
