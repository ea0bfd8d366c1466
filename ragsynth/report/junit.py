"""Renders a comparison as JUnit XML: a suite for each candidate, a case for each measure."""

from xml.etree import ElementTree

from ragsynth.analysis.comparison import ComparedRun, Comparison, fails
from ragsynth.analysis.gate import Change
from ragsynth.report.blocks import interval, number, one_line, signed
from ragsynth.report.comparison import group_of


def comparison_junit(comparison: Comparison) -> str:
    root = ElementTree.Element("testsuites", name="ragsynth")
    root.extend(_suite(comparison, candidate) for candidate in comparison.candidates)
    for element in (root, *root):
        for count, tag in {
            "tests": "testcase",
            "failures": "failure",
            "skipped": "skipped",
        }.items():
            element.set(count, str(len(element.findall(f".//{tag}"))))
        element.set("errors", "0")
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def _suite(comparison: Comparison, candidate: ComparedRun) -> ElementTree.Element:
    name = one_line(f"{candidate.run.name} against {comparison.base.name}")
    suite = ElementTree.Element("testsuite", name=name)
    for change in candidate.changes:
        case = ElementTree.SubElement(
            suite,
            "testcase",
            name=one_line(change.metric),
            classname=one_line(f"{candidate.run.name}.{group_of(change.metric)}"),
        )
        if fails(change.status, comparison.strict):
            failure = ElementTree.SubElement(case, "failure", message=_summary(change))
            failure.text = "\n".join(
                f"{fall.base:.2f} -> {fall.new:.2f}  {one_line(fall.user_input)}"
                for fall in candidate.falls
                if fall.metric == change.metric
            )
        elif change.status == "inconclusive":
            ElementTree.SubElement(case, "skipped", message=_summary(change))
        else:
            ElementTree.SubElement(case, "system-out").text = _summary(change)
    lines = map(one_line, (candidate.headline, *candidate.notes))
    ElementTree.SubElement(suite, "system-out").text = "\n".join(lines)
    return suite


def _summary(change: Change) -> str:
    return (
        f"{change.status}: {number(change.base)} -> {number(change.new)}, "
        f"{signed(change.difference)} over {change.n_pairs} pairs "
        f"(95% interval {interval(change.ci_low, change.ci_high, '+')})"
    )
