"""How much faster the tuned files run than a peer's, by default and with --optimize-for speed.

A MODEL is `vgg16`, `unet` or a path, and may end in =PEER.tflite. Without that, the peer is our own
file without the tuning. Each time is the best of several, in turns.
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from bench.commands.cost_model import PLAIN, SPEED
from bench.models.layers import NETWORKS
from bench.program import convert
from bench.runner import Runner
from bench.table import Table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("models", nargs="+", metavar="MODEL")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=7)


def loaded(path: Path, threads: int) -> Callable[[], object]:
    runner = Runner(path, threads=threads)
    rng = np.random.default_rng(0)
    # Integers become 1, which is a token and a mask.
    runner.call_by_position(1 + rng.random(port["shape"]) for port in runner.inputs)
    call: Callable[[], object] = runner.interpreter.invoke
    return call


def run(args: argparse.Namespace) -> None:
    table = Table("Model", "Peer, ms", "Times as fast", "Size", "For speed", "Size")
    clock = time.thread_time if args.threads == 1 else time.perf_counter
    for model in args.models:
        name, _, peer = model.partition("=")
        source = args.scratch / "model.onnx" if name in NETWORKS else Path(name)
        if name in NETWORKS:
            NETWORKS[name](source)
        files = [Path(peer)] if peer else []
        for flags in [PLAIN, [], SPEED][len(files) :]:
            files.append(args.scratch / f"{len(files)}.tflite")
            convert(args.program, source, files[-1], "--no-verify", *flags)
        calls = [loaded(file, args.threads) for file in files]
        best = [np.inf] * len(calls)
        for _ in range(args.rounds):
            for index, call in enumerate(calls):
                # Lets the other interpreters' threads stop spinning.
                time.sleep(0.02 * (args.threads > 1))
                start = clock()
                call()
                best[index] = min(best[index], clock() - start)
        cells = [f"{1e3 * best[0]:.1f}"]
        for file, seconds in zip(files[1:], best[1:], strict=True):
            size = file.stat().st_size / files[0].stat().st_size
            cells += [f"{best[0] / seconds:.2f}", f"{size:.2f}"]
        table.row(name, *cells)
