"""Checks the models that make-hub wrote against ONNX Runtime, in float and quantised.

Each folder also gets the io.npz that makes it a case for `score` and `onnx-peers`.
`accuracy` measures the quantised models' accuracy on their tasks.
"""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from bench.cases import (
    DEFAULT_TOLERANCE,
)
from bench.compare import mismatch, sqnr
from bench.program import convert
from bench.runner import Arrays, run_calls
from bench.table import Table

MODES = ["fp16", "dynamic", "int4", "int8", "int16"]
SAMPLES = 4


def calls_for(folder: Path, session: onnxruntime.InferenceSession) -> list[Arrays]:
    """Along a dynamic axis, each sample is shorter than the one before."""
    samples = dict(np.load(folder / "evaluation.npz"))

    def sample(port: Any, index: int) -> Any:
        cuts = [slice(None if isinstance(size, int) else -3 * index or None) for size in port.shape]
        return np.ascontiguousarray(samples[port.name][index][None][tuple(cuts)])

    return [{p.name: sample(p, index) for p in session.get_inputs()} for index in range(SAMPLES)]


def write_case(folder: Path, calls: list[Arrays], expected: list[Arrays]) -> None:
    arrays: dict[str, Any] = {
        f"{side}{tag}:{name}": value
        for side, values in (("in", calls), ("out", expected))
        for tag, call in zip(("", "1"), values, strict=False)
        for name, value in call.items()
    }
    np.savez(folder / "io.npz", **arrays)
    (folder / "case.json").write_text(json.dumps({"dynamic": True}))


def check(folder: Path, program: Path, modes: list[str], result: Path, table: Table) -> bool:
    """Prints a row for each mode, and returns whether the float model matches."""
    source = folder / "model.onnx"
    session = onnxruntime.InferenceSession(source)
    calls = calls_for(folder, session)
    expected = [{"output": session.run(["output"], call)[0]} for call in calls]
    write_case(folder, calls, expected)

    def show(label: str, *flags: str | Path) -> list[Arrays]:
        report = convert(program, source, result, *flags)
        actual = run_calls(result, calls)
        size, error = report["bytes"] / 1e6, sqnr(expected, actual, "output")
        table.row(folder.name, label, f"{size:.1f}", report["op_count"], f"{error:.1f}")
        return actual

    pairs = zip(show("float32"), expected, strict=True)
    matches = not any(mismatch(a["output"], e["output"], DEFAULT_TOLERANCE) for a, e in pairs)
    for mode in modes:
        calibration = ["--calibration", f"{folder}/calibration.npz"] * (mode in ("int8", "int16"))
        show(mode, "--quantize", mode, *calibration)
    return matches


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("hub", type=Path, help="the folder that make-hub wrote")
    parser.add_argument("models", nargs="*", help="default: all")
    parser.add_argument("--modes", nargs="*", choices=MODES, default=["dynamic", "int8"])


def run(args: argparse.Namespace) -> None:
    table = Table("Model", "Mode", "File, MB", "Ops", "SQNR against ONNX Runtime, dB")
    folders = [args.hub / name for name in args.models] or sorted(args.hub.iterdir())
    result = args.scratch / "model.tflite"
    wrong = [f.name for f in folders if not check(f, args.program, args.modes, result, table)]
    if wrong:
        sys.exit(f"In float these differ from ONNX Runtime: {', '.join(wrong)}")
