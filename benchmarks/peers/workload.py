"""Samples whose true scores are known. Every text names its unit, so no cache can help."""

import json
import random
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

CONTEXTS = 5
COSINE = 0.8  # between a question and each reverse question
EXPECTED = {
    "faithfulness": 2 / 3,
    "answer_relevancy": COSINE,
    "context_precision": 5 / 6,
    "context_recall": 1 / 2,
}
FAST_EXPECTED = {
    "id_precision": 2 / 5,
    "id_recall": 1.0,
    "string_precision": 5 / 6,
    "string_recall": 1.0,
    "evidence_recall": 1.0,
    "evidence_precision": 5 / 6,
}
_FILLER_SENTENCES = 14  # of about 14 tokens; with its heading, a context has about 200
_WHO = ("operator", "inspector", "supplier", "engineer", "contractor", "manager", "driver")
_DOES = ("checks", "records", "cleans", "replaces", "labels", "measures", "reports", "seals")
_WHAT = ("filter", "gauge", "cable", "bearing", "housing", "sensor", "switch", "drain", "panel")
_WHICH = ("upper", "lower", "spare", "main", "outer", "inner", "older", "second")
_WHEN = ("shift", "delivery", "audit", "repair", "test", "storm", "shutdown", "visit")


class Unit:
    """One sample's texts, and the truth about them."""

    def __init__(self, number: int) -> None:
        self.number = number
        name = f"unit U{number}"
        self.question = f"How is the relief valve of {name} set and maintained?"
        self.headings = [f"This is part {k + 1} of the manual for {name}." for k in range(CONTEXTS)]
        pressure = f"On {name} the opening pressure is {number % 90 + 10} bar."
        service = f"On {name} servicing is due twice a year."
        self.facts = {0: pressure, 2: service}  # by the context that holds each
        # Each with the fact that supports it. The false claim is last, so a judge that stops
        # early leaves only true ones.
        self.claims = {
            f"The relief valve of {name} opens at {number % 90 + 10} bar.": pressure,
            f"The relief valve of {name} is serviced every six months.": service,
            f"The relief valve of {name} is made of titanium.": None,
        }
        self.statements = {
            f"The valve of {name} is set to {number % 90 + 10} bar and serviced twice a year.": (
                pressure
            ),
            f"The valve of {name} is replaced after ten years.": None,
        }

    @classmethod
    def named_in(cls, text: str) -> "Unit | None":
        found = re.search(r"unit U(\d+)", text)
        return cls(int(found[1])) if found else None

    def contexts_in(self, text: str) -> list[int]:
        return [k for k, heading in enumerate(self.headings) if heading in text]

    def row(self, *, with_reference_contexts: bool = False) -> dict[str, Any]:
        pick = random.Random(self.number).choice

        def filler(useful: bool) -> str:
            # Two wordings, or string similarity would take any context for a useful one.
            who, does, what, other = pick(_WHO), pick(_DOES), pick(_WHAT), pick(_WHAT)
            which, when = pick(_WHICH), pick(_WHEN)
            if useful:
                return f"The {who} {does} the {which} {what} and the {other} after each {when}."
            return f"Ask your {who} if any {which} {what} is missing on {when} days, too."

        contexts = [
            " ".join([heading, self.facts.get(k) or filler(False)])
            + "".join(f" {filler(k in self.facts)}" for _ in range(_FILLER_SENTENCES - 1))
            for k, heading in enumerate(self.headings)
        ]
        row = {
            "id": f"U{self.number}",
            "user_input": self.question,
            "response": " ".join(self.claims),
            "retrieved_contexts": contexts,
            "reference": " ".join(self.statements),
        }
        if with_reference_contexts:
            ids = [f"U{self.number}-{k}" for k in range(CONTEXTS)]
            row["retrieved_context_ids"] = ids
            row["reference_context_ids"] = [ids[k] for k in self.facts]
            row["reference_contexts"] = [contexts[k] for k in self.facts]
        return row


def write_samples(path: Path, count: int, **options: bool) -> Path:
    return write_rows(path, (Unit(number).row(**options) for number in range(count)))


def write_rows(path: Path, rows: Iterable[dict[str, Any]]) -> Path:
    with path.open("w") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)
    return path


def read_rows(path: Path | str) -> list[dict[str, Any]]:
    return [json.loads(line) for line in Path(path).read_text().splitlines()]
