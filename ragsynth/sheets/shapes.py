"""Other tools' files, as a table of shapes. Each says where a file of its kind keeps our fields."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import jmespath
from jmespath import functions

from ragsynth.records import Turn, as_messages
from ragsynth.sheets.cells import as_list, as_text, is_empty
from ragsynth.sheets.columns import SAMPLE_FIELDS
from ragsynth.sheets.nesting import opened
from ragsynth.sheets.rows import Row, header_key
from ragsynth.sheets.turns import last_exchange, turns_in

_TABLE_ROW = re.compile(r"^[ \t]*\|.*\|[ \t\r]*$", re.MULTILINE)
_DOCUMENT = re.compile(r"(?:\A|\n\n)Document [^\s:]+: ")
_SOURCE = re.compile(r"\Adeepeval_source=.*?,deepeval_context=")
# Beside a whole conversation, these columns are about its last question.
_OF_THE_LAST = {
    name
    for ours, names in SAMPLE_FIELDS.items()
    if ours.startswith(("reference", "response", "retrieved"))
    for name in names
}


@dataclass(frozen=True)
class Shape:
    tool: str
    marks: str  # the columns that show it, with | between alternatives
    fields: Mapping[str, str] = field(default_factory=dict)  # ours, and JMESPath to it
    within: tuple[str, ...] = ()  # JMESPath to lists, one in another, whose items are the rows
    is_conversation: bool = False  # each of those rows is the history of the next
    when: str = ""  # JMESPath that must hold too, where a user's own columns may have those names
    blank_is_absent: bool = False  # its CSV has a reply's columns even if nothing was run


_TURN = {"user_input": "asked", "response": "replied", "contexts": "retrieved"}
_BEDROCK = {
    "user_input": "prompt.content[0].text || inputRecord.prompt.content[0].text",
    "reference": "(referenceResponses || inputRecord.referenceResponses)[0].content[0].text",
    "reference_contexts": "(referenceContexts || inputRecord.referenceContexts)[].content[].text",
    "response": "output.text",
    "retrieved_contexts": (
        "(output.retrievedPassages || output.retrievedResults).retrievalResults[].content.text"
    ),
}
_SQUAD = {
    "reference": "!is_impossible && (answers[0].text || answers.text[0]) || ''",
    "reference_contexts": "!is_impossible && (answers[0] || answers.text) && [context] || `[]`",
    "question_type": (
        "(answers[0] || answers.text) && !is_impossible && 'factoid' || 'unanswerable'"
    ),
    "group": "title",
}
_AZURE = {"user_input": "query", "contexts": "context"}
# The first that fits is taken.
SHAPES = (
    Shape("Amazon Bedrock", "conversationTurns", _BEDROCK, ("conversationTurns",), True),
    Shape(
        "Amazon Bedrock",
        "prompt referenceResponse|modelResponses|category",
        {
            "user_input": "prompt",
            "reference": "referenceResponse",
            "response": "modelResponses[0].response",
        },
    ),
    Shape(
        "Amazon Bedrock",
        "inputRecord modelResponses",
        {
            "user_input": "inputRecord.prompt",
            "reference": "inputRecord.referenceResponse",
            "response": "modelResponses[0].response",
            "category": "inputRecord.category",
        },
    ),
    Shape("SQuAD", "paragraphs", _SQUAD, ("paragraphs", "qas")),
    Shape("SQuAD", "context qas", _SQUAD, ("qas",)),
    Shape(
        "SQuAD",
        "question context answers",
        _SQUAD,
        when="type(answers.text) == 'array' || answers[0].text || answers == `[]`",
    ),
    Shape(
        "Giskard",
        "question reference_answer reference_context",
        {
            "reference": "reference_answer",
            "reference_contexts": "documents(reference_context)",
            "history": "conversation_history",
            "response": "agent_answer",
            "question_type": (
                "metadata.question_type == 'out of scope' && 'unanswerable' || 'factoid'"
            ),
            "metadata": "metadata",
        },
    ),
    Shape(
        "DeepEval",
        "input expected_output|actual_output|context|retrieval_context|source_file",
        {
            "user_input": "input",
            "reference": "expected_output",
            "reference_contexts": "between_bars(context)",
            "response": "actual_output",
            "retrieved_contexts": "between_bars(retrieval_context)",
        },
        blank_is_absent=True,
    ),
    Shape("DeepEval", "turns", _TURN, ("exchanges(turns)",), True),
    Shape(
        "LlamaIndex",
        "query reference_answer|reference_contexts",
        {"user_input": "query", "reference": "reference_answer"},
    ),
    Shape(
        "LlamaIndex",
        "queries corpus relevant_docs",
        {},
        ("judged(queries, corpus, relevant_docs)",),
    ),
    Shape("Azure AI evaluation", "query context|response|ground_truth", _AZURE),
    Shape("Azure AI evaluation", "question answer context ground_truth", _AZURE),
    Shape(
        "Azure AI evaluation",
        "inputs.query",
        {
            "user_input": '"inputs.query"',
            "reference": '"inputs.ground_truth"',
            "response": '"inputs.response" || "outputs.response"',
            "contexts": '"inputs.context" || "outputs.context"',
        },
    ),
    *(
        Shape("Azure AI evaluation", name, _TURN, (f'exchanges("{name}")',), True)
        for name in ("conversation", "inputs.conversation")
    ),
    Shape("chat", "messages", _TURN, ("exchanges(messages)",), True),
    Shape("", "query", {"user_input": "query"}),
)
_WORD = re.compile(r"""'[^']*'|\b\w+\(|\.\w+|"([^"]+)"|([A-Za-z_]\w*)""")


def _names(*expressions: str) -> list[str]:
    """Returns the columns that these JMESPath expressions may start from."""
    return [name for text in expressions for pair in _WORD.findall(text) for name in pair if name]


_SPELLINGS = {
    header_key(name): name
    for shape in SHAPES
    for name in (*re.split("[ |]", shape.marks), *_names(*shape.fields.values(), *shape.within))
}
COLUMNS = tuple(dict.fromkeys(n for shape in SHAPES for n in re.split("[ |]", shape.marks)))


def reshaped(row: Row, columns: Mapping[str, str]) -> Iterator[Row]:
    """Yields the rows that this one holds. A shape fills only the fields that a row lacks."""
    # What the user has mapped still shows the shape, under the file's own name.
    theirs = {name: row.values[ours] for ours, name in columns.items() if ours in row.values}
    record = {_spelt(name): value for name, value in (theirs | row.values).items()}
    asks = any(name in row.values for name in SAMPLE_FIELDS["user_input"])
    for shape in (shape for shape in SHAPES if _fits(shape, record, asks, theirs)):
        if shape.when and not _search(shape.when, record, row):
            continue
        records = [record]
        for expression in shape.within:
            records = [
                {name: v for name, v in outer.items() if name not in _names(expression)} | inner
                for outer in records
                for inner in _search(expression, outer, row) or ()
                if isinstance(inner, dict)
            ]
        if records:
            yield from map(_split_if_conversation, _rows(shape, row, records))
            return
    yield _split_if_conversation(row)


def is_one_record(table: Mapping[str, Any]) -> bool:
    """A JSON file may be a single record that holds its rows."""
    record = {_spelt(name): value for name, value in table.items()}
    return any(s.within and _fits(s, record, False, {}) and s.tool != "chat" for s in SHAPES)


def _fits(shape: Shape, record: Mapping[str, Any], asks: bool, mapped: Mapping[str, Any]) -> bool:
    marks = [mark.split("|") for mark in shape.marks.split()]
    is_ours = asks and marks[0][0] not in ("question", *map(_spelt, mapped))
    return not is_ours and all(any(name in record for name in mark) for mark in marks)


def _rows(shape: Shape, row: Row, records: list[dict[str, Any]]) -> Iterator[Row]:
    history: list[Turn] = []
    for number, record in enumerate(records, 1):
        values, sources = dict(record if shape.within else row.values), dict(row.sources)
        if shape.is_conversation and number < len(records):
            values = {name: v for name, v in values.items() if name not in _OF_THE_LAST}
        for ours, expression in shape.fields.items():
            used = [name for name in dict.fromkeys(_names(expression)) if name in record]
            others = SAMPLE_FIELDS.get("retrieved_contexts" if ours == "contexts" else ours, [ours])
            if any(name in values and name not in used for name in others) or not used:
                continue
            found = _search(expression, record, row)
            values = {name: v for name, v in values.items() if _spelt(name) not in used}
            is_absent = found is None or (shape.blank_is_absent and found == "")
            if not is_absent or ours not in ("response", "retrieved_contexts", "contexts"):
                values[ours], sources[ours] = found, used[0]
        if history:
            values["history"], sources["history"] = as_messages(history), "the earlier turns"
        if shape.is_conversation:
            said = values.get("user_input"), values.get("response") or values.get("reference")
            history += (
                Turn(r, as_text(t)) for r, t in zip(("user", "assistant"), said, strict=True) if t
            )
            if len(records) > 1 and "id" in values:
                values["id"] = f"{as_text(values['id'])}-{number}"
        where = f"{row.where}, question {number}" if len(records) > 1 else row.where
        yield Row(where, values, sources, shape.tool)


def _split_if_conversation(row: Row) -> Row:
    """ragas and Azure keep a conversation as the question, and Azure keeps one as the response."""
    if row.tool and isinstance(said := row.values.get("response"), list):
        answers = [t.content for t in turns_in(said) or () if t.role == "assistant" and t.content]
        row = replace(row, values=row.values | {"response": answers[-1] if answers else said})
    cell = row.values.get("user_input")
    if not isinstance(opened(cell), list) or not (turns := turns_in(cell)):
        return row
    history, question, answer = last_exchange(turns)
    found = {"history": as_messages(history)} | ({"response": answer} if answer else {})
    sources = dict.fromkeys(found, "user_input")
    return replace(
        row,
        values=found | row.values | {"user_input": question},
        sources={**row.sources, **sources},
    )


def _spelt(name: str) -> str:
    return _SPELLINGS.get(header_key(name), name)


def _search(expression: str, record: Mapping[str, Any], row: Row) -> Any:
    used = _names(expression)
    is_text = used == [expression.strip('"')]
    some = {
        name: record[name] if is_text else opened(record[name]) for name in used if name in record
    }
    try:
        return jmespath.search(expression, some, _OPTIONS)
    except ValueError as error:
        raise row.problem(used[0], str(error)) from None


def _takes(count: int) -> Callable[[Callable[..., Any]], Any]:
    return functions.signature(*[{"types": []}] * count)  # type: ignore[no-any-return]


class _Functions(functions.Functions):  # type: ignore[misc]
    """These are the steps of a shape that JMESPath has no word for."""

    @_takes(1)
    def _func_between_bars(self, cell: Any) -> Any:
        """DeepEval joins a list with bars when it saves CSV or JSON Lines."""
        if isinstance(cell, list):
            return [_SOURCE.sub("", each) if isinstance(each, str) else each for each in cell]
        if not isinstance(cell, str) or as_list(cell) != [as_text(cell)]:
            return cell
        if _TABLE_ROW.search(cell):
            raise ValueError(
                "its bars may part contexts or belong to a table. Save the set as JSON, which "
                "keeps lists."
            )
        return [_SOURCE.sub("", each) for each in cell.split("|")]

    @_takes(1)
    def _func_documents(self, cell: Any) -> Any:
        return list(filter(None, _DOCUMENT.split(as_text(cell)))) if isinstance(cell, str) else cell

    @_takes(1)
    def _func_exchanges(self, messages: Any) -> list[dict[str, Any]]:
        """Pairs each turn of the user's with its answer, and the contexts that either carries."""
        pairs: list[dict[str, Any]] = []
        shared = None
        if isinstance(messages, dict):  # Azure's conversation may have a context for every turn
            messages, shared = messages.get("messages"), messages.get("context")
        for message in messages if isinstance(messages, list) else ():
            for turn in turns_in([message]) or ():
                if turn.role == "user":
                    pairs.append({"asked": turn.content})
                elif turn.role == "assistant" and pairs and turn.content:
                    pairs[-1]["replied"] = turn.content
                for found in (shared, jmespath.search(_CARRIED, message)):
                    if pairs and not is_empty(found):
                        known = pairs[-1].setdefault("retrieved", [])
                        known += [each for each in as_list(found) if each not in known]
        return pairs

    @_takes(3)
    def _func_judged(self, queries: Any, corpus: Any, relevant: Any) -> list[dict[str, Any]]:
        if not all(isinstance(each, dict) for each in (queries, corpus, relevant)):
            return []
        return [
            {
                "id": key,
                "user_input": question,
                "reference_context_ids": (ids := as_list(relevant.get(key))),
                "reference_contexts": [
                    corpus[each] for each in map(as_text, ids) if each in corpus
                ],
            }
            for key, question in queries.items()
        ]


_CARRIED = "retrieval_context || context.citations[].content || context"
_OPTIONS = jmespath.Options(custom_functions=_Functions())
