"""Fits the cost model of XNNPACK to this processor, or checks its choices on other layers.

`fit` writes this processor's row of src/runtime/speed/Rates.inc, from the forms that the program
now chooses; build and fit again until the rates settle. `check` times each layer of another sweep
as it was and as the program rewrites it.
"""

import argparse
import subprocess
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

import numpy as np

from bench.models.layers import Graph, Layer, sweep
from bench.program import convert
from bench.runner import Array, Runner
from bench.table import Table

RATES = Path(__file__).parents[2] / "src/runtime/speed/Rates.inc"
PLAIN = ["--disable-pass", "tune-for-xnnpack"]
SPEED = ["--optimize-for", "speed"]
# So many layers run in turns, and push each other's weights out of the cache.
GROUP = 6
# The position of that term in CostModel.cpp.
WEIGHT_BYTES = 5


@dataclass
class Form:
    layer: Layer
    work: list[str]
    call: Callable[[], object]
    # The best times after other layers, and after itself.
    cold: float = np.inf
    warm: float = np.inf

    def measure(self) -> None:
        times = []
        for _ in range(2):
            begin = time.thread_time()
            self.call()
            times.append(time.thread_time() - begin)
        self.cold, self.warm = min(self.cold, times[0]), min(self.warm, times[1])

    @property
    def seconds(self) -> float:
        """A network finds some of its data in the cache. A short layer has little else."""
        return self.warm if self.warm < 5e-5 else (self.cold + self.warm) / 2


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", choices=["fit", "check"])
    flags = Path("/proc/cpuinfo").read_text().split()
    parser.add_argument(
        "--machine", choices=["avx2", "avx512"], default="avx512" if "avx512f" in flags else "avx2"
    )
    parser.add_argument("--rounds", type=int, default=8, help="of 21 layers each")
    parser.add_argument("--seed", type=int, default=1, help="of `check`; `fit` has 0")


def forms_of(layer: Layer, args: argparse.Namespace) -> list[Form]:
    """The plain form, and the chosen one if that is another."""
    source, samples = args.scratch / "layer.onnx", args.scratch / "samples.npz"
    layer.graph.save(source, *layer.results)
    shape = layer.graph.shape
    flags = ["--no-verify"]
    if len(shape) == 4:
        shape = (shape[0], *shape[2:], shape[1])
        flags += ["--channels-last"]
    x = np.random.default_rng(0).standard_normal(shape, np.float32)
    if layer.in_int8:
        np.savez(samples, x=x[None])
        flags += ["--quantize", "int8", "--calibration", str(samples), "--min-sqnr", "0.1"]
    forms = []
    for goal in PLAIN, SPEED:
        result = args.scratch / "layer.tflite"
        report = convert(args.program, source, result, *flags, *goal)
        if goal is SPEED and not report["tuning"]["replaced"]:
            break
        command = [f"{args.program}-opt", result, "--print-work", "--emit", args.scratch / "unused"]
        lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        work = next(line.split() for line in lines.splitlines() if line.startswith(args.machine))
        runner = Runner(result)
        runner.call_by_position([x])
        forms.append(Form(layer, work, runner.interpreter.invoke))
    return forms


def measured(args: argparse.Namespace, seed: int) -> list[list[Form]]:
    layers = [forms_of(layer, args) for layer in sweep(seed, args.rounds)]
    # Each group has its turns at several times, as a busy machine can be slow for a while.
    for start in [*range(0, len(layers), GROUP)] * 4:
        for form in [form for forms in layers[start : start + GROUP] for form in forms] * 2:
            form.measure()
    return layers


def fitted_rates(counts: Array) -> Array:
    """The rates, none negative, that bring `counts @ rates` nearest to 1. Outliers count less."""
    rates = np.zeros(counts.shape[1])
    for _ in range(5000):
        weights = 1 / np.maximum(np.abs(counts @ rates - 1), 0.05)
        for term, column in enumerate(counts.T):
            if column.any():
                step = (weights * column) @ (1 - counts @ rates) / (weights @ column**2)
                rates[term] = max(0, rates[term] + step)
    return rates


def streaming_rate(args: argparse.Namespace) -> float:
    """Nanoseconds for a byte of weights that outgrow every cache, as those of a network do."""
    inputs, outputs = 1024, 32768
    graph = Graph(1, inputs)
    y = graph.op("Gemm", "x", graph.random(outputs, inputs), transB=1)
    (form,) = forms_of(Layer("dense", graph, [y]), args)
    for _ in range(15):
        form.measure()
    return 1e9 * form.seconds / (4 * inputs * outputs)


def fit(args: argparse.Namespace) -> None:
    # Integer layers have no rates of their own.
    rows = [
        (form.work, form.seconds)
        for forms in measured(args, 0)
        for form in forms
        if not form.layer.in_int8 or form.layer.kind == "attention"
    ]
    counts = np.array([np.array(work[4:], float) / (1e9 * seconds) for work, seconds in rows])
    rates = fitted_rates(counts)
    errors = np.abs(counts @ rates - 1)
    print(f"{len(rows)} forms; median error {np.median(errors):.0%}, largest {errors.max():.0%}")
    rates[WEIGHT_BYTES] = streaming_rate(args)
    tile = ", ".join(f"{float(size):g}" for size in rows[0][0][1:4])
    start = f'{{"{args.machine}", '
    row = f"{start}{tile}, {{{', '.join(f'{rate:.3g}' for rate in rates)}}}}},"
    lines = RATES.read_text().splitlines()
    RATES.write_text("".join(f"{row if line.startswith(start) else line}\n" for line in lines))
    print(row)


def check(args: argparse.Namespace) -> None:
    layers: dict[str, int] = defaultdict(int)
    gains = defaultdict(list)
    for plain, *chosen in measured(args, args.seed):
        layer = plain.layer
        layers[layer.kind] += 1
        for form in chosen:
            name = f"{layer.graph.shape}, {layer.description}{', int8' * layer.in_int8}"
            gains[layer.kind].append((plain.seconds / form.seconds, name))
    table = Table("Kind", "Layers", "Rewritten", "Times as fast", "Least", "Its layer")
    for kind, count in layers.items():
        cells = []
        if found := gains[kind]:
            mean = geometric_mean(gain for gain, _ in found)
            cells = [f"{mean:.2f}", f"{min(found)[0]:.2f}", min(found)[1]]
        table.row(kind, count, len(found), *cells)


def run(args: argparse.Namespace) -> None:
    (fit if args.action == "fit" else check)(args)
