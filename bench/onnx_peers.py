#!/usr/bin/env python3
"""Our conversions of ONNX models beside those of onnx2tf's default back end, in Markdown.

Both get the same fixed input shapes, in the model's own layout. onnx2tf's time includes the
float16 file that it always writes too. Latency is on LiteRT with XNNPACK and one thread.
"""

import argparse
import json
import multiprocessing
import os
import re
import shutil
import tempfile
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from latency import count_ops, median_latencies
from measure import Measurement, add_program_flag, geometric_mean, measure, median_of
from score import DEFAULT_TOLERANCE, Case, judge_in_child, load_case, mismatch, source_flags

PEER_TIMEOUT_S = 900
MIB = 1 << 20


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


def fed(path: Path, case: Case) -> Interpreter:
    """onnx2tf changes names, so inputs go by position."""
    interpreter = Interpreter(str(path), num_threads=1)
    values = case.calls[0].inputs.values()
    for port, value in zip(interpreter.get_input_details(), values, strict=True):
        if port["shape"].prod() != value.size:
            interpreter.resize_tensor_input(port["index"], value.shape)
    interpreter.allocate_tensors()
    for port, value in zip(interpreter.get_input_details(), values, strict=True):
        interpreter.set_tensor(port["index"], value.astype(port["dtype"]).reshape(port["shape"]))
    return interpreter


def gives_expected_values(path: Path, case: Case) -> bool:
    """In any order, as onnx2tf may leave an output with its channels last."""
    interpreter = fed(path, case)
    interpreter.invoke()
    actual = [interpreter.get_tensor(port["index"]) for port in interpreter.get_output_details()]
    tolerance = case.options.get("tolerance", DEFAULT_TOLERANCE)
    return all(
        any(not mismatch(np.sort(got, None), np.sort(wanted, None), tolerance) for got in actual)
        for wanted in case.calls[0].outputs.values()
    )


def peer_outcome(path: Path, case: Case) -> str:
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as child:
        try:
            return "pass" if child.submit(gives_expected_values, path, case).result() else "wrong"
        except (RuntimeError, ValueError, BrokenProcessPool):
            return "unrunnable"


def compare(case: Case, args: argparse.Namespace, scratch: Path) -> dict[str, float]:
    """Prints a row, and returns the figures that are summed up."""
    case = replace(case, calls=case.calls[:1], options={**case.options, "dynamic": False})
    ours, theirs = scratch / "ours.tflite", (args.theirs or scratch) / f"{case.name}.tflite"
    our_run = median_of(3, [args.program, "convert", case.model, "-o", ours, *source_flags(case)])
    our_outcome = judge_in_child(case, ours)[0]
    their_run = convert_with_peer(case, args.onnx2tf, theirs)
    their_outcome = peer_outcome(theirs, case) if their_run else "failed"

    figures: dict[str, float] = {"ours": our_outcome == "pass", "theirs": their_outcome == "pass"}
    runs = [run for run in (our_run, their_run) if run]
    files = [ours, theirs] if figures["theirs"] else [ours]
    latencies = median_latencies([fed(path, case).invoke for path in files], args.seconds)
    if their_run and figures["theirs"]:
        figures["speed-up"] = their_run.seconds / our_run.seconds
        figures["latency ratio"] = latencies[0] / latencies[1]
    columns = [
        [our_outcome, their_outcome],
        [f"{run.seconds:.3f}" for run in runs],
        [f"{run.peak_bytes / MIB:.0f}" for run in runs],
        [str(count_ops(path)) for path in files],
        [f"{1000 * latency:.4g}" for latency in latencies],
    ]
    print(f"| {case.name} | {' | '.join(map(' / '.join, columns))} |", flush=True)
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="+", type=Path, help="folders of cases, as for score.py")
    parser.add_argument("--onnx2tf", type=Path, required=True, help="its program, 2.0 or later")
    parser.add_argument("--only", default="", help="regular expression on case names")
    parser.add_argument("--theirs", type=Path, help="keeps onnx2tf's files and measurements")
    parser.add_argument("--seconds", type=float, default=2, help="CPU time for each latency")
    add_program_flag(parser)
    args = parser.parse_args()

    print("| Ours / onnx2tf's | Outcome | Seconds | Peak, MiB | Ops | Latency, ms |")
    print("|---" * 6 + "|")
    folders = sorted(f for g in args.groups for f in g.iterdir() if re.search(args.only, f.name))
    with tempfile.TemporaryDirectory() as scratch:
        rows = [compare(c, args, Path(scratch)) for c in filter(None, map(load_case, folders))]
    passed = [sum(row[side] for row in rows) for side in ("ours", "theirs")]
    print(f"\nConverted correctly: {passed[0]} and {passed[1]} of {len(rows)}.")
    for name in ("speed-up", "latency ratio"):
        if ratios := [row[name] for row in rows if name in row]:
            spread = f"from {min(ratios):.2f} to {max(ratios):.2f}"
            print(f"Where both do, {name}: geometric mean {geometric_mean(ratios):.2f}, {spread}.")


if __name__ == "__main__":
    main()
