"""Do twelve chatty answers get the diagnoses that they were written for? They are model-written.

    python -m benchmarks.planted [--relay FOLDER]

With `--relay`, the hosted prompts are answered through that folder; else the local judge scores.
"""

import argparse
import os
import tempfile
from pathlib import Path

import ragsynth
from benchmarks.relay import Relay

LOANS = (
    "Members may borrow up to 12 items at once. Books are lent for three weeks and films for one "
    "week. A loan can be renewed twice online, unless another member has reserved the item."
)
FINES = (
    "Late items cost 20p a day, up to £6 an item. Children's accounts are never fined. Fines are "
    "paid at the desk or in the app. Refunds for a lost item are not given after 90 days."
)
ROOMS = (
    "| Room | Seats | Price an hour |\n|---|---|---|\n| Alder | 4 | £5 |\n| Birch | 12 | £14 |\n"
    "Rooms are booked in the app, at most a month ahead."
)
LEAFLET = "New here? With your card you can have twelve things out at any one time."
FINE = "What is the fine for a late item?", "The fine is 20p a day. It is capped at £6 an item."
LIMIT = "How many items can I borrow at once?", "Members may borrow up to 12 items at once."
RENEW = "Can I renew a loan?", "A loan can be renewed twice online, unless it is reserved."
BOTH = (
    "How long can I keep a book, and what does the Birch room cost?",
    "Books are lent for three weeks. The Birch room costs £14 an hour.",
)
ALL = [LOANS, FINES, ROOMS]
CASES = [
    (
        None,
        LIMIT,
        ALL,
        "Hi there! Great question. You can have up to 12 items out at once [1]. Books "
        "are yours for three weeks and films for a week, and you can "
        "renew twice online [1]. Enjoy!",
    ),
    (
        None,
        LIMIT,
        [LEAFLET, FINES],
        "Happy to help! Your card lets you take out twelve things at a time.",
    ),
    (
        None,
        ("Where do I book a room?", "Rooms are booked in the app."),
        [ROOMS, LOANS],
        "In the app",
    ),
    (
        None,
        ("Can I get a refund for a lost item after four months?", "No, not after 90 days."),
        [FINES, LOANS],
        "Sorry, we cannot give refunds for lost items after 90 days.",
    ),
    (
        "contradicted",
        FINE,
        [FINES, LOANS],
        "Thanks for asking! Late items cost 50p a day. The cap is "
        "£6 an item. Children are never fined. You can pay at the desk, or in the app.",
    ),
    (
        "contradicted",
        ("What does the Birch room cost?", "It costs £14 an hour."),
        [ROOMS, LOANS],
        "Sure thing. Birch is £5 an hour. It seats 12. You book it in "
        "the app, up to a month ahead.",
    ),
    (
        "unsupported",
        RENEW,
        ALL,
        "Of course! You can renew twice online, unless someone has reserved "
        "the item. Books are lent for three weeks. Films are lent for "
        "one. We also text you a reminder "
        "two days before the due date.",
    ),
    (
        "partial",
        BOTH,
        [LOANS, ROOMS],
        "Good morning! Books can be kept for three weeks. I'm afraid I "
        "couldn't find the price of the Birch room, though.",
    ),
    (
        "partial",
        FINE,
        [FINES, LOANS],
        "No problem at all: it's 20p for each day late. Anything else?",
    ),
    (
        "refused_with_evidence",
        RENEW,
        ALL,
        "That's one for our staff, I think. Let me hand you over "
        "to a colleague, who will be with you shortly.",
    ),
    (
        "evidence_missed",
        FINE,
        [LOANS, ROOMS],
        "Hmm, I looked but can't see anything on fines. Sorry!",
    ),
    (
        "off_question",
        LIMIT,
        ALL,
        "Lovely to hear from you! Rooms are booked in the app, at most a "
        "month ahead. The Alder room has 4 seats.",
    ),
]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--relay", type=Path)
    judge = {}
    if folder := parser.parse_args().relay:
        os.environ |= {"OPENAI_API_BASE": Relay(folder).url, "OPENAI_API_KEY": "none"}
        judge = {"judge": "openai/relay", "timeout": 3600, "concurrency": 48}
    rows = [
        {"id": str(at), "user_input": asked, "reference": reference, "response": response}
        | {"retrieved_contexts": contexts}
        for at, (_, (asked, reference), contexts, response) in enumerate(CASES)
    ]
    with tempfile.TemporaryDirectory() as outputs:
        scores = ragsynth.score(rows, outputs=outputs, **judge)
        causes = dict(
            ragsynth.sql("SELECT golden_id, cause FROM diagnoses", outputs=outputs).values
        )
    for at, (wanted, *_) in enumerate(CASES):
        values = scores[scores.golden_id == str(at)].set_index("metric")["value"].round(2)
        print(at, wanted, causes.get(str(at)), values.to_dict())
    print(sum(case[0] == causes.get(str(at)) for at, case in enumerate(CASES)), "of", len(CASES))


if __name__ == "__main__":
    main()
