"""Renders a comparison as JUnit XML: a suite for each candidate, a case for each measure."""

from xml.etree import ElementTree

from ragsynth.analysis.comparison import ComparedRun, Comparison, fails
from ragsynth.analysis.gate import Change
from ragsynth.analysis.limits import Side
from ragsynth.report.blocks import interval, number, one_line, signed
from ragsynth.report.comparison import group_of


def comparison_junit(comparison: Comparison) -> str:
    root = ElementTree.Element("testsuites", name="ragsynth")
    root.extend(_suite(comparison, *each) for each in enumerate(comparison.candidates, 1))
    counted = {"tests": "testcase", "failures": "failure", "skipped": "skipped", "errors": "error"}
    for element in (root, *root):
        for count, tag in counted.items():
            element.set(count, str(len(element.findall(f".//{tag}"))))
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def _suite(comparison: Comparison, place: int, candidate: ComparedRun) -> ElementTree.Element:
    name = _name(candidate.run, f"candidate {place}")
    suite = ElementTree.Element(
        "testsuite", name=f"{name} against {_name(comparison.base, 'base')}"
    )

    def add(group: str, title: str, outcome: str | None, message: str, *more: str) -> None:
        case = ElementTree.SubElement(
            suite, "testcase", name=one_line(title), classname=f"{name}.{group}"
        )
        # GitLab shows an element's text and not its message, and other servers the reverse.
        attributes = {"message": one_line(message)} if outcome else {}
        element = ElementTree.SubElement(case, outcome or "system-out", attributes)
        element.text = "\n".join(map(one_line, (message, *more)))

    for change in candidate.changes:
        group, falls = (
            group_of(change.metric),
            (f for f in candidate.falls if f.metric == change.metric),
        )
        if fails(change.status, comparison.strict):
            lines = (f"{fall.base:.2f} -> {fall.new:.2f}  {fall.user_input}" for fall in falls)
            add(group, change.metric, "failure", _summary(change), *lines)
        else:
            outcome = "skipped" if change.status == "inconclusive" else None
            add(group, change.metric, outcome, _summary(change))
    for limit in candidate.limits:
        add("limits", limit.name, None if limit.kept else "failure", limit.message)
    notes = map(one_line, (candidate.headline, *candidate.notes))
    ElementTree.SubElement(suite, "system-out").text = "\n".join(notes)
    return suite


def _name(side: Side, unlabelled: str) -> str:
    """A CI server matches cases across pipelines by name, so a run's id is no part of one."""
    return unlabelled if side.name == side.run_id else one_line(side.name)


def _summary(change: Change) -> str:
    return (
        f"{change.status}: {number(change.base)} -> {number(change.new)}, "
        f"{signed(change.difference)} over {change.n_pairs} pairs "
        f"(95% interval {interval(change.ci_low, change.ci_high, '+')})"
    )
