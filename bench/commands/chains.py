"""How the time of a conversion grows with the number of nodes.

The stack is held to 256 kB, which anything that recursed by the depth of the graph would overrun.
"""

import argparse

from bench.table import Table
from bench.timer import measure
from tests.long_chains import CHAINS

SMALL_STACK = ["prlimit", f"--stack={256 << 10}"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--nodes", type=int, default=10_000, help="of the shorter chain")
    parser.add_argument("--rounds", type=int, default=3)


def run(args: argparse.Namespace) -> None:
    counts = args.nodes, 10 * args.nodes
    table = Table("Source", "Chain of", *(f"{count:,} nodes, s" for count in counts), "Ratio")
    model = args.scratch / "model"
    command = [*SMALL_STACK, args.program, "convert", model, "-o", args.scratch / "result"]
    for source, kind, make in CHAINS:
        seconds = []
        for count in counts:
            model.write_bytes(make(kind, count))
            seconds.append(measure(command, args.rounds).seconds)
        short, long = seconds
        table.row(source, kind, f"{short:.2f}", f"{long:.2f}", f"{long / short:.1f}")
