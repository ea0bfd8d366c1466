"""What the long steps hand back."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ragsynth.errors import Stopped
from ragsynth.records import Call, Estimate, Measure, Reject, Run
from ragsynth.report.blocks import Block, Heading, Paragraph, Table, shorten
from ragsynth.report.runs import card_blocks, estimate_blocks
from ragsynth.settings import Settings


@dataclass(frozen=True)
class Usage:
    calls: int = 0
    cached: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cost: float | None = 0.0  # None if any price is unknown

    def taken_from(self, settings: Settings) -> Settings:
        """Returns the caps that are left for the next run of the same command."""
        calls, cost = settings.max_calls, settings.max_cost
        left = {
            "max_calls": calls and max(0, calls - self.calls),
            "max_cost": cost and max(0.0, cost - (self.cost or 0.0)),
        }
        return settings.model_copy(update=left)

    def blocks(self) -> Iterator[Block]:
        if self.calls or self.cached:
            cost = "unknown" if self.cost is None else f"${self.cost:.4f}"
            yield Paragraph(
                f"Model calls: {self.calls:,}, and {self.cached:,} from the cache. Tokens: "
                f"{self.prompt_tokens:,} in, {self.completion_tokens:,} out. Cost: {cost}."
            )


def usage_of(calls: Iterable[Call]) -> Usage:
    total = Usage()
    for call in calls:
        paid = not call.cached
        total = Usage(
            total.calls + paid,
            total.cached + call.cached,
            total.prompt_tokens + call.prompt_tokens * paid,
            total.completion_tokens + call.completion_tokens * paid,
            None if total.cost is None or call.cost is None else total.cost + call.cost,
        )
    return total


@dataclass(frozen=True)
class Cause:
    """This counts the questions that scored low for one reason."""

    stage: str
    cause: str
    advice: str
    questions: int


@dataclass(frozen=True)
class ScoreResult:
    run: Run
    estimates: tuple[Estimate, ...]
    causes: tuple[Cause, ...]
    usage: Usage
    notes: tuple[str, ...]

    def blocks(self) -> Iterator[Block]:
        yield from estimate_blocks(self.estimates)
        if self.causes:
            yield Heading("Why questions scored low")
            rows = [[str(c.questions), c.stage, c.cause, c.advice] for c in self.causes]
            yield Table(["Questions", "Stage", "Cause", "What to try"], rows)
        yield Heading(f"Run {self.run.run_id}: {self.run.status}")
        yield from map(Paragraph, self.notes)
        yield from self.usage.blocks()


@dataclass(frozen=True)
class BuildResult:
    """This describes a new version of a golden set."""

    run: Run
    size: int
    card: tuple[Measure, ...]
    usage: Usage
    review: tuple[Reject, ...] = ()  # a person's own goldens that need their attention

    def blocks(self) -> Iterator[Block]:
        yield from card_blocks(self.card)
        if self.review:
            yield Heading("To review")
            rows = [
                [each.golden_id or "", shorten(each.user_input), each.reason]
                for each in self.review
            ]
            yield Table(["Id", "Question", "Why"], rows)
        run = self.run
        name = f"{run.dataset}@{run.version}" if run.version else run.dataset
        yield Heading(f"{name}: {self.size} goldens (run {run.run_id})")
        yield from self.usage.blocks()


class Incomplete(Stopped):
    """The run is committed, and there is something to show, but it fell short or failed."""

    def __init__(self, outcome: ScoreResult | BuildResult) -> None:
        super().__init__(outcome.run.reason)
        self.outcome = outcome
