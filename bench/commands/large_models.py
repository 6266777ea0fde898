"""Time and peak memory of converting 3.2 GB of weights, from ONNX and from a SavedModel.

The model is a chain of products, whose weights must all be transposed. LiteRT runs each result,
and its output is compared with NumPy's.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from bench.runner import Runner
from bench.table import Table
from bench.timer import measure
from tests.large_weights import TOLERANCE, WRITERS, Chain


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("sources", nargs="*", default=list(WRITERS))
    parser.add_argument("--layers", type=int, default=48)
    parser.add_argument("--width", type=int, default=4096)


def run(args: argparse.Namespace) -> None:
    chain = Chain(args.layers, args.width)
    size, errors = chain.weight_bytes(), []
    table = Table("Source", "Matrices", "GB", "Seconds", "Peak memory / weights", "Error")
    for source in args.sources:
        with tempfile.TemporaryDirectory() as folder:
            model, result = chain.write(source, Path(folder)), Path(folder, "out")
            taken = measure([args.program, "convert", model, "-o", result])
            errors.append(chain.error_of(Runner(result, "builtin").call))
        cells = f"{size / 1e9:.2f}", f"{taken.seconds:.1f}", f"{taken.peak_bytes / size:.2f}"
        table.row(source, chain.layers, *cells, f"{errors[-1]:.0e}")
    sys.exit(not all(error < TOLERANCE for error in errors))
