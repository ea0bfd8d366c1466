"""The embedded writer and checker, on real models. The writer here is a tiny one."""

import json

import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from ragsynth.models import decoder
from ragsynth.models.int8 import Int8Linear
from tests.support.scripted_writer import write_corpus

TINY = "HuggingFaceTB/SmolLM2-135M-Instruct"
EXAMPLE = [
    {"role": "user", "content": "Capital of Italy?"},
    {"role": "assistant", "content": '{"answer": "Rome"}'},
]


@pytest.mark.skipif(torch.backends.quantized.engine not in ("x86", "fbgemm"), reason="x86 only")
def test_eight_bits_survive_an_outlier_and_ignore_the_rest_of_the_batch():
    torch.manual_seed(0)
    exact, rows = torch.nn.Linear(256, 128), torch.randn(8, 256)
    rows[:, 3] *= 100
    rows[0] *= 1000
    with torch.inference_mode():
        layer = Int8Linear(exact)
        error = (layer(rows) - exact(rows)).norm(dim=1) / exact(rows).norm(dim=1)

        assert error.max() < 0.03
        assert torch.allclose(layer(rows[1:2]), layer(rows)[1:2], atol=1e-2)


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
        "Orla Bridge.txt": "The Orla Bridge was opened to traffic in 1931.",
        "Vend Tower.txt": "The Vend Tower was finished in 1908.",
        "Kest Canal.txt": "The Kest Canal was completed in 1822.",
        "Pell Dam.txt": "The Pell Dam was built in 1957.",
        "Sorn Hall.txt": "Sorn Hall was built in 1764.",
        "Tavi Pier.txt": "Tavi Pier was finished in 1893.",
    }
    corpus = write_corpus(tmp_path / "docs", texts)
    done = cli("build", corpus, "--size", 1, "--llm", f"local/{TINY}")

    assert TINY in done.stderr
    [golden] = cli.sql("FROM goldens")
    assert golden["reference"] in golden["reference_contexts"][0]
    assert cli.column("SELECT DISTINCT cost FROM llm_calls WHERE tokens > 0") == [0]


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
