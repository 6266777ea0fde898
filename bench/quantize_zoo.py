#!/usr/bin/env python3
"""Quantises the zoo in every mode, and checks each printed error against LiteRT's.

A cell holds the printed SQNR of the worst output, and then the one measured on the same samples
with XNNPACK and without. Exits with 1 if any output's differ by more than 1 dB, or if a file is
not written or does not run. Beside float activations XNNPACK may do better, as it rounds each pixel
of a 1x1 convolution's input on a grid of its own. The zoo is untrained: this is not about accuracy.
"""

import argparse
import re
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from litert_runs import Arrays, Runtime, convert, sqnr
from measure import add_program_flag
from score import Call, Case, load_case, source_flags

MODES = ["fp16", "dynamic", "int4", "int8", "int16"]
TOLERANCE_DB = 1
# Above this, the error is that of float32 arithmetic itself.
EXACT_DB = 90


def varied(value: Any, step: int) -> Any:
    shifted = value.ndim > 1 and value.dtype.kind == "f"
    return np.roll(value, 7 * step, axis=1) if shifted else value


def write_samples(case: Case, signatures: list[str], turns: range, folder: Path) -> list[Call]:
    """Shifted copies of the recorded inputs, in the order in which graphkiln runs them."""
    calls = []
    for turn in turns:
        for signature in signatures:
            recorded = [call.inputs for call in case.calls if call.signature == signature]
            inputs = {n: varied(v, turn) for n, v in recorded[turn % len(recorded)].items()}
            calls.append(Call(signature, inputs))
            (folder / signature).mkdir(parents=True, exist_ok=True)
            stacked = {name: value[np.newaxis] for name, value in inputs.items()}
            np.savez(folder / signature / f"{turn:04}.npz", **stacked)
    return calls


def outputs_of(model: Path, calls: list[Call], xnnpack: bool) -> dict[str, list[Arrays]]:
    runtime = Runtime(model, xnnpack)
    outputs: dict[str, list[Arrays]] = {}
    for call in calls:
        outputs.setdefault(call.signature, []).append(runtime.call(call.inputs, call.signature))
    return outputs


def check(case: Case, modes: list[str], count: int, program: Path, scratch: Path) -> bool:
    """Prints a row."""
    original, result = scratch / "float.tflite", scratch / "quantized.tflite"
    report = convert(program, case.model, original, *source_flags(case))
    signatures = [entry["name"] for entry in report["signatures"]]
    write_samples(case, signatures, range(count), scratch / "calibration")
    calls = write_samples(
        case, signatures, range(count, count + count // 2), scratch / "evaluation"
    )
    flags = [
        word
        for name in ("calibration", "evaluation")
        for word in (f"--{name}", str(scratch / name))
    ]
    expected = outputs_of(original, calls, xnnpack=True)
    cells, passes = [], True
    for mode in modes:
        try:
            report = convert(
                program, case.model, result, "--quantize", mode, *source_flags(case), *flags
            )
            runs = [outputs_of(result, calls, xnnpack) for xnnpack in (True, False)]
        except (RuntimeError, ValueError) as error:
            cells.append(f"**{' '.join(str(error).split())[:200]}**")
            passes = False
            continue
        rows = []
        for output in report["quantization"]["outputs"]:
            signature, name = output["signature"], output["name"]
            measured = (sqnr(expected[signature], run[signature], name) for run in runs)
            rows.append([min(decibels, EXACT_DB) for decibels in (output["sqnr_db"], *measured)])
        may_gain = mode in ("dynamic", "int4")
        agrees = all(
            abs(builtin - printed) <= TOLERANCE_DB
            and (abs(xnnpack - printed) <= TOLERANCE_DB or (may_gain and xnnpack > printed))
            for printed, xnnpack, builtin in rows
        )
        cell = " ".join(f"{decibels:.1f}" for decibels in np.min(rows, axis=0))
        cells.append(cell if agrees else f"**{cell}**")
        passes &= agrees
    print(f"| {case.name} | {' | '.join(cells)} |", flush=True)
    return passes


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("zoo", type=Path, help="the folder that make_zoo.py wrote")
    parser.add_argument("--only", default="", help="regular expression on model names")
    parser.add_argument("--modes", nargs="+", choices=MODES, default=MODES)
    parser.add_argument("--samples", type=int, default=16, help="half as many more are measured")
    add_program_flag(parser)
    args = parser.parse_args()

    print(f"| Model | {' | '.join(args.modes)} |\n" + "|---" * (len(args.modes) + 1) + "|")
    passes = True
    for folder in sorted(args.zoo.iterdir()):
        if re.search(args.only, folder.name) and (case := load_case(folder)):
            with tempfile.TemporaryDirectory() as scratch:
                passes &= check(case, args.modes, args.samples, args.program, Path(scratch))
    return int(not passes)


if __name__ == "__main__":
    sys.exit(main())
