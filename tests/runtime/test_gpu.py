"""No GPU delegate runs here: forms are read from the file, and results come from the CPU."""

import numpy as np
import pytest
from harness import assert_close, op_counts, read_model, run
from optimize.random_graphs import Generator
from runtime.models import OpCollection, Sample, convert_with_report, stateless_ops
from tflite_builder import options


def for_gpu(sample, *flags):
    result, report = convert_with_report(sample.path, "--target", "gpu", *flags)
    for name, value in run(result, sample.inputs, kernels="builtin").items():
        assert_close(value, sample.outputs[name], atol=1e-4)
    return result, report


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


def test_what_cannot_be_helped_is_warned_of(tmp_path):
    def build(net):
        x = net.input(7, 4).tanh().op("CUMSUM", np.int32(1), table=options("Cumsum"))
        return x.tanh()

    _, report = for_gpu(Sample(tmp_path, build))
    assert [op["op"] for op in report["partitions"]["left_out"]] == ["CUMSUM"]
    misread, open_sizes, clusters = report["warnings"]
    assert "may then fail or give wrong results" in misread
    assert "--input-tensor" in open_sizes
    assert "max_delegated_partitions" in clusters


def test_half_weights_go_with_their_reader(tmp_path):
    def build(net):
        table, weights = (net.constant(np.eye(40) * n, "float16").dequantize() for n in (1, 2))
        return net.input(40, 40).op("ATAN2", table).dense(40, weights=weights)

    _, report = for_gpu(Sample(tmp_path, build))
    assert [op["op"] for op in report["partitions"]["left_out"]] == ["DEQUANTIZE", "ATAN2"]
    assert len(report["partitions"]["clusters"]) == 1
