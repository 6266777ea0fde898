"""Ops without an integer kernel, and trained forms, that `--integer-only` takes all the same."""

import harness
import numpy as np
import onnx
import onnxruntime
import pytest
import tensorflow as tf
from isolated import run_on
from quantize.nets import Net, Quantized, normal, quantize, run_all, save, sqnr
from quantize.test_trained import SAMPLES, fake, saved, weights

ONLY = "--integer-only", "--no-repair"


def assert_no_float_ops(result):
    assert result.float_ops == []
    assert harness.op_counts(result.path)["DEQUANTIZE"] == 1


def cast(net, x, dtype="float32"):
    return net.op("CAST", x, dtype=dtype)


@pytest.mark.parametrize("reach", [0.5, 3, 7, 100])
@pytest.mark.parametrize("kind", ["SIN", "COS"])
def test_sines_and_cosines(tmp_path, kind, reach):
    net = Net()
    source = net.returns(y=net.op(kind, net.input("x", [1, 256]))).save(tmp_path)
    angles = {"x": np.float32(np.random.default_rng(0).uniform(-reach, reach, (10, 256)))}
    result = quantize(source, tmp_path, angles, *ONLY, "--target", "micro")
    assert_no_float_ops(result)
    expected = getattr(np, kind.lower())(angles["x"][:1])
    for runtime in ("xnnpack", "2.14", "micro"):
        ((actual,),) = run_on(runtime, result.path, [[angles["x"][:1]]])
        assert np.abs(actual - expected).max() < 0.001 + 0.0002 * reach


def test_angles_that_16_bits_cannot_tell_apart_are_refused(tmp_path):
    net = Net()
    source = net.returns(y=net.op("SIN", net.input("x", [1, 8]), name="wave")).save(tmp_path)
    data = save(tmp_path / "data.npz", x=normal(0, 20, 8) * 5000)
    flags = "--quantize", "int8", "--calibration", data, *ONLY
    assert "'wave' (SIN)" in harness.refusal(source, tmp_path / "no", *flags)


@pytest.mark.parametrize(("target", "runtime"), [("cpu", "xnnpack"), ("micro", "micro")])
def test_a_class_beside_its_score_stays_exact_even_if_no_sample_had_it(tmp_path, target, runtime):
    net = Net()
    x = net.input("x", [1, 80])
    score = net.op("REDUCE_MAX", x, [1], table="Reducer", keepDims=True)
    best = net.op("ARG_MAX", x, np.int32(1), table="ArgMax", dtype="int32", outputType=2)
    y = net.concat([score, net.op("RESHAPE", cast(net, best), [1, 1])])
    flags = np.eye(80, dtype=np.float32) * 0.7
    source = net.returns(y=y).save(tmp_path)
    result = quantize(source, tmp_path, {"x": flags[:10]}, *ONLY, "--target", target)
    assert_no_float_ops(result)
    rows = np.concatenate([y for (y,) in run_on(runtime, result.path, [[x[None]] for x in flags])])
    assert rows[:, 1].tolist() == list(range(80))
    assert rows[:, 0] == pytest.approx(0.7, abs=0.01)


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int32", "int64"])
def test_a_cast_mask(tmp_path, dtype):
    net = Net()
    x = net.mul(net.input("x", [1, 16]), cast(net, net.input("mask", [1, 16], dtype)))
    samples = {"x": normal(0, 40, 16), "mask": (normal(1, 40, 16) > 0).astype(dtype)}
    result = quantize(net.returns(y=net.dense(x, 16, 4)).save(tmp_path), tmp_path, samples, *ONLY)
    assert_no_float_ops(result)
    assert result.least_sqnr(samples) > 30


def test_integers_beyond_the_samples_saturate(tmp_path):
    net = Net()
    source = net.returns(y=cast(net, net.input("x", [1, 2], "int32"))).save(tmp_path)
    result = quantize(source, tmp_path, {"x": np.int32(normal(0, 20, 2) * 100)}, *ONLY)
    (low, high) = run_all(result.path, {"x": np.int32([[-65536, 65536]])})["y"].ravel()
    assert low < -200 < 200 < high


def test_a_cast_size_is_still_refused(tmp_path):
    net = Net()
    x = net.input("x", [1, -1])
    size = cast(net, net.op("SHAPE", x, table="Shape", dtype="int32", outType=2))
    source = net.returns(y=net.concat([net.mean(x, [1]), size])).save(tmp_path)
    flags = "--quantize", "int8", "--calibration", save(tmp_path / "data.npz", x=normal(0, 20, 8))
    assert "sizes" in harness.refusal(source, tmp_path / "no", *flags, *ONLY)


def test_the_roundings_of_mixed_precision_are_dropped(tmp_path):
    net = Net()
    x = cast(net, cast(net, net.input("x", [1, 16]), "float16"))
    samples = {"x": normal(0, 40, 16)}
    result = quantize(net.returns(y=net.dense(x, 16, 4)).save(tmp_path), tmp_path, samples, *ONLY)
    assert "CAST" not in harness.op_counts(result.path)
    assert result.least_sqnr(samples) > 30


def test_16_bit_ranges_with_a_zero_point(tmp_path):
    def trained(x):
        x = tf.nn.conv2d(fake(x, 0.0, 2.0, num_bits=16), weights(1, 3, 3, 3, 8), 1, "SAME")
        return fake(x, -0.5, 1.5, num_bits=16)

    source, expected = saved(trained, tmp_path)
    result = Quantized(source, tmp_path, "--integer-only")
    assert result.types("CONV_2D") == [["int16", "int8", "int64", "int16"]]
    assert np.abs(run_all(result.path, SAMPLES)["y"] - expected).max() < 3e-4


def test_pytorch_casts_quantised_tensors_to_their_own_type(tmp_path):
    model = onnx.parser.parse_model("""<ir_version: 8, opset_import: ["": 17]>
        g (float[1,8] x) => (float[1,8] y) <float s = {0.03}, uint8 z = {120}> {
            q = QuantizeLinear(x, s, z)
            c = Cast<to = 2>(q)
            d = DequantizeLinear(c, s, z)
            t = Add(d, d)
            r = QuantizeLinear(t, s, z)
            e = Cast<to = 2>(r)
            y = DequantizeLinear(e, s, z)
        }""")
    onnx.save(model, tmp_path / "model.onnx")
    result, x = Quantized(tmp_path / "model.onnx", tmp_path, "--integer-only"), normal(0, 1, 8)
    assert result.types("ADD") == [["int8"] * 3]
    (expected,) = onnxruntime.InferenceSession(tmp_path / "model.onnx").run(None, {"x": x})
    assert sqnr(expected, run_all(result.path, {"x": x})["y"][0]) > 60
