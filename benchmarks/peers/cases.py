"""Random samples with the verdicts and vectors that a stand-in judge is to give for them."""

import random
from typing import Any


def draw_case(draw: random.Random, number: int) -> dict[str, Any]:
    def verdicts(count: int) -> list[bool]:
        chance = draw.random()
        return [draw.random() < chance for _ in range(count)]

    def few(most: int) -> int:
        return 0 if draw.random() < 0.03 else draw.randint(1, most)

    def ids() -> list[int | str]:  # with repeats, and numbers beside their own text
        return [draw.choice((int, str))(draw.randrange(10)) for _ in range(few(8))]

    def text() -> str:  # short and of few letters, so that similarities land on the threshold
        return "".join(draw.choices("abAあ", k=draw.randint(2, 10)))

    def vector(near: list[float], pull: float) -> list[float]:
        return [pull * x + draw.gauss(0, 1) for x in near]

    contexts = [text() for _ in range(few(8))]
    claims, statements = verdicts(few(7)), verdicts(draw.randint(1, 6))
    question, pull = vector([0.0] * 8, 0), draw.uniform(-0.5, 3)
    reverse = {f"Reverse question {n}?": vector(question, pull) for n in range(3)}
    sample = {
        "id": str(number),
        "user_input": f"What does case {number} show?",
        "response": f"Case {number} shows several things.",
        "reference": " ".join(f"The valve has part number {n}." for n in range(len(statements))),
        "retrieved_contexts": contexts,
        "reference_contexts": [text() for _ in range(few(4))],
        "retrieved_context_ids": ids(),
        "reference_context_ids": ids(),
    }
    return {
        "sample": sample,
        "claims": claims,
        "statements": statements,
        "useful": verdicts(len(contexts)),
        "noncommittal": draw.random() < 0.05,
        "reverse": list(reverse),
        "vectors": {sample["user_input"]: question, **reverse},
    }
