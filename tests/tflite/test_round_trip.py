"""What a .tflite file computes, and how it stores its tensors, survives a conversion."""

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from harness import assert_close, call, convert, graphkiln, load, read_model, run
from small_models import (
    accumulator,
    densified_matrix,
    doubling_loop,
    perceptron,
    sparse_matrix,
    unary,
)
from tflite_builder import Model, options

RANDOM = np.random.default_rng(1)
X = {"x": RANDOM.standard_normal((1, 64), np.float32)}


@pytest.fixture
def round_trip(tmp_path):
    """Converts, and checks that LiteRT and `graphkiln run` give what the source gives."""

    def check(model, inputs, *flags, kernels="builtin", atol=1e-5):
        source = model.save(tmp_path / "source.tflite")
        result = convert(source, tmp_path / "result.tflite", *flags)
        expected = run(source, inputs, kernels=kernels)
        np.savez(tmp_path / "in.npz", **inputs)
        graphkiln("run", result, "--data", tmp_path / "in.npz", "-o", tmp_path / "out.npz")
        for name, value in run(result, inputs, kernels=kernels).items():
            assert_close(value, expected[name], label=name)
            assert_close(np.load(tmp_path / "out.npz")[name], expected[name], atol=atol, label=name)
        return read_model(result)

    return check


def dense(make_weights, version):
    model = Model()
    graph = model.graph("serving_default")
    inputs = [graph.input("x", [1, 64]), make_weights(graph), np.zeros(4, np.float32)]
    table = options("FullyConnected")
    graph.output(
        "y", graph.op("FULLY_CONNECTED", inputs, graph.tensor([1, 4]), table, version=version)
    )
    return model


def weights_of(model):
    graph = model.subgraphs[0]
    tensor = graph.tensors[graph.operators[-1].inputs[1]]
    return tensor, model.buffers[tensor.buffer].data


def test_int4_weights_stay_packed(round_trip):
    values, scales = RANDOM.integers(-7, 8, (4, 64)), np.float32([0.01, 0.02, 0.03, 0.04])
    model = dense(lambda graph: graph.constant(values, "int4", scale=scales), 12)
    # The runtime rounds the activations to eight bits.
    tensor, data = weights_of(round_trip(model, X, atol=0.03))
    assert tensor.type == schema.TensorType.INT4
    assert tensor.quantization.scale.tolist() == scales.tolist()
    assert data.tobytes() == weights_of(model.table)[1].tobytes()


def test_blockwise_scales(round_trip):
    values, scales = RANDOM.integers(-7, 8, (4, 64)), np.float16(RANDOM.uniform(0.01, 0.04, (4, 2)))
    model = dense(lambda graph: graph.constant(values, "int4", block_scales=scales), 12)
    result = round_trip(model, X, kernels="xnnpack", atol=0.03)
    blocks = weights_of(result)[0].quantization.details
    stored = result.buffers[result.subgraphs[0].tensors[blocks.scales].buffer].data
    assert (blocks.blockSize, blocks.zeroPoints, stored.tobytes()) == (32, -1, scales.tobytes())


@pytest.mark.parametrize("weights", [sparse_matrix, densified_matrix])
def test_sparse_weights_stay_sparse(round_trip, weights):
    result = round_trip(dense(weights, 8), X)
    [tensor] = [tensor for tensor in result.subgraphs[0].tensors if tensor.sparsity]
    assert len(result.buffers[tensor.buffer].data) == 5 * 4
    assert tensor.sparsity.dimMetadata[1].arrayIndices.values.tolist() == [0, 63, 7, 1, 2]


def test_string_constants(round_trip):
    model = Model()
    graph = model.graph("serving_default")
    inputs = [graph.constant(np.array(["", "größe", "b"])), graph.input("i", [3], "int32")]
    graph.output("y", graph.op("GATHER", inputs, graph.tensor([3], "string"), options("Gather")))
    round_trip(model, {"i": np.int32([1, 0, 2])})


def test_dynamic_sizes_stay_dynamic(round_trip):
    result = round_trip(perceptron(batch=-1), {"x": np.ones((5, 4), np.float32)})
    graph = result.subgraphs[0]
    assert graph.tensors[graph.outputs[0]].shapeSignature.tolist() == [-1, 3]


def test_unknown_ranks_stay_unknown(tmp_path):
    model = unary("NEG", shape=None)
    model.table.subgraphs[0].tensors.append(perceptron().table.subgraphs[0].tensors[0])
    result = convert(model.save(tmp_path / "a.tflite"), tmp_path / "b.tflite")
    assert not any(tensor.hasRank for tensor in read_model(result).subgraphs[0].tensors)
    np.save(tmp_path / "x.npy", np.ones((2, 3), np.float32))
    assert "float32[2,3]: -1 -1" in graphkiln("run", result, "--data", tmp_path / "x.npy").stdout


def test_loop(round_trip):
    assert len(round_trip(doubling_loop(), {"x": np.float32([0.75])}).subgraphs) == 3


def test_composite_keeps_its_name_and_attributes(round_trip):
    table = schema.StableHLOCompositeOptionsT()
    table.name, table.decompositionSubgraphIndex, table.version = "test.negate", 1, 3
    table.compositeAttributes = np.uint8([0, 0, 1, 0, 0, 36, 1])
    model = unary("STABLEHLO_COMPOSITE", table=table)
    inner = model.graph()
    inner.output("y", inner.op("NEG", [inner.input("x", [1, 4])], inner.tensor([1, 4])))
    [op] = round_trip(model, {"x": X["x"][:, :4]}).subgraphs[0].operators
    kept = op.builtinOptions2
    assert (kept.name, kept.version) == (b"test.negate", 3)
    assert kept.compositeAttributes.tolist() == table.compositeAttributes.tolist()


def test_signatures_share_a_variable(tmp_path):
    interpreter = load(convert(accumulator().save(tmp_path / "a.tflite"), tmp_path / "b.tflite"))
    assert call(interpreter, {"x": [1, 2]}, "add")["total"].tolist() == [2, 3]
    assert call(interpreter, {"x": [1, 2]}, "add")["total"].tolist() == [3, 5]
    assert call(interpreter, {"k": 10}, "peek")["y"].tolist() == [30, 50]


def test_variable_tensor_keeps_its_state(tmp_path):
    model = Model()
    graph = model.graph("serving_default")
    inputs = [graph.input("x", [1, 1]), [[1.0]], [[0.5]], [0.0], graph.tensor([1, 1], state=True)]
    graph.output("y", graph.op("RNN", inputs, graph.tensor([1, 1]), options("RNN")))
    interpreter = load(convert(model.save(tmp_path / "a.tflite"), tmp_path / "b.tflite"))
    assert [call(interpreter, {"x": [[4]]})["y"].item() for _ in range(3)] == [4, 6, 7]


def test_a_second_conversion_changes_nothing(tmp_path):
    once = convert(accumulator().save(tmp_path / "a.tflite"), tmp_path / "b.tflite")
    assert convert(once, tmp_path / "c.tflite").read_bytes() == once.read_bytes()


def test_equal_weights_share_an_aligned_buffer(tmp_path):
    matrix = RANDOM.standard_normal((7, 7), np.float32)
    source = perceptron([matrix, matrix.copy()]).save(tmp_path / "a.tflite")
    content = convert(source, tmp_path / "b.tflite").read_bytes()
    assert content.count(matrix.tobytes()) == 1
    assert content.index(matrix.tobytes()) % 16 == 0
