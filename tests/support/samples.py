"""Samples whose scores under the scripted judge are known."""


def sample(number, **changes):
    """Faithfulness 1/2, context precision 5/6, context recall 1."""
    fact = f"Valve{number} opens at {number + 100} bar."
    return {
        "id": f"q{number}",
        "user_input": f"When does valve{number} open?",
        "response": f"{fact} Purple elephants designed model{number}.",
        "retrieved_contexts": [f"{fact} It is brass.", "The canteen serves soup.", fact],
        "reference": fact,
        **changes,
    }


def samples(count):
    return [sample(number) for number in range(count)]
