"""Files as litert-torch and ai-edge-quantizer write them."""

import numpy as np
import pytest
from harness import assert_close, convert, op_counts, read_model, refusal, run
from tflite_builder import Model, options

RNG = np.random.default_rng(0)
FLAGS = [[], ["--no-optimize"], ["--target", "gpu"], ["--quantize", "fp16"]]
FLAGS += [["--quantize", "int8", "--calibration", "data.npz"]]


def region(model, name):
    """Without an op, it gives its second argument."""
    graph = model.graph()
    old, new = graph.input("old", []), graph.input("new", [])
    table = options("Add") if name == "ADD" else None
    graph.output("y", graph.op(name, [old, new], graph.tensor([]), table) if name else new)
    return graph.index


def scatter(graph, x, body):
    table = options(
        "StablehloScatter",
        updateWindowDims=[1],
        insertedWindowDims=[0],
        scatterDimsToOperandDims=[0],
        indexVectorDim=1,
        updateComputationSubgraphIndex=region(graph.model, body),
    )
    operands = [x, [[2], [0]], np.float32(RNG.normal(size=[2, 32]))]
    return graph.op("STABLEHLO_SCATTER", operands, graph.tensor([4, 32]), table)


def reduce_window(graph, x, body):
    table = options(
        "StablehloReduceWindow",
        windowDimensions=[2, 1],
        windowStrides=[1, 1],
        baseDilations=[1, 1],
        windowDilations=[1, 1],
        padding=[1, 0, 0, 0],
        bodySubgraphIndex=region(graph.model, body),
    )
    return graph.op("STABLEHLO_REDUCE_WINDOW", [x, np.float32(0)], graph.tensor([4, 32]), table)


def composite(graph, x, body):
    inner = graph.model.graph()
    value = inner.input("x", [4, 32])
    inner.output("y", inner.op(body, [value], inner.tensor([4, 32])) if body else value)
    table = options("StableHLOComposite", name="odml.other", decompositionSubgraphIndex=inner.index)
    table.compositeAttributes = np.uint8([0, 0, 1, 0, 0, 36, 1])
    return graph.op("STABLEHLO_COMPOSITE", [x], graph.tensor([4, 32]), table)


@pytest.mark.parametrize("flags", FLAGS, ids=" ".join)
@pytest.mark.parametrize(
    ("build", "body"),
    [
        (scatter, None),
        (scatter, "STABLEHLO_ADD"),
        (reduce_window, "STABLEHLO_MAXIMUM"),
        (reduce_window, "ADD"),
        (composite, "TANH"),
        (composite, None),
    ],
)
def test_ops_with_subgraphs(build, body, flags, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = Model()
    graph = model.graph("serving_default")
    x = graph.op("TANH", [graph.input("x", [4, 32])], graph.tensor([4, 32]))
    graph.output("y", graph.op("TANH", [build(graph, x, body)], graph.tensor([4, 32])))
    source, inputs = model.save("source.tflite"), {"x": np.float32(RNG.normal(size=[4, 32]))}
    np.savez("data.npz", **inputs)
    if "--calibration" in flags and build is not composite:
        assert "STABLEHLO" in refusal(source, "result.tflite", *flags)
        return
    result = convert(source, "result.tflite", *flags)
    tolerance = 0.05 if "--quantize" in flags else 1e-5
    assert_close(run(result, inputs)["y"], run(source, inputs)["y"], atol=tolerance)


@pytest.mark.parametrize("flags", [[], ["--runtime", "2.14"]], ids=" ".join)
def test_signatures_share_blockwise_weights(flags, tmp_path):
    stored = np.int8(RNG.integers(-8, 8, [256, 256]))
    scales, model, buffers = RNG.uniform(0.01, 0.1, [256, 8]), Model(), []
    for name, rows in (("prefill", 4), ("decode", 1)):
        graph = model.graph(name)
        weights = graph.constant(stored, "int4", block_scales=scales)
        buffers.append(graph.table.tensors[weights].buffer)
        graph.table.tensors[weights].buffer = buffers[0]
        operands = [graph.input("x", [rows, 256]), weights, None]
        y = graph.op(
            "FULLY_CONNECTED", operands, graph.tensor([rows, 256]), options("FullyConnected")
        )
        graph.output("y", y)
    source = model.save(tmp_path / "source.tflite")
    result = convert(source, tmp_path / "result.tflite", *flags)
    assert op_counts(result) == {"FULLY_CONNECTED": 2}
    assert sum(b.data is not None and len(b.data) > 30000 for b in read_model(result).buffers) == 1
    for name, rows in (("prefill", 4), ("decode", 1)):
        inputs = {"x": np.float32(RNG.normal(size=[rows, 256]))}
        assert_close(
            run(result, inputs, name)["y"], run(source, inputs, name)["y"], 0, 0.5 * len(flags)
        )
