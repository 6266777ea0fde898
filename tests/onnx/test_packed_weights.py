"""Integer weights stay packed, and layers that round their inputs become hybrid ops."""

import json

import harness
import numpy as np
import onnx_graphs
import pytest
from onnx import TensorProto, helper
from onnx_graphs import Graph, both_shapes, combinations

MS = "com.microsoft."


def integers(graph, dtype, *shape):
    limits = np.iinfo(dtype)
    return graph.random.integers(limits.min, limits.max, shape, dtype, endpoint=True)


def nibbles(graph, kind, *shape):
    content = integers(graph, np.uint8, (np.prod(shape) + 1) // 2).tobytes()
    return helper.make_tensor("", kind, shape, content, raw=True)


def n_bits(graph, x, size=(64, 48), bits=4, block_size=32, points=None, fed=False, **attributes):
    depth, channels = size
    blocks = -(-depth // block_size)
    operands = [
        integers(graph, np.uint8, channels, blocks, block_size * bits // 8),
        graph.normal(channels * blocks) / 2**bits,
    ]
    if points == "packed":
        operands.append(integers(graph, np.uint8, channels * -(-blocks * bits // 8)))
    elif points == "float":
        operands.append(graph.normal(channels * blocks) + 8)
    operands = [graph.feed(each, fixed=range(3)) if fed else each for each in operands]
    operands += [None] * (4 - len(operands)) + [graph.normal(channels)]
    attributes |= {"K": depth, "N": channels, "bits": bits, "block_size": block_size}
    return graph.op(MS + "MatMulNBits", x, *operands, **attributes)


def converted(graph, folder, *flags):
    result = folder / "model.tflite"
    model = onnx_graphs.saved(graph.model(), folder)
    return result, json.loads(
        harness.graphkiln("convert", model, "-o", result, "--json", *flags).stdout
    )


def assert_near(graph, result):
    """Both sides round their inputs to 8 bits, each in its own way."""
    for name, expected in onnx_graphs.reference(graph.model(), graph.inputs).items():
        for kernels in ("xnnpack", "builtin"):
            actual = harness.run(result, graph.inputs, kernels=kernels)[name]
            assert np.linalg.norm(actual - expected) < 0.02 * np.linalg.norm(expected), name


def dynamic_layer(graph, op, x, weights, channels=(), point=0, **attributes):
    steps, scale, zero = graph.op("DynamicQuantizeLinear", x, outputs=3)
    sums = graph.op(op, steps, weights, zero, np.full(channels, point, weights.dtype), **attributes)
    scales = graph.op("Mul", scale, np.float32(graph.random.uniform(0.001, 0.002, channels)))
    return graph.op("Mul", graph.op("Cast", sums, to=TensorProto.FLOAT), scales)


@both_shapes
def test_n_bits_are_exact(tmp_path, dynamic):
    graph = Graph(dynamic=dynamic)
    for size in ((64, 48), (40, 40), (8, 3)):
        x = graph.input(2, 3, size[0])
        for case in combinations(bits=[2, 4, 8], points=[None, "packed"], fed=[False, True]):
            n_bits(graph, x, size, block_size=16, **case)
        n_bits(graph, x, size, points="float")
    graph.check(tmp_path, atol=1e-4)


@pytest.mark.parametrize("points", [None, "packed"])
@pytest.mark.parametrize("level", [0, 4])
def test_n_bits_stay_packed(tmp_path, level, points):
    graph = Graph()
    y = n_bits(graph, graph.input(1, 5, 250), (250, 256), points=points, accuracy_level=level)
    graph.op("Relu", y)
    result, report = converted(graph, tmp_path)
    assert result.stat().st_size < 0.9 * 256 * 256
    assert_near(graph, result)
    if level == 4:
        assert report["ops"].keys() >= {"FULLY_CONNECTED"} and "DEQUANTIZE" not in report["ops"]
        assert not report["partitions"]["left_out"]


@pytest.mark.parametrize(
    "flags",
    [["--no-optimize"], ["--runtime", "2.14"], ["--target", "micro"], ["--quantize", "dynamic"]],
    ids=str,
)
def test_packed_layers_under_other_flags(tmp_path, flags):
    graph = Graph()
    x = graph.input(2, 64)
    for level in (0, 4):
        n_bits(graph, x, points="packed", accuracy_level=level)
    dynamic_layer(graph, "MatMulInteger", x, integers(graph, np.uint8, 64, 32), [32], 120)
    assert_near(graph, converted(graph, tmp_path, *flags)[0])


@pytest.mark.parametrize("kind", [TensorProto.INT4, TensorProto.UINT4, TensorProto.INT8])
def test_dequantized_weights_stay_packed(tmp_path, kind):
    graph = Graph(opset=21)
    x, is_wide = graph.input(3, 250), kind == TensorProto.INT8

    def numbers(*shape):
        return integers(graph, np.int8, *shape) if is_wide else nibbles(graph, kind, *shape)

    for shape, options in (([8, 128], {"axis": 0, "block_size": 32}), ([128], {"axis": 1})):
        for points in (None, numbers(*shape)):
            scales = np.abs(graph.normal(*shape)) / 100
            weights = graph.op("DequantizeLinear", numbers(250, 128), scales, points, **options)
            graph.op("MatMul", x, weights)
    result = graph.check(tmp_path, atol=1e-4)
    assert result.stat().st_size < (1.25 if is_wide else 0.75) * 4 * 250 * 128


def test_the_quantiser_takes_weights_in_blocks(tmp_path):
    graph = Graph()
    n_bits(graph, graph.input(5, 256), (256, 256), points="packed")
    result, report = converted(graph, tmp_path, "--quantize", "dynamic")
    assert report["ops"]["FULLY_CONNECTED"] == 1 and result.stat().st_size < 1.2 * 256 * 256
    assert_near(graph, result)


def test_codes_of_four_bits(tmp_path):
    graph = Graph()
    for depth, channels in ((256, 256), (7, 5)):
        for kind in (0, 1):
            count = depth * channels
            operands = integers(graph, np.uint8, -(-count // 2)), graph.normal(-(-count // 32))
            options = {"K": depth, "N": channels, "block_size": 32, "quant_type": kind}
            graph.op(MS + "MatMulBnb4", graph.input(3, depth), *operands, **options)
    assert graph.check(tmp_path, atol=1e-4).stat().st_size < 0.8 * 2 * 256 * 256


def test_rows_of_a_packed_table(tmp_path):
    graph = Graph(opset=21)
    ids = graph.feed(np.int64([[3, -1], [0, 3]]))
    for has_points in (False, True):
        cases = [
            (nibbles(graph, kind, 200, 40), nibbles(graph, kind, 200, 3), 4, 3)
            for kind in (TensorProto.INT4, TensorProto.UINT4)
        ]
        for bits in (4, 8):
            table, points = (integers(graph, np.uint8, 200, n * bits // 8) for n in (32, 2))
            cases.append((table, points, bits, 2))
        for table, points, bits, blocks in cases:
            operands = table, ids, graph.normal(200, blocks), points if has_points else None
            graph.op(MS + "GatherBlockQuantized", *operands, block_size=16, bits=bits)
    assert graph.check(tmp_path).stat().st_size < 8 * 200 * 48


@both_shapes
def test_dynamic_quantisation_becomes_hybrid(tmp_path, dynamic):
    graph = Graph(dynamic=dynamic)
    x = graph.input(2, 5, 64, fixed=[2])
    for dtype, point in ((np.int8, 0), (np.uint8, 128), (np.uint8, 100)):
        for channels in ((), [32]):
            y = dynamic_layer(
                graph, "MatMulInteger", x, integers(graph, dtype, 64, 32), channels, point
            )
            graph.op("Relu", graph.op("Add", y, graph.normal(32)))
    weights, scales = integers(graph, np.int8, 64, 32), np.float32([0.01])
    graph.op(MS + "DynamicQuantizeMatMul", x, weights, scales, None, graph.normal(32))
    steps, scale, zero = graph.op("DynamicQuantizeLinear", x, outputs=3)
    graph.op(MS + "MatMulIntegerToFloat", steps, weights, scale, scales, zero)
    result, report = converted(graph, tmp_path)
    assert not report["ops"].keys() & {"DEQUANTIZE", "CAST", "REDUCE_MAX", "RELU"}
    assert dynamic or not report["partitions"]["left_out"]
    assert_near(graph, result)


def test_dynamic_convolutions(tmp_path):
    graph = Graph()
    x = graph.input(1, 16, 6, 6)
    for point, groups in ((128, 1), (100, 1), (128, 2)):
        weights = integers(graph, np.uint8, 16, 16 // groups, 3, 3)
        dynamic_layer(graph, "ConvInteger", x, weights, point=point, group=groups, pads=[1] * 4)
    result, report = converted(graph, tmp_path)
    assert (report["ops"]["CONV_2D"], report["ops"]["DEQUANTIZE"]) == (3, 2)
    assert_near(graph, result)


def test_small_or_cut_layers_stay_exact(tmp_path):
    graph = Graph()
    dynamic_layer(
        graph, "MatMulInteger", graph.input(2, 8), integers(graph, np.uint8, 8, 4), point=9
    )
    graph.check(tmp_path)
    graph = Graph()
    dynamic_layer(graph, "MatMulInteger", graph.input(2, 64), integers(graph, np.int8, 64, 32))
    sums = graph.nodes[1].output[0]
    _, report = converted(graph, tmp_path, "--input-tensor", f"{sums}=2,32")
    assert "FULLY_CONNECTED" not in report["ops"]


def test_integer_products_of_open_length(tmp_path):
    graph = Graph(dynamic=True)
    for left, right in (((3, 1000), (1000, 4)), ((2, 3, 256), (2, 256, 4)), ((5,), (5, 2))):
        a, b = (graph.feed(integers(graph, np.uint8, *shape) | 128) for shape in (left, right))
        points = graph.feed(np.uint8([3])), graph.feed(np.uint8([1]))
        graph.op("MatMulInteger", a, b, *points)
    graph.check(tmp_path)


def test_an_integer_layer_keeps_its_four_bits(tmp_path):
    graph, grid = Graph(opset=21), (np.float32(0.04), np.int8(0))

    def rounded(x):
        return graph.op("DequantizeLinear", graph.op("QuantizeLinear", x, *grid), *grid)

    scales = np.float32(graph.random.uniform(0.01, 0.02, 128))
    weights = graph.op("DequantizeLinear", nibbles(graph, TensorProto.INT4, 256, 128), scales)
    rounded(graph.op("MatMul", rounded(graph.input(3, 256)), weights))
    result = graph.check(tmp_path, atol=0.041, flags=["--integer-only"])
    assert result.stat().st_size < 0.7 * 256 * 128
    for flags in (["--runtime", "2.14"], ["--target", "micro"]):
        graph.check(tmp_path, atol=0.041, flags=["--integer-only", *flags])
