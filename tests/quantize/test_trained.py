"""Quantisation-aware models become integer without a flag, on the ranges that they came with."""

import harness
import numpy as np
import onnx
import onnxruntime
import pytest
import tensorflow as tf
from onnxruntime import quantization
from quantize.nets import RUNTIMES, Quantized, normal, run_all, sqnr

SAMPLES = {"x": normal(1, 16, 8, 8, 3)}
fake = tf.quantization.fake_quant_with_min_max_vars


def weights(seed, *shape):
    """Rounded as TensorFlow's Model Optimization Toolkit does: narrow, and for each channel."""
    values = normal(seed, *shape) / np.float32(np.sqrt(np.prod(shape[:-1])))
    reach = np.abs(values).reshape(-1, shape[-1]).max(0)
    per_channel = tf.quantization.fake_quant_with_min_max_vars_per_channel
    return per_channel(values, -reach, reach, narrow_range=True)


def trained(x):
    x = tf.nn.conv2d(fake(x, -3.0, 4.0), weights(1, 3, 3, 3, 8), 1, "SAME")
    x = tf.nn.batch_normalization(
        x, normal(2, 8) / 4, np.float32(2), normal(3, 8), normal(4, 8), 1e-3
    )
    x = fake(tf.nn.relu(x), 0.0, 5.0)
    kernel = fake(normal(5, 3, 3, 8, 1) / 3, -1.0, 1.0, narrow_range=True)
    y = fake(tf.nn.depthwise_conv2d(x, kernel, [1] * 4, "SAME") + normal(6, 8), -6.0, 7.0)
    x = tf.nn.max_pool2d(fake(x + y, -6.0, 9.0), 2, 2, "VALID")
    x = fake(tf.concat([x, tf.pad(x[:, 1:], [[0, 0], [1, 0], [0, 0], [0, 0]])], -1), -6.0, 9.0)
    x = fake(tf.nn.avg_pool2d(x, 4, 4, "VALID"), -2.0, 5.0)
    return fake(tf.reshape(x, [1, 16]) @ weights(7, 16, 10) + normal(8, 10), -6.0, 10.0)


def saved(function, folder):
    """Returns a SavedModel of the function, and what it gives for the samples."""
    module = tf.Module()
    spec = tf.TensorSpec([1, 8, 8, 3], name="x")
    module.serve = tf.function(
        lambda x: {"y": function(x)}, input_signature=[spec], autograph=False
    )
    tf.saved_model.save(module, str(folder / "model"), signatures=module.serve)
    return folder / "model", np.stack([module.serve(x[np.newaxis])["y"] for x in SAMPLES["x"]])


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return saved(trained, tmp_path_factory.mktemp("trained"))


def assert_within_steps(result, expected, step, count):
    for kernels in RUNTIMES:
        actual = run_all(result.path, SAMPLES, kernels=kernels)["y"]
        assert np.abs(actual - expected).max() <= (count + 0.01) * step


def grid(tensor):
    return pytest.approx(tensor.quantization.scale[0] * 255), tensor.quantization.zeroPoint[0] + 128


@pytest.mark.parametrize("flags", [[], ["--quantize", "int8", "--calibration", SAMPLES]])
def test_fake_quant_ranges_are_kept_exactly(model, tmp_path, flags):
    result = Quantized(model[0], tmp_path, *flags)
    assert result.float_ops == []
    assert harness.op_counts(result.path)["QUANTIZE"] == 1
    ((x, *_, y),), ((*_, logits),) = result.operands("CONV_2D"), result.operands("FULLY_CONNECTED")
    assert [grid(x), grid(y), grid(logits)] == [(7, 109), (5, 0), (16, 96)]
    assert_within_steps(result, model[1], 16 / 255, 1)


@pytest.mark.parametrize("dtype", ["int8", "uint8"])
def test_ports_take_the_trained_ranges(model, tmp_path, dtype):
    result = Quantized(model[0], tmp_path, "--io-type", dtype, "--integer-only")
    interpreter = harness.load(result.path)
    for (port,) in (interpreter.get_input_details(), interpreter.get_output_details()):
        assert port["dtype"] == np.dtype(dtype)
    assert "DEQUANTIZE" not in harness.op_counts(result.path)
    assert_within_steps(result, model[1], 16 / 255, 1)


def test_a_last_softmax_is_rounded_only_for_an_integer_output(tmp_path):
    source, expected = saved(lambda x: tf.nn.softmax(fake(x, -3.0, 4.0)), tmp_path)
    exact = Quantized(source, tmp_path)
    assert exact.float_ops == ["SOFTMAX"]
    assert_within_steps(exact, expected, 1e-6, 1)
    rounded = Quantized(source, tmp_path, "--io-type", "int8")
    assert rounded.types("SOFTMAX") == [["int8", "int8"]]
    assert_within_steps(rounded, expected, 1 / 256, 1)


def test_a_layer_without_ranges_is_named_and_can_be_calibrated(tmp_path):
    source, expected = saved(
        lambda x: tf.matmul(trained(x), normal(0, 10, 4), name="head"), tmp_path
    )
    assert Quantized(source, tmp_path).float_ops == ["FULLY_CONNECTED"]
    assert "head" in harness.refusal(source, tmp_path / "no", "--integer-only")
    result = Quantized(
        source, tmp_path, "--quantize", "int8", "--calibration", SAMPLES, "--integer-only"
    )
    assert sqnr(expected, run_all(result.path, SAMPLES)["y"]) > 30


def test_weights_with_a_lopsided_range_stay_exact(tmp_path):
    def lopsided(x):
        kernel = fake(normal(0, 3, 3, 3, 4) / 2, -0.5, 0.9)
        return fake(tf.nn.conv2d(fake(x, -3.0, 4.0), kernel, 1, "SAME"), -4.0, 4.0)

    source, expected = saved(lopsided, tmp_path)
    result = Quantized(source, tmp_path)
    assert result.types("CONV_2D") == [["uint8", "uint8", "int32", "uint8"]]
    assert_within_steps(result, expected, 8 / 255, 1)


class Batches:
    def __init__(self):
        self.rest = iter(SAMPLES["x"])

    def get_next(self):
        return next(({"x": x[np.newaxis]} for x in self.rest), None)


@pytest.mark.parametrize(
    ("form", "activations", "per_channel"),
    [
        ("QDQ", "QInt8", True),
        ("QDQ", "QUInt8", False),
        ("QDQ", "QInt16", True),
        ("QOperator", "QUInt8", True),
    ],
)
def test_what_onnx_runtime_quantised(tmp_path, form, activations, per_channel):
    graph = onnx.parser.parse_model("""<ir_version: 10, opset_import: ["": 21]>
        net (float[1,8,8,3] x) => (float[1,10] y) {
            first = Transpose <perm = [0,3,1,2]> (x)
            linear = Conv <pads = [1,1,1,1]> (first, stem, stem_bias)
            a = Relu (linear)
            b = Conv <pads = [1,1,1,1], group = 8> (a, depthwise)
            gate = Sigmoid (b)
            swish = Mul (b, gate)
            sum = Add (a, swish)
            pooled = MaxPool <kernel_shape = [2,2], strides = [2,2]> (sum)
            flat = Flatten (pooled)
            y = MatMul (flat, dense)
        }""")
    shapes = {
        "stem": (8, 3, 3, 3),
        "stem_bias": (8,),
        "depthwise": (8, 1, 3, 3),
        "dense": (128, 10),
    }
    for seed, (name, shape) in enumerate(shapes.items()):
        graph.graph.initializer.append(onnx.numpy_helper.from_array(normal(seed, *shape) / 4, name))
    source = tmp_path / "model.onnx"
    quantization.quantize_static(
        graph,
        source,
        Batches(),
        quant_format=quantization.QuantFormat[form],
        activation_type=quantization.QuantType[activations],
        per_channel=per_channel,
        extra_options={"ActivationSymmetric": activations == "QInt16"},
    )
    # Its fused kernels saturate on processors without VNNI.
    plain = onnxruntime.SessionOptions()
    plain.add_session_config_entry("session.x64quantprecision", "1")
    session = onnxruntime.InferenceSession(source, plain)
    expected = np.stack([session.run(None, {"x": x[np.newaxis]})[0] for x in SAMPLES["x"]])

    result = Quantized(source, tmp_path)
    scales = {t.name: onnx.numpy_helper.to_array(t) for t in onnx.load(source).graph.initializer}
    ((*_, y),) = result.operands("FULLY_CONNECTED")
    assert y.quantization.scale == scales["y_scale"]
    layers = [types for kind in ("CONV_2D", "DEPTHWISE_CONV_2D") for types in result.types(kind)]
    assert [types[:2] for types in layers] == [
        ["int16" if "16" in activations else "int8", "int8"]
    ] * 2
    assert result.float_ops == []
    assert_within_steps(result, expected, scales["y_scale"], 3)
