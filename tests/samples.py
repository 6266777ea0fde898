"""Small models and plugins for the tests of the program as a whole."""

import subprocess

import numpy as np
from harness import ROOT
from tflite_builder import Model, options

FASHION = ROOT / "examples/fashion/saved_model"
CALIBRATION = ROOT / "examples/fashion/calibration.npz"
EVALUATION = ROOT / "examples/fashion/evaluation.npz"
INT8 = ("--quantize", "int8", "--calibration", CALIBRATION)


def dense_weights(width=8, seed=0):
    return np.random.default_rng(seed).standard_normal((width, width), np.float32)


def dense_model(path, width=8, seed=0):
    """y = x @ dense_weights(width, seed).T"""
    model = Model()
    graph = model.graph("serving_default")
    operands = [graph.input("x", [1, width]), dense_weights(width, seed), None]
    y = graph.op("FULLY_CONNECTED", operands, graph.tensor([1, width]), options("FullyConnected"))
    graph.output("y", y)
    model.save(path)
    return path


def compile_plugin(source, library, *flags):
    command = ["clang-22", "-shared", "-fPIC", "-Wall", "-Wextra", "-Werror", *flags]
    subprocess.run([*command, "-I", ROOT / "include", source, "-o", library], check=True)
    return library


def faulty_plugin(folder, fault):
    """See faulty_plugin.c for the faults."""
    flags = (f"-DFAULT={fault}", f'-DMARKER="{folder / "started"}"')
    return compile_plugin(ROOT / "tests/faulty_plugin.c", folder / f"{fault}.so", *flags)
