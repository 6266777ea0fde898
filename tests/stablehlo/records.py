"""Reads what record.py wrote, and compares files with it."""

import io
import zipfile
from pathlib import Path

import harness
import numpy as np
from stablehlo.programs import PROGRAMS

HERE = Path(__file__).parent
#: The versions of JAX that wrote `recorded.zip`.
OLD, NEW = "0.5.3", "0.10.2"


def describe(name):
    """With the program's text, if it is one of programs.txt."""
    text, _ = PROGRAMS.get(name.split("/")[1].removesuffix("-open"), ("", False))
    return f"{name} {text}"


class Records:
    def __init__(self, path=HERE / "recorded.zip"):
        self.archive = zipfile.ZipFile(path)
        self.names = [name[:-4] for name in self.archive.namelist() if name.endswith(".jax")]

    def save(self, name, path):
        path.write_bytes(self.archive.read(f"{name}.jax"))
        return path

    def calls(self, name):
        """The inputs and the outputs of each call, in order."""
        arrays, calls = np.load(io.BytesIO(self.archive.read(f"{name}.npz"))), {}
        for key in arrays.files:
            number, side, _ = key.split("/")
            calls.setdefault(number, {"in": [], "out": []})[side].append(arrays[key])
        return [(call["in"], call["out"]) for call in calls.values()]


def assert_matches(result, calls, kernels=("xnnpack", "builtin")):
    """Inputs and outputs go by position. Errors count against the output's usual size."""
    for kind in kernels:
        interpreter = harness.load(result, kind)
        for number, (inputs, outputs) in enumerate(calls):
            ports = [port["index"] for port in interpreter.get_input_details()]
            for port, array in zip(ports, inputs, strict=True):
                interpreter.resize_tensor_input(port, array.shape, strict=True)
            interpreter.allocate_tensors()
            for port, array in zip(interpreter.get_input_details(), inputs, strict=True):
                interpreter.set_tensor(port["index"], array.astype(port["dtype"]))
            interpreter.invoke()
            results = zip(interpreter.get_output_details(), outputs, strict=True)
            for index, (port, expected) in enumerate(results):
                finite = np.abs(expected[np.isfinite(expected)].astype(np.complex64))
                usual = float(np.median(finite)) if finite.size else 0
                label = f"output {index} of call {number} on {kind}"
                actual = interpreter.get_tensor(port["index"])
                harness.assert_close(actual, expected, atol=1e-5 * max(usual, 1), label=label)
