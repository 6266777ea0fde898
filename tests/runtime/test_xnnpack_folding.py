"""Graphs that XNNPACK spoils as it simplifies them, unless a tensor is copied."""

import numpy as np
import pytest
from harness import assert_close, op_counts
from isolated import RuntimeFailure, run_on
from runtime.models import Sample, convert_with_report


def decoded_output(dtype, **grid):
    def build(net):
        weights = net.constant(net.rng.integers(-99, 99, (64, 64)), dtype, **grid).dequantize()
        return [weights, net.input(2, 64).dense(64, weights=weights)]

    return build


def transposed(net):
    return net.input(3, 3, 3).transpose(1, 0, 2)


SPOILED = {
    "int8 output": decoded_output("int8", scale=[0.1], zero_point=0),
    "float16 output": decoded_output("float16"),
    "both operands": lambda net: (t := transposed(net)) @ t,
    "both, one through an idle op": lambda net: (
        (t := transposed(net)) @ t.binary("MAXIMUM", -np.inf)
    ),
    "maximum with zeros": lambda net: net.input(1, 4).binary("MAXIMUM", net.input(3, 4) * 0.0),
    "minimum with zeros": lambda net: (
        (0.0 / net.input(3, 4)).tanh().binary("MINIMUM", net.input(1, 4))
    ),
}
HARMLESS = {
    "two transposes": lambda net: transposed(net) @ transposed(net),
    "no transpose": lambda net: (t := net.input(3, 3, 3).tanh()) @ t,
    "no broadcast": lambda net: net.input(3, 4).binary("MAXIMUM", net.input(3, 4) * 0.0),
    "a root with an epsilon": lambda net: (net.input(3, 4).relu() + 0.1).op("RSQRT"),
    "no zeros": lambda net: net.input(1, 4).binary("MAXIMUM", net.input(3, 4) * 2.0),
}


def check(sample, *flags):
    result, _ = convert_with_report(sample.path, "--no-optimize", "--no-verify", *flags)
    [outputs] = run_on("xnnpack", result, [sample.inputs])
    for name, expected in sample.outputs.items():
        assert_close(outputs[name], expected, atol=1e-3)
    return result


@pytest.mark.parametrize("name", SPOILED)
def test_a_copy_keeps_the_result_right(name, tmp_path):
    sample = Sample(tmp_path, SPOILED[name])
    check(sample)
    with pytest.raises((AssertionError, RuntimeFailure)):
        check(sample, "--disable-pass", "guard-xnnpack-folding")


@pytest.mark.parametrize("shape", [(3, 4), (2, 1, 2, 1, 4)])
def test_the_inverse_root_of_zero_is_infinite(shape, tmp_path):
    check(Sample(tmp_path, lambda net: net.input(*shape).relu().op("RSQRT")))


@pytest.mark.parametrize("name", HARMLESS)
def test_nothing_else_is_copied(name, tmp_path):
    sample = Sample(tmp_path, HARMLESS[name])
    assert op_counts(check(sample)) == op_counts(sample.path)
