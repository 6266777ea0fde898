#!/usr/bin/env python3
"""Checks what graphkiln says about a target against the target's own software.

partitions  predicted XNNPACK clusters against LiteRT's, on the zoo
runtime     zoo files made with --runtime, on that release of tflite-runtime
gpu         zoo files made with --target gpu: ops left out, TensorFlow's Analyzer, results
micro       the MLPerf Tiny models on the Micro interpreter, in a C compiler and in Vela
"""

import argparse
import contextlib
import io
import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import runtimes
import score
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from measure import add_program_flag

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

Report = dict[str, Any]
# A line to print, and whether it is as it should be.
Row = tuple[str, bool]


class Refusal(Exception):
    pass


@dataclass
class Bench:
    args: argparse.Namespace
    scratch: Path

    @property
    def result(self) -> Path:
        return self.scratch / "model.tflite"

    def convert(self, model: Path, *flags: str | Path) -> Report:
        command = [self.args.program, "convert", model, "-o", self.result, "--json", *flags]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise Refusal(" ".join(done.stderr.split())[:200])
        report: Report = json.loads(done.stdout)
        return report

    def quantize_flags(self, case: score.Case, mode: str) -> list[str | Path]:
        """Integer modes are calibrated on the case's own inputs."""
        if mode not in ("int8", "int16"):
            return [] if mode == "float" else ["--quantize", mode]
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        for index, call in enumerate(case.calls):
            samples = {name: value[None] for name, value in call.inputs.items()}
            np.savez(folder / f"{index}.npz", **samples)
        return ["--quantize", mode, "--calibration", folder]

    def zoo(self, pattern: str = "") -> Iterator[score.Case]:
        for folder in sorted(self.args.models.iterdir()):
            is_chosen = re.search(pattern, folder.name) and re.search(self.args.only, folder.name)
            if is_chosen and (case := score.load_case(folder)):
                yield case


def check_partitions(bench: Bench, case: score.Case, flags: list[str | Path]) -> Row:
    report = bench.convert(case.model, *flags)
    predicted = runtimes.predicted_clusters(bench.result, report)
    real = runtimes.xnnpack_clusters(bench.result)
    return f"{len(predicted)} clusters predicted, {len(real)} made", predicted == real


def relative_error(case: score.Case, outputs: list[score.Arrays]) -> float:
    """The largest distance of an output from the source's, as a share of its length."""
    errors = [0.0]
    for call, actual in zip(case.calls, outputs, strict=True):
        for name, expected in call.outputs.items():
            if expected.dtype.kind != "f" or actual[name].shape != expected.shape:
                errors.append(float(score.mismatch(actual[name], expected, 0) is not None))
            else:
                length = max(float(np.linalg.norm(expected)), 1e-9)
                errors.append(float(np.linalg.norm(actual[name] - expected)) / length)
    return max(errors)


def run_on_old_runtime(bench: Bench, case: score.Case) -> list[score.Arrays]:
    inputs, outputs = bench.scratch / "in.npz", bench.scratch / "out.npz"
    calls = list(enumerate(case.calls))
    np.savez(inputs, **{f"{i}:{n}": value for i, c in calls for n, value in c.inputs.items()})
    command = [bench.args.old_python, Path(__file__).with_name("old_runtime.py"), bench.result]
    command += [inputs, outputs, *(call.signature for call in case.calls)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise RuntimeError(done.stderr[-200:])
    arrays = np.load(outputs)
    return [{name: arrays[f"{i}:{name}"] for name in call.outputs} for i, call in calls]


def check_runtime(bench: Bench, case: score.Case, flags: list[str | Path]) -> Row:
    """Releases round differently, so the old one must be about as near the source as the new."""
    bench.convert(case.model, "--runtime", bench.args.release, *flags)
    interpreter = Interpreter(str(bench.result))
    new = relative_error(case, [score.run_by_name(interpreter, call) for call in case.calls])
    old = relative_error(case, run_on_old_runtime(bench, case))
    allowed = case.options.get("tolerance", score.DEFAULT_TOLERANCE) + (2 * new if flags else 0)
    return f"error {old:.2g} on {bench.args.release}, {new:.2g} on LiteRT", old <= allowed


def nodes_that_analyzer_flags(path: Path) -> set[int]:
    import tensorflow as tf

    with contextlib.redirect_stdout(io.StringIO()) as printed:
        tf.lite.experimental.Analyzer.analyze(model_path=str(path), gpu_compatibility=True)
    listed = re.search(r"compatibility issues at nodes ([\d, ]+)", printed.getvalue())
    return set(map(int, re.findall(r"\d+", listed[1]))) if listed else set()


def check_gpu(bench: Bench, case: score.Case, flags: list[str | Path]) -> Row:
    for name, value in case.calls[0].inputs.items():
        flags = [*flags, "--input-tensor", f"{name}={','.join(map(str, value.shape))}"]
    report = bench.convert(case.model, "--target", "gpu", *flags)
    left_out, clusters = (report["partitions"][key] for key in ("left_out", "clusters"))
    flagged = nodes_that_analyzer_flags(bench.result)
    rank = max(len(t.shape) for t in runtimes.read_model(bench.result).subgraphs[0].tensors)
    error = relative_error(case, [score.run_by_name(Interpreter(str(bench.result)), case.calls[0])])
    may_stay = EMBEDDING_OPS if case.name == "bert_encoder" else set()
    holds = (
        len(clusters) == 1
        and all(op["op"] in may_stay and op["index"] < clusters[0]["ops"][0] for op in left_out)
        and flagged <= {op["index"] for op in left_out}
        and rank <= 4
        and ("--quantize" in flags or error <= score.DEFAULT_TOLERANCE)
    )
    line = f"{len(left_out)} of {report['op_count']} ops left out, {len(flagged)} flagged"
    return f"{line}, {len(clusters)} clusters, rank {rank}, error {error:.2g}", holds


def classify(path: Path, samples: runtimes.Array) -> list[runtimes.Array]:
    """Returns the stored outputs of Micro, of LiteRT's reference kernels, and of XNNPACK."""
    (entry,) = Interpreter(str(path)).get_input_details()
    scale, zero_point = entry["quantization"]
    stored = np.clip(np.rint(samples / scale) + zero_point, -128, 127).astype(np.int8)
    stored = stored.reshape(-1, *entry["shape"])
    micro = runtimes.Micro(path)
    outputs = [np.array([micro.run([sample])[0].ravel() for sample in stored])]
    for kernels in (OpResolverType.BUILTIN_REF, OpResolverType.AUTO):
        litert = Interpreter(str(path), experimental_op_resolver_type=kernels)
        litert.allocate_tensors()
        rows = []
        for sample in stored:
            litert.set_tensor(entry["index"], sample)
            litert.invoke()
            rows.append(litert.get_tensor(litert.get_output_details()[0]["index"]).ravel())
        outputs.append(np.array(rows))
    return outputs


def succeeds(*command: str | Path) -> bool:
    return subprocess.run(command, capture_output=True, check=False).returncode == 0


def check_micro(bench: Bench, name: str) -> Row:
    source = bench.args.models / TINY_MODELS[name][0]
    calibration, labelled = (path and bench.args.models / path for path in TINY_MODELS[name][1:])
    flags: list[str | Path] = ["--target", "micro", "--emit-c", bench.scratch]
    samples = bench.scratch / "calibration.npz"
    if calibration:
        np.savez(samples, x=np.load(calibration)["x"][:CALIBRATION_SAMPLES])
        flags += ["--quantize", "int8", "--io-type", "int8", "--calibration", samples]
    planned = bench.convert(source, *flags)["memory"]["arena_bytes"]
    head, tail = runtimes.Micro(bench.result).arena()
    own_head, own_tail = runtimes.Micro(bench.args.models / name / "model_int8.tflite").arena()
    line = f"planned {planned}, used {head} + {tail}, reference {own_head} + {own_tail}"
    holds = head <= planned <= own_head

    if labelled or calibration:
        data = np.load(labelled or samples)
    else:
        shape = Interpreter(str(bench.result)).get_input_details()[0]["shape"]
        data = {"x": np.random.default_rng(0).uniform(size=(20, *shape))}
    outputs = classify(bench.result, data["x"])
    line += f", {np.abs(outputs[0].astype(int) - outputs[1]).max()} steps from LiteRT's reference"
    if labelled:
        top1 = [100 * np.mean(rows.argmax(axis=1) == data["y"]) for rows in outputs]
        line += ", top-1 {:.1f} (reference {:.1f}, XNNPACK {:.1f})".format(*top1)
        holds &= abs(top1[0] - top1[1]) <= 0.5

    warnings = ["-Wall", "-Wextra", "-Wpedantic", "-Werror", "-fsyntax-only"]
    compiles = succeeds("clang-22", "-std=c99", *warnings, bench.scratch / "model.c")
    accepted = succeeds(bench.args.vela, bench.result, "--output-dir", bench.scratch)
    return f"{line}, C {compiles}, Vela {accepted}", holds and compiles and accepted


def rows(bench: Bench) -> Iterator[Row]:
    if bench.args.check == "micro":
        for name in filter(re.compile(bench.args.only).search, TINY_MODELS):
            line, holds = check_micro(bench, name)
            yield f"{name:20} {line}", holds
        return
    checks = {"partitions": check_partitions, "runtime": check_runtime, "gpu": check_gpu}
    for case in bench.zoo(GPU_MODELS if bench.args.check == "gpu" else ""):
        if bench.args.check == "gpu":  # Its shapes are fixed to those of the first call.
            case.calls = case.calls[:1]
        for mode in bench.args.modes:
            try:
                line, holds = checks[bench.args.check](
                    bench, case, bench.quantize_flags(case, mode)
                )
            except (Refusal, RuntimeError) as error:
                line, holds = f"{type(error).__name__}: {error}", False
            yield f"{case.name:20} {mode:8} {line}", holds


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("check", choices=["partitions", "runtime", "gpu", "micro"])
    parser.add_argument("models", type=Path, help="the zoo, or for micro the MLPerf Tiny folder")
    add_program_flag(parser)
    parser.add_argument("--only", default="", help="regular expression on model names")
    parser.add_argument("--modes", nargs="+", choices=MODES, default=["float", "dynamic", "int8"])
    parser.add_argument("--release", default="2.14")
    parser.add_argument("--old-python", default="python3", help="has that tflite-runtime")
    parser.add_argument("--vela", default="vela")
    args = parser.parse_args()

    outcomes = []
    with tempfile.TemporaryDirectory() as scratch:
        for line, holds in rows(Bench(args, Path(scratch))):
            print("ok  " if holds else "FAIL", line, flush=True)
            outcomes.append(holds)
    print(f"{sum(outcomes)}/{len(outcomes)} hold")
    return int(not outcomes or not all(outcomes))


if __name__ == "__main__":
    sys.exit(main())
