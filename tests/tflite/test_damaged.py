"""A damaged file gives a short error, and never a crash or a half-written result."""

import numpy as np
import pytest
from harness import convert, graphkiln, refusal, run
from small_models import accumulator, doubling_loop, perceptron
from tflite_builder import Model


def first_graph(model):
    return model.table.subgraphs[0]


def weights(model):
    return next(tensor for tensor in first_graph(model).tensors if tensor.buffer)


def first_op(model):
    return first_graph(model).operators[0]


@pytest.mark.parametrize(
    ("part", "field", "value", "message"),
    [
        (first_op, "inputs", [0, 500, -1], "there is no tensor 500"),
        (first_op, "inputs", [0, -2, -1], "there is no tensor -2"),
        (first_op, "inputs", [0] * 9, "it takes 3 inputs, not 9"),
        (first_op, "outputs", [], "it gives 1 output, not 0"),
        (first_op, "outputs", [0], "it overwrites tensor 'x'"),
        (first_op, "opcodeIndex", 7, "there is no operator code 7"),
        (weights, "buffer", 99, "there is no buffer 99"),
        (weights, "shape", [8, 5], "needs 160 bytes, but its buffer has 128"),
        (weights, "shape", [-8, 4], "it has the shape [-8,4]"),
        (weights, "shape", [2**31 - 1] * 3, "over the limit of 1099511627776 elements"),
        (weights, "shape", [1] * 100, "rank 100 is over the limit"),
        (first_graph, "inputs", [0, 0], "listed as an input twice"),
        (first_graph, "outputs", [-1], "there is no tensor -1"),
        (lambda model: model.table, "subgraphs", [], "the model has no subgraph"),
        (lambda model: model.table.signatureDefs[0], "subgraphIndex", 3, "there is no subgraph 3"),
    ],
)
def test_inconsistent_tables(tmp_path, part, field, value, message):
    model = perceptron()
    setattr(part(model), field, value)
    assert message in refusal(model.save(tmp_path / "a.tflite"), tmp_path / "b.tflite")


def test_a_subgraph_that_calls_itself(tmp_path):
    model = doubling_loop()
    first_op(model).builtinOptions.bodySubgraphIndex = 0
    assert "subgraph 0 calls itself" in refusal(model.save(tmp_path / "a"), tmp_path / "b")


def test_a_buffer_beyond_the_end(tmp_path):
    model = perceptron()
    buffer = model.table.buffers[1]
    buffer.data, buffer.offset, buffer.size = None, 2**63, 2**63 + 128
    refusal(model.save(tmp_path / "a.tflite"), tmp_path / "b.tflite")


@pytest.mark.parametrize("shape", [[2], None])
def test_an_op_that_cannot_change_the_type(tmp_path, shape):
    model = Model()
    graph = model.graph("serving_default")
    operands = [graph.input("x", shape), np.float32([0, 0])]
    graph.output("y", graph.op("ADD", operands, graph.tensor(shape, "int32")))
    assert "takes float32 but gives int32" in refusal(model.save(tmp_path / "a"), tmp_path / "b")


def test_a_product_whose_operand_lost_its_scale(tmp_path):
    model = Model()
    graph = model.graph("serving_default")
    operands = [graph.input("a", [2, 3], "int8", scale=0.5), graph.input("b", [3, 2], "int8")]
    product = graph.tensor([2, 2], "int8", scale=0.5)
    graph.output("y", graph.op("BATCH_MATMUL", operands, product))
    done = graphkiln("convert", model.save(tmp_path / "a"), "-o", tmp_path / "b")
    assert "1 BATCH_MATMUL: its operands differ in type" in done.stdout


def test_any_byte_but_zero_is_true(tmp_path):
    model = Model()
    graph = model.graph("serving_default")
    flags = graph.constant(np.uint8([0, 1, 131, 2]).view(bool))
    graph.output("y", graph.op("LOGICAL_NOT", [flags], graph.tensor([4], "bool")))
    result = convert(model.save(tmp_path / "a"), tmp_path / "b")
    assert run(result, {})["y"].tolist() == [True, False, False, False]


def test_truncation(tmp_path):
    content = perceptron().to_bytes()
    for size in [8, 9, 40, len(content) // 2, len(content) - 8]:
        (tmp_path / "a.tflite").write_bytes(content[:size])
        assert "damaged or truncated" in refusal(tmp_path / "a.tflite", tmp_path / "b.tflite")


@pytest.mark.parametrize("make", [perceptron, accumulator, doubling_loop])
def test_changed_bytes(tmp_path, make):
    random = np.random.default_rng(3)
    content = np.frombuffer(make().to_bytes(), np.uint8)
    source, result = tmp_path / "a.tflite", tmp_path / "b.tflite"
    for _ in range(30):
        changed = content.copy()
        changed[random.integers(2, len(content) // 4, 2) * 4] = random.choice([0, 1, 2, 9, 255], 2)
        source.write_bytes(changed.tobytes())
        result.unlink(missing_ok=True)
        done = graphkiln("convert", source, "-o", result, expect=None)
        assert (done.returncode, result.exists()) in [(0, True), (1, False)], done.stderr
        assert "internal error" not in done.stderr
        assert len(done.stderr) < 600
