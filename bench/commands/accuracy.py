"""Accuracy of quantised trained models on LiteRT, beside two other quantisers.

Every quantiser starts from the same float file and the same calibration samples, and is measured
on other samples. Rows named "without" switch off one of our methods, and the repair, which
would make up for it.
"""

import argparse
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from PIL import Image

from bench.compare import sqnr
from bench.peers import QUANTIZE
from bench.program import convert
from bench.runner import Array, Arrays, run_calls
from bench.table import Table

ROWS = ["peers", "plain", "ablation", "variants"]
INT8_METHODS = ["ranges", "equalization", "bias-correction"]
INT4_METHODS = ["gptq", "bias-correction"]


@dataclass
class Case:
    name: str
    source: Path
    # An array for each input, in order.
    calibration: list[Array]
    evaluation: list[Array]
    labels: Array | None = None
    mode: str = "int8"
    is_language_model: bool = False
    # Flags for further rows.
    variants: list[str] = field(default_factory=list)


def enlarged(photos: Array, width: int, height: int) -> Array:
    pictures = (Image.fromarray(np.round(photo * 255).astype(np.uint8)) for photo in photos)
    resized = [picture.resize((width, height), Image.Resampling.BILINEAR) for picture in pictures]
    return np.asarray(resized, np.float32) / np.float32(127.5) - 1


def corpus_cases(corpus: Path) -> Iterator[Case]:
    tiny, model = corpus / "mlperf-tiny", "model_float.tflite"
    kws, cifar, vww = (np.load(tiny / name / "eval.npz") for name in ("kws", "resnet8", "vww"))
    for side in (224, 128):
        name, photos = f"mobilenet-v1-0.25-{side}", enlarged(vww["x"], side, side)
        variants = ["--min-sqnr 24", "--quantize int16", "--quantize dynamic"] * (side == 224)
        source = corpus / "imagenet" / name / model
        yield Case(name, source, [photos[::2]], [photos[1::2]], variants=variants)
    yield Case("kws", tiny / "kws/saved_model", [kws["x"][:100]], [kws["x"][100:]], kws["y"][100:])
    images = np.load(tiny / "resnet8/calibration.npz")["x"][:100]
    for name in ("resnet8", "resnet-large"):
        yield Case(name, tiny / name / model, [images], [cifar["x"]], cifar["y"])
    yield Case("resnet-large-int4", tiny / name / model, [images], [cifar["x"]], cifar["y"], "int4")
    yield Case("vww", tiny / "vww" / model, [vww["x"][::2]], [vww["x"][1::2]], vww["y"][1::2])
    windows = np.load(tiny / "anomaly/calibration.npz")["x"]
    yield Case("anomaly", tiny / "anomaly" / model, [windows[:100]], [windows[100:]])
    photos = enlarged(vww["x"][::2], 320, 240).transpose(0, 3, 1, 2)
    yield Case(
        "ultraface", corpus / "onnx/ultraface-rfb-320/model.onnx", [photos[::2]], [photos[1::2]]
    )


def hub_cases(hub: Path) -> Iterator[Case]:
    for source in sorted([*hub.glob("*/model.onnx"), *hub.glob("*/saved_model")]):
        name = source.parent.name
        calibration, evaluation = (
            dict(np.load(source.with_name(f"{part}.npz"))) for part in ("calibration", "evaluation")
        )
        labels = evaluation.pop("y", None)
        case = Case(name, source, list(calibration.values()), list(evaluation.values()), labels)
        if name == "distilgpt2":
            case.mode, case.is_language_model = "int4", True
            case.variants = ["--block-size 0", "--quantize dynamic"]
        if name in ("minilm", "vit"):
            case.variants = ["--quantize int16", "--quantize dynamic"]
        yield case


def task_score(case: Case, outputs: Array, floats: Array) -> str:
    if case.is_language_model:
        logits, following = outputs[:, :-1], case.evaluation[0][:, 1:, np.newaxis]
        logits = logits - logits.max(-1, keepdims=True)
        surprise = (
            np.log(np.exp(logits).sum(-1)) - np.take_along_axis(logits, following, -1)[..., 0]
        )
        return f"perplexity {np.exp(surprise.mean()):.1f}"
    if case.labels is not None:
        return f"top-1 {100 * np.mean(outputs.argmax(-1) == case.labels):.1f}%"
    if outputs.ndim == 2 and outputs.shape[1] >= 1000:
        return f"same class {100 * np.mean(outputs.argmax(-1) == floats.argmax(-1)):.0f}%"
    return ""


class Bench:
    """One case. The float file and the peers' files are made only if `folder` lacks them."""

    def __init__(self, case: Case, folder: Path, program: Path, table: Table) -> None:
        self.case, self.folder, self.program, self.table = case, folder, program, table
        folder.mkdir(parents=True, exist_ok=True)
        self.float_file, self.samples = folder / "float.tflite", folder / "calibration.npz"
        if not self.float_file.exists():
            convert(program, case.source, self.float_file)
        (signature,) = convert(program, self.float_file, os.devnull)["signatures"]
        names = [port["name"] for port in signature["inputs"]]
        types = [port["dtype"] for port in signature["inputs"]]
        typed = (array.astype(t) for array, t in zip(case.calibration, types, strict=True))
        np.savez(self.samples, **dict(zip(names, typed, strict=True)))
        self.output = signature["outputs"][-1]["name"]
        self.calls: list[Arrays] = [
            {name: value[np.newaxis] for name, value in zip(names, row, strict=True)}
            for row in zip(*case.evaluation, strict=True)
        ]
        self.expected = run_calls(self.float_file, self.calls)

    def show(self, label: str, model: Path) -> None:
        actual = self.expected if model == self.float_file else run_calls(model, self.calls)
        outputs, floats = (
            np.concatenate([call[self.output] for call in calls])
            for calls in (actual, self.expected)
        )
        decibels = (
            "" if actual is self.expected else f"{sqnr(self.expected, actual, self.output):.1f}"
        )
        size, score = f"{model.stat().st_size / 1000:.0f}", task_score(self.case, outputs, floats)
        self.table.row(self.case.name, label, size, decibels, score)

    def peer(self, name: str, python: str) -> None:
        result = self.folder / f"{name}.tflite"
        if not result.exists():
            arguments = name, self.case.mode, self.float_file, self.samples, result
            subprocess.run([python, QUANTIZE, *arguments], capture_output=True, check=False)
        try:
            self.show(name, result)
        except (RuntimeError, ValueError):
            failure = "does not run" if result.exists() else "fails to quantise"
            self.table.row(self.case.name, name, "", "", failure)

    def ours(self, label: str, flags: str = "") -> None:
        result = self.folder / "graphkiln.tflite"
        arguments = flags if "--quantize" in flags else f"--quantize {self.case.mode} {flags}"
        convert(
            self.program, self.float_file, result, "--calibration", self.samples, *arguments.split()
        )
        self.show(label, result)


def compare(bench: Bench, rows: list[str], aeq_python: str) -> None:
    is_int8 = bench.case.mode == "int8"
    if "peers" in rows:
        bench.show("float", bench.float_file)
        if is_int8:
            bench.peer("tensorflow", sys.executable)
        bench.peer("ai-edge-quantizer", aeq_python)
    bench.ours(f"graphkiln {bench.case.mode}")
    if "plain" in rows:
        bench.ours("`--no-repair`", "--no-repair")
    if "ablation" in rows:
        for method in INT8_METHODS if is_int8 else INT4_METHODS:
            bench.ours(f"without {method}", f"--no-repair --disable-method {method}")
        if is_int8:
            bench.ours("`--effort high`", "--effort high")
    if "variants" in rows:
        for flags in bench.case.variants:
            bench.ours(f"`{flags}`", flags)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("corpus", type=Path, help="holds imagenet/, mlperf-tiny/ and onnx/")
    parser.add_argument("--hub", type=Path, help="what make-hub and make-swish wrote")
    parser.add_argument("--only", default="", help="regular expression on model names")
    parser.add_argument("--rows", nargs="*", choices=ROWS, default=ROWS)
    parser.add_argument("--keep", type=Path, help="keeps float and peers' files for the next run")
    parser.add_argument("--aeq-python", default=sys.executable, help="has ai-edge-quantizer")


def run(args: argparse.Namespace) -> None:
    table = Table("Model", "Quantiser", "kB", "SQNR, dB", "Task")
    for case in (*corpus_cases(args.corpus), *(hub_cases(args.hub) if args.hub else ())):
        if re.search(args.only, case.name):
            bench = Bench(case, (args.keep or args.scratch) / case.name, args.program, table)
            compare(bench, args.rows, args.aeq_python)
