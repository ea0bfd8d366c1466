"""The price of 1,000 samples: `python -m benchmarks.prices OURS RAGAS MODEL...`

OURS and RAGAS are each tool's prompt and completion tokens a sample, as PROMPT+COMPLETION, from
`benchmarks.peers speed`. Prices are those of litellm's table, and reasoning is taken to be off.
"""

import argparse

from ragsynth.models.providers import Route, Tokens, cost_of
from ragsynth.settings import Settings
from ragsynth.settings.api import ApiSettings


def thousand_samples(text):
    return Tokens(*(1000 * int(count) for count in text.split("+")))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ours", type=thousand_samples)
    parser.add_argument("ragas", type=thousand_samples)
    parser.add_argument("models", nargs="+")
    given = parser.parse_args()
    print("| Judge | Direct | `--batch` | `--judge-share 0.1` | ragas |\n|---|---|---|---|---|")
    for name in given.models:
        price = Route(name, ApiSettings(), Settings()).price
        direct, batch = (cost_of(price, given.ours, in_a_batch=each) for each in (False, True))
        costs = direct, batch, direct / 10, cost_of(price, given.ragas)
        print(f"| `{name}` | {' | '.join(f'${cost:.2f}' for cost in costs)} |")


if __name__ == "__main__":
    main()
