"""The report's size and speed in Chromium, on made-up runs: `python -m benchmarks.report`."""

import argparse
import random
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

from ragsynth.analysis.comparison import compare_runs
from ragsynth.analysis.diagnosis import diagnose
from ragsynth.analysis.estimates import estimate
from ragsynth.records import (
    Evaluation,
    Evidence,
    Golden,
    Measure,
    Reply,
    Run,
    Sample,
    Score,
    Verdict,
)
from ragsynth.report.page import Against, render_page
from ragsynth.report.trend import past_of
from ragsynth.settings.gates import CompareSettings

OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
# A question, the fact that answers it, a claim with no source, and padding.
TEXTS = {
    "en": (
        "At what pressure does relief valve {n} open?",
        "Relief valve {n} opens at {n}0 kPa.",
        "It was designed in Peru.",
        "Inspect the seals of unit {n} every quarter, and record the result in the log. ",
    ),
    "ja": (
        "安全弁{n}はどの圧力で開きますか？",
        "安全弁{n}は{n}0キロパスカルで開きます。",
        "設計はペルーで行われました。",
        "装置{n}のシールは四半期ごとに点検し、結果を記録簿に残してください。",
    ),
}
CARD = [
    Measure("funnel", "candidates", after=140),
    Measure("bias", "overlap", before=0.71, after=0.52, target=0.5),
]


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)
        yield browser
        browser.close()


def made_up_question(n: int, dice: random.Random, recall: float) -> tuple[Sample, list[Score]]:
    language = "ja" if n % 3 == 2 else "en"
    question, fact, invention, padding = TEXTS[language]
    fact = fact.format(n=n)
    found, invents, rank = (
        dice.random() < recall,
        dice.random() < 0.15,
        dice.choice([1, 1, 1, 2, 3]),
    )
    contexts = [padding.format(n=dice.randrange(10_000)) * 10 for _ in range(5)]
    if found:
        contexts[rank - 1] += fact
    golden = Golden(
        f"q{n}",
        question.format(n=n),
        fact,
        (Evidence(1, fact, f"manual/part-{n // 5}.md"),),
        "reasoning" if n % 4 == 0 else "factoid",
        language,
    )
    response = f"{fact} {invention}" if invents else fact
    claims = (Verdict("claim", fact, True), *[Verdict("claim", invention, False)] * invents)
    values = {
        "context_recall": float(found),
        "context_precision": found / rank,
        "faithfulness": 1 / len(claims),
        "factual_correctness": found / len(claims),
    }
    scores = [
        Score(
            f"q{n}", name, value, "scored", None, "local", name, claims * (name == "faithfulness")
        )
        for name, value in values.items()
    ]
    return Sample(golden, Reply(response, tuple(contexts), latency_ms=dice.gauss(900, 90))), scores


def made_up_run(size: int, week: int, recall: float) -> Evaluation:
    dice = random.Random(week)
    rows = [made_up_question(n, dice, recall) for n in range(size)]
    scores = tuple(score for _, own in rows for score in own)
    clusters = {sample.golden.golden_id: sample.golden.cluster for sample, _ in rows}
    run = Run(
        f"week-{week}",
        "evaluate",
        "complete",
        datetime(2026, 1, 5, tzinfo=UTC) + timedelta(weeks=week),
        dataset="manual",
        version=1 if week < 3 else 2,
        judge="local",
        meta={"top_k": "5" if recall > 0.8 else "2"},
    )
    return Evaluation(
        run,
        tuple(sample for sample, _ in rows),
        scores,
        tuple(estimate(scores, clusters)),
        tuple(filter(None, (diagnose(*row) for row in rows))),
    )


def made_up_page(size: int) -> Callable[[], str]:
    """Good weeks, and then one in which retrieval got worse."""
    earlier = [made_up_run(min(size, 120), week, 0.92) for week in range(6)]
    base, new = made_up_run(size, 6, 0.92), made_up_run(size, 7, 0.65)
    history = list(map(past_of, (*earlier, base, new)))
    return lambda: render_page(
        new, Against(base, compare_runs(base, [new], CompareSettings())), history=history, card=CARD
    )


@contextmanager
def timed(what: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    print(f"| {what} | {time.perf_counter() - start:.2f} s |")


def main(size: int) -> None:
    render = made_up_page(size)
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        path = Path(folder) / "report.html"
        with timed("compare and write"):
            path.write_text(render(), encoding="utf-8")
        print(f"| size | {path.stat().st_size / 1e6:.1f} MB |")
        page = browser.new_page()
        with timed("open"):
            page.goto(path.as_uri())
            page.wait_for_selector(".question")
        with timed("sort"):
            page.click("[data-sort=question]")
        with timed("search"):
            page.fill("#search", f"q{size - 1}")
        with timed("open a question"):
            page.click(".question")
            page.wait_for_selector(".panel")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--questions", type=int, default=5_000)
    main(parser.parse_args().questions)
