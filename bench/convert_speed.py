#!/usr/bin/env python3
"""Time and peak memory of a conversion beside TensorFlow's converter, as a Markdown table."""

import argparse
import re
import sys
import tempfile
from pathlib import Path

from measure import add_program_flag, geometric_mean, measure, median_of

HERE = Path(__file__).parent
CNNS = [
    "mobilenet_v2",
    "mobilenet_v3_small",
    "efficientnet_b0",
    "resnet50",
    "convnext_tiny",
    "densenet121",
]
MIB = 1 << 20


def compare(case: Path, program: Path, scratch: Path) -> tuple[float, float, float]:
    """Prints a row. Returns how much faster we are, also without the import, and `cp`'s lead."""
    model, result = case / "saved_model", scratch / "model.tflite"
    arguments: list[str | Path] = ["convert", model, "-o", result]
    theirs = measure([sys.executable, HERE / "tf_convert.py", *arguments])
    (after_import,) = map(float, re.findall(r"seconds after import: (\S+)", theirs.output))
    ours = median_of(5, [program, *arguments])
    copy = median_of(5, ["cp", *model.glob("variables/*.data-*"), scratch])
    ratios = theirs.seconds / ours.seconds, after_import / ours.seconds, ours.seconds / copy.seconds
    print(
        f"| {case.name} | {result.stat().st_size / MIB:.1f} | {ours.seconds:.3f} "
        f"| {theirs.seconds:.1f} | {' | '.join(f'{ratio:.1f}' for ratio in ratios)} "
        f"| {ours.peak_bytes / MIB:.0f} | {theirs.peak_bytes / MIB:.0f} |",
        flush=True,
    )
    return ratios


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("zoo", type=Path, help="the folder that make_zoo.py wrote")
    parser.add_argument("models", nargs="*", default=CNNS)
    add_program_flag(parser)
    args = parser.parse_args()

    print(
        "| Model | File, MiB | Ours, s | TensorFlow, s | Times faster | Without its import "
        "| Times `cp` | Our peak, MiB | Its peak, MiB |"
    )
    print("|---" * 9 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        rows = [compare(args.zoo / m, args.program, Path(scratch)) for m in args.models]
    means = " | ".join(f"{geometric_mean(column):.1f}" for column in zip(*rows, strict=True))
    print(f"| Geometric mean | | | | {means} | | |")


if __name__ == "__main__":
    main()
