"""`closed_book`: a question that the model answers with no documents hardly tests retrieval."""

from collections.abc import Sequence
from functools import partial

from pydantic import BaseModel

from ragsynth.candidates import Candidate
from ragsynth.curation.screening import Screening, in_groups, on_some
from ragsynth.errors import ModelFailure
from ragsynth.protocols import Method, Models, Prompt, Prompter, exactly
from ragsynth.records import Golden
from ragsynth.text.answers import polarity
from ragsynth.text.prompts import numbered

USUAL_MATCH = 0.8
ASKING_FROM_MEMORY = "Asking with no documents"
_GROUP = 10  # questions in a call
_FROM_MEMORY = Prompt(
    "closed_book",
    """
Answer each of the numbered `questions` from memory, in order, briefly and in its language.
Give "" where you do not know. Reply: {"answers": ["..."]}""",
)
_RECALLED = Prompt(
    "recalled",
    """
Each numbered item has a `question`, the `key_facts` of its right answer, and someone's `answer`.
For each item, in order, give the number of key facts that the answer gives, in whatever words. A
short form of a name counts as the name. Reply: {"given": [0]}""",
)


class Answers(BaseModel):
    answers: list[str]


class Given(BaseModel):
    given: list[int]


def mark_known(candidates: list[Candidate], screening: Screening) -> list[Candidate]:
    stage = partial(ask_from_memory, match=screening.settings.closed_book_match)
    step = partial(screening.run_batches, ASKING_FROM_MEMORY, stage)
    # A guess gets a yes or no right half the time.
    return on_some(step, candidates, lambda c: polarity(c.golden.reference or "no") is None)


def ask_from_memory(
    candidates: list[Candidate], models: Models, *, match: float | None
) -> list[Candidate]:
    """With a `match`, a question that the writer knows is dropped. With none, it is tagged."""

    def decided(candidate: Candidate, answer: str, share: float) -> Candidate:
        is_known = bool(answer) and share >= (USUAL_MATCH if match is None else match)
        if is_known and match is not None:
            return candidate.rejected("closed_book", f"with no documents the model said: {answer}")
        return candidate.tagged(closed_book="known" if is_known else "unknown")

    def step(group: list[Candidate]) -> list[Candidate]:
        try:
            answers = models.writer.run(CLOSED_BOOK, [each.golden.in_context for each in group])
            said = [(c.golden, answer) for c, answer in zip(group, answers, strict=True) if answer]
            shares = iter(models.judge.run(RECALLED, said) if said else ())
        except ModelFailure:
            if match is not None:
                raise
            return group  # a sound golden is not lost for want of a tag
        pairs = zip(group, answers, strict=True)
        return [decided(each, answer, next(shares) if answer else 0.0) for each, answer in pairs]

    size = min(_GROUP, models.writer.abilities.most_at_once)
    return in_groups(step, candidates, size, models.map)


def _answers(llm: Prompter, questions: Sequence[str]) -> list[str]:
    shape = exactly(Answers, answers=len(questions))
    reply: Answers = llm.ask(
        _FROM_MEMORY,
        {"questions": numbered(questions)},
        shape,
        stand_in=lambda: Answers(answers=list(questions)),
    )
    return reply.answers


def _recalled(llm: Prompter, said: Sequence[tuple[Golden, str]]) -> list[float]:
    """Returns the share of each golden's key facts that its answer gives."""
    facts = [golden.key_facts or (golden.reference,) for golden, _ in said]

    def check(reply: Given) -> None:
        if not all(0 <= n <= len(some) for n, some in zip(reply.given, facts, strict=True)):
            raise ValueError("a count must be between 0 and the item's number of key facts")

    items = (
        {"question": golden.in_context, "key_facts": some, "answer": answer}
        for (golden, answer), some in zip(said, facts, strict=True)
    )
    reply = llm.ask(
        _RECALLED, {"items": numbered(items)}, exactly(Given, given=len(said)), check=check
    )
    return [n / len(some) for n, some in zip(reply.given, facts, strict=True)]


CLOSED_BOOK = Method("closed_book", _answers)
RECALLED = Method("recalled", _recalled)
