#!/usr/bin/env python3
"""Runs the fuzzer on each target. Exits with 1 at a finding, whose input is kept."""

import argparse
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import seeds

TARGETS = [
    "graph-def",
    "onnx",
    "jax",
    "pt2",
    "tflite",
    "saved-model",
    "checkpoint",
    "numpy",
    "table",
    "labels",
    "archive",
    "manifest",
    "statistics",
    "decoder",
    "bundle",
]
# With the sanitizers the program is some ten times slower, and takes more memory.
LIMITS = ["-timeout=60", "-rss_limit_mb=4096", "-malloc_limit_mb=2048", f"-max_len={seeds.LARGEST}"]
# With so many edges, the default schedule and naming new functions take as long as the runs.
SCHEDULE = ["-entropic=0", "-len_control=0", "-mutate_depth=3", "-print_funcs=0"]
# Of the seeds of one target. The tests leave thousands, and a replay must stay quick.
MOST_REPLAYED = 500


def fuzz(build, target, seconds, runs):
    """With `seconds`, what it learns is kept for the next time. Else it makes `runs` changes."""
    start, corpus = build / "seeds" / target, build / ("corpus" if seconds else "replay") / target
    if not seconds:
        shutil.rmtree(corpus, ignore_errors=True)
    corpus.mkdir(parents=True, exist_ok=True)
    count = len(list(start.iterdir()))
    if not seconds and count > MOST_REPLAYED:
        chosen = random.Random(0).sample(sorted(start.iterdir()), count := MOST_REPLAYED)
        start = corpus
        for seed in chosen:
            shutil.copy(seed, corpus)
    length = [f"-max_total_time={seconds}"] if seconds else ["-seed=1", f"-runs={count + runs}"]
    command = [build / "graphkiln-fuzz", f"--target={target}", *LIMITS, *SCHEDULE, *length]
    done = subprocess.run(
        [*command, f"-artifact_prefix={build}/{target}-", *dict.fromkeys([corpus, start])],
        capture_output=True,
        text=True,
        errors="replace",
    )
    if done.returncode != 0:
        print(f"{target}: a finding", re.sub(r"(?m)^#\d+\t.*\n", "", done.stderr), flush=True)
    else:
        edges = re.findall(r"cov: (\d+)", done.stderr)[-1]
        print(f"{target}: {done.stderr.splitlines()[-1]}, {edges} edges", flush=True)
    return done.returncode == 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="where `make sanitize` has built and left seeds")
    parser.add_argument("targets", nargs="*", default=TARGETS)
    parser.add_argument("--seconds", type=int, help="for each target; default: a seeded replay")
    parser.add_argument("--runs", type=int, default=300, help="of a replay, after the seeds")
    args = parser.parse_args()
    if not (args.build / "seeds/statistics").is_dir():
        os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"
        with tempfile.TemporaryDirectory() as scratch:
            seeds.complete(args.build / "seeds", args.build / "graphkiln", Path(scratch))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        passed = pool.map(
            lambda name: fuzz(args.build, name, args.seconds, args.runs), args.targets
        )
        return int(not all(list(passed)))


if __name__ == "__main__":
    sys.exit(main())
