"""Shows what a long step hands back, also when it fell short."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, TypeVar

from ragsynth.cli.invocation import Invocation
from ragsynth.report.blocks import Block, Paragraph

if TYPE_CHECKING:
    from ragsynth.pipeline.estimate import Forecast
    from ragsynth.pipeline.results import BuildResult, ScoreResult

Outcome = TypeVar("Outcome", bound="ScoreResult | BuildResult")


def show_outcome(cli: Invocation, step: Callable[[], "ScoreResult | BuildResult"]) -> None:
    outcome = shown_if_short(cli, step)
    cli.show(as_object(outcome), outcome.blocks())


def shown_if_short(cli: Invocation, step: Callable[[], Outcome]) -> Outcome:
    from ragsynth.pipeline.results import Incomplete

    try:
        return step()
    except Incomplete as short:
        cli.show(as_object(short.outcome), short.outcome.blocks())
        raise


def as_object(outcome: "ScoreResult | BuildResult") -> dict[str, Any]:
    parts: dict[str, Any] = vars(outcome).copy()
    run: dict[str, Any] = vars(parts.pop("run")).copy()
    del run["settings"]
    return run | parts


def show_forecast(cli: Invocation, forecast: "Forecast") -> None:
    def blocks() -> Iterator[Block]:
        cost = "an unknown cost" if forecast.cost is None else f"${forecast.cost:.4f}"
        yield Paragraph(
            f"About {forecast.calls:,} model calls, {forecast.prompt_tokens:,} prompt tokens and "
            f"{forecast.completion_tokens:,} completion tokens, at {cost}. Nothing was called."
        )
        if forecast.most_calls:
            yield Paragraph(f"Expect {forecast.fewest_calls:,} to {forecast.most_calls:,} calls.")
        yield from map(Paragraph, forecast.assumptions)

    cli.show(forecast, blocks())
