"""Converts cases, and compares each result on LiteRT with the source's recorded outputs.

A case is a folder with a model (saved_model/, model.pb, model.onnx or model.tflite), an io.npz, and
optionally a case.json holding "tags", "tolerance" or "dynamic" (the input shapes stay as declared).
The keys of io.npz are `in:NAME` and `out:NAME`; later calls on the same interpreter are `in1:NAME`,
and another signature is `in@SIGNATURE:NAME`.

Outcomes: pass; refused (exit 1 with a message); and three faults: wrong, unrunnable (written, but
the runtime rejects it) and crash.
"""

import argparse
import collections
import sys

from bench.cases import add_case_arguments, chosen_cases, failure_to_convert
from bench.compare import judge
from bench.peers import TENSORFLOW
from bench.table import Table

FAULTS = ("wrong", "unrunnable", "crash")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_case_arguments(parser)
    parser.add_argument("--tensorflow", action="store_true", help="score its converter instead")
    parser.add_argument("--at-least", type=float, default=100, help="per cent that must pass")


def run(args: argparse.Namespace) -> None:
    converter = TENSORFLOW if args.tensorflow else [args.program]
    result = args.scratch / "model.tflite"
    counts: collections.Counter[str] = collections.Counter()
    table = Table("Case that does not pass", "Outcome", "Why")
    for case in chosen_cases(args):
        outcome, detail = failure_to_convert(converter, case, result) or judge(case, result)
        result.unlink(missing_ok=True)
        counts[outcome] += 1
        if outcome != "pass":
            table.row(case.name, outcome, detail[:160])
    share = 100 * counts["pass"] / counts.total()
    others = ", ".join(f"{counts[outcome]} {outcome}" for outcome in ("refused", *FAULTS))
    print(f"\n{counts['pass']}/{counts.total()} pass ({share:.1f}%), {others}")
    sys.exit(share < args.at_least or any(counts[fault] for fault in FAULTS))
