"""Converts a case, and runs the file on each runtime that the flags promise.

With `--quantize`, the runtime's SQNR may not be 3 dB below the printed one.
"""

import json
import shlex
import subprocess

import numpy as np
import onnx
from harness import BUILD
from isolated import RuntimeFailure, run_on

from .case import Case
from .graph import Graph
from .oracle import BOOL, I32, I64, F, mismatch

FAULTS = ("wrong", "unrunnable", "crash")
TIME_LIMIT_S = 120
HIGHEST_DB = 70
# Of the tolerance. A GPU need give only 11 bits of a sine.
GPU_SHARE = 20


def runtimes_for(flags):
    if "micro" in flags or "gpu" in flags:
        return ["micro" if "micro" in flags else "gpu"]
    return ["2.14", "2.14-builtin"] if "--runtime" in flags else ["xnnpack", "builtin"]


def save_samples(data, folder):
    """Returns the flags that name the files."""
    for role, samples in data.items():
        np.savez(
            folder / f"{role}.npz", **{n: np.stack([s[n] for s in samples]) for n in samples[0]}
        )
    return [word for role in data for word in (f"--{role}", f"{role}.npz")]


def run(runtime, path, calls, names):
    if runtime != "micro":
        return run_on(runtime, path, calls)
    results = run_on(runtime, path, [list(call.values()) for call in calls])
    return [dict(zip(names, arrays, strict=True)) for arrays in results]


def first_mismatch(actual, expected, share):
    for i, (got, wanted) in enumerate(zip(actual, expected, strict=True)):
        for name, array in wanted.items():
            if why := mismatch(got[name], array, share):
                return f"call {i}: {name}: {why}"
    return None


def broken_promise(summary, actual, expected):
    printed = {o["name"]: o["sqnr_db"] for o in summary.get("quantization", {}).get("outputs", [])}
    for name, first in expected[0].items():
        if any(a[name].shape != e[name].shape for a, e in zip(actual, expected, strict=True)):
            return f"{name}: shape {actual[0][name].shape}, expected {first.shape}"
        got, wanted = (
            np.concatenate([c[name].ravel() for c in calls]).astype(float)
            for calls in (actual, expected)
        )
        # A choice moves by much with each pick, and a few distinct numbers make no statistic.
        if (
            name not in printed
            or first.dtype != F
            or len(np.unique(wanted.round(4))) < 48
            or not np.isfinite(wanted).all()
        ):
            continue
        seen = 10 * np.log10(np.sum(wanted**2) / max(np.sum((got - wanted) ** 2), 1e-30))
        said = HIGHEST_DB if printed[name] is None else min(printed[name], HIGHEST_DB)
        if not seen >= said - 3:
            return f"{name}: printed {said:.1f} dB, runtime {seen:.1f} dB"
    return None


class Judge:
    """Gives `pass`, `refused`, `discarded` or one of the `FAULTS`, and a detail."""

    def __init__(self, flags, folder):
        self.flags, self.folder = flags, folder
        self.quantized, self.runtimes = "--quantize" in flags, runtimes_for(flags)

    def case(self, seed):
        graph = Graph(seed, self.runtimes[0], self.quantized)
        if self.runtimes != ["gpu"]:
            return Case(graph, graph.outputs)
        # Its Python interface reads no other tensors.
        return Case(
            graph, [v for v in graph.outputs if v.dtype in (F, I32, I64, BOOL) and 0 not in v.shape]
        )

    def data(self, case):
        return (
            {"calibration": case.samples(24, 1), "evaluation": case.samples(12, 2)}
            if self.quantized
            else {}
        )

    def __call__(self, case):
        if not case.inputs or not case.steps:
            return "discarded", "no input or no op"
        data = self.data(case)
        calls = data.get("evaluation", case.calls)
        try:
            onnx.checker.check_model(case.model, full_check=True)
            expected = case.expected(calls)
        except Exception as error:
            return "discarded", f"the oracle: {error}"
        onnx.save(case.model, self.folder / "model.onnx")
        result = self.folder / "model.tflite"
        result.unlink(missing_ok=True)
        command = [
            BUILD / "graphkiln",
            "convert",
            "model.onnx",
            "-o",
            result,
            "--json",
            *self.flags,
            *save_samples(data, self.folder),
        ]
        try:
            done = subprocess.run(
                command,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=TIME_LIMIT_S,
                cwd=self.folder,
            )
        except subprocess.TimeoutExpired:
            return "crash", f"no answer in {TIME_LIMIT_S} s"
        message = " ".join(done.stderr[max(done.stderr.find("error"), 0) :].split())
        if done.returncode == 1 and message and not result.exists():
            return "refused", message
        if done.returncode or not result.exists():
            return "crash", f"exit {done.returncode}: {message}"
        for runtime in self.runtimes:
            try:
                actual = run(runtime, result, calls, case.names)
            except RuntimeFailure as failure:
                return "unrunnable", str(failure)
            if self.quantized:
                if why := broken_promise(json.loads(done.stdout), actual, expected):
                    return "wrong", f"{runtime}: {why}"
            elif why := first_mismatch(actual, expected, GPU_SHARE if runtime == "gpu" else 1):
                return "wrong" if case.stable(expected) else "discarded", f"{runtime}: {why}"
        return "pass", ""

    def minimise(self, case, outcome):
        while found := next((c for c in case.smaller() if self(c)[0] == outcome), None):
            case = found
        return case

    def keep(self, case, folder):
        folder.mkdir(parents=True, exist_ok=True)
        onnx.save(case.model, folder / "model.onnx")
        arrays = {}
        for tag, call, wanted in zip(("", "1"), case.calls, case.expected(case.calls), strict=True):
            arrays |= {f"in{tag}:{n}": a for n, a in call.items()}
            arrays |= {f"out{tag}:{n}": a for n, a in wanted.items()}
        np.savez(folder / "io.npz", **arrays)
        (folder / "flags.txt").write_text(
            shlex.join(self.flags + save_samples(self.data(case), folder)) + "\n"
        )
