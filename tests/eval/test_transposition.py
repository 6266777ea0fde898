"""Transposes around the sizes at which their kernel changes its tiles."""

import itertools

import numpy as np
import pytest
from harness import graphkiln
from tflite_builder import Model


@pytest.mark.parametrize("dtype", ["int32", "int8"])
def test_every_tile_moves_each_element(tmp_path, dtype):
    rng = np.random.default_rng(0)
    model, inputs = Model(), {}
    graph = model.graph("serving_default")
    for rows, columns in itertools.product([3, 4, 15, 16, 17, 23, 32, 64, 87], repeat=2):
        name = f"{rows}x{columns}"
        inputs[name] = np.arange(2 * rows * columns).astype(dtype).reshape(2, rows, columns)
        rng.shuffle(inputs[name].ravel())
        x, y = graph.input(name, [2, rows, columns], dtype), graph.tensor([2, columns, rows], dtype)
        graph.output(name, graph.op("TRANSPOSE", [x, [0, 2, 1]], y))
    np.savez(tmp_path / "in.npz", **inputs)
    path = model.save(tmp_path / "m.tflite")
    graphkiln("run", path, "--data", tmp_path / "in.npz", "-o", tmp_path / "out.npz")
    actual = np.load(tmp_path / "out.npz")
    for name, x in inputs.items():
        np.testing.assert_array_equal(actual[name], x.swapaxes(1, 2), name)
