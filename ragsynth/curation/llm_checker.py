"""Candidates checked by an LLM, a few to a call."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel

from ragsynth.candidates import Candidate
from ragsynth.curation.checks import CheckResult, OtherPassage
from ragsynth.errors import ModelFailure
from ragsynth.protocols import LLM, Request, exactly
from ragsynth.text.prompts import messages


class Other(BaseModel):
    quote: str = ""
    answer: Literal["none", "same", "different"]


class Item(BaseModel):
    supported: bool
    answers: bool
    standalone: bool
    needs_both: bool
    others: list[Other]


class Checked(BaseModel):
    items: list[Item]


PROMPT = """
You check test questions. Give one finding for each numbered item, in order, with no knowledge of
your own.
- `supported`: the item's `evidence` states or plainly implies its `reference`.
- `answers`: the reference is a specific, direct answer to `question`.
- `standalone`: someone who never saw the evidence would know what is being asked, and of what.
- `needs_both`: there are two pieces of evidence, and neither is enough alone.
- `others`: one entry for each of the item's `other_passages`, in order. `answer` is "none" unless
  that passage answers this very question; then it is "same" if it agrees with the reference, else
  "different", and `quote` is its answering sentence, copied exactly.
For an item with no reference, `supported` and `answers` are false, and any answer is "different".
Reply: {"items": [{"supported": true, "answers": true, "standalone": true, "needs_both": false,
"others": [{"quote": "", "answer": "none"}]}]}"""


@dataclass(frozen=True)
class LlmChecker:
    llm: LLM
    prompts: Mapping[str, str]
    group_size: int = 3

    def check(self, candidates: Sequence[Candidate]) -> list[CheckResult]:
        try:
            items = self.llm.ask(self.request(candidates)).items
        except ModelFailure as failure:
            if len(candidates) == 1:
                return [CheckResult(failure=str(failure))]
            return [findings for one in candidates for findings in self.check([one])]
        return [_findings(*pair) for pair in zip(candidates, items, strict=True)]

    def request(self, candidates: Sequence[Candidate]) -> Request[Checked]:
        def one_for_each_passage(reply: Checked) -> None:
            if [len(item.others) for item in reply.items] != [len(c.rivals) for c in candidates]:
                raise ValueError("`others` must have one entry for each of `other_passages`")

        items = {str(number): _material(each) for number, each in enumerate(candidates, 1)}
        prompt = messages(self.prompts.get("check", PROMPT), {"items": items})
        return Request("check", prompt, exactly(Checked, items=len(items)), one_for_each_passage)


def _material(candidate: Candidate) -> dict[str, object]:
    golden = candidate.golden
    return {
        "question": golden.user_input,
        "reference": golden.reference,
        "topics": [passage.topic for passage in candidate.passages],
        "evidence": golden.reference_contexts,
        "other_passages": [f"{passage.topic}\n{passage.text}" for passage in candidate.rivals],
    }


def _findings(candidate: Candidate, item: Item) -> CheckResult:
    golden = candidate.golden
    return CheckResult(
        item.supported if golden.evidence and golden.reference else None,
        item.answers if golden.reference else None,
        item.standalone,
        item.needs_both,
        tuple(OtherPassage(other.answer, other.quote) for other in item.others),
    )
