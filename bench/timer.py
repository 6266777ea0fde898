"""Times calls in this process, and commands."""

import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

MIB = 1 << 20


@dataclass(frozen=True)
class Measurement:
    seconds: float
    peak_bytes: int
    output: str

    @property
    def peak_mib(self) -> int:
        return round(self.peak_bytes / MIB)


def median_seconds(
    calls: Sequence[Callable[[], object]],
    seconds: float = 0,
    rounds: int = 5,
    clock: Callable[[], float] = time.process_time,
) -> list[float]:
    """Runs for both `seconds` and `rounds`, in turns, so that a busy machine slows all alike."""
    times: list[list[float]] = [[] for _ in calls]
    deadline = clock() + seconds
    while len(times[0]) < rounds or clock() < deadline:
        for call, taken in zip(calls, times, strict=True):
            start = clock()
            call()
            taken.append(clock() - start)
    return [statistics.median(taken) for taken in times]


def measure(command: Sequence[str | Path], rounds: int = 1) -> Measurement:
    """The median wall time, with the peak memory and the output of the last round."""
    outputs = []
    with tempfile.NamedTemporaryFile("r") as usage:
        # GNU time is the parent, because a child of Python starts with Python's own peak.
        timed = ["/usr/bin/time", "--format=%M", f"--output={usage.name}", *command]

        def call() -> None:
            done = subprocess.run(timed, capture_output=True, text=True, check=False)
            if done.returncode != 0:
                raise RuntimeError(done.stderr[-2000:].strip() or f"exit {done.returncode}")
            outputs.append(done.stdout)

        (seconds,) = median_seconds([call], rounds=rounds, clock=time.perf_counter)
        return Measurement(seconds, int(usage.read()) * 1024, outputs[-1])
