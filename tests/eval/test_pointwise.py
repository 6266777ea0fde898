"""1x1 convolutions around the sizes at which their kernel changes its tiles."""

import numpy as np
import pytest
from harness import assert_close, graphkiln, run
from tflite_builder import Model, options


@pytest.mark.parametrize("rows", [1, 5, 12, 29, 301])
def test_every_tile_matches_the_reference_kernel(tmp_path, rows):
    rng = np.random.default_rng(rows)
    model = Model()
    graph = model.graph("serving_default")
    x = graph.input("x", [1, rows, 1, 7])
    for channels in (15, 16, 17, 32, 33, 48, 161, 200):
        operands = [
            x,
            *(rng.standard_normal(s, np.float32) for s in ([channels, 1, 1, 7], channels)),
        ]
        fields = options("Conv2D", strideW=1, strideH=1, fusedActivationFunction=channels % 4)
        y = graph.op("CONV_2D", operands, graph.tensor([1, rows, 1, channels]), fields)
        graph.output(f"y{channels}", y)
    path = model.save(tmp_path / "m.tflite")
    inputs = {"x": 3 * rng.standard_normal((1, rows, 1, 7), np.float32)}
    np.savez(tmp_path / "in.npz", **inputs)
    graphkiln("run", path, "--data", tmp_path / "in.npz", "-o", tmp_path / "out.npz")
    actual = np.load(tmp_path / "out.npz")
    for name, expected in run(path, inputs, kernels="reference").items():
        assert_close(actual[name], expected, label=name)
