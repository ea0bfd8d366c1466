"""The filters that need a judge: `grounded`, `ambiguous`, and the judge's half of `standalone`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, Protocol

from ragsynth.candidates import Candidate
from ragsynth.records import Evidence
from ragsynth.settings.build import BuildSettings


@dataclass(frozen=True)
class OtherPassage:
    """What another passage says to the question."""

    answer: Literal["none", "same", "different"]
    quote: str = ""


@dataclass(frozen=True)
class CheckResult:
    """None where the checker could not tell, or did not go on once it had found a fault."""

    supported: bool | None = None  # by the evidence
    answers: bool | None = None  # the reference answers the question
    standalone: bool | None = None
    needs_both: bool | None = None
    rivals: tuple[OtherPassage, ...] = ()
    failure: str | None = None
    unclear: str = ""  # why it does not stand alone, if the checker can say


class Checker(Protocol):
    @property
    def group_size(self) -> int: ...

    def check(self, candidates: Sequence[Candidate]) -> list[CheckResult]: ...


def decide(candidate: Candidate, findings: CheckResult, settings: BuildSettings) -> Candidate:
    faults = [(by, why) for by, why in _faults(candidate, findings) if by in settings.filters]
    if findings.failure:
        return candidate.rejected("judge", findings.failure)
    if faults:
        return candidate.rejected(*faults[0])
    golden = candidate.golden
    if len(golden.hops) != 1 or "ambiguous" not in settings.filters:
        return candidate
    alternatives: list[Evidence | None] = [
        passage.locate(rival.quote)
        for passage, rival in zip(candidate.rivals, findings.rivals, strict=False)
        if rival.answer == "same"
    ]
    evidence = tuple(dict.fromkeys((*golden.evidence, *filter(None, alternatives))))
    return replace(candidate, golden=replace(golden, evidence=evidence))


def _faults(candidate: Candidate, findings: CheckResult) -> list[tuple[str, str]]:
    faults = []
    if candidate.golden.answerable:
        if findings.supported is False:
            faults.append(("grounded", "the evidence does not support the reference"))
        if findings.answers is False:
            faults.append(("grounded", "the reference does not answer the question"))
        if candidate.golden.question_type == "multi_hop" and findings.needs_both is False:
            faults.append(("grounded", "one of its two passages is enough"))
    if findings.standalone is False:
        faults.append(("standalone", findings.unclear or "it is unclear without its passage"))
    for passage, rival in zip(candidate.rivals, findings.rivals, strict=False):
        where = passage.chunk.doc_id
        if not candidate.golden.answerable and rival.answer != "none":
            faults.append(("grounded", f"it is meant to be unanswerable, and {where} answers it"))
        elif rival.answer == "different":
            faults.append(("ambiguous", f"{where} gives another answer: {rival.quote}"))
        elif rival.answer == "same" and candidate.golden.question_type == "multi_hop":
            faults.append(("grounded", f"{where} answers it in one hop"))
    return faults
