"""check-models."""

from collections.abc import Iterator

from ragsynth.cli.invocation import Invocation, command
from ragsynth.report.blocks import MISSING, Block, Paragraph, Table


@command("llm", "judge", "embedder")
def check_models(cli: Invocation) -> int:
    """Make one tiny call to the writer, the judge and the embedder, and show what each is."""
    from ragsynth.pipeline.check_models import check_models as step

    checked = step(cli.settings())

    def blocks() -> Iterator[Block]:
        rows = [
            [
                each.role,
                each.model,
                each.endpoint or MISSING,
                each.served_by or MISSING,
                MISSING
                if each.input_price is None
                else f"{each.input_price:g} in, {each.output_price:g} out",
                str(each.end_of_life or MISSING),
                "failed" if each.error else "ok" if each.endpoint else "embedded; not called",
            ]
            for each in checked
        ]
        price = "$ a million tokens"
        yield Table(["Role", "Model", "Endpoint", "Replied as", price, "End of life", "Call"], rows)
        yield from (Paragraph(f"{each.role}: {each.error}") for each in checked if each.error)

    cli.show(checked, blocks())
    return max(each.exit_code for each in checked)
