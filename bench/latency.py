#!/usr/bin/env python3
"""Latency on LiteRT with XNNPACK of our files beside TensorFlow's, as a Markdown table."""

import argparse
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter
from measure import add_program_flag, geometric_mean
from score import Call, Case, convert, load_case

HERE = Path(__file__).parent
FEWEST_ROUNDS = 5


def count_ops(path: Path) -> int:
    model = schema.Model.GetRootAs(path.read_bytes())
    return sum(model.Subgraphs(i).OperatorsLength() for i in range(model.SubgraphsLength()))


def prepare(path: Path, call: Call) -> Callable[[], object]:
    """Returns what runs the file once, on one thread."""
    runner = Interpreter(str(path), num_threads=1).get_signature_runner(call.signature)
    types = {name: detail["dtype"] for name, detail in runner.get_input_details().items()}
    inputs = {name: value.astype(types[name]) for name, value in call.inputs.items()}
    runner(**inputs)
    return lambda: runner(**inputs)


def median_latencies(runs: Sequence[Callable[[], object]], seconds: float) -> list[float]:
    """The runs take turns, so that a busy machine slows them alike."""
    times: list[list[float]] = [[] for _ in runs]
    deadline = time.process_time() + seconds
    while len(times[0]) < FEWEST_ROUNDS or time.process_time() < deadline:
        for run, taken in zip(runs, times, strict=True):
            start = time.process_time()
            run()
            taken.append(time.process_time() - start)
    return [statistics.median(taken) for taken in times]


def compare(case: Case, ours: Path, theirs: Path, seconds: float) -> float:
    """Prints a row, and returns the ratio. Their file against itself shows the noise."""
    runs = [prepare(path, case.calls[0]) for path in (ours, theirs, theirs)]
    our_time, their_time, again = median_latencies(runs, seconds)
    print(
        f"| {case.name} | {count_ops(ours)} | {count_ops(theirs)} | {1000 * our_time:.3f} "
        f"| {1000 * their_time:.3f} | {our_time / their_time:.2f} | {again / their_time:.2f} |",
        flush=True,
    )
    return our_time / their_time


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("zoo", type=Path, help="the folder that make_zoo.py wrote")
    parser.add_argument("models", nargs="*", help="default: all that both converters take")
    parser.add_argument("--theirs", type=Path, help="keeps TensorFlow's files, as NAME.tflite")
    parser.add_argument("--seconds", type=float, default=5, help="CPU time for each model")
    add_program_flag(parser)
    args = parser.parse_args()

    print("| Model | Our ops | Its ops | Ours, ms | TensorFlow's, ms | Ratio | Its file twice |")
    print("|---" * 7 + "|")
    folders = [args.zoo / name for name in args.models] or sorted(args.zoo.iterdir())
    tensorflow = [sys.executable, str(HERE / "tf_convert.py")]
    ratios = []
    with tempfile.TemporaryDirectory() as scratch:
        for case in filter(None, map(load_case, folders)):
            ours = Path(scratch, f"{case.name}.ours")
            theirs = Path(args.theirs or scratch, f"{case.name}.tflite")
            if not theirs.exists() and convert(tensorflow, case, theirs):
                continue
            if failure := convert([str(args.program)], case, ours):
                sys.exit(f"{case.name}: {failure[1]}")
            ratios.append(compare(case, ours, theirs, args.seconds))
    print(f"| Geometric mean | | | | | {geometric_mean(ratios):.2f} | |")


if __name__ == "__main__":
    main()
