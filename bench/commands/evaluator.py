"""Time per sample of the evaluator in `graphkiln run`, beside LiteRT with XNNPACK."""

import argparse
import os
import statistics
import time
from pathlib import Path

import numpy as np

from bench.program import report_of
from bench.runner import Runner
from bench.table import Table
from bench.timer import median_seconds


def one_turn(model: Path, threads: int, args: argparse.Namespace) -> tuple[float, float]:
    flags = f"--threads={threads}", f"--samples={args.samples}"
    ours = report_of(args.program, "run", model, *flags)["seconds_per_sample"]
    runner, rng = Runner(model, threads=threads), np.random.default_rng(0)
    call = runner.bind_by_position(rng.random(port["shape"]) for port in runner.inputs)
    return ours, median_seconds([call], rounds=args.samples, clock=time.perf_counter)[0]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("models", nargs="+", type=Path, help=".tflite files")
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2])
    parser.add_argument("--samples", type=int, default=30, help="of which the median counts")
    parser.add_argument("--rounds", type=int, default=9, help="in which the two take turns")


def run(args: argparse.Namespace) -> None:
    os.environ.pop("GRAPHKILN_LITERT", None)
    table = Table("Model", "Threads", "Ours, ms", "LiteRT, ms", "Ratio")
    for model in args.models:
        for threads in args.threads:
            turns = [one_turn(model, threads, args) for _ in range(args.rounds)]
            own, other = map(statistics.median, zip(*turns, strict=True))
            table.row(
                model.stem, threads, *(f"{x:.2f}" for x in (own * 1e3, other * 1e3, own / other))
            )
