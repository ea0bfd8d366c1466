import json
import zlib

import pytest

from tests.support.model_server import Raw
from tests.support.scripted_writer import documents, fact, write_corpus

FACTOIDS = ("--mix", "factoid=1")
BAD_QUOTES = """SELECT quote FROM evidence e LEFT JOIN documents d USING (doc_id, content_hash)
    WHERE quote IS DISTINCT FROM substr(text, start_char + 1, end_char - start_char)"""
GOLDENS = "SELECT golden_id, user_input, reference, reference_contexts FROM goldens"


def build(cli, corpus, size, *arguments, code=0):
    return cli.json("build", corpus, "--name", "set", "--size", size, *arguments, code=code)


def filters_used(cli):
    return set(cli.column("SELECT filter FROM rejects")) - {"surplus"}


def spoil_writing(model, change, one_in=1):
    """Changes the writer's reply for some passages, whatever order they come in."""

    def script(asked):
        if asked.step == "write":
            focus = asked.material["passages"][0]["focus"]
            if zlib.crc32(focus.encode()) % one_in == 0:
                usual = model.usual(asked)
                return usual | change(usual)
        return None

    model.script = script


def spoil_checks(model, **findings):
    def script(asked):
        if asked.step == "check":
            return {"items": [item | findings for item in model.usual(asked)["items"]]}
        return None

    model.script = script


def test_a_build_gives_exactly_n_spread_over_the_documents(cli, model, corpus):
    result = build(cli, corpus, 10, *FACTOIDS)

    assert (result["size"], result["version"], result["llm"]) == (10, 1, "openai/scripted")
    assert len(cli.sql("FROM goldens")) == 10
    assert len(set(cli.column("SELECT doc_id FROM evidence"))) >= 8
    assert cli.sql(BAD_QUOTES) == []
    assert len(cli.sql("FROM rejects")) + 10 == model.steps()["write"]


def test_each_type_and_style_gets_its_share(cli, model, corpus):
    build(cli, corpus, 20)

    rows = cli.sql(
        """SELECT question_type, count(*) AS n, max(len(reference_contexts)) AS hops,
           count(reference) AS answers FROM goldens GROUP BY ALL"""
    )
    assert {tuple(row.values()) for row in rows} == {
        ("factoid", 12, 1, 12),
        ("reasoning", 4, 1, 4),
        ("multi_hop", 2, 2, 2),
        ("unanswerable", 2, 0, 0),
    }
    assert 2 <= len(cli.sql("FROM goldens WHERE style = 'query'")) <= 6
    assert cli.sql(BAD_QUOTES) == []


def test_the_same_seed_gives_the_same_set_and_another_seed_another(cli, model, corpus):
    sets = []
    for outputs, seed in (("a", 1), ("b", 1), ("c", 2)):
        build(cli, corpus, 8, "--seed", seed, "--outputs", outputs)
        sets.append(cli.sql(GOLDENS, "--outputs", outputs))

    assert sets[0] == sets[1] != sets[2]


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("writer", lambda usual: {"question": ""}),
        ("language", lambda usual: {"question": "この部品は何回もちますか？"}),
        ("leakage", lambda usual: {"question": f"Does it last {usual['answer']} or so?"}),
        ("standalone", lambda usual: {"question": f"According to the text, {usual['question']}"}),
        ("overlap", lambda u: {"question": u["evidence"], "answer": "a long time"}),
        ("grounded", lambda usual: {"evidence": "A sentence that the passage does not hold."}),
        ("grounded", lambda usual: {"answer": "7777777 cycles"}),
        ("dedup", lambda usual: {"question": "How long will spare parts last?"}),
    ],
)
def test_a_filter_saves_its_rejects_and_the_set_is_topped_up(cli, model, corpus, name, change):
    spoil_writing(model, change, one_in=2)

    assert build(cli, corpus, 8, *FACTOIDS)["size"] == 8
    assert filters_used(cli) - {"balance"} == {name}
    assert all(cli.column("SELECT reason FROM rejects"))
    [line] = cli.sql(f"FROM quality WHERE section = 'funnel' AND measure = '{name}'")
    assert line["before"] - line["after"] == len(cli.sql(f"FROM rejects WHERE filter = '{name}'"))


def test_a_filter_can_be_switched_off(cli, model, corpus):
    spoil_writing(model, lambda usual: {"question": f"According to the text, {usual['question']}"})

    assert build(cli, corpus, 5, *FACTOIDS, "--filters", "grounded,dedup")["size"] == 5


@pytest.mark.parametrize(
    ("findings", "name"), [({"standalone": False}, "standalone"), ({"answers": False}, "grounded")]
)
def test_a_hopeless_build_stops_early_and_says_why(cli, model, corpus, findings, name):
    spoil_checks(model, **findings)

    done = cli("build", corpus, "--size", 500, *FACTOIDS, code=3)
    assert f"by {name}" in done.stderr
    assert model.steps()["write"] == 40
    assert cli.sql("FROM goldens") == []
    assert name in filters_used(cli)


def test_one_filter_that_drops_nearly_all_stops_the_build(cli, model, tmp_path):
    def wrong(usual):
        return {} if usual["answer"].endswith("7 cycles") else {"answer": "7777777 cycles"}

    spoil_writing(model, wrong)
    many = write_corpus(tmp_path / "many", documents(100))
    done = cli("build", many, "--size", 200, *FACTOIDS, code=3)

    assert "`grounded` dropped" in done.stderr
    assert "such as 'How long will" in done.stderr
    assert cli.sql("FROM goldens")
    assert model.steps()["write"] < 300


def test_closed_book_drops_what_the_model_knows(cli, model, corpus):
    known = {}

    def script(asked):
        if asked.step == "write":
            reply = model.usual(asked)
            known[reply["question"]] = reply["answer"] if reply["answer"] < "5" else "no idea"
        if asked.step == "closed_book":
            assert "rated" not in json.dumps(asked.body)
            return {"answers": [known[q] for q in asked.material["questions"].values()]}
        return None

    model.script = script
    build(cli, corpus, 8, *FACTOIDS)

    assert filters_used(cli) == {"closed_book"}
    assert all(reference >= "5" for reference in cli.column("SELECT reference FROM goldens"))


def test_another_passage_is_an_alternative_or_makes_the_question_ambiguous(cli, model, tmp_path):
    texts = {
        "a.md": fact("Orla", "pump", 100),
        "b.md": fact("Orla", "pump", 100).replace("ordinary", "normal"),
        "c.md": fact("Vend", "seal", 200),
        "d.md": fact("Vend", "seal", 300),
    }
    build(cli, write_corpus(tmp_path / "rivals", texts), 4, *FACTOIDS, code=3)

    assert "ambiguous" in filters_used(cli)
    assert set(cli.column("SELECT reference FROM goldens")) == {"100 cycles"}
    hops = cli.sql("SELECT DISTINCT hop, doc_id FROM evidence ORDER BY doc_id")
    assert hops == [{"hop": 1, "doc_id": "a.md"}, {"hop": 1, "doc_id": "b.md"}]


def test_a_multi_hop_question_that_needs_one_passage_gives_way(cli, model, corpus):
    spoil_checks(model, needs_both=False)

    done = cli("build", corpus, "--size", 4, "--mix", "factoid=3,multi_hop=1")
    assert "Too few multi_hop" in done.stderr
    assert set(cli.column("SELECT question_type FROM goldens")) == {"factoid"}
    assert "one of its two passages is enough" in cli.column("SELECT reason FROM rejects")


def test_an_unanswerable_question_is_held_against_the_whole_corpus(cli, model, tmp_path):
    texts = {"a.md": fact("Orla", "pump", 100), "b.md": "Orla pump in stock"}
    corpus = write_corpus(tmp_path / "two", texts)
    answerable = model.scripts["write"]
    model.scripts["write"] = lambda asked: answerable(asked | {"type": "factoid", "style": ""})

    build(cli, corpus, 2, "--mix", "unanswerable=1", code=3)
    assert all("answers it" in reason for reason in cli.column("SELECT reason FROM rejects"))
    [first, *_] = (asked for asked in model.asked if asked.step == "check")
    searched = first.material["items"]["1"]["other_passages"]
    assert len(searched) == 2 and "in stock" in searched[1]


def test_balance_prefers_the_wording_that_copies_less(cli, model, corpus):
    def copying(usual):
        subject = " ".join(usual["evidence"].split()[1:3])
        return {"question": f"What is the {subject} rated for?", "reworded": usual["question"]}

    spoil_writing(model, copying)
    build(cli, corpus, 12, *FACTOIDS)

    [overlap] = cli.sql("FROM quality WHERE measure = 'overlap'")
    assert (overlap["before"], overlap["target"]) == (1, 0.5)
    assert overlap["after"] < 0.65


def test_balance_drops_questions_that_borrow_details(cli, model, corpus):
    def detailed(usual):
        return {"question": f"In ordinary service, {usual['question'].lower()}"}

    spoil_writing(model, detailed, one_in=3)
    build(cli, corpus, 12, *FACTOIDS)

    [borrowed] = cli.sql("FROM quality WHERE measure = 'borrowed'")
    assert borrowed["after"] < borrowed["before"]
    assert "ordinary" in cli.column("SELECT user_input FROM rejects WHERE filter = 'balance'")[0]


def test_a_short_build_keeps_what_passed(cli, model, tmp_path):
    small = write_corpus(tmp_path / "small", documents(2, facts=2))
    result = build(cli, small, 30, *FACTOIDS, code=3)

    assert (result["size"], result["status"]) == (4, "stopped")
    assert "4 of 30" in result["reason"]
    assert len(cli.sql("FROM goldens WHERE version = 1")) == 4


def test_extend_keeps_the_set_and_repeats_none_of_it(cli, model, corpus):
    build(cli, corpus, 6, *FACTOIDS)
    build(cli, corpus, 12, *FACTOIDS, "--extend")

    first, second = (cli.sql(f"{GOLDENS} WHERE version = {version}") for version in (1, 2))
    assert second[:6] == first
    assert len({row["reference"] for row in second}) == 12
    assert len(cli.sql("FROM documents")) == 12


def test_real_queries_set_the_style_and_missed_topics_are_listed(cli, model, corpus, tmp_path):
    names = [text.split()[1] for text in documents(12).values()]
    queries = tmp_path / "queries.txt"
    queries.write_text("\n".join([*(f"{name} lifetime" for name in names), "quantum bananas"]))

    build(cli, corpus, 4, *FACTOIDS, "--queries", queries, "--audience", "mechanics")
    assert set(cli.column("SELECT style FROM goldens")) == {"query"}
    written = next(asked.material for asked in model.asked if asked.step == "write")
    assert written["audience"] == "mechanics"
    assert set(written["real_queries"]) <= set(queries.read_text().splitlines())
    assert cli.column("SELECT target FROM quality WHERE measure = 'length'") == [2]
    missed = cli.column("SELECT measure FROM quality WHERE section = 'missed_topic'")
    assert len(missed) == 9
    assert "(nothing in the corpus)" in missed


def test_a_japanese_build(cli, model, tmp_path):
    parts = ["給水ポンプ", "排気ファン", "温度センサー", "安全バルブ"]
    texts = {f"{p}.md": f"{p}の定格は{n + 1}00回の連続運転です。" for n, p in enumerate(parts)}
    build(cli, write_corpus(tmp_path / "ja", texts), 3, *FACTOIDS)

    assert cli.column("SELECT DISTINCT language FROM goldens") == ["ja"]
    assert all("何回" in question for question in cli.column("SELECT user_input FROM goldens"))
    assert cli.sql(BAD_QUOTES) == []


def test_faq_entries_and_one_long_manual_both_give_n(cli, model, tmp_path, write_jsonl):
    facts = documents(1, facts=600)["doc00.md"]
    entries = [
        {"id": n, "text": f"How long does it last?\n{line}"}
        for n, line in enumerate(facts.split("\n\n")[1:40])
    ]
    assert build(cli, write_jsonl(entries, "faq.jsonl"), 25, *FACTOIDS)["size"] == 25

    build(cli, write_corpus(tmp_path / "manual", {"manual.md": facts}), 25, *FACTOIDS)
    thirds = cli.column("SELECT after FROM quality WHERE version = 2 AND measure LIKE '%third'")
    assert len(thirds) == 3
    assert min(thirds) >= 0.2


def test_a_golden_costs_at_most_three_calls_when_four_in_five_pass(cli, model, tmp_path):
    spoil_writing(model, lambda usual: {"answer": "7777777 cycles"}, one_in=5)

    build(cli, write_corpus(tmp_path / "many", documents(100)), 40)
    assert len(model.asked) <= 3 * 40


def test_it_costs_no_more_when_no_question_is_like_a_real_query(cli, model, tmp_path):
    def script(asked):
        if asked.step != "write":
            return None
        usual = model.usual(asked)
        spoilt = {"answer": "7777777 cycles"} if zlib.crc32(str(usual).encode()) % 5 == 0 else {}
        return usual | spoilt | {"question": f"In ordinary service: {usual['question']}"}

    model.script = script
    build(cli, write_corpus(tmp_path / "many", documents(100)), 40)
    assert "balance" in filters_used(cli)
    assert len(model.asked) <= 3 * 40


def test_a_capped_build_resumes_to_the_same_set(cli, model, corpus):
    build(cli, corpus, 10, "--outputs", "whole")
    calls = len(model.asked)
    model.asked.clear()

    run_id = build(cli, corpus, 10, "--max-calls", 7, code=3)["run_id"]
    assert len(model.asked) == 7
    assert cli.sql("FROM goldens") == []
    (corpus / "doc00.md").unlink()
    cli("resume", run_id)

    assert len(model.asked) == calls
    assert cli.sql(GOLDENS) == cli.sql(GOLDENS, "--outputs", "whole")


def test_a_writer_that_never_gives_json_is_accounted_for(cli, model, corpus):
    model.script = lambda asked: Raw("Sorry, I cannot.")

    build(cli, corpus, 2, code=3)
    assert filters_used(cli) == {"writer"}


def test_a_dry_run_calls_nothing_and_is_near_the_truth(cli, model, corpus):
    forecast = build(cli, corpus, 20, "--dry-run")
    assert (model.asked, model.embedded, cli.sql("FROM runs")) == ([], [], [])

    build(cli, corpus, 20)
    assert forecast["calls"] == pytest.approx(len(model.asked), rel=0.35)


def test_the_embedded_writer_refuses_a_language_it_cannot_check(cli, tmp_path):
    text = "Der Vertrag ist nicht übertragbar und wird für ein Jahr mit der Firma geschlossen."
    done = cli("build", write_corpus(tmp_path / "de", {"a.txt": text}), code=2)

    assert "--llm" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["nowhere"], "nowhere"),
        (["empty"], "is empty"),
        (["corpus", "--size", "0"], "--size"),
        (["corpus", "--name", "a@b"], "'@'"),
        (["corpus", "--mix", "riddle=1"], "factoid"),
        (["corpus", "--filters", "magic"], "no filter 'magic'"),
        (["corpus", "--extend"], "no golden set"),
        (["corpus", "--llm", "openai/gpt-4o-mini"], "OPENAI_API_KEY"),
    ],
)
def test_bad_input_is_one_message(cli, corpus, tmp_path, arguments, said):
    (tmp_path / "empty").mkdir()

    assert said in cli("build", *arguments, code=2).stderr
    assert cli.sql("FROM runs") == []
