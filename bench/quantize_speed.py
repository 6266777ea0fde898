#!/usr/bin/env python3
"""Time of a whole int8 conversion with 100 samples beside TensorFlow's, as a Markdown table.

The error of both files on 20 further samples shows that no accuracy pays for the time.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np
from litert_runs import convert, run_calls, sqnr
from measure import add_program_flag, measure, median_of
from quantize_zoo import varied

HERE = Path(__file__).parent
MODELS = ["mobilenet_v2", "mobilenet_v3_small", "efficientnet_b0"]
CALIBRATED, MEASURED = 100, 20
MIB = 1 << 20


def compare(case: Path, program: Path, scratch: Path) -> None:
    """Prints a row."""
    recorded = np.load(case / "io.npz")
    images = [recorded[key] for key in recorded if key.startswith("in")]
    samples = [varied(images[i % len(images)], i) for i in range(CALIBRATED + MEASURED)]
    np.savez(scratch / "samples.npz", x=np.concatenate(samples[:CALIBRATED]))
    model, files = case / "saved_model", [scratch / name for name in ("float", "ours", "theirs")]
    flags: list[str | Path] = ["--quantize", "int8", "--calibration", scratch / "samples.npz"]
    ours = median_of(3, [program, "convert", model, "-o", files[1], *flags])
    theirs = measure(
        [sys.executable, HERE / "tf_convert.py", "convert", model, "-o", files[2], *flags]
    )

    (signature,) = convert(program, model, files[0])["signatures"]
    name, output = (signature[side][0]["name"] for side in ("inputs", "outputs"))
    expected, *results = (run_calls(f, [{name: x} for x in samples[CALIBRATED:]]) for f in files)
    errors = " | ".join(f"{sqnr(expected, result, output):.1f}" for result in results)
    print(
        f"| {case.name} | {ours.seconds:.2f} | {theirs.seconds:.1f} "
        f"| {theirs.seconds / ours.seconds:.1f} | {ours.peak_bytes / MIB:.0f} "
        f"| {theirs.peak_bytes / MIB:.0f} | {errors} |",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("zoo", type=Path, help="the folder that make_zoo.py wrote")
    parser.add_argument("models", nargs="*", default=MODELS)
    add_program_flag(parser)
    args = parser.parse_args()

    print(
        "| Model | Ours, s | TensorFlow, s | Times faster | Our peak, MiB | Its peak, MiB "
        "| Our SQNR, dB | Its SQNR, dB |"
    )
    print("|---" * 8 + "|")
    for name in args.models:
        with tempfile.TemporaryDirectory() as scratch:
            compare(args.zoo / name, args.program, Path(scratch))


if __name__ == "__main__":
    main()
