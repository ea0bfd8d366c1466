"""`closed_book`: a question that the model answers with no documents cannot test retrieval."""

from collections.abc import Sequence
from functools import partial

from pydantic import BaseModel

from ragsynth.candidates import Candidate
from ragsynth.curation.screening import Screening, in_groups, on_some
from ragsynth.protocols import Method, Models, Prompt, Prompter, exactly
from ragsynth.text.agreement import gives
from ragsynth.text.answers import polarity
from ragsynth.text.prompts import numbered

_GROUP = 10  # questions in a call
_PROMPT = Prompt(
    "closed_book",
    """
Answer each of the numbered `questions` from memory, in order, in a few words and in its language.
Give "" where you do not know. Reply: {"answers": ["..."]}""",
)


class Answers(BaseModel):
    answers: list[str]


def drop_known(candidates: list[Candidate], screening: Screening) -> list[Candidate]:
    stage = partial(ask_from_memory, match=screening.settings.closed_book_match)
    step = partial(screening.run_batches, "Asking with no documents", stage)
    # A guess gets a yes or no right half the time.
    return on_some(step, candidates, lambda c: polarity(c.golden.reference or "no") is None)


def ask_from_memory(
    candidates: list[Candidate], models: Models, *, match: float
) -> list[Candidate]:
    def decided(candidate: Candidate, answer: str) -> Candidate:
        golden = candidate.golden
        if answer and gives(answer, golden.reference or "", golden.user_input) >= match:
            return candidate.rejected("closed_book", f"with no documents the model said: {answer}")
        return candidate

    def step(group: list[Candidate]) -> list[Candidate]:
        answers = models.writer.run(CLOSED_BOOK, [each.golden.user_input for each in group])
        return list(map(decided, group, answers))

    size = min(_GROUP, models.writer.abilities.most_at_once)
    return in_groups(step, candidates, size, models.map)


def _answers(llm: Prompter, questions: Sequence[str]) -> list[str]:
    shape = exactly(Answers, answers=len(questions))
    reply: Answers = llm.ask(_PROMPT, {"questions": numbered(questions)}, shape)
    return reply.answers


CLOSED_BOOK = Method("closed_book", _answers)
