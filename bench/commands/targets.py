"""Checks what graphkiln says about a target against the target's own software.

partitions  predicted XNNPACK clusters against LiteRT's, on the zoo
runtime     zoo files made with --runtime 2.14, on that release of tflite-runtime
gpu         zoo files made with --target gpu: ops left out, TensorFlow's Analyzer, results
"""

import argparse
import contextlib
import io
import itertools
import re
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from bench.cases import (
    DEFAULT_TOLERANCE,
    Case,
    add_case_arguments,
    chosen_cases,
)
from bench.compare import mismatch
from bench.program import convert
from bench.runner import Arrays
from bench.table import Table
from tests import isolated, runtimes

MODES = ("float", "fp16", "dynamic", "int4", "int8", "int16")
GPU_MODELS = "^(mobilenet|efficientnet|resnet|convnext|densenet|unet|bert)"
# The ops that look a token up, before the encoder's layers.
EMBEDDING_OPS = {
    "GATHER",
    "EMBEDDING_LOOKUP",
    "LESS",
    "ADD",
    "SELECT",
    "SELECT_V2",
    "RESHAPE",
    "DEQUANTIZE",
}
# A line to print, and whether it is as it should be.
Row = tuple[str, bool]


@dataclass
class Bench:
    program: Path
    scratch: Path

    @property
    def result(self) -> Path:
        return self.scratch / "model.tflite"

    def convert(self, model: Path, *flags: str | Path) -> Any:
        return convert(self.program, model, self.result, *flags)

    def quantize_flags(self, case: Case, mode: str) -> list[str | Path]:
        """Integer modes are calibrated on the case's own inputs."""
        if mode not in ("int8", "int16"):
            return [] if mode == "float" else ["--quantize", mode]
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        for index, call in enumerate(case.calls):
            samples = {name: value[None] for name, value in call.inputs.items()}
            np.savez(folder / f"{index}.npz", **samples)
        return ["--quantize", mode, "--calibration", folder]


def check_partitions(bench: Bench, case: Case, flags: list[str | Path]) -> Row:
    report = bench.convert(case.model, *flags)
    predicted = runtimes.predicted_clusters(bench.result, report)
    real = runtimes.xnnpack_clusters(bench.result)
    return f"{len(predicted)} clusters predicted, {len(real)} made", predicted == real


def relative_error(case: Case, outputs: list[Arrays]) -> float:
    """The largest distance of an output from the source's, as a share of its length."""
    errors = [0.0]
    for call, actual in zip(case.calls, outputs, strict=True):
        for name, expected in call.outputs.items():
            if expected.dtype.kind != "f" or actual[name].shape != expected.shape:
                errors.append(float(mismatch(actual[name], expected, 0) is not None))
            else:
                length = max(float(np.linalg.norm(expected)), 1e-9)
                errors.append(float(np.linalg.norm(actual[name] - expected)) / length)
    return max(errors)


def error_on(runtime: str, path: Path, case: Case) -> float:
    outputs = []
    for signature, calls in itertools.groupby(case.calls, lambda call: call.signature):
        outputs += isolated.run_on(runtime, path, [call.inputs for call in calls], signature)
    return relative_error(case, outputs)


def check_runtime(bench: Bench, case: Case, flags: list[str | Path]) -> Row:
    """Releases round differently, so the old one must be about as near the source as the new."""
    bench.convert(case.model, "--runtime", "2.14", *flags)
    old, new = (error_on(runtime, bench.result, case) for runtime in ("2.14", "xnnpack"))
    allowed = case.tolerance + (2 * new if flags else 0)
    return f"error {old:.2g} on 2.14, {new:.2g} on LiteRT", old <= allowed


def nodes_that_analyzer_flags(path: Path) -> set[int]:
    import tensorflow as tf

    with contextlib.redirect_stdout(io.StringIO()) as printed:
        tf.lite.experimental.Analyzer.analyze(model_path=str(path), gpu_compatibility=True)
    listed = re.search(r"compatibility issues at nodes ([\d, ]+)", printed.getvalue())
    return set(map(int, re.findall(r"\d+", listed[1]))) if listed else set()


def check_gpu(bench: Bench, case: Case, flags: list[str | Path]) -> Row:
    # Its shapes are fixed to those of the first call.
    case.calls = case.calls[:1]
    for name, value in case.calls[0].inputs.items():
        flags = [*flags, "--input-tensor", f"{name}={','.join(map(str, value.shape))}"]
    report = bench.convert(case.model, "--target", "gpu", *flags)
    left_out, clusters = (report["partitions"][key] for key in ("left_out", "clusters"))
    flagged = nodes_that_analyzer_flags(bench.result)
    rank = max(len(t.shape) for t in runtimes.read_model(bench.result).subgraphs[0].tensors)
    error = error_on("xnnpack", bench.result, case)
    may_stay = EMBEDDING_OPS if case.name == "bert_encoder" else set()
    holds = (
        len(clusters) == 1
        and all(op["op"] in may_stay and op["index"] < clusters[0]["ops"][0] for op in left_out)
        and flagged <= {op["index"] for op in left_out}
        and rank <= 4
        and ("--quantize" in flags or error <= DEFAULT_TOLERANCE)
    )
    line = f"{len(left_out)} of {report['op_count']} ops left out, {len(flagged)} flagged"
    return f"{line}, {len(clusters)} clusters, rank {rank}, error {error:.2g}", holds


CHECKS = {"partitions": check_partitions, "runtime": check_runtime, "gpu": check_gpu}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("check", choices=CHECKS)
    add_case_arguments(parser)
    parser.add_argument("--modes", nargs="+", choices=MODES, default=["float", "dynamic", "int8"])


def run(args: argparse.Namespace) -> None:
    bench, table = Bench(args.program, args.scratch), Table("Model", "Mode", "Holds", "Result")
    if args.check == "gpu":
        args.only = args.only or GPU_MODELS
    outcomes = []
    for case, mode in itertools.product(chosen_cases(args), args.modes):
        try:
            line, holds = CHECKS[args.check](bench, case, bench.quantize_flags(case, mode))
        except (RuntimeError, isolated.RuntimeFailure) as error:
            line, holds = str(error)[:200], False
        table.row(case.name, mode, "yes" if holds else "**no**", line)
        outcomes.append(holds)
    print(f"\n{sum(outcomes)}/{len(outcomes)} hold")
    sys.exit(not all(outcomes))
