"""Has a model write a question, its reference and the quote that proves it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic import BaseModel

from ragsynth.candidates import Assignment, Candidate
from ragsynth.errors import ModelFailure
from ragsynth.local import writer as small_model
from ragsynth.protocols import LLM, Request
from ragsynth.records import Golden, QuestionType, golden_id
from ragsynth.text.prompts import messages
from ragsynth.text.words import language


class Written(BaseModel):
    evidence: str
    question: str
    answer: str
    reworded: str = ""


class TwoHops(Written):
    second_evidence: str


class Unanswered(BaseModel):
    question: str
    reworded: str = ""


class Answered(BaseModel):
    evidence: str
    answer: str


PROMPTS = {
    "write": """
You write one test question for a search assistant, from `passages` of its documents and about
their `focus`. The asker has never seen the documents: the question names its subject, asks for one
specific thing, never speaks of a text, passage, study or author, and does not give its answer away.
Write in the passages' language. If `style` is query, write a few words as typed into a search box.
`reworded` asks the same, in the same style, in everyday words that the passage does not use, and
keeps its names. If given, `audience` is who asks, `real_queries` show their manner, and `failed` is
an earlier try to improve on.""",
    "answer": """
Answer `question` from `passage` alone. `evidence` is the sentence that proves the answer, copied
exactly, and `answer` is a few words. Both are "" if the passage does not tell.
Reply: {"evidence": "...", "answer": "..."}""",
}
_ANSWERED = """
`evidence` is the sentence or run of sentences that proves the answer, copied exactly from the first
passage. `answer` is the correct answer, in a few words.
Reply: {"evidence": "...", "question": "...", "answer": "...", "reworded": "..."}"""
# Each call is told of its own type alone: a model that reads of all four mixes them up.
_TYPES: dict[QuestionType, tuple[type[BaseModel], str]] = {
    "factoid": (Written, "One stated fact answers the question." + _ANSWERED),
    "reasoning": (
        Written,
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


@dataclass(frozen=True)
class Writer:
    llm: LLM
    is_small: bool = False
    audience: str | None = None
    real_queries: Sequence[str] = ()
    prompts: Mapping[str, str] = field(default_factory=dict)

    def write(self, task: Assignment) -> Candidate:
        """What cannot be used comes back too, already rejected."""
        empty = _candidate(task, task.outdated.user_input if task.outdated else "", None)
        try:
            reply = self.llm.ask(self.request(task))
        except ModelFailure as failure:
            return empty.rejected("writer", str(failure))
        if isinstance(reply, small_model.Written):
            reply = Written(
                evidence=task.passages[0].fact, answer=reply.answer, question=reply.question
            )
        question = getattr(reply, "question", empty.golden.user_input).strip()
        answerable = task.question_type != "unanswerable"
        reference = reply.answer.strip() if answerable else None
        candidate = _candidate(task, question, reference, getattr(reply, "reworded", "").strip())
        if not question or reference == "":
            return candidate.rejected("writer", "the writer found no question and answer here")
        is_checked = self.is_small and task.style == "question" and not task.outdated
        if is_checked and (fault := small_model.fault_in(question)):
            return candidate.rejected("writer", fault)
        if not answerable:
            return candidate
        quotes = [reply.evidence, getattr(reply, "second_evidence", "")]
        spans = [p.locate(quotes[hop], hop + 1) for hop, p in enumerate(task.passages)]
        if not all(spans):
            return candidate.rejected("grounded", "its evidence is not a quote from the passage")
        evidence = tuple(filter(None, spans))
        return replace(candidate, golden=replace(candidate.golden, evidence=evidence))

    def request(self, task: Assignment) -> Request[Any]:
        prompts = PROMPTS | dict(self.prompts)
        if task.outdated:
            [passage] = task.passages
            text = passage.fact if self.is_small else passage.text
            asked = {"question": task.outdated.user_input, "passage": text}
            return self._request("answer", messages(prompts["answer"], asked), Answered)
        if self.is_small and task.question_type == "factoid" and "write" not in self.prompts:
            prompt = small_model.prompt(task, self.audience)
            return self._request("write", prompt, small_model.Written)
        material = {
            "audience": self.audience,
            "real_queries": list(self.real_queries),
            "type": task.question_type,
            "style": task.style,
            "passages": [
                {"topic": p.topic, "text": p.text, "focus": p.fact} for p in task.passages
            ],
            "failed": task.failed and f"{task.failed.user_input} ({task.failed.reason})",
        }
        given = {name: value for name, value in material.items() if value}
        shape, of_type = _TYPES[task.question_type]
        return self._request("write", messages(f"{prompts['write']}\n{of_type}", given), shape)

    def _request(self, step: str, prompt: list[dict[str, str]], shape: Any) -> Request[Any]:
        # The embedded model always writes valid JSON, so asking again would change nothing.
        return Request(step, prompt, shape, attempts=1 if self.is_small else 2)


def _candidate(
    task: Assignment, question: str, reference: str | None, reworded: str = ""
) -> Candidate:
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
    wordings = tuple(dict.fromkeys(filter(None, (question, reworded))))
    return Candidate(golden, task.passages, wordings)
