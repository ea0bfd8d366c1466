"""The mock's judge: the same true verdicts for every tool, in the shape that each asks for."""

import json
from collections.abc import Iterable
from typing import Any

from benchmarks.peers.workload import Unit

REASON = "The context says so in plain words."
REVERSE = "Asked in reverse"  # begins each reverse question, so that the embedder knows one
Reply = tuple[str, dict[str, Any]]  # the step's name, and the answer

# The word in a prompt by which each step is known.
_RAGAS_STEPS = {
    "StatementGeneratorOutput": "claims",
    "NLIStatementOutput": "support",
    "AnswerRelevanceOutput": "questions",
    "ContextPrecisionOutput": "precision",
    "ContextRecallOutput": "recall",
}
_DEEPEVAL_STEPS = {
    "\nAI Output:\n": "claims",
    "\nClaims:\n": "support",
    "\nStatements:\n": "relevance",
    "\nExpected output:\n": "precision",
    "\nExpected Output:\n": "recall",
    '"truths"': "truths",
    '"statements"': "statements",
}


def answer(tool: str, messages: list[dict[str, Any]], call: int) -> tuple[Unit | None, Reply]:
    text = "\n".join(map(text_of, messages))
    unit = Unit.named_in(text)
    if unit is None:  # a client asking whether the server is up
        return None, ("other", {"reason": REASON})
    if tool == "ragsynth":
        material = json.JSONDecoder().raw_decode(text_of(messages[-1]))[0]
        return unit, _ragsynth(unit, text, material, call)
    return unit, _ragas(unit, text, call) if tool == "ragas" else _deepeval(unit, text)


def text_of(message: dict[str, Any]) -> str:
    content = message.get("content") or ""
    return content if isinstance(content, str) else "".join(part["text"] for part in content)


def _ragsynth(unit: Unit, text: str, material: dict[str, Any], call: int) -> Reply:
    def findings(verdicts: Iterable[bool]) -> list[dict[str, Any]]:
        return [{"reason": REASON, "verdict": verdict} for verdict in verdicts]

    def stances(verdicts: Iterable[bool]) -> list[dict[str, Any]]:
        return [{"reason": REASON, "stance": "supported" if v else "absent"} for v in verdicts]

    if "claims" in material:
        return "support", {"verdicts": stances(_held(unit.claims, text).values())}
    if "statements" in material:
        statements = stances(_held(unit.statements, text).values())
        return "retrieval", {"contexts": findings(_useful(unit, text)), "statements": statements}
    if "question" in material:
        facts = stances(fact in unit.claims for fact in material["facts"].values())
        parts = [{"asked": material["question"], "outcome": "answered"}]
        return "claims", {"claims": list(unit.claims), "parts": parts, "facts": facts}
    questions = [_reverse(unit, f"{call}.{n}") for n in range(3)]
    return "questions", {"questions": questions, "noncommittal": False}


def _ragas(unit: Unit, text: str, call: int) -> Reply:
    def findings(claims: dict[str, str | None], field: str) -> list[dict[str, Any]]:
        held = _held(claims, text).items()
        return [{"statement": claim, "reason": REASON, field: int(true)} for claim, true in held]

    step = next(step for word, step in _RAGAS_STEPS.items() if word in text)
    return step, {
        "claims": {"statements": list(unit.claims)},
        "support": {"statements": findings(unit.claims, "verdict")},
        "questions": {"question": _reverse(unit, str(call)), "noncommittal": 0},
        "precision": {"reason": REASON, "verdict": int(any(_useful(unit, text)))},
        "recall": {"classifications": findings(unit.statements, "attributed")},
    }[step]


def _deepeval(unit: Unit, text: str) -> Reply:
    def findings(verdicts: Iterable[bool]) -> dict[str, Any]:
        return {"verdicts": [{"verdict": "yes" if v else "no", "reason": REASON} for v in verdicts]}

    step = next(step for word, step in _DEEPEVAL_STEPS.items() if word in text)
    return step, {
        "claims": {"claims": list(unit.claims)},
        # A real model would list far more, and the next prompt would be longer for it.
        "truths": {"truths": [fact for fact in unit.facts.values() if fact in text]},
        "support": findings(_held(unit.claims, text).values()),
        "statements": {"statements": list(unit.claims)},
        "relevance": findings(fact is not None for fact in unit.claims.values()),
        "precision": findings(_useful(unit, text)),
        "recall": findings(_held(unit.statements, text).values()),
    }[step]


def _held(claims: dict[str, str | None], text: str) -> dict[str, bool]:
    """A claim holds only if its fact was sent, so a tool that drops a context scores wrongly."""
    return {claim: fact is not None and fact in text for claim, fact in claims.items()}


def _useful(unit: Unit, text: str) -> list[bool]:
    return [k in unit.facts for k in unit.contexts_in(text)]


def _reverse(unit: Unit, mark: str) -> str:
    return f"{REVERSE} ({mark}): what is known of the valve of unit U{unit.number}?"
