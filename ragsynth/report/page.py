"""Renders the report as one HTML file that needs nothing else."""

import base64
import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from ragsynth.analysis.comparison import Comparison, in_words
from ragsynth.analysis.estimates import leading
from ragsynth.analysis.losses import losses
from ragsynth.analysis.pairing import pair
from ragsynth.analysis.rates import FAILURE_RATE, RATES, REFUSAL_RATE
from ragsynth.records import Evaluation, Measure
from ragsynth.report import blocks, summary, trend
from ragsynth.report.comparison import change_blocks, group_of, set_up_blocks, sweep_blocks
from ragsynth.report.glossary import MEANINGS
from ragsynth.report.questions import question_data
from ragsynth.report.ranking import ranking_blocks, scatters


@dataclass(frozen=True)
class Against:
    base: Evaluation
    comparison: Comparison


def render_page(
    evaluation: Evaluation,
    against: Against | str,
    *,
    history: trend.History = (),
    card: Sequence[Measure] = (),
) -> str:
    """`against` may be a sentence that says why there is no comparison."""
    estimates = leading(evaluation.estimates)
    metrics = sorted(estimates, key=lambda metric: group_of(metric) != "retrieval")
    groups: dict[str, list[str]] = {}
    for metric in metrics:
        groups.setdefault(group_of(metric), []).append(metric)
    base, candidate, compared, lost = None, None, [], {}
    if isinstance(against, Against):
        base, comparison = against.base, against.comparison
        [candidate] = comparison.candidates
        compared = [
            *change_blocks(comparison, candidate),
            *set_up_blocks(comparison.base, candidate),
        ]
        lost = losses(pair(base, evaluation))
    pinned = base.run.run_id if base else None
    plots = (trend.plot(name, history, pinned) for name in (*metrics, FAILURE_RATE, REFUSAL_RATE))
    data, details = question_data(evaluation, base, lost, metrics)
    script = _asset("report.js")
    return _render(
        "report.html",
        run=evaluation.run,
        n_questions=len(evaluation.samples),
        estimates=estimates,
        metrics=metrics,
        groups=groups,
        candidate=candidate,
        changes={change.metric: change for change in candidate.changes} if candidate else {},
        comparison=compared,
        headline=candidate.headline if candidate else against,
        stages=summary.stages(evaluation),
        fixes=summary.fixes(evaluation),
        correct=summary.share_correct(evaluation),
        history=history,
        pinned=pinned,
        plots=list(filter(None, plots)),
        breakdowns=list(summary.breakdowns(evaluation)),
        card=summary.quality_tables(card),
        explained=[*metrics, *RATES, *(line.measure for line in card)],
        data=_as_json(data),
        details=_as_json(details),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def render_sweep(comparison: Comparison) -> str:
    ranking = comparison.ranking
    return _render(
        "sweep.html",
        ranking=ranking,
        ranked=list(ranking_blocks(comparison)),
        scatters=list(scatters(ranking)) if ranking else [],
        against=list(sweep_blocks(comparison)),
        explained=[change.metric for each in comparison.candidates for change in each.changes],
    )


def _render(template: str, **values: object) -> str:
    page = _templates().get_template(template).render(style=_asset("report.css"), **values)
    return blocks.printable(page)


def _as_json(value: object) -> Markup:
    """With no '<' in it, no text can end the script element that holds it."""
    text = json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    return Markup(text.replace("<", "\\u003c"))


def _with_code(text: str) -> Markup:
    """Our own advice sets commands in backticks."""
    parts = enumerate(text.split("`"))
    return Markup().join(Markup("<code>{}</code>").format(p) if at % 2 else p for at, p in parts)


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
    environment.globals.update(blocks=blocks, summary=summary, trend=trend, meanings=MEANINGS)
    environment.filters.update(code=_with_code, in_words=in_words)
    environment.filters["words"] = lambda name: name.replace("_", " ")
    environment.tests["block"] = isinstance
    return environment
