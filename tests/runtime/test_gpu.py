"""Files for the GPU. `on_gpu` runs them on LiteRT's accelerator, which computes in software."""

import numpy as np
import pytest
from harness import assert_close, op_counts, read_model, run
from isolated import RuntimeFailure, run_on
from optimize.nets import VALID, concat
from optimize.random_graphs import Generator
from runtime.models import OpCollection, Sample, convert_with_report, stateless_ops
from tflite_builder import options

UNGUARDED = ("--disable-pass", "fence-off-gpu", "--disable-pass", "raise-rank")


def for_gpu(sample, *flags):
    result, report = convert_with_report(sample.path, "--target", "gpu", *flags)
    for name, value in run(result, sample.inputs, kernels="builtin").items():
        assert_close(value, sample.outputs[name], atol=1e-4)
    return result, report


def on_gpu(sample, *flags):
    result, report = convert_with_report(sample.path, "--target", "gpu", "--no-optimize", *flags)
    for outputs in run_on("gpu", result, [sample.inputs] * 2):
        for name, expected in sample.outputs.items():
            assert_close(outputs[name], expected, atol=0.02 * np.abs(expected).max())
    return report


def top_one(net):
    x = net.input(3, 6).tanh()
    best, index = net.op(
        "TOPK_V2", [x, np.int32(1)], [net.value([3, 1]), net.value([3, 1], "int32")]
    )
    return concat([best, index.cast("float32")], 0)


def running_sum(net):
    table = options("Cumsum", exclusive=True)
    return net.input(5, 4).tanh().op("CUMSUM", np.int32(1), table=table).tanh()


def scalar_variable(net):
    handle = net.op(
        "VAR_HANDLE", [], net.value([], "resource"), options("VarHandle", sharedName="v")
    )
    net.op("ASSIGN_VARIABLE", [handle, net.input()], [])
    return net.input(2, 4).dense() * net.op("READ_VARIABLE", [handle], net.value([]))


def sizes_from_data(net):
    scores = net.input(1, 6, 6, 4).conv().reshape(144)
    places = net.op("WHERE", [scores.compare("GREATER", 0)], net.value([7, 1], "int64"))
    count = places.sizes().gather(0, [0]).cast("float32")
    return [scores, count.binary("MINIMUM", 1)]


def step_of_a_norm(net):
    x = net.input(1, 6, 2)
    centred = x - x.reduce("MEAN", [2], keep=True)
    squares = centred * centred
    return [squares, centred * (squares.reduce("MEAN", [2], keep=True) + 0.01).op("RSQRT")]


MISREAD = {
    "top one": top_one,
    "running sum": running_sum,
    "scalar variable": scalar_variable,
    "sizes from data": sizes_from_data,
    "step of a norm": step_of_a_norm,
    "spare channels": lambda net: ((y := [1.0, 2.0] / net.input(3, 2)) + y).dense(),
    "infinite constant": lambda net: (
        net.input(1, 2, 2, 4).pad([[0, 0], [1, 1], [0, 0], [0, 0]], -np.inf).relu()
    ),
    "padded batch": lambda net: net.input(1, 2, 2, 4).tanh().pad([[1, 1], [0, 0], [0, 0], [0, 0]]),
    "padded with ones": lambda net: (
        net.input(1, 4, 4, 4).pad([[0, 0], [1, 1], [1, 1], [0, 0]], 1).conv(padding=VALID)
    ),
    "decoded constant": lambda net: (
        net.input(4, 4)
        * net.constant(np.arange(16).reshape(4, 4), "int8", scale=[0.1], zero_point=0).dequantize()
    ),
    "channels from a constant": lambda net: (
        net.random(1, 1, 1, 3) + net.input(1, 2).dense(1, bias=False).reshape(1, 1, 1, 1)
    ),
    "step of a layer": lambda net: [y := net.input(4, 6).dense(2), (y * [2.0, 3.0]).tanh()],
    "one tensor twice": lambda net: (x := net.input(1, 4, 4).tanh()) @ x,
}


@pytest.mark.parametrize("name", MISREAD)
def test_what_the_accelerator_gets_wrong_is_hidden_from_it(name, tmp_path):
    sample = Sample(tmp_path, MISREAD[name])
    assert on_gpu(sample)["partitions"]["clusters"]
    with pytest.raises((AssertionError, RuntimeFailure)):
        on_gpu(sample, "--disable-pass", "fence-off-gpu")


def strided_pointwise(net):
    weights = net.constant(
        net.rng.integers(-127, 128, (8, 1, 1, 4)), "int8", scale=[0.01], zero_point=0
    )
    return net.input(1, 6, 5, 4).conv(8, size=1, stride=2, weights=weights)


def steep_leak(net):
    return net.input(2, 4).op("LEAKY_RELU", table=options("LeakyRelu", alpha=1.5))


def padded_pool(name):
    return lambda net: net.input(1, 4, 4, 4).pad([[0, 0], [2, 1], [2, 1], [0, 0]]).pool(name)


def upsampled(net):
    operands = [np.int32([1, 10, 8, 2]), net.random(2, 3, 3, 4), net.input(1, 5, 4, 4)]
    table = options("TransposeConv", strideH=2, strideW=2)
    return net.op("TRANSPOSE_CONV", operands, net.value([1, 10, 8, 2]), table)


def quantized_difference(net):
    return (net.input(1, 5, 4).quantize() - net.input(1, 4).quantize()).dequantize()


def swapped_halves(net):
    return concat(net.input(1, 3, 3, 8).split(3, 2)[::-1], 3)


@pytest.mark.parametrize(
    ("build", "rewrite"),
    [
        (strided_pointwise, "subsample-first"),
        (steep_leak, "spell-out-leak"),
        (padded_pool("AVERAGE_POOL_2D"), "separate-padding"),
        (padded_pool("MAX_POOL_2D"), "separate-padding"),
        (upsampled, "crop-afterwards"),
        (quantized_difference, "align-ranks"),
        (swapped_halves, "split-as-slices"),
    ],
)
def test_other_forms_stay_on_the_gpu(build, rewrite, tmp_path):
    sample = Sample(tmp_path, build)
    report = on_gpu(sample)
    assert rewrite in report["rewrites"]
    assert report["partitions"]["left_out"] == []
    with pytest.raises((AssertionError, RuntimeFailure)):
        on_gpu(sample, "--disable-pass", rewrite, *UNGUARDED)


@pytest.mark.parametrize(("word", "rank"), [("float32", None), ("qint8", None), ("float32", 5)])
def test_rewritten_ops_give_the_same_results(word, rank, tmp_path):
    names = [name for name in stateless_ops(word) if name != "SPARSE_TO_DENSE"]  # At most 4 axes.
    ops = OpCollection(tmp_path, names, word, rank=rank)
    result, report = convert_with_report(
        ops.path, "--target", "gpu", "--no-optimize", "--no-verify"
    )
    assert len(report["rewrites"]) > 10
    ops.assert_matches(run(result, ops.inputs, kernels="reference"))


@pytest.mark.parametrize("seed", range(10))
def test_random_graphs_give_the_same_results(seed, tmp_path):
    sample = Sample(tmp_path, lambda net: Generator(net).build(), seed)
    for_gpu(sample, *sample.fixed_shapes)


def test_rank_five_and_broadcasts_disappear(tmp_path):
    def build(net):
        x = net.input(1, 4, 4, 6).reshape(1, 4, 4, 2, 3).transpose(0, 1, 2, 4, 3).tanh()
        spread = net.input(1, 6).op("BROADCAST_TO", [1, 4, 4, 6], shape=[1, 4, 4, 6])
        return [x.tile(1, 1, 1, 1, 2).reshape(1, 4, 4, 12), spread]

    result, report = for_gpu(Sample(tmp_path, build))
    assert max(len(tensor.shape) for tensor in read_model(result).subgraphs[0].tensors) == 4
    assert "BROADCAST_TO" not in op_counts(result)
    assert (report["partitions"]["left_out"], report["warnings"]) == ([], [])


def test_forms_that_the_delegate_would_misread_are_avoided(tmp_path):
    def build(net):
        x, row = net.input(1, 3, 4), net.input(4)
        scores = x.op("BATCH_MATMUL", x, shape=[1, 3, 3], table=options("BatchMatMul", adjY=True))
        return [scores, x * row, x.pad([[0, 0], [1, 1], [0, 0]])]

    result, report = for_gpu(Sample(tmp_path, build))
    graph = read_model(result).subgraphs[0]
    ranks = {}
    for op in graph.operators:
        assert not getattr(op.builtinOptions, "adjY", False)
        ranks[type(op.builtinOptions).__name__] = [len(graph.tensors[i].shape) for i in op.inputs]
    assert ranks["MulOptionsT"] == [3, 3]
    assert ranks["PadOptionsT"] == [4, 2]
    assert report["partitions"]["left_out"] == []


def test_what_costs_speed_is_warned_of(tmp_path):
    def build(net):
        x = net.input(7, 4).tanh().op("CUMSUM", np.int32(1), table=options("Cumsum"))
        return x.tanh()

    _, report = for_gpu(Sample(tmp_path, build))
    assert [op["op"] for op in report["partitions"]["left_out"]] == ["CUMSUM"]
    open_sizes, clusters = report["warnings"]
    assert "--input-tensor" in open_sizes
    assert "max_delegated_partitions" in clusters


def test_half_weights_go_with_their_reader(tmp_path):
    def build(net):
        table, weights = (net.constant(np.eye(40) * n, "float16").dequantize() for n in (1, 2))
        return net.input(40, 40).op("ATAN2", table).dense(40, weights=weights)

    _, report = for_gpu(Sample(tmp_path, build))
    assert [op["op"] for op in report["partitions"]["left_out"]] == ["DEQUANTIZE", "ATAN2"]
    assert len(report["partitions"]["clusters"]) == 1
