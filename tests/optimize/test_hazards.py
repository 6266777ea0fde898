"""Graphs on which a careless rewrite changes the answer, the file's size or the running time."""

import subprocess

import numpy as np
import pytest
from harness import BUILD, call
from optimize.nets import Comparison, Value, concat
from small_models import densified_matrix, sparse_matrix
from tflite_builder import options


@pytest.fixture
def optimized(tmp_path):
    """Checks the results, and returns the ops that are left."""

    def optimized(build, exact=False):
        comparison = Comparison(tmp_path, {"net": (build, 0)})
        comparison.check("net", exact)
        return comparison.ops_after("net")

    return optimized


def given(net, values):
    """An input that holds these values."""
    values = np.float32(values)
    x = net.input(*values.shape)
    net.inputs[next(reversed(net.inputs))] = values
    return x


def test_two_layers_share_weights_but_not_their_multipliers(optimized):
    def build(net):
        x, weights = net.input(2, 40), net.random(4, 40)
        return [x.dense(4, weights) * 2, x.tanh().dense(4, weights) * [1, 2, 3, 4]]

    assert optimized(build).count("MUL") == 2


def test_one_multiplier_serves_two_layers(optimized):
    def build(net):
        x, factors = net.input(2, 4), net.constant([1, 2, 3, 4])
        return [x.dense() * factors, x.dense() * factors, x * factors]

    assert optimized(build).count("MUL") == 1


@pytest.mark.parametrize("cut, join", [(0, 0), (0, 1), (1, 0), (1, 1), (2, 0), (2, 1)])
def test_reshape_unstack_concat_keeps_its_order(optimized, cut, join):
    ops = optimized(lambda net: concat(net.input(8).reshape(2, 2, 2).unpack(cut), join), exact=True)
    assert ("CONCATENATION" in ops) == (cut != join)


def test_sizes_computed_in_floats_keep_their_value(optimized):
    def build(net):
        sizes = given(net, np.arange(1, 2000))
        return [((sizes - 1) / 49 + 1).op("FLOOR"), (sizes * 3 / 147).cast("int32")]

    optimized(build, exact=True)


def test_a_feature_far_from_zero_keeps_its_digits(optimized):
    def build(net):
        longitudes = given(net, -122.42 + np.linspace(-0.003, 0.003, 32).reshape(8, 4))
        return ((longitudes + 122.42) / 0.002).dense()

    assert optimized(build) == ["ADD", "FULLY_CONNECTED"]


def test_infinities_and_nans_stay(tmp_path):
    def build(net):
        x = given(net, [np.inf, -np.inf, np.nan, 1])
        return [x * 0, x - x, x * 2 * 0 + 1, x.compare("LESS", 1).op("LOGICAL_NOT")]

    comparison = Comparison(tmp_path, {"net": (build, 0)})
    results = call(comparison.delegated, comparison.nets["net"].inputs, "net")
    for name in ("y0", "y1", "y2"):
        assert np.isnan(results[name]).tolist() == [True, True, True, False]
    assert results["y3"].tolist() == [True, False, True, True]


@pytest.mark.parametrize("matrix", [sparse_matrix, densified_matrix])
def test_sparse_weights_take_a_bias_but_no_scale(optimized, matrix):
    def build(net):
        weights = Value(net, matrix(net.graph), [4, 64])
        return (net.input(2, 64).dense(4, weights) + [1, 2, 3, 4]).relu() * 2  # noqa: RUF005

    assert optimized(build)[-2:] == ["FULLY_CONNECTED", "MUL"]


def test_floats_before_an_integer_kernel_keep_their_rounding(optimized):
    def build(net):
        steps = (net.input(4, 64) * 0.3 * 1.7).quantize()
        return steps + steps

    assert optimized(build, exact=True) == ["MUL", "MUL", "QUANTIZE", "ADD"]


def test_a_branch_that_would_fail_is_never_evaluated(optimized):
    def build(net):
        operands = [net.constant([9], "int32"), net.input(1)]
        fails = net.subgraph(
            lambda i, x: x + x.net.constant([1, 2]).op("GATHER", i, shape=[1]), operands
        )
        works = net.subgraph(lambda _, x: x.tanh(), operands)
        table = options("If", thenSubgraphIndex=fails, elseSubgraphIndex=works)
        condition = operands[0].compare("LESS", 2)
        return net.op("IF", [condition, *operands], operands[1].like(), table)

    assert optimized(build) == ["TANH"]


def test_a_loop_may_hand_one_value_on_in_the_place_of_another(optimized):
    def build(net):
        operands = [net.constant(0, "int32"), net.input(4), net.input(4)]
        condition = net.subgraph(lambda i, *_: i.compare("LESS", 3), operands)
        body = net.subgraph(lambda i, a, b: [i + 1, a + b, a.transpose(0)], operands)
        table = options("While", condSubgraphIndex=condition, bodySubgraphIndex=body)
        return net.op("WHILE", operands, [value.like() for value in operands], table)[1:]

    assert optimized(build, exact=True) == ["WHILE"]


def test_repeated_and_quantized_constants_are_not_expanded(tmp_path):
    def build(net):
        table = net.random(256).op("BROADCAST_TO", [256, 256], shape=[256, 256])
        weights = net.int8_weights(256, 256).transpose(1, 0)
        return (net.input(1, 256) @ weights * 2).tanh() * (table * 3).transpose(1, 0)

    Comparison(tmp_path, {"net": (build, 0)}).check("net")
    assert (tmp_path / "result.tflite").stat().st_size < 1.2 * 256 * 256


def test_a_long_chain_loses_its_transposes():
    count, kind = 20_000, "tensor<2x2xf32>"
    steps = [f"transpose(%v{{}}, %swap) : ({kind}, tensor<2xi32>)", f"tanh(%v{{}}) : ({kind})"]
    lines = [
        f"func.func @main(%v0: {kind}) -> {kind} {{",
        "%swap = lite.const dense<[1, 0]> : tensor<2xi32>",
        *(f"%v{i + 1} = lite.{steps[i % 100 != 0].format(i)} -> {kind}" for i in range(count)),
        f"return %v{count} : {kind} }}",
    ]
    command = [BUILD / "graphkiln-opt", "--optimize"]
    result = subprocess.check_output(command, input="\n".join(lines), text=True, timeout=120)
    assert (result.count("lite.tanh"), result.count("lite.transpose")) == (count - count // 100, 0)
