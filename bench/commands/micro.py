"""The MLPerf Tiny models on the Micro interpreter, in a C compiler and in Vela.

Arenas are whole, and in bytes. "Needed" is the least in which the interpreter loads the file, and
"Reference" the least for MLPerf's own int8 file.
"""

import argparse
import re
import subprocess
import sys
from pathlib import Path

import numpy as np

from bench.program import convert
from bench.runner import Array, Runner
from bench.table import Table
from tests.runtimes import Micro, needed_arena, read_model

# For each model: its source, its calibration samples and its labelled samples.
TINY_MODELS = {
    "kws": ("kws/saved_model", "kws/eval.npz", "kws/eval.npz"),
    "resnet8": ("resnet8/model_float.tflite", "resnet8/calibration.npz", "resnet8/eval.npz"),
    "resnet-large": (
        "resnet-large/model_float.tflite",
        "resnet8/calibration.npz",
        "resnet8/eval.npz",
    ),
    "vww": ("vww/model_float.tflite", "vww/eval.npz", "vww/eval.npz"),
    "anomaly": ("anomaly/model_float.tflite", "anomaly/calibration.npz", None),
    "streaming-wakeword": ("streaming-wakeword/model_int8.tflite", None, None),
}
CALIBRATION_SAMPLES = 100


def classify(path: Path, samples: Array) -> list[Array]:
    """Returns the stored outputs of Micro, of LiteRT's reference kernels, and of XNNPACK."""
    reference, xnnpack = Runner(path, "reference"), Runner(path)
    (entry,) = reference.inputs
    scale, zero_point = entry["quantization"]
    stored = np.clip(np.rint(samples / scale) + zero_point, -128, 127).astype(np.int8)
    return [
        np.array([call([sample])[0].ravel() for sample in stored.reshape(-1, *entry["shape"])])
        for call in (Micro(path).run, reference.call_by_position, xnnpack.call_by_position)
    ]


def succeeds(*command: str | Path) -> bool:
    return subprocess.run(command, capture_output=True, check=False).returncode == 0


def plan_fits(path: Path) -> bool:
    """Whether the file has one offline plan, with an offset for each tensor."""
    model = read_model(path)
    plans = [entry for entry in model.metadata if entry.name == b"OfflineMemoryAllocation"]
    counts = [model.buffers[plan.buffer].data.view(np.int32)[2] for plan in plans]
    return counts == [sum(len(graph.tensors) for graph in model.subgraphs)]


def check(name: str, args: argparse.Namespace, table: Table) -> bool:
    source, calibration, labelled = (path and args.models / path for path in TINY_MODELS[name])
    result, samples = args.scratch / "model.tflite", args.scratch / "calibration.npz"
    flags = ["--target", "micro", "--emit-c", args.scratch]
    if calibration:
        np.savez(samples, x=np.load(calibration)["x"][:CALIBRATION_SAMPLES])
        flags += ["--quantize", "int8", "--io-type", "int8", "--calibration", samples]
    assert source
    planned, own = (
        convert(args.program, Path(source), result, *flags, *plan)["memory"]["whole_arena_bytes"]
        for plan in (["--memory-plan"], [])
    )
    needed = needed_arena(result, own["64-bit"])
    theirs = needed_arena(args.models / name / "model_int8.tflite", needed)

    top1 = []
    if labelled:
        data = np.load(labelled)
        top1 = [100 * np.mean(y.argmax(axis=1) == data["y"]) for y in classify(result, data["x"])]
    warnings = ["-Wall", "-Wextra", "-Wpedantic", "-Werror", "-fsyntax-only"]
    compiles = succeeds("clang-22", "-std=c99", *warnings, args.scratch / "model.c")
    accepted = succeeds("env", args.vela, result, "--output-dir", args.scratch)
    accepted = accepted and plan_fits(args.scratch / "model_vela.tflite")
    figures = own["32-bit"], planned["32-bit"], own["64-bit"], needed, theirs
    sizes = (f"{size:,}" for size in figures)
    table.row(name, *sizes, compiles, accepted, *(f"{share:.1f}" for share in top1))
    agrees = not top1 or abs(top1[0] - top1[1]) <= 0.5
    return bool(needed <= own["64-bit"] <= 1.05 * needed and agrees and compiles and accepted)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("models", type=Path, help="the MLPerf Tiny folder")
    parser.add_argument("--only", default="", help="regular expression on model names")
    parser.add_argument("--vela", default="vela")


def run(args: argparse.Namespace) -> None:
    sizes = "32-bit", "With a plan", "64-bit", "Needed", "Reference"
    top1 = "Top-1 on Micro", "LiteRT, reference kernels", "XNNPACK"
    table = Table("Model", *sizes, "C compiles", "Vela's plan fits", *top1)
    outcomes = [check(name, args, table) for name in TINY_MODELS if re.search(args.only, name)]
    sys.exit(not outcomes or not all(outcomes))
