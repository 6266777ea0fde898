"""The clusters that we predict for XNNPACK, against those that LiteRT makes."""

import numpy as np
import pytest
from harness import assert_close, graphkiln, op_counts, run
from optimize.nets import concat
from optimize.random_graphs import Generator, QuantizedGenerator
from runtime.models import OpCollection, Sample, convert_with_report, stateless_ops
from runtimes import predicted_clusters, xnnpack_clusters
from tflite_builder import options


def checked_report(source, *flags):
    result, report = convert_with_report(source, "--no-verify", *flags)
    assert predicted_clusters(result, report) == xnnpack_clusters(result)
    return result, report


def cluster_count(sample, *flags):
    result, report = checked_report(sample.path, *flags)
    for name, value in run(result, sample.inputs).items():
        assert_close(value, sample.outputs[name])
    return len(report["partitions"]["clusters"])


def outside(x):
    """An op that XNNPACK lacks."""
    return x.op("CUMSUM", np.int32(0), table=options("Cumsum"))


@pytest.mark.parametrize("word", ["float32", "qint8", "quint8", "qint16", "int32"])
def test_each_op_goes_where_we_say(word, tmp_path):
    checked_report(OpCollection(tmp_path, stateless_ops(word), word).path, "--no-optimize")


@pytest.mark.parametrize("generator", [Generator, QuantizedGenerator])
@pytest.mark.parametrize("seed", range(8))
def test_random_graphs(generator, seed, tmp_path):
    sample = Sample(tmp_path, lambda net: generator(net).build(), seed)
    checked_report(sample.path, "--no-optimize")
    checked_report(sample.path)


def test_borderline_forms(tmp_path):
    def build(net):
        x, image = net.input(2, 4), net.input(1, 4, 4, 2)
        small, large = x.quantize(1e-5), x.quantize(1.0)
        half = net.constant(np.ones((4, 4)), "float16").dequantize()
        return [
            net.op("ADD", [small, large], large.like(), options("Add")),
            net.op("MUL", [small, small], large.like(), options("Mul")),
            net.op("QUANTIZE", [small], large.like()),
            x.dense(weights=net.input(4, 4)),
            x.dense(weights=half),
            image.conv(weights=net.input(4, 3, 3, 2)),
            image.pool(size=1, stride=2),
            x.reshape(8).op("RESHAPE", [-1]),
            concat([x] * 6, 0),
            outside(half),
        ]

    _, report = checked_report(Sample(tmp_path, build).path, "--no-optimize")
    reasons = {(op["op"], op["reason"]) for op in report["partitions"]["left_out"]}
    assert ("ADD", "XNNPACK cannot convert between its scales") in reasons
    assert ("DEQUANTIZE", "an op that is left out reads it") in reasons


def test_ops_are_ordered_for_the_fewest_clusters(tmp_path):
    def build(net):
        x = net.input(2, 4)
        return x.tanh() * outside(x)

    sample = Sample(tmp_path, build)
    assert cluster_count(sample, "--no-optimize") == 2
    assert cluster_count(sample) == 1


def test_more_ops_are_spent_only_to_join_clusters(tmp_path):
    def between(net):
        return net.input(2, 4).tanh().op("RELU_0_TO_1").tanh()

    sample = Sample(tmp_path, between)
    assert cluster_count(sample, "--disable-pass", "spell-out-function") == 2
    assert cluster_count(sample) == 1
    result, _ = checked_report(Sample(tmp_path, lambda net: net.input(4).op("RELU_0_TO_1")).path)
    assert op_counts(result) == {"RELU_0_TO_1": 1}


@pytest.mark.parametrize(("size", "is_copied"), [(4, True), (400, False)])
def test_a_small_shared_constant_is_copied(size, is_copied, tmp_path):
    def build(net):
        x, shared = net.input(size), net.constant(np.arange(size) + 1, "float16").dequantize()
        return (x * shared).binary("FLOOR_MOD", shared)

    _, report = checked_report(Sample(tmp_path, build).path)
    left_out = [op["op"] for op in report["partitions"]["left_out"]]
    assert left_out == ["DEQUANTIZE", "FLOOR_MOD"][is_copied:]


def test_shares_and_reasons_are_reported(tmp_path):
    sample = Sample(tmp_path, lambda net: outside(net.input(1, 4).dense(12)).dense(12))
    result, report = checked_report(sample.path)
    clusters = report["partitions"]["clusters"]
    assert [(c["multiply_accumulates"], c["share"]) for c in clusters] == [(48, 0.25), (144, 0.75)]
    printed = graphkiln("convert", sample.path, "-o", result).stdout
    assert (
        "takes 2 of 3 ops, in 2 clusters with 75.0%, 25.0% of the multiply-accumulates" in printed
    )
    assert "1 CUMSUM: XNNPACK has no such kernel" in printed
