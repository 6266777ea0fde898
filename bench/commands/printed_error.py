"""Quantises the zoo in every mode, and checks each printed error against LiteRT's.

A cell holds the printed SQNR of the worst output, and then the one measured on the same samples
with XNNPACK and without. Exits with 1 if any output's differ by more than 1 dB, or if a file is
not written or does not run. Beside float activations XNNPACK may do better, as it rounds each pixel
of a 1x1 convolution's input on a grid of its own. The zoo is untrained: this is not about accuracy.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np

from bench.cases import (
    Call,
    Case,
    add_case_arguments,
    chosen_cases,
    source_flags,
    varied,
)
from bench.compare import sqnr
from bench.program import convert
from bench.runner import Arrays, Runner
from bench.table import Table

MODES = ["fp16", "dynamic", "int4", "int8", "int16"]
TOLERANCE_DB = 1
# Above this, the error is that of float32 arithmetic itself.
EXACT_DB = 90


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


def outputs_of(model: Path, calls: list[Call], kernels: str) -> dict[str, list[Arrays]]:
    runner = Runner(model, kernels)
    outputs: dict[str, list[Arrays]] = {}
    for call in calls:
        outputs.setdefault(call.signature, []).append(runner.call(call.inputs, call.signature))
    return outputs


def check(
    case: Case, modes: list[str], count: int, program: Path, scratch: Path, table: Table
) -> bool:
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
    expected = outputs_of(original, calls, "xnnpack")
    cells, passes = [], True
    for mode in modes:
        try:
            report = convert(
                program, case.model, result, "--quantize", mode, *source_flags(case), *flags
            )
            runs = [outputs_of(result, calls, kernels) for kernels in ("xnnpack", "builtin")]
        except (RuntimeError, ValueError) as error:
            cells.append(f"**{' '.join(str(error).split())[:200]}**")
            passes = False
            continue
        rows = []
        for output in report["quantization"]["outputs"]:
            signature, name = output["signature"], output["name"]
            measured = (sqnr(expected[signature], each[signature], name) for each in runs)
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
    table.row(case.name, *cells)
    return passes


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_case_arguments(parser)
    parser.add_argument("--modes", nargs="+", choices=MODES, default=MODES)
    parser.add_argument("--samples", type=int, default=16, help="half as many more are measured")


def run(args: argparse.Namespace) -> None:
    table, passes = Table("Model", *args.modes), True
    for case in chosen_cases(args):
        with tempfile.TemporaryDirectory() as scratch:
            passes &= check(case, args.modes, args.samples, args.program, Path(scratch), table)
    sys.exit(not passes)
