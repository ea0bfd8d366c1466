"""Renders the report as one HTML file that needs nothing else."""

import base64
import hashlib
from collections.abc import Sequence
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined

from ragsynth.analysis.comparison import Comparison
from ragsynth.analysis.estimates import leading
from ragsynth.records import Evaluation, Measure
from ragsynth.report import blocks, summary, trend
from ragsynth.report.comparison import candidate_blocks, group_of
from ragsynth.report.questions import question_data


def render_page(
    evaluation: Evaluation,
    comparison: Comparison | str,
    *,
    history: trend.History = (),
    card: Sequence[Measure] = (),
) -> str:
    """`comparison` may be a sentence that says why there is none."""
    estimates = leading(evaluation.estimates)
    metrics = sorted(estimates, key=lambda metric: group_of(metric) != "retrieval")
    groups: dict[str, list[str]] = {}
    for metric in metrics:
        groups.setdefault(group_of(metric), []).append(metric)
    candidate, compared = None, []
    if isinstance(comparison, Comparison):
        candidate = comparison.candidates[0]
        compared = list(candidate_blocks(comparison, candidate))
    script = _asset("report.js")
    page = (
        _templates()
        .get_template("report.html")
        .render(
            run=evaluation.run,
            n_questions=len(evaluation.samples),
            estimates=estimates,
            metrics=metrics,
            groups=groups,
            candidate=candidate,
            changes={change.metric: change for change in candidate.changes} if candidate else {},
            comparison=compared,
            headline=comparison if isinstance(comparison, str) else comparison.headline,
            stages=summary.stages(evaluation),
            fixes=summary.fixes(evaluation),
            correct=summary.share_correct(evaluation),
            plots=[found for metric in metrics if (found := trend.plot(metric, history))],
            breakdowns=list(summary.breakdowns(evaluation)),
            card=summary.quality_tables(card),
            data=question_data(evaluation, metrics),
            style=_asset("report.css"),
            script=script,
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        )
    )
    return blocks.printable(page)


def _asset(name: str) -> str:
    return (files("ragsynth.report") / "assets" / name).read_text(encoding="utf-8")


def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("ragsynth.report", "assets"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {
        "ensure_ascii": False,
        "allow_nan": False,
        "separators": (",", ":"),
    }
    environment.globals.update(blocks=blocks, summary=summary, trend=trend)
    environment.filters["words"] = lambda name: name.replace("_", " ")
    environment.tests["block"] = isinstance
    return environment
