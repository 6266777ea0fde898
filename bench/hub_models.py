#!/usr/bin/env python3
"""Checks the models that hub_export.py wrote against ONNX Runtime, in float and quantised.

Each folder also gets the io.npz that makes it a case for score.py and onnx_peers.py.
quantization.py measures the quantised models' accuracy on their tasks.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from litert_runs import Arrays, convert, run_calls, sqnr
from measure import add_program_flag
from score import DEFAULT_TOLERANCE, mismatch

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


def check(folder: Path, program: Path, modes: list[str], result: Path) -> bool:
    """Prints a row for each mode, and returns whether the float model matches."""
    source = folder / "model.onnx"
    session = onnxruntime.InferenceSession(source)
    calls = calls_for(folder, session)
    expected = [{"output": session.run(["output"], call)[0]} for call in calls]
    write_case(folder, calls, expected)

    def measure(label: str, *flags: str | Path) -> list[Arrays]:
        report = convert(program, source, result, *flags)
        actual = run_calls(result, calls)
        print(
            f"| {folder.name} | {label} | {report['bytes'] / 1e6:.1f} | {report['op_count']} "
            f"| {sqnr(expected, actual, 'output'):.1f} |",
            flush=True,
        )
        return actual

    pairs = zip(measure("float32"), expected, strict=True)
    matches = not any(mismatch(a["output"], e["output"], DEFAULT_TOLERANCE) for a, e in pairs)
    for mode in modes:
        calibration = ["--calibration", f"{folder}/calibration.npz"] * (mode in ("int8", "int16"))
        measure(mode, "--quantize", mode, *calibration)
    return matches


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hub", type=Path, help="the folder that hub_export.py wrote")
    parser.add_argument("models", nargs="*", help="default: all")
    parser.add_argument("--modes", nargs="*", choices=MODES, default=["dynamic", "int8"])
    add_program_flag(parser)
    args = parser.parse_args()

    print("| Model | Mode | File, MB | Ops | SQNR against ONNX Runtime, dB |")
    print("|---" * 5 + "|")
    folders = [args.hub / name for name in args.models] or sorted(args.hub.iterdir())
    with tempfile.TemporaryDirectory() as scratch:
        result = Path(scratch, "model.tflite")
        wrong = [f.name for f in folders if not check(f, args.program, args.modes, result)]
    if wrong:
        sys.exit(f"In float these differ from ONNX Runtime: {', '.join(wrong)}")


if __name__ == "__main__":
    main()
