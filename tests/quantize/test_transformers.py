"""Wide residual sums, and the scales and shifts for each channel around the layers between them."""

import json

import numpy as np
import pytest
from quantize.nets import RELU, VALID, Net, Quantized, normal, quantize, run_all, save, sqnr
from tflite_builder import Model

WIDTH, TOKENS = 64, 24
# A few channels are far louder than the rest, and no more important.
LOUD = np.float32(np.where(np.arange(WIDTH) % 16 == 0, 40, 1))
SEEN, UNSEEN = ({"x": normal(seed, 30, TOKENS, WIDTH)} for seed in (1, 2))


def norm(net, x, square=None):
    mean = net.mean(x, [-1], keep=True)
    centred = net.op("SUB", x, mean, table="Sub")
    squares = net.op(square, x, mean) if square else net.mul(centred, centred)
    variance = net.add(net.mean(squares, [-1], keep=True), np.float32(1e-5))
    return net.mul(centred, net.op("RSQRT", variance))


def project(net, x, rows=1, columns=1, **details):
    weights = net.weights(WIDTH, WIDTH, fan_in=WIDTH) * np.reshape(rows, (-1, 1)) / columns
    return net.dense(x, WIDTH, WIDTH, np.float32(weights), **details)


def product(net, a, b, **details):
    return net.op("BATCH_MATMUL", a, b, table="BatchMatMul", **details)


def transformer():
    net = Net()
    x = project(net, net.input("x", [1, TOKENS, WIDTH]), name="embed")
    y = net.mul(norm(net, x), LOUD)
    query, key = (project(net, y, 0.3, LOUD, name=name) for name in ("query", "key"))
    value = project(net, y, LOUD, LOUD, name="value")
    attended = product(net, net.softmax(product(net, query, key, adjY=True)), value)
    x = net.add(x, project(net, attended, 1, LOUD, name="merge"), name="residual")
    hidden = net.op("GELU", project(net, norm(net, x), LOUD, name="up"), table="Gelu")
    x = net.add(x, project(net, hidden, 1, LOUD, name="down"))
    return net.returns(y=project(net, norm(net, x), name="head"))


def precisions_of(result, *ops):
    return {layer["precision"] for layer in result.report["layers"] if layer["op"] in ops}


def plain(source, folder, samples, *flags, mode="int8"):
    return quantize(source, folder, samples, "--no-repair", *flags, mode=mode)


@pytest.mark.parametrize(("flags", "wide"), [([], "float32"), (["--integer-only"], "int16")])
def test_layers_are_int8_and_what_lies_between_is_wide(tmp_path, flags, wide):
    result = plain(transformer().save(tmp_path), tmp_path, SEEN, *flags)
    assert precisions_of(result, "FULLY_CONNECTED") == {"int8"}
    assert precisions_of(result, "MEAN", "RSQRT", "SOFTMAX", "BATCH_MATMUL", "GELU") == {wide}
    assert result.precisions["residual"] == wide
    assert result.least_sqnr(UNSEEN) > 27


@pytest.mark.parametrize(
    ("method", "mode"),
    [("smoothing", "int8"), ("wide-residuals", "int8"), ("smoothing", "dynamic")],
)
def test_each_method_gains(tmp_path, method, mode):
    source = transformer().save(tmp_path)
    used, unused = (
        plain(source, tmp_path, SEEN, *flags, mode=mode).least_sqnr(UNSEEN)
        for flags in ([], ["--disable-method", method])
    )
    assert used > unused + 6


def test_smoothing_alone_changes_nothing(tmp_path):
    floats = "--layer-precision", "FULLY_CONNECTED=float32"
    result = plain(transformer().save(tmp_path), tmp_path, SEEN, *floats)
    assert len(result.operands("SUB")) > 3
    assert result.least_sqnr(UNSEEN) > 100


def test_saved_statistics_smooth_too_and_older_ones_still_serve(tmp_path):
    source, stored = transformer().save(tmp_path), tmp_path / "statistics.json"
    direct = plain(source, tmp_path, SEEN, "--save-statistics", stored)
    flags = "--quantize", "int8", "--no-repair", "--statistics", stored
    assert Quantized(source, tmp_path, *flags, "--calibration", SEEN).content == direct.content
    assert Quantized(source, tmp_path, *flags).least_sqnr(UNSEEN) > 27

    content = json.loads(stored.read_text())
    for tensor in content["tensors"]:
        tensor.pop("channel_min", None)
        tensor.pop("channel_max", None)
    stored.write_text(json.dumps(content))
    unsmoothed = Quantized(source, tmp_path, *flags, "--disable-method", "smoothing")
    assert Quantized(source, tmp_path, *flags).content == unsmoothed.content


@pytest.mark.parametrize("square", [None, "SQUARED_DIFFERENCE"])
def test_a_16_bit_norm_serves_small_rows_beside_huge_ones(tmp_path, square):
    net = Net()
    x = norm(net, net.input("x", [1, TOKENS, WIDTH]), square)
    source = net.returns(y=project(net, x)).save(tmp_path)
    seen, unseen = ({"x": samples["x"].copy()} for samples in (SEEN, UNSEEN))
    seen["x"][:, 0, 5] = unseen["x"][:, 0, 5] = 300
    assert plain(source, tmp_path, seen, "--integer-only").least_sqnr(unseen) > 27


def test_a_norm_of_even_rows_is_left_as_it_is(tmp_path):
    result = plain(transformer().save(tmp_path), tmp_path, SEEN, "--integer-only")
    assert len(result.operands("RSQRT")) == 3


def test_a_large_constant_of_a_wide_op_is_halved(tmp_path):
    net, shape = Net(), (1, 256, WIDTH)
    x = norm(net, net.add(net.input("x", list(shape)), normal(0, *shape), name="positions"))
    source = net.returns(y=project(net, x)).save(tmp_path)
    result = plain(source, tmp_path, {"x": normal(1, 10, *shape[1:])})
    assert result.precisions["positions"] == "fp16"


def test_a_gelu_in_the_stem_is_wide_too(tmp_path):
    net = Net()
    x = net.op("TRANSPOSE", project(net, net.input("x", [1, WIDTH, WIDTH])), [0, 2, 1])
    x = project(net, net.op("GELU", x, table="Gelu", name="stem"))
    source = net.returns(y=project(net, norm(net, x))).save(tmp_path)
    result = plain(source, tmp_path, {"x": normal(1, 10, WIDTH, WIDTH)})
    assert result.precisions["stem"] == "float32"


def test_features_that_few_samples_left_asleep_are_not_clipped(tmp_path):
    net = Net()
    x = net.input("x", [1, WIDTH])
    up = net.dense(norm(net, x), WIDTH, 512, 6 * net.weights(512, WIDTH, fan_in=WIDTH))
    sparse = net.op("GELU", net.add(up, np.float32(-12)), table="Gelu")
    y = net.add(x, net.dense(sparse, 512, WIDTH))
    source = net.returns(y=project(net, norm(net, y))).save(tmp_path)
    result = plain(source, tmp_path, {"x": normal(1, 30, WIDTH)})
    assert result.least_sqnr({"x": normal(2, 60, WIDTH)}) > 28


def test_a_norm_that_no_layer_reads_does_not_widen_a_network(tmp_path):
    net = Net()
    x = project(net, net.input("x", [1, TOKENS, WIDTH]))
    source = net.returns(y=norm(net, net.add(x, project(net, x), name="residual"))).save(tmp_path)
    assert plain(source, tmp_path, SEEN).precisions["residual"] == "int8"


@pytest.mark.parametrize("mode", ["dynamic", "int4"])
def test_a_folded_gain_is_taken_out_again_without_samples(tmp_path, mode):
    net = Net()
    x = net.mul(norm(net, net.input("x", [1, TOKENS, WIDTH])), 1 / LOUD)
    source, samples = net.returns(y=project(net, x)).save(tmp_path), {"x": UNSEEN["x"] * LOUD}
    default, unfolded, folded = (
        Quantized(source, tmp_path, "--quantize", mode, "--no-repair", *flags).least_sqnr(samples)
        for flags in (
            [],
            ["--disable-method", "smoothing", "--disable-pass", "fold-into-consumer"],
            ["--disable-method", "smoothing"],
        )
    )
    assert default > unfolded - 1 > folded + 3


def test_weights_that_two_layers_share_are_not_changed(tmp_path):
    net = Net()
    weights = net.constant(normal(0, WIDTH, WIDTH) / LOUD / 8)
    x = net.mul(norm(net, net.input("x", [1, TOKENS, WIDTH])), LOUD)
    x = net.mul(norm(net, net.dense(x, WIDTH, WIDTH, weights)), LOUD)
    source = net.returns(y=net.dense(x, WIDTH, WIDTH, weights)).save(tmp_path)
    without = plain(source, tmp_path, SEEN, "--disable-method", "smoothing")
    assert plain(source, tmp_path, SEEN).content == without.content


@pytest.mark.parametrize("mode", ["int8", "dynamic", "int4"])
def test_signatures_go_on_sharing_their_weights(tmp_path, mode):
    model, samples = Model(), {}
    for index, name in enumerate(("first", "second")):
        net = Net(name, model)
        x = net.mul(norm(net, net.input(name, [1, TOKENS, WIDTH])), 1 / LOUD)
        net.returns(y=net.dense(x, WIDTH, WIDTH, normal(0, WIDTH, WIDTH), bias=normal(1, WIDTH)))
        samples[name] = normal(index, 20, TOKENS, WIDTH) * LOUD
    files = [save(tmp_path / f"{name}.npz", **{name: x}) for name, x in samples.items()]
    result = plain(net.save(tmp_path), tmp_path, files[0], "--calibration", files[1], mode=mode)
    assert len({weights.buffer for _, weights, *_ in result.operands("FULLY_CONNECTED")}) == 1
    if mode == "dynamic":
        assert result.least_sqnr({"first": samples["first"]}, "first") > 35


UNITS = np.float32([1, 300, 0.01, 20, 5000, 1, 0.2, 70])
OFFSETS = np.float32([0, 1, -2, 0, 3, 1000, 0, 5]) * UNITS


def dense_on_raw(net, x):
    weights = normal(3, 32, 8) / UNITS
    return net.dense(x, 8, 32, weights, bias=-weights @ OFFSETS, activation=RELU)


def joined(net):
    return net.concat([net.input(name, [1, 4]) for name in "ab"])


def conv_on_raw(net, x):
    weights = normal(3, 32, 1, 3, 8) / UNITS
    bias = -(weights @ OFFSETS).sum((1, 2))
    return net.conv(x, 8, 32, weights=weights, bias=bias, activation=RELU, padding=VALID)


def raw(seed, *shape):
    return normal(seed, 200, *shape, 8) * UNITS + OFFSETS


RAW = {
    "dense": (lambda net: dense_on_raw(net, net.input("x", [1, 8])), lambda s: {"x": raw(s)}),
    "several inputs": (
        lambda net: dense_on_raw(net, joined(net)),
        lambda s: dict(zip("ab", np.split(raw(s), 2, -1), strict=True)),
    ),
    "conv": (
        lambda net: conv_on_raw(net, net.input("x", [1, 1, 6, 8])),
        lambda s: {"x": raw(s, 1, 6)},
    ),
    "padded conv": (
        lambda net: net.conv(
            net.input("x", [1, 1, 6, 8]), 8, 32, weights=normal(3, 32, 1, 3, 8) / UNITS
        ),
        lambda s: {"x": normal(s, 200, 1, 6, 8) * UNITS + UNITS},
    ),
    "offset alone": (
        lambda net: net.dense(net.add(net.input("x", [1, 8]), np.float32(-2000)), 8, 32),
        lambda s: {"x": normal(s, 200, 8) + 2000},
    ),
}


@pytest.mark.parametrize("target", ["cpu", "micro"])
@pytest.mark.parametrize("kind", RAW)
def test_raw_features_do_not_share_a_scale(tmp_path, kind, target):
    net, (first, samples) = Net(), RAW[kind]
    source = net.returns(y=net.dense(first(net), 32, 4)).save(tmp_path)
    result = plain(source, tmp_path, samples(1), "--target", target)
    assert precisions_of(result, "FULLY_CONNECTED", "CONV_2D") == {"int8"}
    assert result.least_sqnr(samples(2)) > 22


def test_the_weights_show_raw_features_where_there_are_no_samples(tmp_path):
    net = Net()
    y = net.dense(net.input("x", [1, 8]), 8, 256, normal(3, 256, 8) / UNITS)
    result = Quantized(net.returns(y=y).save(tmp_path), tmp_path, "--quantize", "dynamic")
    assert set(result.precisions.values()) == {"float32", "dynamic"}
    assert result.least_sqnr({"x": normal(1, 40, 8) * UNITS}) > 35


def test_even_inputs_get_no_further_ops(tmp_path):
    net = Net()
    source = net.returns(y=project(net, net.input("x", [1, TOKENS, WIDTH]))).save(tmp_path)
    assert [layer["op"] for layer in plain(source, tmp_path, SEEN).report["layers"]] == [
        "FULLY_CONNECTED"
    ]


def test_detections_are_decoded_in_float(tmp_path):
    net = Net()
    x = net.input("x", [1, TOKENS, WIDTH])
    corner = net.op("RESHAPE", net.dense(x, WIDTH, 2), [TOKENS, 2])
    boxes = net.concat([corner, net.add(corner, np.float32(0.1))])
    scores = net.op("LOGISTIC", net.op("RESHAPE", net.dense(x, WIDTH, 1), [TOKENS]), name="scores")
    picks = [net.graph.tensor(None, "int32") for _ in range(2)]
    limits = np.int32(1), np.float32(0.5), np.float32(0.1)
    net.graph.op("NON_MAX_SUPPRESSION_V4", [boxes, scores, *limits], picks)
    source = net.returns(y=net.op("GATHER", scores, picks[0], table="Gather")).save(tmp_path)
    result = plain(source, tmp_path, SEEN)
    assert result.precisions["scores"] == "float32"
    assert precisions_of(result, "FULLY_CONNECTED") == {"int8"}
    assert sqnr(run_all(source, UNSEEN)["y"], run_all(result.path, UNSEEN)["y"]) > 35
