"""Time of a whole int8 conversion with 100 samples beside TensorFlow's.

The error of both files on 20 further samples shows that no accuracy pays for the time.
"""

import argparse
from pathlib import Path

import numpy as np

from bench.cases import (
    varied,
)
from bench.compare import sqnr
from bench.peers import TENSORFLOW
from bench.program import convert
from bench.runner import run_calls
from bench.table import Table
from bench.timer import measure

MODELS = ["mobilenet_v2", "mobilenet_v3_small", "efficientnet_b0"]
CALIBRATED, MEASURED = 100, 20


def compare(case: Path, program: Path, scratch: Path, table: Table) -> None:
    recorded = np.load(case / "io.npz")
    images = [recorded[key] for key in recorded if key.startswith("in")]
    samples = [varied(images[i % len(images)], i) for i in range(CALIBRATED + MEASURED)]
    np.savez(scratch / "samples.npz", x=np.concatenate(samples[:CALIBRATED]))
    model, files = case / "saved_model", [scratch / name for name in ("float", "ours", "theirs")]
    flags: list[str | Path] = ["--quantize", "int8", "--calibration", scratch / "samples.npz"]
    ours = measure([program, "convert", model, "-o", files[1], *flags], rounds=3)
    theirs = measure([*TENSORFLOW, "convert", model, "-o", files[2], *flags])

    (signature,) = convert(program, model, files[0])["signatures"]
    name, output = (signature[side][0]["name"] for side in ("inputs", "outputs"))
    expected, *results = (run_calls(f, [{name: x} for x in samples[CALIBRATED:]]) for f in files)
    errors = (f"{sqnr(expected, result, output):.1f}" for result in results)
    times = f"{ours.seconds:.2f}", f"{theirs.seconds:.1f}", f"{theirs.seconds / ours.seconds:.1f}"
    table.row(case.name, *times, ours.peak_mib, theirs.peak_mib, *errors)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("zoo", type=Path, help="the folder that make-zoo wrote")
    parser.add_argument("models", nargs="*", default=MODELS)


def run(args: argparse.Namespace) -> None:
    times = "Ours, s", "TensorFlow, s", "Times faster"
    table = Table("Model", *times, "Our peak, MiB", "Its peak, MiB", "Our SQNR, dB", "Its SQNR, dB")
    for name in args.models:
        compare(args.zoo / name, args.program, args.scratch, table)
