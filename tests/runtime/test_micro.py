"""Files for microcontrollers, on the real Micro interpreter."""

import re

import numpy as np
import pytest
from harness import ROOT, assert_close, graphkiln, read_model, refusal, run
from optimize.nets import Net
from optimize.random_graphs import Generator, QuantizedGenerator
from runtime.arenas import run_in_reported_arena
from runtime.models import OpCollection, Sample, convert_with_report, stateless_ops
from runtimes import Micro
from tflite_builder import Model, options

MICRO = "--target", "micro"
FASHION = ROOT / "examples/fashion"


def run_on_micro(source, inputs, *flags):
    """Returns the outputs by name, and the report, whose arena must be the interpreter's."""
    result, report = convert_with_report(source, *MICRO, *flags)
    assert report["memory"]["flash_bytes"] == result.stat().st_size
    return run_in_reported_arena(result, report, inputs), report


def checked_arena(sample, *flags):
    outputs, report = run_on_micro(sample.path, sample.inputs, "--memory-plan", *flags)
    for name, value in outputs.items():
        assert_close(value, sample.outputs[name], atol=1e-4 if value.dtype.kind == "f" else 0)
    return report["memory"]["arena_bytes"]


@pytest.mark.parametrize(
    ("word", "least"), [("float32", 75), ("qint8", 55), ("qint16", 40), ("int32", 25)]
)
def test_every_op_runs_right_or_is_refused(word, least, tmp_path):
    names, flags = stateless_ops(word), ("--no-optimize", "--no-verify")
    every = OpCollection(tmp_path, names, word).path
    message = graphkiln(
        "convert", every, "-o", tmp_path / "all", *MICRO, *flags, expect=None
    ).stderr
    names = [name for name in names if name not in re.findall(r"^ *'(\w+)': ", message, re.M)]
    assert len(names) >= least
    ops = OpCollection(tmp_path, names, word)
    # LiteRT's 16-bit kernels for these interpolate in a table, and are the less exact.
    coarse = ("EXP", "GELU", "LOG", "RESIZE_BILINEAR", "RSQRT") if word == "qint16" else ()
    ops.assert_matches(run_on_micro(ops.path, ops.inputs, *flags)[0], except_for=coarse)


@pytest.mark.parametrize("generator", [Generator, QuantizedGenerator])
@pytest.mark.parametrize("seed", range(12))
def test_random_graphs_survive_the_plan(generator, seed, tmp_path):
    sample = Sample(tmp_path, lambda net: generator(net).build(), seed)
    planned = checked_arena(sample, *sample.fixed_shapes)
    outputs, report = run_on_micro(sample.path, sample.inputs, *sample.fixed_shapes)
    for name, value in outputs.items():
        assert_close(value, sample.outputs[name], atol=1e-4 if value.dtype.kind == "f" else 0)
    assert planned <= report["memory"]["arena_bytes"]


def test_ops_write_over_operands_that_nothing_else_reads(tmp_path):
    def chain(net):
        return (net.input(1, 256).tanh() + 1).reshape(16, 16).tanh()

    def residual(net):
        x = net.input(1, 256)
        return x.tanh() + x

    assert checked_arena(Sample(tmp_path, chain)) == 1024
    assert checked_arena(Sample(tmp_path, residual)) == 2048


def test_ops_are_ordered_for_the_lowest_peak(tmp_path):
    def build(net):
        x = net.input(1, 4)
        wide = [x.dense(256, bias=False) for _ in range(4)]
        return [part.tanh().dense(4) for part in wide]

    sample = Sample(tmp_path, build)
    assert checked_arena(sample, "--disable-pass", "order-for-memory") > 4096
    assert checked_arena(sample) < 1200


def test_loops_and_branches_share_the_arena(tmp_path):
    def build(net):
        x, count = net.input(1, 64), net.input(1)
        net.inputs["x1"] = np.float32([-2.5])

        def is_negative(value):
            return value.net.op("LESS", [value, np.float32(0)], value.net.value([1], "bool"))

        loop = options("While")
        loop.condSubgraphIndex = net.subgraph(lambda _, i: is_negative(i), [x, count])
        loop.bodySubgraphIndex = net.subgraph(lambda y, i: [y.dense(64).tanh(), i + 1], [x, count])
        y, _ = net.op("WHILE", [x.tanh(), count], [x.like(), count.like()], loop)
        shared = net.subgraph(lambda z: z.dense(64), [x])
        branch = options("If", thenSubgraphIndex=shared, elseSubgraphIndex=shared)
        for _ in range(2):
            y = net.op("IF", [is_negative(count), y.tanh()], x.like(), branch) * y
        return y + x

    checked_arena(Sample(tmp_path, build))


def test_a_quantised_model_with_an_open_batch(tmp_path):
    data = np.load(FASHION / "evaluation.npz")
    flags = "--quantize", "int8", "--calibration", FASHION / "calibration.npz"
    result = tmp_path / "model.tflite"
    graphkiln("convert", FASHION / "saved_model", "-o", result, *MICRO, *flags)
    micro, name = Micro(result), read_model(result).signatureDefs[0].inputs[0].name.decode()
    for image in np.float32(data["x"][:10, None]):
        (expected,) = run(result, {name: image}, kernels="reference").values()
        assert_close(micro.run([image])[0], expected)


def test_open_sizes_other_than_the_batch_are_refused(tmp_path):
    sample = Sample(tmp_path, lambda net: net.input(1, 7).tanh())
    assert "--input-tensor" in refusal(sample.path, tmp_path / "no.tflite", *MICRO)
    checked_arena(sample, *sample.fixed_shapes)


def test_an_open_batch_that_cannot_be_one_is_refused(tmp_path):
    model = Model()
    graph = model.graph("serving_default")
    parts = [graph.input("x", [-1, 3]), graph.input("past", [2, 3])]
    table = options("Concatenation", axis=1)
    graph.output("y", graph.op("CONCATENATION", parts, graph.tensor([2, 6]), table))
    source = model.save(tmp_path / "source.tflite")
    assert "with a batch of 1" in refusal(source, tmp_path / "no.tflite", *MICRO)
    ones = np.ones((2, 3), np.float32)
    run_on_micro(source, {"x": ones, "past": ones}, "--input-tensor", "x=2,3")


def test_several_signatures_are_refused(tmp_path):
    model = Model()
    for name in ("first", "second"):
        net = Net(model, name)
        net.finish(net.input(4).tanh())
    source = model.save(tmp_path / "source.tflite")
    assert "choose one with --signature" in refusal(source, tmp_path / "no.tflite", *MICRO)
    run_on_micro(source, {"x0": np.zeros(4, np.float32)}, "--signature", "second")
