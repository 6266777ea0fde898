"""Windows that the kernels cannot hold in 16 bits, and those that older releases get wrong."""

import numpy as np
import pytest
from harness import assert_close, convert, op_counts, refusal
from isolated import run_on
from sweep import TARGETS, attempt
from tflite_builder import Model, options

SAME, VALID = 0, 1
TABLES = {"CONV_2D": "Conv2D", "DEPTHWISE_CONV_2D": "DepthwiseConv2D"}
MORE_OPTIONS = {"DEPTHWISE_CONV_2D": {"depthMultiplier": 1}}


def one_op(folder, name, x, operands, table):
    """`operands` has None in the place of the input."""
    model = Model()
    graph = model.graph()
    index = graph.input("x", x.shape)
    operands = [index if operand is None else operand for operand in operands]
    graph.output("y", graph.op(name, operands, graph.tensor(None), table))
    return model.save(folder / "source.tflite")


def windows(x, size, stride, dilation, padding, filler=0.0):
    """Of a vector, as [windows, size]."""
    span = (size - 1) * dilation + 1
    total = max(span - 1 - (len(x) - 1) % stride, 0) if padding == SAME else 0
    padded = np.pad(x, (total // 2, total - total // 2), constant_values=filler)
    return np.lib.stride_tricks.sliding_window_view(padded, span)[::stride, ::dilation]


def assert_right_everywhere(source, x, expected, targets=TARGETS):
    for target in targets:
        flags, runtimes = TARGETS[target]
        result = convert(source, source.with_name("result.tflite"), *flags)
        for runtime in runtimes:
            actual = run_on(runtime, result, [[x]])[0][0]
            assert_close(actual.ravel(), np.float32(expected).ravel(), atol=1e-4, label=runtime)


def assert_wrong_as_it_is(runtime, source, x, expected):
    outputs = attempt(runtime, source, [x])
    assert isinstance(outputs, str) or not np.allclose(
        outputs[0].ravel(), expected.ravel(), 0, 1e-3
    )


@pytest.mark.parametrize("name", TABLES)
@pytest.mark.parametrize(
    ("size", "stride", "dilation", "padding"),
    [(2, 1, 32768, VALID), (3, 40000, 1, SAME), (2, 65537, 2, VALID), (5, 7, 20000, SAME)],
)
def test_wide_convolutions(name, size, stride, dilation, padding, tmp_path):
    rng = np.random.default_rng(0)
    x, weights = np.float32(rng.normal(size=90000)), np.float32(rng.normal(size=size))
    table = options(TABLES[name], padding=padding, strideH=1, strideW=stride)
    table.dilationWFactor = dilation
    expected = windows(x, size, stride, dilation, padding) @ weights + 1
    x = x.reshape(1, 1, -1, 1)
    source = one_op(tmp_path, name, x, [None, weights.reshape(1, 1, -1, 1), [1.0]], table)
    assert_wrong_as_it_is("reference", source, x, expected)
    assert_right_everywhere(source, x, expected)


@pytest.mark.parametrize(
    ("name", "reduce"), [("MAX_POOL_2D", np.nanmax), ("AVERAGE_POOL_2D", np.nanmean)]
)
def test_pooling_with_wide_padding(name, reduce, tmp_path):
    x = np.linspace(-2, -1, 60001, dtype=np.float32)
    expected = reduce(windows(np.float64(x), 70001, 20000, 1, SAME, np.nan), axis=1)
    table = options("Pool2D", strideH=20000, strideW=1, filterHeight=70001, filterWidth=1)
    x = x.reshape(1, -1, 1, 1)
    source = one_op(tmp_path, name, x, [None], table)
    assert_wrong_as_it_is("reference", source, x, expected)
    assert_right_everywhere(source, x, expected)


@pytest.mark.parametrize(("padding", "length"), [(VALID, 80002), (SAME, 80001), (SAME, 120000)])
def test_a_transposed_convolution_with_a_wide_stride(padding, length, tmp_path):
    x, weights = np.float32([1, 2, 3]), np.float32([5, 7])
    expected = np.ones([3, 40000])
    expected[:, :2] += np.outer(x, weights)
    expected = expected.ravel()[:length]
    x = x.reshape(1, 1, 3, 1)
    operands = [[1, 1, length, 1], weights.reshape(1, 1, 2, 1), None, [1.0]]
    table = options("TransposeConv", padding=padding, strideH=1, strideW=40000)
    source = one_op(tmp_path, "TRANSPOSE_CONV", x, operands, table)
    assert_wrong_as_it_is("builtin", source, x, expected)
    assert_right_everywhere(source, x, expected, ["latest", "2.14"])
    assert "in 16 bits" in refusal(source, tmp_path / "no.tflite", "--target", "micro")


def test_a_wide_depth_multiplier(tmp_path):
    x, weights = np.ones([1, 1, 1, 2], np.float32), np.ones([1, 1, 1, 80000], np.float32)
    table = options("DepthwiseConv2D", strideH=1, strideW=1, depthMultiplier=40000)
    source = one_op(tmp_path, "DEPTHWISE_CONV_2D", x, [None, weights, weights.ravel()], table)
    assert "in 16 bits" in refusal(source, tmp_path / "no.tflite", "--no-optimize")


@pytest.mark.parametrize("name", TABLES)
def test_same_padding_that_would_be_negative(name, tmp_path):
    x = np.arange(144, dtype=np.float32).reshape(1, 6, 6, 4)
    weights = np.ones([4 if name == "CONV_2D" else 1, 2, 1, 4], np.float32)
    table = options(TABLES[name], padding=SAME, strideH=3, strideW=1, **MORE_OPTIONS.get(name, {}))
    source = one_op(tmp_path, name, x, [None, weights, [0.0] * 4], table)
    expected = run_on("reference", source, [[x]])[0][0]
    assert_wrong_as_it_is("2.14", source, x, expected)
    assert_right_everywhere(source, x, expected, ["2.14"])
    assert op_counts(tmp_path / "result.tflite").total() == 1


def test_a_dilated_convolution_of_three_axes(tmp_path):
    rng = np.random.default_rng(0)
    x, weights = (np.float32(rng.normal(size=s)) for s in ([1, 5, 6, 6, 16], [2, 2, 2, 16, 2]))
    fields = {f"stride{a}": 1 for a in "DHW"} | {f"dilation{a}Factor": 2 for a in "DHW"}
    table = options("Conv3D", padding=VALID, **fields)
    source = one_op(tmp_path, "CONV_3D", x, [None, weights], table)
    expected = run_on("reference", source, [[x]])[0][0]
    assert_wrong_as_it_is("2.14", source, x, expected)
    assert_right_everywhere(source, x, expected, ["latest", "2.14"])
