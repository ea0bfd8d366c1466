import csv
import json

import pytest

from ragsynth.errors import InputError
from ragsynth.records import Turn
from ragsynth.sheets import read_goldens, read_samples

Q, A, C, R = "When does the pool shut?", "At nine.", "The pool shuts at nine.", "It shuts at nine."
OTHER = "Lockers take a coin."
BEFORE = (Turn("user", "Is there a pool?"), Turn("assistant", "Yes."))
MESSAGES = [vars(turn) for turn in BEFORE]


def text(value):
    return {"content": [{"text": value}]}


def bedrock_turn(question, answer):
    found = {"retrievalResults": [{"content": {"text": C}}]}
    output = {"text": answer, "retrievedPassages": found}
    return {"prompt": text(question), "referenceResponses": [text(A)], "output": output}


def squad(**more):
    qas = [{"id": 7, "question": Q, "answers": [{"text": A, "answer_start": 0}], **more}]
    return {"version": "2", "data": [{"title": "Spa", "paragraphs": [{"context": C, "qas": qas}]}]}


DEEPEVAL = {"input": Q, "actual_output": None, "expected_output": A, "context": [C, OTHER]}
AZURE = {"query": Q, "context": C, "response": R, "ground_truth": A}
# Each file, and the reference contexts that it gives.
SETS = {
    "deepeval.json": ([DEEPEVAL | {"retrieval_context": None}], [C, OTHER]),
    "deepeval.csv": ([DEEPEVAL | {"context": f"{C}|{OTHER}"}], [C, OTHER]),
    "deepeval-camel.jsonl": ([{"input": Q, "expectedOutput": A, "context": [C]}], [C]),
    "giskard.jsonl": (
        [
            {
                "question": Q,
                "reference_answer": A,
                "reference_context": f"Document 3: {C}\n\nDocument x9: {OTHER}",
            }
        ],
        [C, OTHER],
    ),
    "llamaindex.json": (
        {
            "examples": [
                {
                    "query": Q,
                    "query_by": {"type": "ai"},
                    "reference_answer": A,
                    "reference_contexts": [C],
                }
            ]
        },
        [C],
    ),
    "azure.jsonl": ([AZURE], [C]),
    "azure-results.json": (
        {"rows": [{f"inputs.{k}": v for k, v in AZURE.items()}], "metrics": {}},
        [C],
    ),
    "bedrock.jsonl": ([{"conversationTurns": [bedrock_turn(Q, R)]}], []),
    "bedrock-one.json": (
        {"conversationTurns": [bedrock_turn(Q, R) | {"referenceContexts": [text(C)]}]},
        [C],
    ),
    "bedrock-model.jsonl": ([{"prompt": Q, "referenceResponse": A, "category": "spa"}], []),
    "squad.json": (squad(), [C]),
    "squad-flat.jsonl": ([{"question": Q, "context": C, "answers": {"text": [A]}}], [C]),
    "ragas.csv": ([{"user_input": Q, "reference": A, "reference_contexts": str([C])}], [C]),
}


@pytest.fixture
def saved(tmp_path):
    def save(name, value):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        with path.open("w", encoding="utf-8", newline="") as file:
            if path.suffix in (".csv", ".tsv"):
                writer = csv.DictWriter(file, value[0], delimiter="," if "csv" in name else "\t")
                writer.writeheader()
                writer.writerows(value)
            elif path.suffix == ".json":
                json.dump(value, file, indent=1)
            else:
                file.writelines(json.dumps(row) + "\n" for row in value)
        return path

    return save


@pytest.mark.parametrize("name", SETS)
def test_another_tools_set_needs_no_mapping(saved, name):
    content, contexts = SETS[name]
    [golden] = read_goldens(saved(name, content))

    assert (golden.user_input, golden.reference, golden.reference_contexts) == (Q, A, contexts)
    assert golden.answerable and not {"context", "query", "input"} & golden.tags.keys()


@pytest.mark.parametrize("name", ["azure.jsonl", "azure-results.json", "bedrock.jsonl"])
def test_recorded_replies_come_with_it(saved, name):
    [sample] = read_samples(saved(name, SETS[name][0]))

    assert (sample.response, sample.reference, sample.contexts) == (R, A, (C,))


def test_a_set_that_was_never_run_has_no_replies(saved):
    [sample] = read_samples(saved("d.json", SETS["deepeval.json"][0]))

    assert (sample.reply.response, sample.reply.retrieved_contexts) == (None, None)


def test_a_mapped_question_leaves_the_rest_of_the_shape(saved):
    [golden] = read_goldens(saved("d.json", [DEEPEVAL]), {"user_input": "input"})

    assert (golden.reference, golden.reference_contexts) == (A, [C, OTHER])


def test_columns_that_only_share_a_name_with_a_shape_stay_tags(saved):
    [golden] = read_goldens(saved("own.csv", [{"question": Q, "Input": "web", "Context": "spa"}]))

    assert (golden.user_input, golden.tags) == (Q, {"Input": "web", "Context": "spa"})


def test_an_impossible_question_is_unanswerable(saved):
    [golden] = read_goldens(saved("s.json", squad(answers=[], is_impossible=True)))

    assert (golden.answerable, golden.reference, golden.evidence, golden.group) == (
        False,
        None,
        (),
        "Spa",
    )


@pytest.mark.parametrize(
    "row",
    [
        {"conversationTurns": [bedrock_turn("Is there a pool?", "Yes."), bedrock_turn(Q, R)]},
        {"conversation": {"messages": [*MESSAGES, {"role": "user", "content": Q}]}},
        {"turns": [*MESSAGES, {"role": "user", "content": Q}], "scenario": "A visitor"},
        {
            "user_input": [
                {"type": t, "content": c}
                for t, c in (("human", "Is there a pool?"), ("ai", "Yes."), ("human", Q))
            ]
        },
        {
            "question": Q,
            "reference_answer": A,
            "reference_context": "",
            "conversation_history": MESSAGES,
        },
        {"question": Q, "History": [["Is there a pool?", "Yes."]]},
        {"question": Q, "history": str(MESSAGES)},
    ],
)
def test_earlier_turns_become_the_history(saved, row):
    golden = read_goldens(saved("chat.jsonl", [row]))[-1]

    assert (golden.user_input, golden.history) == (Q, BEFORE)


@pytest.mark.parametrize("cell", ["changed in 2019", "User: hi", '["a", "b"]', '[{"year": 2019}]'])
def test_a_history_that_is_no_list_of_turns_stays_a_tag(saved, cell):
    [golden] = read_goldens(saved("own.csv", [{"question": Q, "History": cell}]))

    assert (golden.history, golden.tags) == ((), {"History": cell})


def test_a_broken_history_is_an_error(saved):
    with pytest.raises(InputError, match="not a whole one"):
        read_goldens(saved("cut.csv", [{"question": Q, "history": json.dumps(MESSAGES)[:-9]}]))


@pytest.mark.parametrize("given", [".", "queries.jsonl", "qrels/test.tsv"])
def test_beirs_queries_are_joined_to_their_judgements(saved, tmp_path, given):
    saved("queries.jsonl", [{"_id": n, "text": f"{Q} {n}", "metadata": {}} for n in "123"])
    judged = [("1", "d1", 1), ("1", "d2", 2), ("1", "d3", 0), ("3", "d4", 1)]
    names = ("query-id", "corpus-id", "score")
    saved("qrels/test.tsv", [dict(zip(names, row, strict=True)) for row in judged])
    saved("qrels/train.tsv", [dict(zip(names, ("2", "d9", 1), strict=True))])

    found = {g.golden_id: g.reference_context_ids for g in read_goldens(tmp_path / given)}
    assert found == {"1": ("d1", "d2"), "3": ("d4",)}


def test_llamaindexs_set_for_retrieval_is_joined_too(saved):
    whole = {"queries": {"q": Q}, "corpus": {"a": C, "b": OTHER}, "relevant_docs": {"q": ["a"]}}
    [golden] = read_goldens(saved("pairs.json", whole | {"mode": "text"}))

    assert (golden.reference_context_ids, golden.reference_contexts) == (("a",), [C])


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        (json.dumps([str([C, OTHER])]), (C, OTHER)),
        (json.dumps([[C, OTHER]]), (C, OTHER)),
        (json.dumps([f"{C}|{OTHER}"]), (f"{C}|{OTHER}",)),
        ("| Day | Shuts. |\n|---|---|\n| Mon. | Nine |", None),
        ("Home | Spa | Opening hours", None),
        ("Run cat log | grep pool, or set mode to fast|slow.", None),
    ],
)
def test_contexts_with_bars_or_a_list_in_a_list(saved, cell, expected):
    [sample] = read_samples(saved("c.csv", [{"question": Q, "contexts": cell}]))

    assert sample.contexts == (expected or (cell,))


@pytest.mark.parametrize(
    "cell", [f"{C}|{OTHER}", f"{C} | {OTHER}", "九時に閉まります。|鍵は有料です。"]
)
def test_contexts_joined_by_bars_are_ambiguous(saved, cell):
    with pytest.raises(InputError, match="several joined by bars"):
        list(read_samples(saved("c.csv", [{"question": Q, "contexts": cell}])))


@pytest.mark.parametrize("name", ["log.jsonl", "log.csv", "log.json"])
def test_a_column_may_be_a_nested_path(saved, name):
    row = {"入力": {"turns": [{"text": Q}]}, "Response": {"a.b": R, "hits": [{"body": C}]}}
    paths = {
        "user_input": "入力.turns.0.text",
        "response": "Response.a.b",
        "retrieved_contexts": "Response.hits[].body",
    }
    [sample] = read_samples(saved(name, [row]), paths)

    assert (sample.question, sample.response, sample.contexts) == (Q, R, (C,))
    with pytest.raises(InputError, match=r"nothing at 'Response\.hit\[\]\.body'.*hits\[\]\.body"):
        list(
            read_samples(saved(name, [row]), paths | {"retrieved_contexts": "Response.hit[].body"})
        )


def test_an_import_says_what_became_of_each_column(cli, saved):
    own = saved("own.csv", [{"Question": Q, "Model answer": A, "team": "spa"}])
    said = cli("import", own, "--name", "own").stderr

    assert "Question -> user_input. Left as tags: Model answer, team." in said
    assert "--column 'reference=Model answer'" in said
    said = cli("import", saved("d.json", [DEEPEVAL]), "--name", "theirs").stderr
    assert "DeepEval" in said and "expected_output -> reference" in said and "Warning" not in said


ASKED, ANSWERED = {"role": "user", "content": Q}, {"role": "assistant", "content": R}


def test_the_output_of_a_bedrock_job_on_a_model(saved):
    given = {"prompt": Q, "referenceResponse": A, "category": "spa"}
    rows = [{"inputRecord": given, "modelResponses": [{"response": R}]}]
    first, second = read_samples(saved("job.jsonl", [*rows, {"prompt": Q, "category": "spa"}]))

    assert (first.question, first.reference, first.response) == (Q, A, R)
    assert first.golden.tags == second.golden.tags == {"category": "spa"}


def test_azures_query_and_response_may_be_messages(saved):
    call = {"role": "assistant", "content": [{"type": "tool_call", "name": "hours"}]}
    row = {"query": [*MESSAGES, ASKED], "response": [call, ANSWERED]}
    [sample] = read_samples(saved("agent.jsonl", [row]))

    assert (sample.question, sample.response, sample.golden.history) == (Q, R, BEFORE)


@pytest.mark.parametrize("column", ["conversation", "inputs.conversation"])
def test_a_conversations_own_context_is_kept(saved, column):
    whole = {"context": OTHER, "messages": [ASKED, ANSWERED | {"context": C}]}
    [sample] = read_samples(saved("talk.json", {"rows": [{column: whole}], "metrics": {}}))

    assert (sample.question, sample.contexts) == (Q, (OTHER, C))


def test_a_reference_beside_a_conversation_is_for_its_last_question(saved):
    path = saved("talk.jsonl", [{"messages": [*MESSAGES, ASKED], "ground_truth": A}])

    assert [golden.reference for golden in read_goldens(path)] == [None, A]


def test_squads_answers_as_numpy_prints_them(saved):
    cell = f"{{'text': array([{A!r}], dtype=object), 'answer_start': array([3], dtype=int32)}}"
    [golden] = read_goldens(saved("s.csv", [{"question": Q, "context": C, "answers": cell}]))

    assert (golden.reference, golden.reference_contexts) == (A, [C])


def test_answers_that_are_not_squads_stay_a_tag(saved):
    tags = {"context": "spa", "answers": "3"}
    [golden] = read_goldens(saved("own.csv", [{"question": Q, **tags}]))

    assert (golden.answerable, golden.tags) == (True, tags)


def test_giskards_question_out_of_scope_is_unanswerable(saved):
    row = SETS["giskard.jsonl"][0][0] | {"metadata": {"question_type": "out of scope"}}
    [golden] = read_goldens(saved("g.jsonl", [row]))

    assert not golden.answerable and "metadata" in golden.tags


def test_deepevals_csv_of_a_set_that_was_never_run_has_no_replies(saved):
    [sample] = read_samples(saved("d.csv", [DEEPEVAL | {"retrieval_context": None}]))

    assert (sample.reply.response, sample.reply.retrieved_contexts) == (None, None)


@pytest.mark.parametrize("joined", [list, "|".join])
def test_deepevals_mark_of_a_source_is_no_part_of_the_context(saved, joined):
    found = joined([f"deepeval_source=spa.md,deepeval_context={C}", OTHER])
    [sample] = read_samples(saved("d.jsonl", [DEEPEVAL | {"retrieval_context": found}]))

    assert sample.contexts == (C, OTHER)
