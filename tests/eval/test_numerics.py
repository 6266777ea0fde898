"""What random operands do not reach: extreme values, empty tensors, and several threads."""

import math

import numpy as np
import pytest
from differential import evaluate
from tflite_builder import Model, options

FUNCTIONS = {
    "EXP": np.exp,
    "TANH": np.tanh,
    "LOGISTIC": lambda x: 1 / (1 + np.exp(-x)),
    "ELU": lambda x: np.where(x < 0, np.expm1(x), x),
    "GELU": lambda x: x / 2 * np.vectorize(math.erfc)(-x / math.sqrt(2)),
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_function_is_accurate_everywhere(name, tmp_path):
    sizes = np.concatenate([np.geomspace(1e-30, 1e30, 2000), np.linspace(0, 110, 20_000), [np.inf]])
    x = np.float32([*sizes, *-sizes, np.nan])
    model = Model()
    graph = model.graph("serving_default")
    graph.output("y", graph.op(name, [graph.input("x", x.shape)], graph.tensor(x.shape)))
    actual = evaluate(model.save(tmp_path / "model.tflite"), {"x": x}, tmp_path)["y"]
    with np.errstate(all="ignore"):
        expected = np.float32(FUNCTIONS[name](np.float64(x)))
    # The far negative tail of GELU is accurate only beside the function's own scale.
    np.testing.assert_allclose(actual, expected, rtol=4e-7, atol=1e-7 if name == "GELU" else 2e-38)


def test_empty_tensors(tmp_path):
    model = Model()
    graph = model.graph("serving_default")
    empty, full = graph.input("empty", [2, 0]), graph.input("full", [2, 3])
    for key, name, inputs, table in [
        ("sum", "SUM", [empty, [1]], options("Reducer")),
        ("product", "REDUCE_PROD", [empty, [1]], options("Reducer")),
        ("joined", "CONCATENATION", [empty, full], options("Concatenation", axis=1)),
        ("padded", "PAD", [empty, [[0, 0], [1, 1]]], None),
        ("matrix", "BATCH_MATMUL", [empty, empty], options("BatchMatMul", adjY=True)),
        ("sliced", "STRIDED_SLICE", [full, [0, 2], [2, 1], [1, 1]], options("StridedSlice")),
        ("softmax", "SOFTMAX", [empty], options("Softmax", beta=1)),
    ]:
        graph.output(key, graph.op(name, inputs, graph.tensor(None), table))
    feeds = {"empty": np.float32([[], []]), "full": np.float32([[1, 2, 3], [4, 5, 6]])}
    outputs = evaluate(model.save(tmp_path / "model.tflite"), feeds, tmp_path)
    assert {key: array.tolist() for key, array in outputs.items()} == {
        "sum": [0, 0],
        "product": [1, 1],
        "joined": [[1, 2, 3], [4, 5, 6]],
        "padded": [[0, 0], [0, 0]],
        "matrix": [[0, 0], [0, 0]],
        "sliced": [[], []],
        "softmax": [[], []],
    }


def test_results_do_not_depend_on_the_thread_count(tmp_path):
    rng, shape = np.random.default_rng(0), [1, 150, 151, 40]
    model = Model()
    graph = model.graph("serving_default")
    x = graph.input("x", shape)
    grid = {"dtype": "int8", "scale": 0.05, "zero_point": 3}
    steps = graph.op("QUANTIZE", [x], graph.tensor(shape, **grid))
    weights = rng.integers(-127, 128, [40, 3, 3, 40])
    real, stored = np.float32(weights / 1000), graph.constant(weights, "int8", scale=0.001)
    window = {"strideH": 1, "strideW": 1}
    for value, kind, filters in [(x, {}, real), (steps, grid, stored)]:
        for name, others, table in [
            ("CONV_2D", [filters, None], options("Conv2D", **window)),
            ("MAX_POOL_2D", [], options("Pool2D", filterHeight=2, filterWidth=2, **window)),
            ("ADD", [value], options("Add")),
            ("TANH", [], None),
            ("SOFTMAX", [], options("Softmax", beta=1)),
            ("MEAN", [[1, 2]], options("Reducer")),
            ("TRANSPOSE", [[0, 3, 1, 2]], None),
        ]:
            result = graph.op(name, [value, *others], graph.tensor(None, **kind), table)
            graph.output(f"{name} {value}", result)
    path, feeds = model.save(tmp_path / "model.tflite"), {"x": np.float32(rng.normal(size=shape))}
    alone, shared = (evaluate(path, feeds, tmp_path, "--threads", count) for count in (1, 3))
    assert len(alone) == 14
    for key, array in alone.items():
        assert array.tobytes() == shared[key].tobytes(), key
