"""Models from ONNX Runtime's own quantiser."""

import harness
import numpy as np
import onnx
import onnx_graphs
import pytest
from onnx import TensorProto, numpy_helper
from onnx_graphs import Graph
from onnxruntime import quantization
from onnxruntime.quantization import QuantFormat, QuantType

FLOAT32 = harness.schema.TensorType.FLOAT32


class Samples(quantization.CalibrationDataReader):
    def __init__(self, g):
        self.rest = iter([{"x0": g.normal(*g.inputs["x0"].shape)} for _ in range(8)] + [g.inputs])

    def get_next(self):
        return next(self.rest, None)


def classifier():
    g = Graph(18)
    x = g.op("Conv", g.input(1, 3, 12, 12), g.normal(8, 3, 3, 3) / 5, g.normal(8), pads=[1] * 4)
    x = g.op("MaxPool", g.op("Relu", x), kernel_shape=[2, 2], strides=[2, 2])
    depthwise = g.op("Conv", g.op("Pad", x, [0, 0, 1, 1] * 2), g.normal(8, 1, 3, 3) / 3, group=8)
    x = g.op("Add", x, g.op("LeakyRelu", depthwise, alpha=0.1))
    left, right = g.op("Split", x, [4, 4], axis=1, outputs=2)
    x = g.op("Concat", g.op("Mul", left, g.op("Sigmoid", right)), right, axis=1)
    x = g.op("Resize", x, None, [1.0, 1.0, 2.0, 2.0])
    x = g.op("GlobalAveragePool", g.op("AveragePool", x, kernel_shape=[2, 2], strides=[2, 2]))
    x = g.op("Gemm", g.op("Reshape", x, [1, 8]), g.normal(16, 8) / 3, g.normal(16), transB=1)
    g.op("MatMul", x, g.normal(16, 10) / 4)
    return g


def with_shapes(g):
    return onnx.shape_inference.infer_shapes(g.model())


def activation_scales(model):
    weights = {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
    return {float(w) for name, w in weights.items() if name.endswith("_scale") and w.ndim == 0}


@pytest.mark.parametrize("per_channel", [False, True], ids=["per_tensor", "per_channel"])
@pytest.mark.parametrize(
    ("form", "activations", "weights"),
    [
        (QuantFormat.QDQ, QuantType.QInt8, QuantType.QInt8),
        (QuantFormat.QDQ, QuantType.QUInt8, QuantType.QInt8),
        (QuantFormat.QOperator, QuantType.QUInt8, QuantType.QInt8),
        (QuantFormat.QOperator, QuantType.QUInt8, QuantType.QUInt8),
    ],
    ids=str,
)
def test_static_quantisation_gives_integer_ops(form, activations, weights, per_channel, tmp_path):
    g, source = classifier(), tmp_path / "quantised.onnx"
    types = {"activation_type": activations, "weight_type": weights}
    # Without a reduced range, ONNX Runtime's own sums saturate on some processors.
    options = {"quant_format": form, "per_channel": per_channel, "reduce_range": True}
    quantization.quantize_static(with_shapes(g), source, Samples(g), **types, **options)
    model = onnx.load(source)
    (expected,) = onnx_graphs.reference(model, g.inputs).values()
    step = np.ptp(expected) / 255
    result = onnx_graphs.check(model, tmp_path, g.inputs, rtol=0, atol=4 * step)

    graph = harness.read_model(result).subgraphs[0]
    computed = [graph.tensors[index] for op in graph.operators for index in op.outputs]
    floats = [tensor.name for tensor in computed if tensor.type == FLOAT32]
    assert len(floats) == 1, floats
    scales = {float(t.quantization.scale[0]) for t in computed if t.type != FLOAT32}
    assert scales <= activation_scales(model) | {1 / 256}


def test_dynamic_quantisation_is_as_near_to_the_float_model(tmp_path):
    g, source = Graph(18), tmp_path / "quantised.onnx"
    g.op("MatMul", g.input(3, 600), g.normal(600, 200))
    g.op("Conv", g.input(1, 3, 6, 6), g.normal(4, 3, 3, 3), g.normal(4), pads=[1] * 4)
    g.op("Gather", g.normal(20, 8), g.feed(np.int64([3, 19])))
    quantization.quantize_dynamic(with_shapes(g), source, weight_type=QuantType.QUInt8)
    result = onnx_graphs.convert(onnx.load(source), tmp_path)
    assert result.stat().st_size < 1.2 * source.stat().st_size
    theirs = onnx_graphs.reference(source, g.inputs)
    for kernels in ("builtin", "xnnpack"):
        ours = harness.run(result, g.inputs, kernels=kernels)
        for name, exact in onnx_graphs.reference(g.model(), g.inputs).items():
            assert np.linalg.norm(ours[name] - exact) < 1.01 * np.linalg.norm(theirs[name] - exact)


def test_fused_dynamic_products_and_selection(tmp_path):
    g = Graph()
    weights = g.random.integers(256, size=(40, 6), dtype=np.uint8)
    scales, zeros, bias = np.abs(g.normal(6)) / 100, weights[0], g.normal(6)
    stored, others = (
        g.feed(g.random.integers(256, size=(3, 40), dtype=np.uint8)) for _ in range(2)
    )
    g.op("com.microsoft.DynamicQuantizeMatMul", g.input(3, 40), weights, scales, zeros, bias)
    g.op(
        "com.microsoft.MatMulIntegerToFloat",
        stored,
        weights,
        0.02,
        scales,
        np.uint8(9),
        zeros,
        bias,
    )
    grid = 0.25, np.uint8(100)
    g.op(
        "com.microsoft.QLinearWhere",
        g.feed(g.normal(3, 40) > 0),
        stored,
        *grid,
        others,
        *grid,
        *grid,
    )
    g.check(tmp_path)


def test_quantised_ports_keep_their_integers_and_scales(tmp_path):
    g = Graph()
    x = g.feed(g.random.integers(256, size=(2, 8), dtype=np.uint8))
    real = g.op("Relu", g.op("DequantizeLinear", x, 0.5, np.uint8(100)))
    g.op("QuantizeLinear", real, 0.25, np.uint8(3))
    interpreter = harness.load(g.check(tmp_path))
    assert interpreter.get_input_details()[0]["quantization"] == (0.5, 100)
    assert interpreter.get_output_details()[0]["quantization"] == (0.25, 3)


def test_four_bit_weights_in_blocks(tmp_path):
    g = Graph(21)
    values = g.random.integers(-8, 8, 64 * 5)
    weights = g.op("Constant", value=onnx.helper.make_tensor("", TensorProto.INT4, [64, 5], values))
    real = g.op("DequantizeLinear", weights, np.abs(g.normal(4, 5)), axis=0, block_size=16)
    g.op("MatMul", g.input(2, 64), real)
    g.check(tmp_path, atol=1e-4)
