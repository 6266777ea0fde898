"""Our conversions of ONNX models beside those of onnx2tf's default back end.

Both get the same fixed input shapes, in the model's own layout. onnx2tf's time includes the
float16 file that it always writes too. Latency is on LiteRT with XNNPACK and one thread.
"""

import argparse
import json
import os
import shutil
import tempfile
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from statistics import geometric_mean

import numpy as np

from bench.cases import (
    Case,
    add_case_arguments,
    chosen_cases,
    source_flags,
)
from bench.compare import judge, mismatch
from bench.runner import Array, Runner, count_ops, in_child
from bench.table import Table
from bench.timer import Measurement, measure, median_seconds

PEER_TIMEOUT_S = 900


def convert_with_peer(case: Case, peer: Path, result: Path) -> Measurement | None:
    """Nothing if it fails. The outcome is kept beside `result`, and not measured again."""
    record = result.with_suffix(".json")
    if not record.exists():
        inputs = case.calls[0].inputs
        shapes = [f"{n}:{','.join(map(str, v.shape))}" for n, v in inputs.items() if v.ndim]
        with tempfile.TemporaryDirectory() as scratch:
            # It rewrites the model in place.
            for path in case.model.parent.glob("model.onnx*"):
                shutil.copyfile(path, Path(scratch, path.name))
            search_path = f"PATH={peer.absolute().parent}:{os.environ['PATH']}"
            command = ["env", "-C", scratch, search_path, "timeout", str(PEER_TIMEOUT_S), peer.name]
            command += ["-i", "model.onnx", "-o", "out", "-n", "-kat", *inputs, "-ois", *shapes]
            try:
                taken = asdict(replace(measure(command), output=""))
                shutil.move(Path(scratch, "out/model_float32.tflite"), result)
            except (RuntimeError, FileNotFoundError):
                taken = {}
        record.write_text(json.dumps(taken))
    kept = json.loads(record.read_text())
    return Measurement(**kept) if kept else None


def bound(path: Path, case: Case) -> Callable[[], list[Array]]:
    """onnx2tf changes names, so inputs go by position. It may also give a scalar an axis."""
    runner = Runner(path)
    pairs = zip(runner.inputs, case.calls[0].inputs.values(), strict=True)
    return runner.bind_by_position(
        value.reshape(port["shape"]) if port["shape"].prod() == value.size else value
        for port, value in pairs
    )


def gives_expected_values(path: Path, case: Case) -> bool:
    """In any order, as onnx2tf may leave an output with its channels last."""
    actual, tolerance = bound(path, case)(), case.tolerance
    return all(
        any(not mismatch(np.sort(got, None), np.sort(wanted, None), tolerance) for got in actual)
        for wanted in case.calls[0].outputs.values()
    )


def peer_outcome(path: Path, case: Case) -> str:
    try:
        return "pass" if in_child(gives_expected_values, path, case) else "wrong"
    except (RuntimeError, ValueError):
        return "unrunnable"


def compare(case: Case, args: argparse.Namespace, table: Table) -> dict[str, float]:
    """Prints a row, and returns the figures that are summed up."""
    case = replace(case, calls=case.calls[:1], options={**case.options, "dynamic": False})
    ours, theirs = args.scratch / "ours", (args.theirs or args.scratch) / f"{case.name}.tflite"
    our_run = measure([args.program, "convert", case.model, "-o", ours, *source_flags(case)], 3)
    our_outcome = judge(case, ours)[0]
    their_run = convert_with_peer(case, args.onnx2tf, theirs)
    their_outcome = peer_outcome(theirs, case) if their_run else "failed"

    figures: dict[str, float] = {"ours": our_outcome == "pass", "theirs": their_outcome == "pass"}
    runs = [each for each in (our_run, their_run) if each]
    files = [ours, theirs] if figures["theirs"] else [ours]
    latencies = median_seconds([bound(path, case) for path in files], args.seconds)
    if their_run and figures["theirs"]:
        figures["speed-up"] = their_run.seconds / our_run.seconds
        figures["latency ratio"] = latencies[0] / latencies[1]
    columns = [
        [our_outcome, their_outcome],
        [f"{each.seconds:.3f}" for each in runs],
        [str(each.peak_mib) for each in runs],
        [str(count_ops(path)) for path in files],
        [f"{1000 * latency:.4g}" for latency in latencies],
    ]
    table.row(case.name, *map(" / ".join, columns))
    return figures


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_case_arguments(parser)
    parser.add_argument("--onnx2tf", type=Path, required=True, help="its program, 2.0 or later")
    parser.add_argument("--theirs", type=Path, help="keeps onnx2tf's files and measurements")
    parser.add_argument("--seconds", type=float, default=2, help="CPU time for each latency")


def run(args: argparse.Namespace) -> None:
    table = Table("Ours / onnx2tf's", "Outcome", "Seconds", "Peak, MiB", "Ops", "Latency, ms")
    rows = [compare(case, args, table) for case in chosen_cases(args)]
    passed = [sum(row[side] for row in rows) for side in ("ours", "theirs")]
    print(f"\nConverted correctly: {passed[0]} and {passed[1]} of {len(rows)}.")
    for name in ("speed-up", "latency ratio"):
        if ratios := [row[name] for row in rows if name in row]:
            spread = f"from {min(ratios):.2f} to {max(ratios):.2f}"
            print(f"Where both do, {name}: geometric mean {geometric_mean(ratios):.2f}, {spread}.")
