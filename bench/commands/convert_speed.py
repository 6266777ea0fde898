"""Time and peak memory of a float conversion, beside TensorFlow's converter.

Ours is timed with each way to check the result: by the evaluator, as with default flags, by
LiteRT, and not at all. A star marks a time in which the check was not done as the column says.
"""

import argparse
import os
import re
from pathlib import Path
from statistics import geometric_mean

import ai_edge_litert

from bench.peers import TENSORFLOW
from bench.program import report_of
from bench.table import Table
from bench.timer import MIB, measure

CNNS = [
    "mobilenet_v2",
    "mobilenet_v3_small",
    "efficientnet_b0",
    "resnet50",
    "convnext_tiny",
    "densenet121",
]
LITERT = Path(*ai_edge_litert.__path__, "libLiteRt.so")
CHECKS = {"evaluator": [], "litert": [f"--litert={LITERT}"], "unchecked": ["--no-verify"]}


def compare(name: str, args: argparse.Namespace, table: Table) -> list[float]:
    """Returns how much faster each of ours is, and then the same without TensorFlow's import."""
    model, result = args.zoo / name / "saved_model", args.scratch / "model.tflite"
    arguments = ["convert", model, "-o", result]
    theirs = measure([*TENSORFLOW, *arguments])
    (after_import,) = map(float, re.findall(r"seconds after import: (\S+)", theirs.output))
    ours, times = [], []
    for check in args.checks:
        judged = report_of(args.program, *arguments, *CHECKS[check]).get("check") or {}
        judge = judged.get("runner", "evaluator") if judged.get("done") else "unchecked"
        ours.append(measure([args.program, *arguments, *CHECKS[check]], args.rounds))
        times.append(f"{ours[-1].seconds:.3f}{'' if judge == check else '*'}")
    ratios = [whole / own.seconds for whole in (theirs.seconds, after_import) for own in ours]
    table.row(
        name,
        f"{result.stat().st_size / MIB:.1f}",
        *times,
        f"{theirs.seconds:.1f}",
        *ratio_cells(ratios),
        " / ".join(str(own.peak_mib) for own in ours),
        theirs.peak_mib,
    )
    return ratios


def ratio_cells(ratios: list[float]) -> list[str]:
    half = len(ratios) // 2
    return [" / ".join(f"{r:.1f}" for r in part) for part in (ratios[:half], ratios[half:])]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("zoo", type=Path, help="the folder that make-zoo wrote")
    parser.add_argument("models", nargs="*", default=CNNS)
    parser.add_argument("--checks", nargs="+", choices=CHECKS, default=list(CHECKS))
    parser.add_argument("--rounds", type=int, default=5, help="of ours; TensorFlow runs once")


def run(args: argparse.Namespace) -> None:
    os.environ.pop("GRAPHKILN_LITERT", None)
    times = [f"Ours, {check}, s" for check in args.checks] + ["TensorFlow, s"]
    ratios = "Times faster", "Without its import"
    table = Table("Model", "File, MiB", *times, *ratios, "Our peak, MiB", "Its peak, MiB")
    rows = [compare(name, args, table) for name in args.models]
    means = [geometric_mean(column) for column in zip(*rows, strict=True)]
    table.row("Geometric mean", "", *[""] * len(times), *ratio_cells(means))
