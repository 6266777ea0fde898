#!/usr/bin/env python3
"""Time per sample of `graphkiln run` beside LiteRT with XNNPACK, as a Markdown table."""

import argparse
import json
import statistics
import subprocess
import time
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from measure import add_program_flag

TURNS = 9


def ours(program: Path, model: Path, threads: int, samples: int) -> float:
    flags = ["--json", "--threads", str(threads), "--samples", str(samples)]
    done = subprocess.run([program, "run", model, *flags], capture_output=True, check=True)
    return float(json.loads(done.stdout)["seconds_per_sample"])


def theirs(model: Path, threads: int, samples: int) -> float:
    interpreter = Interpreter(str(model), num_threads=threads)
    interpreter.allocate_tensors()
    rng = np.random.default_rng(0)
    for detail in interpreter.get_input_details():
        interpreter.set_tensor(detail["index"], rng.random(detail["shape"]).astype(detail["dtype"]))
    seconds = []
    for _ in range(samples):
        start = time.perf_counter()
        interpreter.invoke()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=Path, help=".tflite files")
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2])
    parser.add_argument("--samples", type=int, default=30, help="of which the median counts")
    add_program_flag(parser)
    args = parser.parse_args()

    print("| Model | Threads | Ours, ms | LiteRT, ms | Ratio |")
    print("|---" * 5 + "|")
    for model in args.models:
        for threads in args.threads:
            # Taking turns keeps a slow spell of the machine from falling on one side.
            turns = [
                (
                    ours(args.program, model, threads, args.samples),
                    theirs(model, threads, args.samples),
                )
                for _ in range(TURNS)
            ]
            own, other = map(statistics.median, zip(*turns, strict=True))
            row = f"{own * 1e3:.2f} | {other * 1e3:.2f} | {own / other:.2f}"
            print(f"| {model.stem} | {threads} | {row} |", flush=True)


if __name__ == "__main__":
    main()
