import json

import pytest

from tests.support.model_server import Raw
from tests.support.scripted_writer import documents, fact, one_in, write_corpus

FACTOIDS = ("--mix", "factoid=1")
BAD_QUOTES = """SELECT quote FROM evidence e LEFT JOIN documents d USING (doc_id, content_hash)
    WHERE quote IS DISTINCT FROM substr(text, start_char + 1, end_char - start_char)"""
GOLDENS = "SELECT golden_id, user_input, reference, reference_contexts FROM goldens"


def build(cli, corpus, size, *arguments, code=0):
    return cli.json("build", corpus, "--name", "set", "--size", size, *arguments, code=code)


def filters_used(cli):
    return set(cli.column("SELECT filter FROM rejects")) - {"surplus"}


def asked_items(model):
    return [item for a in model.asked if a.step == "ask" for item in a.material["items"].values()]


def spoil_questions(model, change, every=1):
    """Changes some of the asker's questions, whatever order they come in."""
    usual = model.scripts["ask"]

    def ask(material):
        firsts = [item["questions"][0] for item in usual(material)["items"]]
        return {"items": [{"questions": [change(q) if one_in(every, q) else q]} for q in firsts]}

    model.scripts["ask"] = ask


def spoil_references(model, is_spoilt, text="It lasts 7777777 cycles."):
    usual = model.scripts["reference"]

    def reference(material):
        reply = usual(material)
        return reply | {"reference": text} if is_spoilt(reply["reference"]) else reply

    model.scripts["reference"] = reference


def spoil_checks(model, **findings):
    usual = model.scripts["verify"]
    model.scripts["verify"] = lambda m: {"items": [i | findings for i in usual(m)["items"]]}


def test_a_build_gives_exactly_n_spread_over_the_documents(cli, model, corpus):
    result = build(cli, corpus, 10, *FACTOIDS)

    assert (result["size"], result["version"], result["llm"]) == (10, 1, "openai/scripted")
    assert len(cli.sql("FROM goldens")) == 10
    assert len(set(cli.column("SELECT doc_id FROM evidence"))) >= 8
    assert cli.sql(BAD_QUOTES) == []
    assert len(cli.sql("FROM rejects")) + 10 == len(asked_items(model))


def test_the_checks_schema_asks_for_a_finding_on_each_other_passage(cli, model, corpus):
    build(cli, corpus, 3, *FACTOIDS)

    first = next(asked for asked in model.asked if asked.step == "verify")
    schema = first.body["response_format"]["json_schema"]["schema"]
    others = schema["properties"]["items"]["items"]["properties"]["others"]
    assert (others["minItems"], others["maxItems"]) == (3, 3)


def test_the_asker_never_sees_the_answer(cli, model, corpus):
    build(cli, corpus, 6, *FACTOIDS)

    seen = json.dumps([asked.body for asked in model.asked if asked.step == "ask"])
    ratings = [reference.split()[-2] for reference in cli.column("SELECT reference FROM goldens")]
    assert [rating for rating in ratings if rating in seen] == []
    assert cli.sql("SELECT measure, after FROM quality WHERE section = 'made_from'") == [
        {"measure": "outline", "after": 6}
    ]


def test_the_setting_ask_from_shows_the_asker_passages(cli, model, corpus, monkeypatch):
    monkeypatch.setenv("RAGSYNTH_BUILD_ASK_FROM", "passage")
    build(cli, corpus, 6, *FACTOIDS)

    assert cli.column("SELECT DISTINCT tags['made_from'] FROM goldens") == ["passage"]


def test_evidence_holds_all_that_the_reference_rests_on(cli, model, corpus):
    usual = model.scripts["reference"]
    model.scripts["reference"] = lambda m: usual(m) | {"lines": [2, 3]}
    build(cli, corpus, 3, *FACTOIDS)

    assert [quote.count("is rated") for quote in cli.column("SELECT quote FROM evidence")] == [
        2
    ] * 3


def test_a_later_question_is_taken_when_the_first_has_no_answer(cli, model, corpus):
    usual = model.scripts["ask"]
    model.scripts["ask"] = lambda m: {
        "items": [{"questions": ["Who makes parts?", *i["questions"]]} for i in usual(m)["items"]]
    }
    build(cli, corpus, 6, *FACTOIDS)

    assert filters_used(cli) == set()
    assert all("last" in q or "lifetime" in q for q in cli.column("SELECT user_input FROM goldens"))


def test_when_outlines_lead_to_no_answers_the_passages_fill_the_set(cli, model, tmp_path):
    usual = model.scripts["ask"]

    def ask(material):
        is_blind = "outlines" in material["items"]["1"]
        blind = {"items": [{"questions": ["Who makes parts?"]}] * len(material["items"])}
        return blind if is_blind else usual(material)

    model.scripts["ask"] = ask
    assert build(cli, write_corpus(tmp_path / "many", documents(200)), 20, *FACTOIDS)["size"] == 20
    assert cli.column("SELECT DISTINCT tags['made_from'] FROM goldens") == ["passage"]
    assert filters_used(cli) == {"no_answer"}


def test_each_type_and_style_gets_its_share(cli, model, tmp_path):
    build(cli, write_corpus(tmp_path / "many", documents(60)), 20)

    rows = cli.sql(
        """SELECT question_type, count(*) AS n, max(len(reference_contexts)) AS hops,
           count(reference) AS answers FROM goldens GROUP BY ALL"""
    )
    assert {tuple(row.values()) for row in rows} == {
        ("factoid", 6, 1, 6),
        ("how_to", 4, 1, 4),
        ("explanation", 4, 1, 4),
        ("comparison", 1, 2, 1),
        ("reasoning", 1, 1, 1),
        ("multi_hop", 2, 2, 2),
        ("unanswerable", 2, 0, 0),
    }
    assert 2 <= len(cli.sql("FROM goldens WHERE style = 'query'")) <= 6
    assert cli.sql(BAD_QUOTES) == []
    for golden in cli.sql("FROM goldens WHERE reference IS NOT NULL"):
        for key_fact, hop in zip(golden["key_facts"], golden["key_fact_hops"], strict=True):
            assert key_fact.split()[-2] in golden["reference_contexts"][hop - 1]


def test_the_same_seed_gives_the_same_set_and_another_seed_another(cli, model, corpus):
    sets = []
    for outputs, seed in (("a", 1), ("b", 1), ("c", 2)):
        build(cli, corpus, 8, "--seed", seed, "--outputs", outputs)
        sets.append(cli.sql(GOLDENS, "--outputs", outputs))

    assert sets[0] == sets[1] != sets[2]


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("writer", lambda question: ""),
        ("no_answer", lambda question: "Who makes spare parts?"),
        ("language", lambda question: f"{question}この部品は普通に使うと何回もちますか？"),
        ("standalone", lambda question: f"According to the text, {question}"),
    ],
)
def test_a_filter_saves_its_rejects_and_the_set_is_topped_up(cli, model, corpus, name, change):
    spoil_questions(model, change, every=2)

    assert build(cli, corpus, 8, *FACTOIDS)["size"] == 8
    assert filters_used(cli) - {"dedup"} == {name}
    assert all(cli.column("SELECT reason FROM rejects"))
    [line] = cli.sql(f"FROM quality WHERE section = 'funnel' AND measure = '{name}'")
    assert line["before"] - line["after"] == len(cli.sql(f"FROM rejects WHERE filter = '{name}'"))


def test_a_filter_can_be_switched_off(cli, model, corpus):
    spoil_questions(model, lambda question: f"According to the text, {question}")

    assert build(cli, corpus, 5, *FACTOIDS, "--filters", "grounded,dedup")["size"] == 5


@pytest.mark.parametrize(
    ("findings", "name"),
    [
        ({"standalone": False}, "standalone"),
        ({"answers": False}, "grounded"),
        ({"supported": False}, "grounded"),
        ({"gives_away": True}, "leakage"),
    ],
)
def test_a_hopeless_build_stops_early_and_says_why(cli, model, corpus, findings, name):
    spoil_checks(model, **findings)

    done = cli("build", corpus, "--size", 500, *FACTOIDS, code=3)
    assert f"by {name}" in done.stderr
    assert len(asked_items(model)) == 40
    assert cli.sql("FROM goldens") == []
    assert name in filters_used(cli)


def test_one_filter_that_drops_nearly_all_stops_the_build(cli, model, tmp_path):
    spoil_references(model, lambda reference: not reference.endswith("7 cycles."))
    many = write_corpus(tmp_path / "many", documents(100))
    done = cli("build", many, "--size", 200, *FACTOIDS, code=3)

    assert "`grounded` dropped" in done.stderr
    assert "such as '" in done.stderr
    assert cli.sql("FROM goldens")
    assert len(asked_items(model)) < 300


@pytest.fixture
def half_known(model):
    """From memory, the writer gives the ratings that begin with 1 to 4, in words of its own."""
    ratings = {
        line.split()[2]: line.split()[6]
        for text in documents(12).values()
        for line in text.split("\n\n")[1:]
    }

    def closed_book(material):
        known = [
            next(r for part, r in ratings.items() if part in q)
            for q in material["questions"].values()
        ]
        return {"answers": [f"about {each} times" if each < "5" else "no idea" for each in known]}

    model.scripts["closed_book"] = closed_book


def test_closed_book_tags_what_the_model_knows(cli, half_known, corpus):
    build(cli, corpus, 10, *FACTOIDS)

    rows = cli.sql("SELECT reference, tags['closed_book'] AS tag FROM goldens")
    assert {(row["reference"].split()[-2] < "5", row["tag"]) for row in rows} == {
        (True, "known"),
        (False, "unknown"),
    }
    assert "closed_book" not in filters_used(cli)


@pytest.mark.parametrize(
    ("setting", "value"), [("FILTERS", "default,closed_book"), ("CLOSED_BOOK_MATCH", "0.8")]
)
def test_closed_book_drops_when_asked_to(cli, half_known, corpus, monkeypatch, setting, value):
    monkeypatch.setenv(f"RAGSYNTH_BUILD_{setting}", value)
    build(cli, corpus, 8, *FACTOIDS)

    assert "closed_book" in filters_used(cli)
    assert cli.column("SELECT DISTINCT tags['closed_book'] FROM goldens") == ["unknown"]


def test_settings_and_prompts_with_no_effect_get_a_warning(cli, model, corpus, tmp_path):
    write_corpus(tmp_path / "prompts", {"write.txt": "Write a riddle.", "ask.txt": "Be brief."})
    (tmp_path / "ragsynth.toml").write_text('prompts = "prompts"\n[build]\nmax_leakage = 0.5')
    warnings = cli("build", corpus, "--size", 2, *FACTOIDS).stderr

    assert "write.txt has no effect" in warnings
    assert "max_leakage' has no effect" in warnings
    assert model.asked[0].body["messages"][0]["content"].startswith("Be brief.")


def test_another_passage_is_an_alternative_or_makes_the_question_ambiguous(cli, model, tmp_path):
    texts = {
        "0.md": fact("Orla", "pump", 100),
        "1.md": fact("Orla", "pump", 100).replace("ordinary", "normal"),
        "2.md": fact("Vend", "seal", 200),
        "3.md": fact("Vend", "seal", 300),
    }
    build(cli, write_corpus(tmp_path / "rivals", texts), 4, *FACTOIDS, code=3)

    assert "ambiguous" in filters_used(cli)
    assert set(cli.column("SELECT reference FROM goldens")) == {"A Orla pump lasts 100 cycles."}
    hops = cli.sql("SELECT DISTINCT hop, doc_id FROM evidence ORDER BY doc_id")
    assert hops == [{"hop": 1, "doc_id": "0.md"}, {"hop": 1, "doc_id": "1.md"}]


@pytest.mark.parametrize(
    ("change", "reason"),
    [("reference", "one of its two passages is enough"), ("verify", "it is no multi_hop question")],
)
def test_a_false_multi_hop_question_gives_way(cli, model, corpus, change, reason):
    if change == "verify":
        spoil_checks(model, fits_type=False)
    else:
        usual = model.scripts["reference"]
        model.scripts["reference"] = lambda m: usual(m | {"passages": m["passages"][:1]})

    done = cli("build", corpus, "--size", 4, "--mix", "factoid=3,multi_hop=1")
    assert "Too few multi_hop" in done.stderr
    assert set(cli.column("SELECT question_type FROM goldens")) == {"factoid"}
    assert reason in cli.column("SELECT reason FROM rejects")


def test_an_unanswerable_question_is_held_against_the_whole_corpus(cli, model, tmp_path):
    texts = {"0.md": "The Orla pump is painted green.", "1.md": fact("Orla", "pump", 100)}
    answerable = model.scripts["ask"]
    model.scripts["ask"] = lambda material: answerable(material | {"type": "factoid"})

    build(cli, write_corpus(tmp_path / "two", texts), 2, "--mix", "unanswerable=1", code=3)
    assert cli.sql("FROM rejects WHERE doc_id = '0.md' AND reason LIKE '%1.md may answer it%'")
    assert cli.sql("FROM goldens") == []


def test_balance_has_no_targets_but_the_users(cli, model, tmp_path, monkeypatch):
    many = write_corpus(tmp_path / "many", documents(60))
    spoil_questions(model, lambda question: f"Rated cycles in service: {question}", every=3)
    build(cli, many, 12, *FACTOIDS)
    assert filters_used(cli) == set()
    assert cli.sql("FROM quality WHERE section = 'bias' AND target IS NOT NULL") == []

    monkeypatch.setenv("RAGSYNTH_BUILD_OVERLAP", "0.5")
    build(cli, many, 12, *FACTOIDS)
    [overlap] = cli.sql("FROM quality WHERE measure = 'overlap' AND version = 2")
    assert overlap["after"] < overlap["before"]
    assert all(
        "Rated" in q for q in cli.column("SELECT user_input FROM rejects WHERE filter = 'balance'")
    )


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
    written = next(asked.material for asked in model.asked if asked.step == "ask")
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
    spoil_references(model, lambda reference: one_in(5, reference))
    model.scripts["closed_book"] = lambda m: {"answers": ["A guess."] * len(m["questions"])}

    build(cli, write_corpus(tmp_path / "many", documents(100)), 40)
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


@pytest.mark.parametrize("failing", [1_000_000, 5, 2])
def test_a_dry_run_calls_nothing_and_its_range_holds_the_truth(cli, model, tmp_path, failing):
    many = write_corpus(tmp_path / "many", documents(100))
    forecast = build(cli, many, 20, "--dry-run")
    assert (model.asked, model.embedded, cli.sql("FROM runs")) == ([], [], [])

    spoil_references(model, lambda reference: one_in(failing, reference))
    build(cli, many, 20)
    assert forecast["fewest_calls"] <= len(model.asked) <= forecast["most_calls"] < 200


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
