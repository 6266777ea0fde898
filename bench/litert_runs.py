"""Makes .tflite files, runs them on LiteRT, and compares their outputs."""

import json
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]


def stored(value: NDArray[Any], port: dict[str, Any]) -> NDArray[Any]:
    scale, zero = port["quantization"]
    if scale:
        limits = np.iinfo(port["dtype"])
        value = np.clip(np.round(value / scale) + zero, limits.min, limits.max)
    return value if value.dtype.kind == "S" else value.astype(port["dtype"])


def real(value: NDArray[Any], port: dict[str, Any]) -> NDArray[Any]:
    scale, zero = port["quantization"]
    return (value.astype(np.float32) - zero) * np.float32(scale) if scale else value


class Runtime:
    """One interpreter, which takes and gives real numbers at quantised ports."""

    def __init__(self, model: Path, xnnpack: bool = True) -> None:
        plain = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
        kernels = OpResolverType.AUTO if xnnpack else plain
        interpreter = Interpreter(str(model), experimental_op_resolver_type=kernels, num_threads=1)
        signatures = interpreter.get_signature_list()
        self.runners = {name: interpreter.get_signature_runner(name) for name in signatures}

    def call(self, arrays: Arrays, signature: str = "serving_default") -> Arrays:
        runner = self.runners[signature]
        inputs, outputs = runner.get_input_details(), runner.get_output_details()
        results = runner(**{name: stored(value, inputs[name]) for name, value in arrays.items()})
        return {name: real(value, outputs[name]) for name, value in results.items()}


def run_calls(model: Path, calls: list[Arrays]) -> list[Arrays]:
    return list(map(Runtime(model).call, calls))


def convert(program: Path, source: Path, result: Path | str, *flags: Path | str) -> Any:
    """Returns the report."""
    command = [program, "convert", source, "-o", result, "--json", *flags]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise RuntimeError(done.stderr.strip() or f"exit {done.returncode}")
    return json.loads(done.stdout)


def sqnr(expected: list[Arrays], actual: list[Arrays], output: str) -> float:
    """In decibels. Anything but a float is right or wrong, with a power of 1 either way."""
    signal = noise = 0.0
    for wanted, got in ((e[output], a[output]) for e, a in zip(expected, actual, strict=True)):
        if wanted.dtype.kind == "f":
            power = float(np.square(wanted, dtype=np.float64).sum())
        else:
            power = wanted.size
        signal += power
        if wanted.shape != got.shape:
            noise += max(power, 1)
        elif wanted.dtype.kind == "f":
            noise += float(np.square(got - wanted, dtype=np.float64).sum())
        else:
            noise += float(np.sum(got != wanted))
    return float(10 * np.log10(signal / noise)) if noise else float("inf")
