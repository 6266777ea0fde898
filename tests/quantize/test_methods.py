"""Each method gains on a model with the weakness that it is for."""

import harness
import numpy as np
import pytest
from quantize.nets import RELU, RELU6, Net, normal, quantize

GAINS = np.float32([40, 1, 1, 1] * 4)
IMAGES = {"x": normal(1, 40, 6, 6, 16)}


def gain_from(method, net, folder, samples, *flags, mode="int8"):
    """In decibels, on the second half of the samples."""
    source, (seen, unseen) = net.save(folder), ({"x": half} for half in np.split(samples, 2))
    used, unused = (
        quantize(source, folder, seen, *flags, *more, mode=mode).least_sqnr(unseen)
        for more in (["--no-repair"], ["--no-repair", "--disable-method", method])
    )
    return used - unused


def test_ranges_leave_out_rare_large_values(tmp_path):
    net = Net()
    x = net.dense(net.input("x", [1, 2048, 4]), 4, 4, np.eye(4, dtype=np.float32))
    samples = normal(0, 100, 2048, 4)
    samples[7, 0, 0] = 12
    assert gain_from("ranges", net.returns(y=net.dense(x, 4, 4)), tmp_path, samples) > 0.5


@pytest.mark.parametrize("mode", ["int8", "int16"])
def test_ranges_allow_for_what_few_values_do_not_show(tmp_path, mode):
    net = Net()
    net.returns(y=net.dense(net.input("x", [1, 4]), 4, 4))
    assert gain_from("ranges", net, tmp_path, normal(0, 60, 4), mode=mode) > 2


def test_bias_correction_undoes_the_shift_from_inputs_with_a_large_mean(tmp_path):
    net, weights = Net(), normal(0, 16, 512)
    weights -= weights.mean(1, keepdims=True)
    net.returns(y=net.dense(net.input("x", [1, 512]), 512, 16, weights))
    assert gain_from("bias-correction", net, tmp_path, normal(1, 80, 512) + 10, mode="int16") > 12


def correlated(count, *shape):
    return (
        normal(1, count, *shape[:-1], 6) @ normal(2, 6, shape[-1]) + normal(3, count, *shape) / 10
    )


@pytest.mark.parametrize(
    ("kind", "mode", "effort"),
    [(kind, "int4", "normal") for kind in ("dense", "conv")]
    + [(kind, "int16", "high") for kind in ("dense", "conv", "transposed")],
)
def test_gptq_uses_correlations_between_inputs(tmp_path, kind, mode, effort):
    net, flags = Net(), ("--effort", effort)
    x = net.input("x", [1, 6, 6, 320 if kind == "dense" else 64])
    if kind == "transposed":
        strides = {"table": "TransposeConv", "strideW": 2, "strideH": 2}
        y = net.op("TRANSPOSE_CONV", [1, 12, 12, 8], net.weights(8, 3, 3, 64), x, **strides)
    else:
        y = net.dense(x, 320, 8) if kind == "dense" else net.conv(x, 64, 8, stride=2)
    samples = correlated(80, 6, 6, 320 if kind == "dense" else 64)
    assert gain_from("gptq", net.returns(y=y), tmp_path, samples, *flags, mode=mode) > 4


def uneven(between, activation=RELU):
    """Every fourth channel is far louder between two layers, and no more important."""
    net = Net()

    def loud(seed=0):
        weights = normal(seed, 16, 1, 1, 16) * GAINS.reshape(16, 1, 1, 1) / 4
        return net.conv(x, 16, 16, weights=weights, activation=activation)

    x = net.input("x", [1, 6, 6, 16])
    return net.returns(y=between(net, loud))


def quiet_conv(net, x):
    return net.conv(x, 16, 8, weights=normal(5, 8, 3, 3, 16) / GAINS)


def quiet_dense(net, x, pixels):
    weights = (normal(5, 8, pixels, 16) / GAINS).reshape(8, -1)
    return net.dense(net.op("RESHAPE", x, [1, pixels * 16]), pixels * 16, 8, weights)


EQUALIZED = {
    "conv": lambda net, loud: quiet_conv(net, loud()),
    "depthwise": lambda net, loud: net.depthwise(
        loud(), 16, 2, normal(5, 1, 3, 3, 32) / np.repeat(GAINS, 2)
    ),
    "grouped": lambda net, loud: net.conv(loud(), 8, 4, weights=normal(5, 4, 3, 3, 8) / GAINS[:8]),
    "flattened": lambda net, loud: quiet_dense(net, net.pool("MAX_POOL_2D", loud(), 2), 9),
    "mean": lambda net, loud: quiet_dense(net, net.mean(loud(), [1, 2]), 1),
    "residual": lambda net, loud: quiet_conv(net, net.add(loud(), loud(1))),
}


@pytest.mark.parametrize("kind", EQUALIZED)
def test_equalization_gives_quiet_channels_more_steps(tmp_path, kind):
    assert gain_from("equalization", uneven(EQUALIZED[kind]), tmp_path, IMAGES["x"]) > 8


def also_returned(net, loud):
    x = loud()
    net.returns(features=x)
    return quiet_conv(net, x)


def reading_shared_weights(net, loud):
    weights = net.constant(normal(5, 8, 3, 3, 16) / GAINS)
    return net.add(*(net.conv(loud(seed), 16, 8, weights=weights) for seed in range(2)))


INEXACT = {
    "tanh": lambda net, loud: quiet_conv(net, net.op("TANH", loud())),
    "constant": lambda net, loud: quiet_conv(net, net.add(loud(), np.float32(1))),
    "mean of channels": lambda net, loud: net.dense(
        net.mean(net.op("RESHAPE", loud(), [1, 16, 36]), [1]), 36, 4
    ),
    "padded channels": lambda net, loud: net.conv(
        net.op("PAD", loud(), [[0, 0]] * 3 + [[3, 13]]), 32, 4
    ),
    "output": also_returned,
    "shared weights": reading_shared_weights,
}


@pytest.mark.parametrize("kind", [*INEXACT, "relu6"])
def test_equalization_is_not_made_where_it_would_change_the_model(tmp_path, kind):
    net = uneven(INEXACT[kind]) if kind in INEXACT else uneven(EQUALIZED["conv"], RELU6)
    source = net.save(tmp_path)
    without = quantize(source, tmp_path, IMAGES, "--disable-method", "equalization")
    assert quantize(source, tmp_path, IMAGES).content == without.content


@harness.needs_corpus
def test_a_trained_network_keeps_its_accuracy(tmp_path):
    folder = harness.CORPUS / "mlperf-tiny/resnet8"
    source = harness.convert(folder / "model_float.tflite", tmp_path / "float.tflite")
    result = quantize(source, tmp_path, {"x": np.load(folder / "calibration.npz")["x"][:100]})
    tensorflow_sqnr = 23.1
    assert result.least_sqnr({"input_1": np.load(folder / "eval.npz")["x"]}) > tensorflow_sqnr + 5
