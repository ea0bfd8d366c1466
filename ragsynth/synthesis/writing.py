"""Has a model write a question, its reference and the quote that proves it."""

from dataclasses import replace
from typing import Any

from pydantic import BaseModel

from ragsynth.candidates import Assignment, Brief, Candidate, Passage, Written
from ragsynth.errors import ModelFailure
from ragsynth.protocols import Method, Models, Prompt, Prompter
from ragsynth.records import Golden, QuestionType, golden_id
from ragsynth.text.words import language


class OneHop(BaseModel):
    evidence: str
    question: str
    answer: str
    reworded: str = ""


class TwoHops(OneHop):
    second_evidence: str


class Unanswered(BaseModel):
    question: str
    reworded: str = ""


class Answered(BaseModel):
    evidence: str
    answer: str


_WRITE = Prompt(
    "write",
    """
You write one test question for a search assistant, from `passages` of its documents and about
their `focus`. The asker has never seen the documents: the question names its subject, asks for one
specific thing, never speaks of a text, passage, study or author, and does not give its answer away.
Write in the passages' language. If `style` is query, write a few words as typed into a search box.
`reworded` asks the same, in the same style, in everyday words that the passage does not use, and
keeps its names. If given, `audience` is who asks, `real_queries` show their manner, and `failed` is
an earlier try to improve on.""",
)
_ANSWER = Prompt(
    "answer",
    """
Answer `question` from `passage` alone. `evidence` is the sentence that proves the answer, copied
exactly, and `answer` is a few words. Both are "" if the passage does not tell.
Reply: {"evidence": "...", "answer": "..."}""",
)
_ANSWERED = """
`evidence` is the sentence or run of sentences that proves the answer, copied exactly from the first
passage. `answer` is the correct answer, in a few words.
Reply: {"evidence": "...", "question": "...", "answer": "...", "reworded": "..."}"""
# Each call is told of its own type alone: a model that reads of all four mixes them up.
_TYPES: dict[QuestionType, tuple[type[BaseModel], str]] = {
    "factoid": (OneHop, "One stated fact answers the question." + _ANSWERED),
    "reasoning": (
        OneHop,
        "The answer follows from stated facts by a comparison, a sum, a cause or a rule."
        + _ANSWERED,
    ),
    "multi_hop": (
        TwoHops,
        "The question cannot be answered without a fact from each of the two passages."
        + _ANSWERED
        + '\nAdd "second_evidence": the same, from the second passage.',
    ),
    "unanswerable": (
        Unanswered,
        "Ask what a user might well want to know of this subject, but the passage does not tell.\n"
        'Reply: {"question": "...", "reworded": "..."}',
    ),
}


def write(tasks: list[Assignment], models: Models, *, brief: Brief) -> list[Candidate]:
    """Returns a candidate for each assignment. One that cannot be used is already rejected."""

    def one(task: Assignment) -> Candidate:
        old = task.outdated.user_input if task.outdated else ""
        try:
            if task.outdated:
                return _candidate(task, models.writer.run(ANSWER, old, task.passages[0]))
            return _candidate(task, models.writer.run(WRITE, task, brief))
        except ModelFailure as failure:
            return _bare(task, old, None).rejected("writer", str(failure))

    return models.map(one, tasks)


def _write(llm: Prompter, task: Assignment, brief: Brief) -> Written:
    material = {
        "audience": brief.audience,
        "real_queries": list(brief.real_queries),
        "type": task.question_type,
        "style": task.style,
        "passages": [{"topic": p.topic, "text": p.text, "focus": p.fact} for p in task.passages],
        "failed": task.failed and f"{task.failed.user_input} ({task.failed.reason})",
    }
    given = {name: value for name, value in material.items() if value}
    shape, of_type = _TYPES[task.question_type]
    reply: dict[str, Any] = llm.ask(_WRITE, given, shape, addition=f"\n{of_type}").model_dump()
    quotes = reply.get("evidence", ""), reply.get("second_evidence", "")
    return Written(reply["question"], reply.get("answer"), quotes, reply["reworded"])


def _answer(llm: Prompter, question: str, passage: Passage) -> Written:
    reply = llm.ask(_ANSWER, {"question": question, "passage": passage.text}, Answered)
    return Written(question, reply.answer, (reply.evidence,))


WRITE = Method("write", _write)
ANSWER = Method("answer", _answer)


def _candidate(task: Assignment, written: Written) -> Candidate:
    question, reference = written.question.strip(), written.answer and written.answer.strip()
    wordings = {written.reworded.strip()} - {"", question}
    candidate = replace(_bare(task, question, reference), wordings=tuple(wordings))
    if not question or reference == "":
        return candidate.rejected("writer", "the writer found no question and answer here")
    if written.fault:
        return candidate.rejected("writer", written.fault)
    if reference is None:
        return candidate
    spans = [p.locate(written.quotes[hop], hop + 1) for hop, p in enumerate(task.passages)]
    if not all(spans):
        return candidate.rejected("grounded", "its evidence is not a quote from the passage")
    return replace(candidate, golden=replace(candidate.golden, evidence=tuple(filter(None, spans))))


def _bare(task: Assignment, question: str, reference: str | None) -> Candidate:
    source = task.passages[0]
    tags = {**task.outdated.tags, "refresh": "fact_changed"} if task.outdated else {}
    golden = Golden(
        golden_id(question, reference),
        question,
        reference,
        question_type=task.question_type,
        language=language(source.text),
        origin="generated",
        style=task.style,
        # With no evidence to say where it came from, it would count as a cluster of its own.
        group=source.chunk.doc_id if task.question_type == "unanswerable" else None,
        tags=tags,
    )
    return Candidate(golden, task.passages)
