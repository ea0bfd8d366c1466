"""The embedded writer and checker, on real models. The writer here is a tiny one."""

import json
from types import SimpleNamespace

import numpy as np
import pytest
from transformers import AutoModelForCausalLM, AutoTokenizer

from ragsynth.candidates import Lines, Passage
from ragsynth.curation.dedup import duplicates
from ragsynth.local import decoder
from ragsynth.local.checker import LocalChecker
from ragsynth.local.finder import find
from ragsynth.local.judge import LocalJudge
from ragsynth.local.writer import LocalWriter
from ragsynth.records import Chunk, Golden
from tests.support.scripted_writer import write_corpus

TINY = "HuggingFaceTB/SmolLM2-135M-Instruct"
EXAMPLE = [
    {"role": "user", "content": "Capital of Italy?"},
    {"role": "assistant", "content": '{"answer": "Rome"}'},
]


def test_packed_decoding_writes_what_plain_generation_does(monkeypatch):
    monkeypatch.setattr(decoder, "place", lambda model: model.float())
    packed = decoder.Decoder(TINY)
    questions = [
        "Capital of France?",
        "What do cows drink when they are thirsty?",
        "Colour of snow?",
    ]
    prompts = [[*EXAMPLE, {"role": "user", "content": question}] for question in questions]
    completions = [packed.open(prompt, ["answer"], 40) for prompt in prompts]
    while unfinished := [each for each in completions if each.text is None]:
        packed.step(unfinished)

    tokenizer = AutoTokenizer.from_pretrained(TINY)
    plain = AutoModelForCausalLM.from_pretrained(TINY).float()
    for prompt, completion in zip(prompts, completions, strict=True):
        text = tokenizer.apply_chat_template(prompt, tokenize=False, add_generation_prompt=True)
        ids = tokenizer(text + '{"answer": "', return_tensors="pt").input_ids
        written = plain.generate(ids, max_new_tokens=completion.tokens, do_sample=False)
        expected = tokenizer.decode(written[0, ids.shape[1] :]).split('"')[0].strip()
        assert json.loads(completion.text) == {"answer": expected}


def test_a_build_on_embedded_models_alone(cli, tmp_path):
    texts = {
        "Orla blight.txt": "Orla blight is induced by the fungus Tremora.",
        "Vend fever.txt": "Vend fever is induced by the parasite Kessia.",
        "Kest rot.txt": "Kest rot is caused by the bacterium Pellax.",
        "Pell beetle.txt": "Pell beetle larvae consume roots and bark.",
        "Sorn moth.txt": "Sorn moth larvae consume nettles and clover.",
        "Tavi wilt.txt": "Tavi wilt is caused by the fungus Sornella.",
    }
    corpus = write_corpus(tmp_path / "docs", texts)
    done = cli("build", corpus, "--size", 1, "--llm", f"local/{TINY}")

    assert TINY in done.stderr
    [golden] = cli.sql("FROM goldens")
    assert golden["key_facts"] == [golden["reference"]]
    assert golden["reference_contexts"][0] in texts.values()
    assert cli.column("SELECT DISTINCT cost FROM llm_calls WHERE tokens > 0") == [0]


def test_real_queries_on_embedded_models_alone(cli, tmp_path):
    texts = {"Orla blight.txt": "Orla blight is caused by the fungus Tremora."}
    answered, gap = "what causes orla blight", "who built the vend tower"
    (tmp_path / "queries.txt").write_text(f"{answered}\n{gap}")
    options = "--from-queries", "queries.txt", "--llm", f"local/{TINY}"
    cli("build", write_corpus(tmp_path / "docs", texts), *options)

    goldens = {row["user_input"]: row for row in cli.sql("FROM goldens")}
    assert goldens[answered]["reference_contexts"] == list(texts.values())
    assert "Tremora" in goldens[answered]["reference"]
    assert goldens[gap]["question_type"] == "unanswerable"


BRIDGE = "The Orla Bridge opened in 1931. The Orla Bridge was designed by the Harbour Board."


@pytest.mark.parametrize(
    ("written", "reference", "facts"),
    [
        (
            "The Harbour Board designed the Orla Bridge.",
            "The Harbour Board designed the Orla Bridge.",
            ["The Harbour Board designed the Orla Bridge."],
        ),
        (
            "The Harbour Board designed it in Gothic style, and won a royal medal.",
            "The Orla Bridge was designed by the Harbour Board.",
            ["the Harbour Board"],
        ),
    ],
)
def test_a_real_query_gets_the_evidences_own_words_where_the_writer_invents(
    written, reference, facts
):
    llm = SimpleNamespace(ask=lambda request: SimpleNamespace(answer=written))
    passage = Passage(Chunk("c", "d", "h", 0, len(BRIDGE), BRIDGE), "Orla Bridge")
    found = LocalWriter(llm, {}).answer(["who designed the orla bridge"], [passage], None)

    assert found.reference == reference
    assert [each.fact for each in found.key_facts] == facts


def test_the_local_checker(cli, tmp_path, write_jsonl):
    texts = {
        "a.txt": "The Orla Bridge opened in 1931. It was designed by the Harbour Board.",
        "b.txt": "Among the city's sights is the Orla Bridge, which opened in 1931.",
        "c.txt": "The Vend Tower is 80 metres tall.",
        "d.txt": "The Vend Tower is 95 metres tall.",
    }
    opened, tall = ["The Orla Bridge opened in 1931."], [texts["c.txt"]]
    rows = [
        ("When did the Orla Bridge open?", "1931", opened, "factoid"),
        ("When did the Orla Bridge open to the public?", "1952", opened, "factoid"),
        ("Who paid for the Orla Bridge?", "1931", opened, "factoid"),
        ("How tall is the Vend Tower?", "80 metres", tall, "factoid"),
        ("How much is the toll on the Orla Bridge?", None, [], "unanswerable"),
        ("Who designed the Orla Bridge?", None, [], "unanswerable"),
    ]
    names = "question", "reference", "reference_contexts", "question_type"
    path = write_jsonl([dict(zip(names, row, strict=True)) for row in rows])
    corpus = write_corpus(tmp_path / "docs", texts)
    cli("import", path, "--name", "own", "--corpus", corpus, "--filters", "grounded,ambiguous")

    assert cli.column("SELECT user_input FROM goldens") == [rows[0][0], rows[4][0]]
    assert cli.column("SELECT filter FROM rejects") == [
        "grounded",
        "grounded",
        "ambiguous",
        "grounded",
    ]
    assert cli.column("SELECT doc_id FROM evidence WHERE hop = 1") == ["a.txt", "b.txt"]


def test_the_local_judge_tells_what_is_unclear_or_gives_itself_away(cli, write_jsonl):
    rows = [
        ("How long does the trial last for Korvessa Pro?", "45 days"),
        ("Where is the analysis tab in Korvessa?", "under Reports"),
        ("How do I get Python 3.12 with uv?", "Run uv python install 3.12."),
        ("Which kind of international link does the Orla Hub need?", "internet"),
        ("What return period is mentioned?", "30 days"),
        ("Who built the Orla Bridge for the Harbour Board?", "the Harbour Board"),
    ]
    path = write_jsonl([{"question": question, "reference": answer} for question, answer in rows])
    cli("import", path, "--name", "own", "--filters", "standalone,leakage")

    assert cli.column("SELECT filter FROM rejects") == ["standalone", "leakage"]
    assert cli.column("SELECT user_input FROM goldens") == [question for question, _ in rows[:4]]


def test_the_local_judge_locates_a_persons_answer_on_every_page(cli, tmp_path, write_jsonl):
    texts = {
        "a.md": "# Timeouts\n\nOrla is strict. It gives up after five seconds of silence.",
        "b.md": "# Defaults\n\nBy default Orla gives up after five seconds of silence.",
        "c.md": "# Colours\n\nOrla comes in five colours.",
    }
    rows = [
        {"question": "When does Orla give up?", "answer": "After five seconds of silence."},
        {"question": "Which colours does Orla come in?", "answer": "Only purple and orange."},
    ]
    options = "--corpus", write_corpus(tmp_path / "docs", texts), "--find-evidence"
    [flag] = cli.json("import", write_jsonl(rows), "--name", "own", *options)["review"]

    assert sorted(cli.column("SELECT doc_id FROM evidence WHERE hop = 1")) == ["a.md", "b.md"]
    assert "Closest is c.md" in flag["reason"]


@pytest.mark.parametrize(
    ("question", "kind", "quote"),
    [
        ("Who designed the Orla Bridge?", "factoid", "It was designed by the Harbour Board."),
        ("How much is the toll on the Orla Bridge?", "factoid", None),
        ("How do I book a tour of the Orla Bridge?", "how_to", "2. Choose a day"),
    ],
)
def test_the_finder_points_at_the_answer_or_at_nothing(question, kind, quote):
    text = (
        "The Orla Bridge opened in 1931. It was designed by the Harbour Board.\n\n"
        "To book a tour of the bridge:\n\n1. Open the tours page\n2. Choose a day"
    )
    lines = Lines([Passage(Chunk("c", "d", "h", 0, len(text), text), "Orla Bridge")])
    found = find([question], lines, kind)

    assert quote in lines.evidence(found.lines)[0].quote if quote else found is None


@pytest.mark.parametrize(
    ("first", "second", "repeats"),
    [
        ("How do I get my money back?", "How can I obtain a refund?", True),
        ("How do I clean the filter?", "How do I replace the filter?", False),
        ("Was ist im Park erlaubt?", "Was ist im Park nicht erlaubt?", False),
        ("返品の方法を教えてください。", "返品する方法を教えてください。", True),
        ("ポンプの掃除の方法は？", "ポンプの返品の方法は？", False),
        ("Why? " * 400, "Why ask? " * 400, False),
    ],
    ids=range(6),
)
def test_with_no_answers_the_entailment_model_tells_a_paraphrase(first, second, repeats):
    vectors = np.array([[1, 0], [0.6, 0.8]], dtype=np.float32)
    found = duplicates(
        [Golden("a", first), Golden("b", second)],
        vectors,
        0.75,
        LocalChecker(LocalJudge()).paraphrases,
    )

    assert found == ({1: 0} if repeats else {})
