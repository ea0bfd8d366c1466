"""ragsynth beside ragas and deepeval: `python -m benchmarks.peers WHAT --python PEERS_PYTHON`."""

import argparse
import shutil
from importlib import import_module
from pathlib import Path

from benchmarks.peers.tools import COMPARED, TOOLS


def program(name: str) -> str:
    if not (found := shutil.which(name)):
        raise argparse.ArgumentTypeError(f"{name} is not a program")
    return str(Path(found).absolute())  # not resolved: a virtual environment's Python is a link


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.peers", description=__doc__)
    shared = argparse.ArgumentParser(add_help=False)
    shared.add_argument("--python", type=program, help="the Python that has requirements.txt")
    commands = parser.add_subparsers(dest="what", required=True)

    def command(name: str, purpose: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, parents=[shared], help=purpose)

    speed = command("speed", "calls, tokens and time for the four metrics")
    speed.add_argument("--samples", type=int, default=500)
    speed.add_argument("--tools", nargs="+", choices=TOOLS, default=COMPARED)
    scale = command("scale", "how ragsynth's time and memory grow")
    scale.add_argument("--sizes", nargs="+", type=int, default=[1000, 10_000])
    faults = command("faults", "what each tool does when the model misbehaves")
    faults.add_argument("--tools", nargs="+", choices=COMPARED, default=COMPARED)
    parity = command("parity", "ragsynth's arithmetic against ragas's")
    parity.add_argument("--cases", type=int, default=1000)
    parity.add_argument("--seed", type=int, default=0)

    options = parser.parse_args()
    peers = [name for name in getattr(options, "tools", []) if not name.startswith("ragsynth")]
    if (peers or options.what == "parity") and not options.python:
        parser.error("--python is needed to run a peer")
    import_module(f"benchmarks.peers.{options.what}").main(options)


if __name__ == "__main__":
    main()
