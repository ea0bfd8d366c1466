"""The small writer. It asks from an outline, and words a reference from evidence found for it."""

import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from pydantic import BaseModel

from ragsynth.candidates import (
    CHIT_CHAT,
    Answer,
    Assignment,
    Brief,
    FollowUp,
    KeyFact,
    Lines,
    Passage,
)
from ragsynth.errors import ModelFailure, Unusable
from ragsynth.local import examples
from ragsynth.local.finder import find, keeps_to, lines_behind, names_a_subject, titled
from ragsynth.protocols import LLM, Request
from ragsynth.records import Golden
from ragsynth.text.prompts import messages
from ragsynth.text.sentences import sentences, uncited
from ragsynth.text.words import content_words, language

_FROM_MEMORY = 'Answer `question` in five words at most. Reply: {"answer": "..."}'
_MEMORY_TOKENS = 12  # a small model that goes on longer does not know
_REFERENCE_TOKENS = 110


class _Answer(BaseModel):
    answer: str


class _Questions(BaseModel):
    a: str
    b: str


class _Reworded(BaseModel):
    subject: str
    question: str


@dataclass(frozen=True)
class LocalWriter:
    """A user's prompt file replaces the instructions, and the worked examples stay."""

    llm: LLM
    prompts: Mapping[str, str]

    def ask(self, tasks: Sequence[Assignment], brief: Brief) -> list[list[str]]:
        [task] = tasks
        tongue = _tongue(task.passages[0].text)
        instructions = self.prompts.get("ask", examples.ASKING[tongue])
        instructions += f"\nThe people are: {_line(brief.audience)}" if brief.audience else ""
        shown = (
            (_case(*example[:4]), dict(zip("ab", example[4:], strict=True)))
            for example in examples.QUESTIONS[tongue]
        )
        sent = _turns(instructions, shown, _case_of(task, brief.product))
        questions = list(self.llm.ask(Request("ask", sent, _Questions)).model_dump().values())
        if task.style == "query":
            return [
                [" ".join(content_words(each)) if tongue == "en" else each for each in questions]
            ]
        return [questions]

    def find(self, questions: Sequence[str], passages: Sequence[Passage], kind: str | None) -> None:
        """The models remember what they have read, so `answer` then finds the same at no cost."""
        with suppress(ModelFailure):
            find(questions, Lines(passages), kind)

    def answer(
        self, questions: Sequence[str], passages: Sequence[Passage], kind: str | None
    ) -> Answer | None:
        lines = Lines(passages)
        if not (found := find(questions, lines, kind)):
            return (
                Answer(questions[0], CHIT_CHAT)
                if not kind and self._is_chat(questions[0])
                else None
            )
        evidence = lines.evidence(found.lines)
        text = "\n\n".join(titled(passages, span) for span in evidence)
        tongue = _tongue(text)
        instructions = self.prompts.get("reference", examples.ANSWERING[tongue])
        shown = ((_to_answer(*e[:2]), {"answer": e[2]}) for e in examples.REFERENCES[tongue])
        sent = _turns(instructions, shown, _to_answer(uncited(text), found.question))
        reference = self.llm.ask(
            Request("reference", sent, _Answer, max_tokens=_REFERENCE_TOKENS)
        ).answer
        if found.gist and not keeps_to(reference, found, lines):
            # A real query cannot be replaced by another, so the evidence answers in its own words.
            quoted = " ".join(span.quote for span in evidence)
            return Answer(found.question, found.kind, quoted, (KeyFact(found.gist, found.lines),))
        if not reference.rstrip("\"'”」』").endswith((".", "。", "!", "`", ")", "）")):
            raise Unusable("the reference breaks off")
        facts = (KeyFact(each, lines_behind(each, found, lines)) for each in sentences(reference))
        return Answer(found.question, found.kind, reference, tuple(facts))

    def follow_up(self, golden: Golden, passage: str) -> FollowUp:
        """The first turn only names the subject, as a small model's answer would need a check."""
        tongue = _tongue(golden.user_input)
        instructions = self.prompts.get("follow_up", examples.REWORDING[tongue])
        shown = ((e[0], {"subject": e[1], "question": e[2]}) for e in examples.FOLLOW_UPS[tongue])
        sent = _turns(instructions, shown, _line(golden.user_input))
        written = self.llm.ask(Request("follow_up", sent, _Reworded))
        opening, reply = examples.OPENINGS[tongue]
        return FollowUp(opening.format(written.subject), reply, written.question)

    def _is_chat(self, query: str) -> bool:
        """A small model may take a question for small talk, so one with a subject is spared."""
        if names_a_subject(query):
            return False
        shown = ((said, {"answer": label}) for said, label in examples.MESSAGES)
        sent = _turns(examples.SORTING, shown, _line(query))
        return self.llm.ask(Request("chit_chat", sent, _Answer, max_tokens=8)).answer == "chat"

    def closed_book(self, questions: Sequence[str]) -> list[str]:
        [question] = questions
        sent = messages(self.prompts.get("closed_book", _FROM_MEMORY), {"question": question})
        try:
            request = Request("closed_book", sent, _Answer, max_tokens=_MEMORY_TOKENS)
            return [self.llm.ask(request).answer]
        except Unusable:
            return [""]


def _case_of(task: Assignment, product: str | None) -> str:
    topic = " and ".join(passage.topic for passage in task.passages)
    if product and product.casefold() not in topic.casefold():
        topic = f"{product} > {topic}"
    wanted = examples.WANTED.get(task.question_type, "differences")
    if task.outlines:
        return _case(wanted, topic, "Begins", task.outlines[0].opening)
    lines = Lines(task.passages[:1])
    [focus] = (n for n in lines.places if lines.span(n) == task.passages[0].focus)
    said = " ".join(span.quote for span in lines.evidence([focus]))
    avoid = f"\nDo not ask: {_line(task.failed.user_input)}" if task.failed else ""
    return _case(wanted, topic, "Says", uncited(said)) + avoid


def _case(wanted: str, topic: str, label: str, text: str) -> str:
    return f"Section: {_line(topic)}\n{label}: {_line(text)}\nAsk: {wanted}"


def _to_answer(text: str, question: str) -> str:
    return f"{text}\nQuestion: {_line(question)}"


def _turns(
    instructions: str, shown: Iterable[tuple[str, Mapping[str, str]]], case: str
) -> list[dict[str, str]]:
    turns = [("system", instructions)]
    for example, reply in shown:
        turns += [("user", example), ("assistant", json.dumps(reply, ensure_ascii=False))]
    return [{"role": role, "content": content} for role, content in (*turns, ("user", case))]


def _tongue(text: str) -> str:
    return "ja" if language(text) == "ja" else "en"


def _line(text: str) -> str:
    return " ".join(text.split())
