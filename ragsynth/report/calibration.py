"""Puts a calibration into words and tables."""

from collections.abc import Iterator

from ragsynth.analysis.calibration import PASS_MARK, Agreement, Calibration, Figure
from ragsynth.report.blocks import Block, Heading, Paragraph, Table, interval, number, shorten


def calibration_blocks(calibration: Calibration) -> Iterator[Block]:
    for found in calibration.agreements:
        yield Heading(f"{found.metric}: {found.judge} against {found.against}")
        yield Paragraph(f"{found.n_labelled} replies, {found.n_good} of them rated good.")
        yield Table(("Figure", "Value", "95% interval"), _figures(found))
        if found.differences:
            yield Heading("Where they differ most")
            yield Table(
                ("Id", "Question", "Response", found.judge, found.against),
                [
                    [
                        each.golden_id,
                        shorten(each.user_input, 50),
                        shorten(each.response or "", 60),
                        number(each.score),
                        number(each.label),
                    ]
                    for each in found.differences
                ],
            )
    yield from map(Paragraph, calibration.notes)


def _figures(found: Agreement) -> list[list[str]]:
    figures = {
        "ROC-AUC": found.roc_auc,
        f"kappa, passing from {PASS_MARK}": found.kappa,
        "best threshold": Figure(found.best_threshold),
        "kappa at that threshold (optimistic)": Figure(found.kappa_at_best),
        "length bias (above 0 favours long answers)": found.length_bias,
        "the judge's mean": found.judge_mean,
        f"the mean corrected by {found.against}": found.corrected_mean,
    }
    return [[name, number(f.value), interval(f.ci_low, f.ci_high)] for name, f in figures.items()]
