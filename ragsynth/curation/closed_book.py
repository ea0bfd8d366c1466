"""`closed_book`: a question that the model answers with no documents cannot test retrieval."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from ragsynth.candidates import Candidate
from ragsynth.errors import ModelFailure, Unusable
from ragsynth.protocols import LLM, Request, exactly
from ragsynth.text.agreement import gives
from ragsynth.text.answers import polarity
from ragsynth.text.prompts import messages


class Answers(BaseModel):
    answers: list[str]


class Answer(BaseModel):
    answer: str


PROMPT = """
Answer each of the numbered `questions` from memory, in order, in a few words and in its language.
Give "" where you do not know. Reply: {"answers": ["..."]}"""
_SMALL_PROMPT = 'Answer `question` in five words at most. Reply: {"answer": "..."}'
_SMALL_REPLY = 20  # tokens; a small model that goes on longer does not know


@dataclass(frozen=True)
class ClosedBook:
    llm: LLM
    is_small: bool
    match: float
    prompts: Mapping[str, str]

    @property
    def group_size(self) -> int:
        return 1 if self.is_small else 10

    @staticmethod
    def applies(candidate: Candidate) -> bool:
        """A guess gets a yes or no right half the time."""
        reference = candidate.golden.reference
        return bool(reference) and polarity(reference or "") is None

    def screen(self, candidates: Sequence[Candidate]) -> list[Candidate]:
        try:
            reply = self.llm.ask(self.request(candidates))
        except ModelFailure as failure:
            if self.is_small and isinstance(failure, Unusable):
                return list(candidates)
            if len(candidates) == 1:
                return [candidates[0].rejected("judge", f"closed_book: {failure}")]
            return [screened for one in candidates for screened in self.screen([one])]
        answers = [reply.answer] if self.is_small else reply.answers
        return [self._decide(*pair) for pair in zip(candidates, answers, strict=True)]

    def request(self, candidates: Sequence[Candidate]) -> Request[Any]:
        questions = [candidate.golden.user_input for candidate in candidates]
        if self.is_small:
            prompt = messages(
                self.prompts.get("closed_book", _SMALL_PROMPT), {"question": questions[0]}
            )
            return Request("closed_book", prompt, Answer, max_tokens=_SMALL_REPLY, attempts=1)
        numbered = {str(number): text for number, text in enumerate(questions, 1)}
        prompt = messages(self.prompts.get("closed_book", PROMPT), {"questions": numbered})
        return Request("closed_book", prompt, exactly(Answers, answers=len(questions)))

    def _decide(self, candidate: Candidate, answer: str) -> Candidate:
        golden = candidate.golden
        if answer and gives(answer, golden.reference or "", golden.user_input) >= self.match:
            return candidate.rejected("closed_book", f"with no documents the model said: {answer}")
        return candidate
