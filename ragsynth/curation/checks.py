"""`grounded`, `ambiguous` and the judge's half of `standalone`, which share one call."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Literal

from pydantic import BaseModel

from ragsynth.candidates import Candidate, CheckResult, OtherPassage
from ragsynth.curation.screening import Screening, in_groups, on_some
from ragsynth.protocols import Method, Models, Prompt, Prompter, exactly
from ragsynth.text.prompts import numbered

_GROUP = 3  # candidates in a call
_TO_BE_SURE = 2  # times the usual rivals, to call a question unanswerable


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


_PROMPT = Prompt(
    "check",
    """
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
"others": [{"quote": "", "answer": "none"}]}]}""",
)


def grounded(candidates: list[Candidate], screening: Screening) -> list[Candidate]:
    return [_decided(each, "grounded", screening) for each in _checked(candidates, screening)]


def ambiguous(candidates: list[Candidate], screening: Screening) -> list[Candidate]:
    """Another passage that gives the same answer becomes an alternative for the evidence."""
    decided = (_decided(each, "ambiguous", screening) for each in _checked(candidates, screening))
    return list(map(_with_alternatives, decided))


def check(candidates: list[Candidate], models: Models, *, min_support: float) -> list[Candidate]:
    def step(group: list[Candidate]) -> list[Candidate]:
        results = models.judge.run(CHECK, group, min_support)
        return [replace(each, checked=found) for each, found in zip(group, results, strict=True)]

    return in_groups(step, candidates, min(_GROUP, models.judge.abilities.most_at_once), models.map)


def _checked(candidates: list[Candidate], screening: Screening) -> list[Candidate]:
    def step(some: list[Candidate]) -> list[Candidate]:
        stage = partial(check, min_support=screening.settings.min_support)
        ready = [_with_rivals(candidate, screening) for candidate in some]
        return screening.run_batches("Checking questions", stage, ready)

    return on_some(step, candidates, lambda candidate: candidate.checked is None)


def _with_rivals(candidate: Candidate, screening: Screening) -> Candidate:
    settings, own = screening.settings, candidate.passages
    search = partial(screening.index.search, candidate.golden.user_input, skip=own)
    if not candidate.golden.answerable:
        return replace(candidate, rivals=(*own, *search(_TO_BE_SURE * settings.rivals)))
    if "ambiguous" in settings.filters and own:
        return replace(candidate, rivals=tuple(search(settings.rivals)))
    return candidate


def _decided(candidate: Candidate, name: str, screening: Screening) -> Candidate:
    asked = {name, "standalone"} & set(screening.settings.filters)
    faults = _faults(candidate, candidate.checked) if candidate.checked else ()
    return next((candidate.rejected(by, why) for by, why in faults if by in asked), candidate)


def _with_alternatives(candidate: Candidate) -> Candidate:
    golden = candidate.golden
    if candidate.reject or candidate.checked is None or len(golden.hops) != 1:
        return candidate
    others = zip(candidate.rivals, candidate.checked.rivals, strict=False)
    spans = (passage.locate(other.quote) for passage, other in others if other.answer == "same")
    evidence = tuple(dict.fromkeys((*golden.evidence, *filter(None, spans))))
    return replace(candidate, golden=replace(golden, evidence=evidence))


def _faults(candidate: Candidate, result: CheckResult) -> Iterator[tuple[str, str]]:
    golden = candidate.golden
    if golden.answerable and result.supported is False:
        yield "grounded", "the evidence does not support the reference"
    if golden.answerable and result.answers is False:
        yield "grounded", "the reference does not answer the question"
    if golden.question_type == "multi_hop" and result.needs_both is False:
        yield "grounded", "one of its two passages is enough"
    if result.standalone is False:
        yield "standalone", result.unclear or "it is unclear without its passage"
    for passage, other in zip(candidate.rivals, result.rivals, strict=False):
        where = passage.chunk.doc_id
        if not golden.answerable and other.answer != "none":
            yield "grounded", f"it is meant to be unanswerable, and {where} answers it"
        elif other.answer == "different":
            yield "ambiguous", f"{where} gives another answer: {other.quote}"
        elif other.answer == "same" and golden.question_type == "multi_hop":
            yield "grounded", f"{where} answers it in one hop"


def _check(llm: Prompter, candidates: Sequence[Candidate], min_support: float) -> list[CheckResult]:
    def one_for_each_passage(reply: Checked) -> None:
        if [len(item.others) for item in reply.items] != [len(c.rivals) for c in candidates]:
            raise ValueError("`others` must have one entry for each of `other_passages`")

    material = {"items": numbered(map(_material, candidates))}
    shape = exactly(Checked, items=len(candidates))
    reply = llm.ask(_PROMPT, material, shape, check=one_for_each_passage)
    return list(map(_result, candidates, reply.items))


CHECK = Method("check", _check)


def _material(candidate: Candidate) -> dict[str, object]:
    golden = candidate.golden
    return {
        "question": golden.user_input,
        "reference": golden.reference,
        "topics": [passage.topic for passage in candidate.passages],
        "evidence": golden.reference_contexts,
        "other_passages": [f"{passage.topic}\n{passage.text}" for passage in candidate.rivals],
    }


def _result(candidate: Candidate, item: Item) -> CheckResult:
    golden = candidate.golden
    return CheckResult(
        item.supported if golden.evidence and golden.reference else None,
        item.answers if golden.reference else None,
        item.standalone,
        item.needs_both,
        tuple(OtherPassage(other.answer, other.quote) for other in item.others),
    )
