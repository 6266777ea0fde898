"""Times a command and finds its peak memory."""

import argparse
import math
import subprocess
import tempfile
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Measurement:
    seconds: float
    peak_bytes: int
    output: str


def add_program_flag(parser: argparse.ArgumentParser) -> None:
    built = Path(__file__).parent.parent / "build/graphkiln"
    parser.add_argument("--program", type=Path, default=built, help="the graphkiln to measure")


def measure(command: Sequence[str | Path]) -> Measurement:
    """GNU time is the parent, because a child of Python starts with Python's own peak."""
    with tempfile.NamedTemporaryFile("r") as usage:
        timed = ["/usr/bin/time", "--format=%M", f"--output={usage.name}", *command]
        start = time.perf_counter()
        done = subprocess.run(timed, capture_output=True, text=True, check=False)
        seconds = time.perf_counter() - start
        if done.returncode != 0:
            raise RuntimeError(f"{command[0]} failed:\n{done.stderr[-2000:]}")
        return Measurement(seconds, int(usage.read()) * 1024, done.stdout)


def median_of(repeats: int, command: Sequence[str | Path]) -> Measurement:
    runs = sorted((measure(command) for _ in range(repeats)), key=lambda run: run.seconds)
    return runs[repeats // 2]


def geometric_mean(values: Iterable[float]) -> float:
    logarithms = [math.log(value) for value in values]
    return math.exp(sum(logarithms) / len(logarithms))
