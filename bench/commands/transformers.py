"""Error, size and latency of the transformers that make-hub wrote, quantised with no other flag.

The error is against ONNX Runtime, on samples that calibration did not see. Size and time are shares
of the float file's, on one thread of LiteRT with XNNPACK.
"""

import argparse
from pathlib import Path

import numpy as np
import onnxruntime

from bench.compare import sqnr
from bench.program import convert, report_of
from bench.runner import Runner
from bench.table import Table
from bench.timer import median_seconds

MODELS = ["minilm", "distilbert", "vit", "dinov2", "whisper"]
MODES = {
    "int8": ["--quantize", "int8"],
    "integer-only": ["--quantize", "int8", "--integer-only"],
    "dynamic": ["--quantize", "dynamic"],
}


def static_share(program: Path, model: Path) -> float:
    """Of the multiply-accumulates, those of ops whose activations are int8."""
    report = report_of(program, "inspect", model)
    static: int = sum(
        layer["multiply_accumulates"]
        for layer in report["layers"]
        if layer["multiply_accumulates"]
        and report["tensors"][layer["outputs"][0]]["dtype"] == "int8"
    )
    return static / int(report["multiply_accumulates"])


def show(folder: Path, args: argparse.Namespace, table: Table) -> None:
    source, floats, result = folder / "model.onnx", args.scratch / "float", args.scratch / "result"
    samples = {k: v[: args.samples] for k, v in np.load(folder / "evaluation.npz").items()}
    rows = zip(*samples.values(), strict=True)
    calls = [{name: x[np.newaxis] for name, x in zip(samples, row, strict=True)} for row in rows]
    session = onnxruntime.InferenceSession(source)
    expected = [{"output": session.run(["output"], call)[0]} for call in calls]
    # Open sizes would count as 1 in the multiply-accumulates.
    sizes = [f"--input-tensor={name}={','.join(map(str, x.shape))}" for name, x in calls[0].items()]
    float_bytes = convert(args.program, source, floats, *sizes)["bytes"]
    for mode in args.modes:
        flags = *MODES[mode], *sizes, "--calibration", str(folder / "calibration.npz")
        size = convert(args.program, source, result, *flags)["bytes"] / float_bytes
        runner = Runner(result)
        error = sqnr(expected, [runner.call(call) for call in calls], "output")
        ours, plain = median_seconds([runner.bind(calls[0]), Runner(floats).bind(calls[0])], 1, 3)
        share = static_share(args.program, result)
        figures = f"{error:.1f}", f"{size:.1%}", f"{share:.0%}", f"{ours / plain:.2f}"
        table.row(folder.name, mode, *figures)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("hub", type=Path, help="the folder that make-hub wrote")
    parser.add_argument("models", nargs="*", default=MODELS)
    parser.add_argument("--modes", nargs="+", choices=MODES, default=["int8"])
    parser.add_argument("--samples", type=int, default=16, help="to measure the error on")


def run(args: argparse.Namespace) -> None:
    table = Table("Model", "Mode", "SQNR, dB", "Size", "Static int8", "Time")
    for name in args.models:
        show(args.hub / name, args, table)
