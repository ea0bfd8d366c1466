"""Runs JMESPath expressions, and tells a field that is missing from one that is null or empty."""

from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError
from jmespath.visitor import TreeInterpreter

from ragsynth.errors import InputError
from ragsynth.target.faults import Fault, excerpt


class Expression:
    def __init__(self, setting: str, source: str) -> None:
        self.setting = f"target.{setting}"
        self.source = source
        try:
            self._compiled = jmespath.compile(source)
        except JMESPathError as error:
            cause = str(error).splitlines()[0].rstrip(":")
            raise InputError(
                f"Setting '{self.setting}': '{source}' is not a JMESPath expression ({cause}). "
                "Write it like data.answer or sources[].text."
            ) from None

    def search(self, document: Any) -> Any:
        try:
            return self._compiled.search(document)
        except (JMESPathError, TypeError, ValueError) as error:
            raise Fault(
                f"The expression '{self.source}' does not fit the reply: {excerpt(str(error))}. "
                f"Change {self.setting}.",
                "mapping",
            ) from None

    def misses(self, document: Any) -> bool:
        """`sources[].txet` gives [] just as a search with no hits does; only one is a miss."""
        tracer = _Tracer(document)
        tracer.visit(self._compiled.parsed, document)
        return bool(tracer.asked - tracer.found)


class _Tracer(TreeInterpreter):  # type: ignore[misc]
    """Notes the steps of an expression that were tried, and those that ever led somewhere."""

    def __init__(self, document: Any) -> None:
        super().__init__()
        self._document = document
        self.asked: set[int] = set()
        self.found: set[int] = set()

    def visit_field(self, node: dict[str, Any], value: Any) -> Any:
        if value is not None:
            self._note(node, isinstance(value, dict) and node["value"] in value)
        return super().visit_field(node, value)

    def visit_filter_projection(self, node: dict[str, Any], value: Any) -> Any:
        result = super().visit_filter_projection(node, value)
        if value is self._document and isinstance(value, list):
            self._note(node, bool(result))  # the event that was asked for never came
        return result

    def visit_or_expression(self, node: dict[str, Any], value: Any) -> Any:
        """In `a || b` the user has said that `a` may be absent."""
        left, right = node["children"]
        return TreeInterpreter().visit(left, value) or self.visit(right, value)

    def _note(self, node: dict[str, Any], found: bool) -> None:
        self.asked.add(id(node))
        if found:
            self.found.add(id(node))
