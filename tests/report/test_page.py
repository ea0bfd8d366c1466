"""The report, in a real browser."""

import os
import shutil
from dataclasses import replace

import pytest

from benchmarks.report import chromium, made_up_page, made_up_run
from ragsynth.analysis.comparison import compare_runs
from ragsynth.records import Evidence, Golden, Measure, Reply, Sample, Verdict
from ragsynth.report.page import Against, render_page, render_sweep
from ragsynth.report.trend import past_of
from ragsynth.settings.gates import CompareSettings
from tests.support.evaluations import assemble, evaluation, score

pytestmark = pytest.mark.skipif(
    not shutil.which("chromium") and not os.environ.get("CI"), reason="no chromium on PATH"
)
MARKUP = '</script><!--<img src=x id=injected>"{{ 7 * 7 }}'


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture(scope="module")
def typical():
    return made_up_page(120)()


@pytest.fixture
def show(browser, tmp_path):
    """Opens a page, and afterwards checks that it loaded nothing else and raised nothing."""
    page, path = browser.new_page(), tmp_path / "report.html"
    requests, errors = [], []
    page.on("request", lambda request: requests.append(request.url.partition("#")[0]))
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: errors.append(message.text))

    def show(html, fragment=""):
        path.write_text(html, encoding="utf-8")
        page.goto(path.as_uri() + fragment)
        return page

    yield show
    page.close()
    assert (requests, errors) == ([path.as_uri()], [])


def column(page, number):
    return page.locator(f".question td:nth-child({number})").all_inner_texts()


def scores(page, number):
    return [text.split()[-1] for text in column(page, number)]


def test_the_verdict_and_the_first_fix_lead_to_the_questions(show, typical):
    page = show(typical)

    assert page.inner_text("#verdict h2") == "It got worse"
    standings = page.locator(".stages li").all_inner_texts()
    assert sum(int(text.split()[0]) for text in standings) == 120
    assert page.locator("#scores h2").all_inner_texts() == ["Retrieval", "Generation"]
    assert "share of correct answers" in page.inner_text("#scores")
    assert page.locator("#trend .pin").count() == page.locator("#trend svg").count() == 6
    assert "baseline" in page.locator("#runs li").nth(6).inner_text()
    assert "because of retrieval" in page.inner_text("#blame")
    assert "`" not in page.inner_text("main")
    assert "candidates" in page.inner_text("#quality")
    page.click("#fixes a >> nth=0")
    page.wait_for_selector("#fell option[value=evidence_missed]:checked", state="attached")
    assert set(column(page, 2)) == {"evidence missed"}


def test_the_list_sorts_pages_and_searches(show, typical):
    page = show(typical)

    page.click("[data-sort='1']")
    rising = scores(page, 4)
    page.click("[data-sort='1']")
    page.click("#more")

    assert rising == sorted(rising)
    assert scores(page, 4) == sorted(scores(page, 4), reverse=True)
    assert page.inner_text("#count") == "100 of 120 shown"
    assert page.evaluate("document.activeElement.textContent") == column(page, 1)[50]
    page.fill("#search", "seals quarter valve 10 open")
    assert "At what pressure does relief valve 10 open?" in column(page, 1)
    page.fill("#search", "安全弁１１は")
    assert column(page, 1) == ["安全弁11はどの圧力で開きますか？"]


def test_a_question_opens_with_claims_and_evidence_marked(show):
    golden = Golden("1", "いつ？", "正午。", (Evidence(1, "店は正午に開きます。"),), language="ja")
    reply = Reply(
        "🙂 正午です。駐車場は無料です。", ("関係のない話。", "🙂 案内。店は正午に開きます。以上。")
    )
    claims = (Verdict("claim", "正午です。", True), Verdict("claim", "駐車場は無料です。", False))
    page = show(
        render_page(assemble([Sample(golden, reply)], [score(1, 0.5, verdicts=claims)]), "")
    )

    page.press(".question a", "Enter")

    assert page.locator("mark.unsupported").all_inner_texts() == ["駐車場は無料です。"]
    assert page.locator("mark.evidence").all_inner_texts() == ["店は正午に開きます。"]
    page.click(".question")
    assert page.locator(".panel").count() == 0


def test_markup_in_any_text_stays_text(show):
    def run(value):
        made = evaluation(
            [value] * 12,
            label=MARKUP,
            target=MARKUP,
            meta={MARKUP: f"{MARKUP}{value}"},
            golden=lambda at: {
                "user_input": MARKUP,
                "reference": MARKUP,
                "evidence": (Evidence(1, MARKUP, f"{MARKUP}{at // 2}"),),
                "tags": {MARKUP: f"{MARKUP}{at % 2}"},
            },
            reply=lambda at: {"response": MARKUP, "retrieved_contexts": (MARKUP + "\ud800",)},
        )
        own = [replace(each, metric=MARKUP) for each in made.scores]
        return assemble(made.samples, [*made.scores, *own], label=MARKUP, meta=made.run.meta)

    base, new = run(1.0), run(0.0)
    history = [past_of(base), past_of(new)]
    comparison = Against(base, compare_runs(base, [new], CompareSettings()))
    page = show(render_page(new, comparison, history=history, card=[Measure(MARKUP, MARKUP, 1)]))

    page.click(".question >> nth=0")

    assert page.locator("img, #injected").count() == 0
    assert page.inner_text("h1") == column(page, 1)[0] == MARKUP
    assert MARKUP in page.locator(".panel .text").all_inner_texts()


def test_a_run_in_which_everything_failed_shows_why(show):
    failure = {"error": "HTTP 500", "response": None, "retrieved_contexts": None}
    run = evaluation([None] * 3, reply=lambda at: failure, status="failed", reason="3 of 3 failed")
    page = show(render_page(run, ""))

    page.click(".question >> nth=0")

    assert page.inner_text("#verdict h2") == "The run failed"
    assert "0 of 3 scored, 3 target failed" in page.inner_text("#scores")
    assert "HTTP 500" in page.inner_text(".panel")


def test_a_question_that_fell_shows_old_beside_new_and_back_closes_it(show, typical):
    page = show(typical)

    page.click("#documents a >> nth=0")
    page.wait_for_selector("#fell option[value=any]:checked", state="attached")
    fallen = column(page, 1)
    page.click(".question a >> nth=0")
    before, now = (page.locator(f".side.{side}") for side in ("before", "now"))

    assert 1 < len(fallen) <= 5
    assert before.bounding_box()["y"] == now.bounding_box()["y"]
    assert before.locator("mark.lost").count() > now.locator("mark.evidence").count() == 0
    assert "context_recall 1.00" in before.inner_text()
    assert "context_recall 0.00" in now.inner_text()
    page.go_back()
    page.wait_for_selector(".panel", state="detached")
    assert column(page, 1) == fallen
    page.go_back()
    page.wait_for_selector("text=50 of 120 shown")
    assert page.input_value("#tag") == page.input_value("#fell") == ""


def test_links_open_a_question_and_a_slice(show, typical):
    page = show(typical, "#q=q118")
    assert "id: q118" in page.inner_text(".panel")

    page.click("#breakdowns a:text-is('reasoning')")
    page.wait_for_selector("text=30 of 30 shown")


def test_a_question_can_be_selected_to_copy(show, typical):
    page = show(typical, "#tag=language:en")
    box = page.locator(".question a").first.bounding_box()

    page.mouse.move(box["x"] + 17, box["y"] + 10)
    page.mouse.down()
    page.mouse.move(box["x"] + 150, box["y"] + 10, steps=4)
    page.mouse.up()

    assert page.evaluate("getSelection().toString()").startswith("At what pressure")
    assert page.locator(".panel").count() == 0


def test_empty_parts_say_so_and_long_ones_are_folded(show):
    replies = [{"response": "", "retrieved_contexts": ()}, {"response": "Long. " * 500}]
    page = show(render_page(evaluation([0.0, 1.0], reply=replies.__getitem__), ""), "#q=0")
    assert "(empty)" in page.inner_text(".panel")
    assert "Nothing was retrieved" in page.inner_text(".panel")

    page.click(".question a >> nth=1")
    assert len(page.inner_text(".panel")) < 1000


OFF_SCREEN = """[...document.querySelectorAll("td, .panel, svg")]
    .filter((each) => each.checkVisibility() && each.getBoundingClientRect().right > innerWidth)
    .length"""


@pytest.mark.parametrize(("media", "width"), [("screen", 390), ("print", 680)])
def test_nothing_lies_off_a_phone_or_a_sheet_of_paper(show, typical, media, width):
    page = show(typical, "#fell=evidence_missed")
    page.set_viewport_size({"width": width, "height": 740})
    page.click(".question a >> nth=0")
    page.emulate_media(media=media)

    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert page.evaluate(OFF_SCREEN) == 0
    colours = page.evaluate("getComputedStyle(document.querySelector('mark')).printColorAdjust")
    assert (colours == "exact") == (media == "print")


def test_a_sweep_plots_each_run_against_its_price(show):
    base, *others = (made_up_run(30, week, recall) for week, recall in enumerate((0.5, 0.9, 0.7)))
    page = show(render_sweep(compare_runs(base, others, CompareSettings())))

    assert page.locator("#ranking tbody tr").first.inner_text().split()[:2] == ["1", "week-1"]
    assert page.locator("#prices circle").count() == 6


def test_five_thousand_questions_are_drawn_a_page_at_a_time(show):
    page = show(render_page(evaluation([at / 5000 for at in range(5000)]), ""))

    assert page.inner_text("#count") == "50 of 5000 shown"
    page.fill("#search", "question 4999?")
    assert column(page, 1) == ["Question 4999?"]
