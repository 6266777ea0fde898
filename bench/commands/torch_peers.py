"""Our conversions of .pt2 files beside litert-torch's, and beside our own by way of ONNX.

It reads what `make-exported --peers` wrote, and exits with 1 if a result differs from PyTorch's.
Times are processor seconds, with the check. Latency is on LiteRT with XNNPACK and one thread.
"""

import argparse
import resource
import sys
from pathlib import Path
from statistics import geometric_mean

from bench.cases import Case, add_case_arguments, chosen_cases
from bench.compare import judge
from bench.program import convert
from bench.runner import Runner, count_ops
from bench.table import Table
from bench.timer import median_seconds


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def recorded_seconds(case: Case, route: str) -> float | None:
    path = case.model.parent / f"peers/{route}.seconds"
    return float(path.read_text()) if path.exists() else None


def latencies(case: Case, files: list[Path], seconds: float) -> dict[Path, float]:
    calls = [Runner(file).bind(case.calls[0].inputs) for file in files]
    return dict(zip(files, median_seconds(calls, seconds, rounds=3), strict=True))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_case_arguments(parser)
    parser.add_argument("--seconds", type=float, default=5, help="for the latencies of each case")


def run(args: argparse.Namespace) -> None:
    table = Table(
        *("Model", "Result", "From .pt2, s", "From the module, s", "litert-torch, s"),
        *("Ops: ours, by ONNX, litert-torch's", "Latency, ms: the same three"),
    )
    gains: dict[str, list[float]] = {"the .pt2": [], "the module": []}
    wrong = []
    for case in chosen_cases(args):
        ours, by_onnx = args.scratch / "ours.tflite", args.scratch / f"{case.name}.tflite"
        start = children_seconds()
        convert(args.program, case.model, ours, "--threads=1")
        times = [children_seconds() - start, recorded_seconds(case, "graphkiln")]
        theirs = recorded_seconds(case, "litert-torch")
        for gain, time in zip(gains.values(), times, strict=True):
            gain += [theirs / time] if theirs and time else []
        if (onnx := case.model.parent / "peers/model.onnx").exists():
            convert(args.program, onnx, by_onnx)
        files = [ours, by_onnx, case.model.parent / "peers/litert-torch.tflite"]
        present = [file for file in files if file.exists()]
        taken = latencies(case, present, args.seconds) if len(present) > 1 else {}
        outcome = " ".join(judge(case, ours))
        wrong += [case.name] * (not outcome.startswith("pass"))
        table.row(
            *(case.name, outcome, *(f"{time:.2f}" if time else "" for time in (*times, theirs))),
            ", ".join(str(count_ops(file)) if file in present else "-" for file in files),
            ", ".join(f"{1000 * taken[file]:.1f}" if file in taken else "-" for file in files),
        )
        by_onnx.unlink(missing_ok=True)
    for start_point, ratios in gains.items():
        if ratios:
            print(
                f"From {start_point}: {geometric_mean(ratios):.1f} times as fast, on {len(ratios)}"
            )
    if wrong:
        sys.exit(f"These differ from PyTorch: {', '.join(wrong)}")
