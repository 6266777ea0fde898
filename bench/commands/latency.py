"""Latency of our files beside TensorFlow's, on LiteRT with XNNPACK and one thread.

TensorFlow's file against itself shows the noise.
"""

import argparse
from pathlib import Path
from statistics import geometric_mean

from bench.cases import add_case_arguments, chosen_cases, failure_to_convert, source_flags
from bench.peers import TENSORFLOW
from bench.program import convert
from bench.runner import Runner, count_ops
from bench.table import Table
from bench.timer import median_seconds


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_case_arguments(parser)
    parser.add_argument("--theirs", type=Path, help="keeps TensorFlow's files, as NAME.tflite")
    parser.add_argument("--seconds", type=float, default=5, help="CPU time for each model")


def run(args: argparse.Namespace) -> None:
    table = Table(
        "Model", "Our ops", "Its ops", "Ours, ms", "TensorFlow's, ms", "Ratio", "Its file twice"
    )
    ratios = []
    for case in chosen_cases(args):
        ours, theirs = args.scratch / "ours", (args.theirs or args.scratch) / f"{case.name}.tflite"
        if not theirs.exists() and failure_to_convert(TENSORFLOW, case, theirs):
            continue
        convert(args.program, case.model, ours, *source_flags(case))
        first = case.calls[0]
        calls = [Runner(f).bind(first.inputs, first.signature) for f in (ours, theirs, theirs)]
        own, other, again = median_seconds(calls, args.seconds)
        ratios.append(own / other)
        cells = (
            f"{1e3 * own:.3f}",
            f"{1e3 * other:.3f}",
            f"{own / other:.2f}",
            f"{again / other:.2f}",
        )
        table.row(case.name, count_ops(ours), count_ops(theirs), *cells)
    if ratios:
        table.row("Geometric mean", *[""] * 4, f"{geometric_mean(ratios):.2f}")
