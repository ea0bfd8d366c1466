"""`standalone`, `leakage`, `grounded` and `ambiguous`, which share one call to the judge."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal

from pydantic import BaseModel, Field, create_model

from ragsynth.candidates import Candidate, CheckResult, Lines, OtherPassage
from ragsynth.curation.screening import Screening, in_groups, on_some
from ragsynth.protocols import Method, Models, Prompt, Prompter, exactly
from ragsynth.synthesis.asking import TYPES
from ragsynth.synthesis.search import pool_size, reranked
from ragsynth.text.prompts import numbered

_GROUP = 3  # candidates in a call
_TO_BE_SURE = 2  # times the usual rivals, to call a question unanswerable
_HELD_TO_TYPE = ("comparison", "reasoning", "multi_hop")


class Other(BaseModel):
    answer: Literal["none", "partly", "same", "different"]
    lines: list[int] = []

    @property
    def answering(self) -> list[int]:
        return [] if self.answer == "none" else self.lines


class Item(BaseModel):
    standalone: bool
    gives_away: bool
    supported: bool
    answers: bool
    fits_type: bool
    others: list[Other]


_PROMPT = Prompt(
    "verify",
    """
You check test questions. Give one finding for each numbered item, in order, with no knowledge of
your own.
- `standalone`: a user of these documents who never saw the evidence would know what is being asked,
  and of what. It points at no text, and at no earlier message.
- `gives_away`: the question itself states what the reference answers. Naming the subject, a
  command, a version or an error does not give an answer away.
- `supported`: the item's `evidence` states or plainly implies all of `reference` and `key_facts`.
- `answers`: the reference answers all of the question, directly. A related fact is no answer, and
  nor is saying only that something is like something else, or is told elsewhere.
- `fits_type`: the question is as `type` describes it; true if there is no `type`.
- `others`: one entry for each of the item's `other_passages`, in order. `answer` is "same" if that
  passage by itself gives all the key facts, or with none the reference, and "different" if it
  answers this very question in a way that cannot be true along with the reference. It is "partly"
  if it gives only a part, or another way that also works, and else "none". `lines` are those that
  answer.
For an item with no reference, `supported` and `answers` are false, and any answer is "different".
Reply: {"items": [{"standalone": true, "gives_away": false, "supported": true,
"answers": true, "fits_type": true, "others": [{"answer": "none", "lines": []}]}]}""",
)


def by_judge(name: str, candidates: list[Candidate], screening: Screening) -> list[Candidate]:
    """The first of these filters to run has the candidates checked, and each reads its part."""

    def step(some: list[Candidate]) -> list[Candidate]:
        settings = screening.settings
        stage = partial(check, min_support=settings.min_support, rivals=settings.rivals)
        return screening.run_batches("Checking questions", stage, _with_rivals(some, screening))

    def decided(candidate: Candidate) -> Candidate:
        if candidate.reject or not (result := candidate.checked):
            return candidate
        for reason in (why for by, why in _faults(candidate, result) if by == name):
            return candidate.failed(name, reason)
        return _with_alternatives(candidate, result) if name == "ambiguous" else candidate

    return list(map(decided, on_some(step, candidates, lambda each: each.checked is None)))


def check(
    candidates: list[Candidate], models: Models, *, min_support: float, rivals: int
) -> list[Candidate]:
    def narrowed(each: Candidate) -> Candidate:
        golden = each.golden
        best = reranked(golden.in_context, each.rivals, _wanted(each, rivals), models)
        return replace(each, rivals=(*(() if golden.answerable else each.passages), *best))

    def step(group: list[Candidate]) -> list[Candidate]:
        group = list(map(narrowed, group))
        results = models.judge.run(CHECK, group, min_support)
        return [replace(each, checked=found) for each, found in zip(group, results, strict=True)]

    return in_groups(step, candidates, min(_GROUP, models.judge.abilities.most_at_once), models.map)


def _wanted(candidate: Candidate, rivals: int) -> int:
    if candidate.golden.answerable:
        return rivals
    return max(1, _TO_BE_SURE * rivals + 1 - len(candidate.passages))


def _with_rivals(candidates: list[Candidate], screening: Screening) -> list[Candidate]:
    """The reference is searched for too, since it has the documents' words."""
    settings = screening.settings

    def step(some: list[Candidate]) -> list[Candidate]:
        queries = [[*filter(None, (c.golden.in_context, c.golden.reference))] for c in some]
        limits = [pool_size(_wanted(each, settings.rivals), screening.models) for each in some]
        pools = screening.search.pool(queries, max(limits, default=0), [c.passages for c in some])
        found = zip(some, pools, limits, strict=True)
        return [replace(each, rivals=tuple(pool[:limit])) for each, pool, limit in found]

    def is_searched(each: Candidate) -> bool:
        if each.golden.answerable:
            return "ambiguous" in settings.filters and bool(each.passages)
        return "grounded" in settings.filters

    return on_some(step, candidates, is_searched)


def _with_alternatives(candidate: Candidate, result: CheckResult) -> Candidate:
    """A passage that gives the whole answer stands in for every hop."""
    golden = candidate.golden
    whole = [o.evidence[0] for o in result.rivals if o.answer == "same" and len(o.evidence) == 1]
    spans = [replace(span, hop=hop[0].hop) for hop in golden.hops for span in whole]
    evidence = sorted(dict.fromkeys((*golden.evidence, *spans)), key=lambda span: span.hop)
    return replace(candidate, golden=replace(golden, evidence=tuple(evidence)))


def _faults(candidate: Candidate, result: CheckResult) -> Iterator[tuple[str, str]]:
    golden = candidate.golden
    kind = golden.question_type
    if result.standalone is False and not golden.history:
        yield "standalone", "it is unclear by itself"
    if result.gives_away and golden.origin != "asked":
        yield "leakage", "the question holds its own answer"
    if golden.answerable and result.supported is False:
        yield "grounded", "the evidence does not support the reference"
    if golden.answerable and result.answers is False:
        yield "grounded", "the reference does not answer the question"
    if golden.origin == "asked" and not (golden.answerable or candidate.rivals):
        yield "grounded", "the search found no passage to read"
    if _is_held_to_type(candidate):
        homes = sum(any(map(each.holds, golden.evidence)) for each in candidate.passages)
        if kind == "multi_hop" and homes < 2:
            yield "grounded", "one of its two passages is enough"
        if result.fits_type is False:
            yield "grounded", f"it is no {kind} question"
    for passage, other in zip(candidate.rivals, result.rivals, strict=False):
        where, quote = passage.chunk.doc_id, " ".join(span.quote for span in other.evidence)
        if not golden.answerable and other.answer != "none":
            yield (
                "grounded",
                f"it is not surely unanswerable: {where} may answer it. {quote}".strip(),
            )
        elif other.answer == "different":
            yield "ambiguous", f"{where} gives another answer: {quote}".removesuffix(": ")
        elif other.answer == "same" and kind == "multi_hop":
            yield "grounded", f"{where} answers it in one hop"


def _is_held_to_type(candidate: Candidate) -> bool:
    golden = candidate.golden
    return golden.origin == "generated" and golden.question_type in _HELD_TO_TYPE


def _check(llm: Prompter, candidates: Sequence[Candidate], min_support: float) -> list[CheckResult]:
    lines = [Lines(each.rivals) for each in candidates]

    def one_for_each_passage(reply: Any) -> None:
        for item, known in zip(reply.items, lines, strict=True):
            if len(item.others) != len(known.passages):
                raise ValueError("`others` must have one entry for each of `other_passages`")
            known.require(line for other in item.others for line in other.answering)

    material = {"items": numbered(map(_material, candidates, lines))}
    shape = _shape([len(each.passages) for each in lines])
    reply = llm.ask(_PROMPT, material, shape, check=one_for_each_passage)
    return list(map(_result, candidates, lines, reply.items))


CHECK = Method("check", _check)


def _shape(passages: Sequence[int]) -> Any:
    """A small model copies the example's one entry of `others`, unless the schema forbids it."""
    others = list[Other], Field(min_length=min(passages), max_length=max(passages))
    item: Any = create_model("Item", __base__=Item, others=others)
    return exactly(create_model("Checked", items=(list[item], ...)), items=len(passages))


def _material(candidate: Candidate, lines: Lines) -> dict[str, object]:
    golden = candidate.golden
    described = {name: f"It {text}." for name, text in TYPES.items() if _is_held_to_type(candidate)}
    return {
        "question": golden.in_context,
        "type": described.get(golden.question_type),  # type: ignore[call-overload]
        "reference": golden.reference,
        "key_facts": golden.key_facts,
        "topics": [passage.topic for passage in candidate.passages],
        "evidence": golden.reference_contexts,
        "other_passages": lines.material(),
    }


def _result(candidate: Candidate, lines: Lines, item: Item) -> CheckResult:
    golden = candidate.golden
    return CheckResult(
        item.standalone,
        item.gives_away if golden.reference else None,
        item.supported if golden.evidence and golden.reference else None,
        item.answers if golden.reference else None,
        item.fits_type,
        tuple(OtherPassage(o.answer, tuple(lines.evidence(o.answering))) for o in item.others),
    )
