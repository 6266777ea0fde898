"""Forms that only earlier converters wrote, and that LiteRT still loads."""

import numpy as np
import pytest
from harness import assert_close, convert, load, read_model
from small_models import perceptron, unary
from tflite_builder import Model, options

RANDOM = np.random.default_rng(2)


def invoke(path):
    interpreter = load(path, "builtin")
    interpreter.allocate_tensors()
    for detail in interpreter.get_input_details():
        values = np.arange(np.prod(detail["shape"])).reshape(detail["shape"]) % 7
        interpreter.set_tensor(detail["index"], values.astype(detail["dtype"]))
    interpreter.invoke()
    return [interpreter.get_tensor(detail["index"]) for detail in interpreter.get_output_details()]


def one_byte_opcodes():
    model = perceptron()
    for code in model.table.operatorCodes:
        code.builtinCode = 0
    return model


def nameless_tensors():
    model = perceptron()
    for tensor in model.table.subgraphs[0].tensors:
        tensor.name = None
    return model


def reshape_by_option():
    return unary("RESHAPE", table=options("Reshape", newShape=[2, -1]))


def reshape_to_scalar_by_zero():
    return unary("RESHAPE", [1, 1], table=options("Reshape", newShape=[0]))


def no_options_table():
    model = Model()
    graph = model.graph()
    graph.output("y", graph.op("ADD", [graph.input("x", [2]), [-9.0, 1.0]], graph.tensor([2])))
    return model


def stale_inner_shapes():
    model = perceptron(batch=3)
    for tensor in model.table.subgraphs[0].tensors[1:]:
        tensor.shape = tensor.shape if tensor.buffer else []
    return model


def zero_scale_on_indices():
    model = Model()
    graph = model.graph()
    inputs = [graph.input("x", [2, 3]), graph.constant([1, 0], scale=0)]
    graph.output("y", graph.op("TRANSPOSE", inputs, graph.tensor([3, 2])))
    return model


def depthwise(dtype, x_grid, filter_grid, bias_grid, multiplier):
    model = Model()
    graph = model.graph()
    inputs = [
        graph.input("x", [1, 3, 3, 2], dtype, **x_grid),
        graph.constant(RANDOM.integers(1, 9, (1, 2, 2, 4)), dtype, **filter_grid),
        graph.constant([1, 2, 3, 4], "int32" if bias_grid else dtype, **bias_grid),
    ]
    table = options("DepthwiseConv2D", strideW=1, strideH=1, depthMultiplier=multiplier)
    output = graph.tensor([1, 3, 3, 4], dtype, **x_grid)
    graph.output("y", graph.op("DEPTHWISE_CONV_2D", inputs, output, table))
    return model


def wrong_depth_multiplier():
    return depthwise("float32", {}, {}, {}, multiplier=0)


def asymmetric_bytes():
    grid = {"scale": 0.5, "zero_point": 3}
    return depthwise("uint8", grid, grid, {"scale": 0.25}, multiplier=2)


def joined_scalars():
    model = Model()
    graph = model.graph()
    parts = [graph.constant(np.float32(value)) for value in (3, 4)]
    pair = graph.op("CONCATENATION", parts, graph.tensor([2]), options("Concatenation"))
    graph.output("y", graph.op("ADD", [graph.input("x", [2]), pair], graph.tensor([2])))
    return model


def buffer_longer_than_its_tensor():
    model = no_options_table()
    model.table.buffers[1].data = np.float32([5, 6, 7]).view(np.uint8)
    return model


@pytest.mark.parametrize(
    "make",
    [
        one_byte_opcodes,
        nameless_tensors,
        reshape_by_option,
        reshape_to_scalar_by_zero,
        no_options_table,
        stale_inner_shapes,
        zero_scale_on_indices,
        wrong_depth_multiplier,
        asymmetric_bytes,
        joined_scalars,
        buffer_longer_than_its_tensor,
    ],
)
def test_same_outputs_and_a_signature(tmp_path, make):
    model = make()
    model.table.signatureDefs = model.table.metadata = None
    for tensor in model.table.subgraphs[0].tensors:
        tensor.hasRank = False
    source = model.save(tmp_path / "old.tflite")
    result = convert(source, tmp_path / "new.tflite")
    for actual, expected in zip(invoke(result), invoke(source), strict=True):
        assert_close(actual, expected)
    assert [signature.signatureKey for signature in read_model(result).signatureDefs] == [
        b"serving_default"
    ]
