"""What the defaults do about a poor result, with samples and without."""

import re

import harness
import numpy as np
import pytest
from PIL import Image
from quantize.nets import RELU, VALID, Net, Quantized, classifier, normal, quantize, save

CALIBRATION, UNSEEN = {"x": normal(1, 100, 64)}, {"x": normal(2, 100, 64)}


def shouting(net, x, name, width=64, loudness=100):
    """The first channel of the result sets its range, and is then dropped."""
    weights = net.weights(width + 1, width, fan_in=width)
    weights[0] *= loudness
    return net.op("ABS", net.dense(x, width, width + 1, weights, name=name), name=f"{name}/size")


def fragile(loudness=100):
    net = Net()
    x = net.op("TANH", net.dense(net.input("x", [1, 64]), 64, 64, name="first"))
    x = net.op("SLICE", shouting(net, x, "loud", loudness=loudness), [0, 1], [1, 64])
    return net.returns(y=net.dense(net.op("TANH", net.dense(x, 64, 64)), 64, 64, name="last"))


def chain(depth, width=128):
    net = Net()
    x = net.input("x", [1, width])
    for i in range(depth):
        x = net.dense(x, width, width, name=f"dense{i}")
    return net.returns(y=x)


def raised_in(result):
    return {layer["name"] for layer in result.report["layers"] if layer["raised"]}


def refusal(source, folder, samples, *flags, mode="int8"):
    flags = "--quantize", mode, "--calibration", save(folder / "data.npz", **samples), *flags
    return harness.refusal(source, folder / "no", *flags)


@pytest.mark.parametrize(
    ("flags", "precisions"),
    [
        ([], {"int8", "dynamic", "fp16", "float32"}),
        (["--integer-only"], {"int8", "int16"}),
        (["--target", "micro"], {"int8", "int16", "float32"}),
    ],
)
def test_a_poor_result_is_repaired_with_what_the_target_runs(tmp_path, flags, precisions):
    result = quantize(fragile().save(tmp_path), tmp_path, CALIBRATION, *flags)
    assert result.report["plain_sqnr_db"] < 15 and result.warnings == ""
    assert min(result.sqnrs(UNSEEN, kernels="builtin").values()) > 20
    assert "loud" in raised_in(result) and not raised_in(result) & {"first", "last"}
    assert set(result.precisions.values()) <= precisions


def test_the_summary_says_what_was_raised(tmp_path):
    flags = "--quantize", "int8", "--calibration", save(tmp_path / "data.npz", **CALIBRATION)
    done = harness.graphkiln("convert", fragile().save(tmp_path), "-o", tmp_path / "out", *flags)
    assert re.search(r"raised +'loud' \(dynamic\).*\nunraised +SQNR \S+ dB\n", done.stdout)


def test_a_sound_result_is_left_alone(tmp_path):
    source, samples = classifier().save(tmp_path), {"x": normal(0, 200, 8, 8, 3)}
    plain = quantize(source, tmp_path, samples, "--no-repair")
    assert quantize(source, tmp_path, samples).content == plain.content


def test_the_repair_does_not_depend_on_threads_or_the_judge(tmp_path):
    source = fragile().save(tmp_path)
    one, three = (
        quantize(source, tmp_path, CALIBRATION, *flags)
        for flags in (["--threads", 1], ["--threads", 3, "--no-verify"])
    )
    assert one.content == three.content


def test_what_stays_ruined_is_refused(tmp_path):
    source, flags = fragile(1e6).save(tmp_path), ["--integer-only"]
    message = refusal(source, tmp_path, CALIBRATION, *flags)
    assert "ruined: output 'y' has an SQNR of" in message and "without --integer-only" in message
    assert "poor" in quantize(source, tmp_path, CALIBRATION, *flags, "--no-repair").warnings
    assert quantize(source, tmp_path, CALIBRATION, *flags, "--min-sqnr", -50).warnings == ""


def test_the_plain_result_has_no_bound(tmp_path):
    flags = "--quantize", "int8", "--calibration", "data.npz", "--no-repair", "--min-sqnr", 20
    done = harness.graphkiln("convert", chain(1).save(tmp_path), "-o", "no", *flags, expect=2)
    assert "contradict" in done.stderr


@pytest.mark.parametrize("mode", ["int8", "int4"])
def test_constant_samples_are_refused(tmp_path, mode):
    samples = {"x": np.full((20, 128), 3, np.float32)}
    message = refusal(chain(1).save(tmp_path), tmp_path, samples, mode=mode)
    assert "constant: input 'x' is always 3" in message


def test_one_constant_input_of_several_is_no_error(tmp_path):
    net = Net()
    x = net.add(net.input("x", [1, 64]), net.input("state", [1, 64]))
    source = net.returns(y=net.dense(x, 64, 8)).save(tmp_path)
    result = quantize(source, tmp_path, CALIBRATION | {"state": np.zeros((100, 64), np.float32)})
    assert "'state' is always 0" in result.warnings


def test_weights_are_measured_and_repaired_without_samples(tmp_path):
    source, unseen = chain(6).save(tmp_path), {"x": normal(3, 50, 128)}
    plain = Quantized(source, tmp_path, "--quantize", "int4", "--no-repair")
    assert plain.least_sqnr(unseen) < 15 and "outputs" not in plain.report
    result = Quantized(source, tmp_path, "--quantize", "int4")
    assert result.report["seeded"] and result.least_sqnr(unseen) > 20
    assert set(result.precisions.values()) <= {"int4", "dynamic"}
    harness.graphkiln("verify", result.path, "--against", source)


def test_seeded_ids_reach_the_whole_table(tmp_path):
    net = Net()
    table = net.weights(500, 64)
    table[2:, 0] = 1000
    rows = net.op("GATHER", table, net.input("ids", [1, 8], "int32"), table="Gather", name="table")
    source = net.returns(y=net.op("SLICE", rows, [0, 0, 1], [1, 8, 63])).save(tmp_path)
    result = Quantized(source, tmp_path, "--quantize", "dynamic")
    assert result.least_sqnr({"ids": np.arange(80).reshape(10, 8)}) > 40


def test_seeded_inputs_stay_in_the_models_domain(tmp_path):
    net = Net()
    x = net.dense(net.op("SQRT", net.input("x", [1, 64])), 64, 64)
    result = Quantized(net.returns(y=x).save(tmp_path), tmp_path, "--quantize", "dynamic")
    assert result.report["outputs"][0]["sqnr_db"] > 35 and result.warnings == ""


def test_a_model_that_takes_no_seeded_input_says_so(tmp_path):
    net = Net()
    x = net.op("SQRT", net.add(net.input("x", [1, 64]), np.float32(-5)))
    source = net.returns(y=net.dense(x, 64, 64)).save(tmp_path)
    assert "not measured" in Quantized(source, tmp_path, "--quantize", "dynamic").warnings
    message = harness.refusal(source, tmp_path / "no", "--quantize", "int4")
    assert "4-bit weights cannot be measured, as the model gives no numbers" in message
    assert Quantized(source, tmp_path, "--quantize", "int4", "--no-repair").warnings == ""


def test_a_model_that_draws_random_numbers_is_measured_on_the_same_draws(tmp_path):
    net = Net()
    noise = net.op("RANDOM_STANDARD_NORMAL", [1, 64], table="Random")
    x = net.add(net.input("x", [1, 64]), noise)
    source = net.returns(y=net.dense(x, 64, 64)).save(tmp_path)
    result = Quantized(source, tmp_path, "--quantize", "dynamic")
    assert 35 < result.report["outputs"][0]["sqnr_db"] < 60 and result.warnings == ""


def deaf_filter(net, *shape):
    weights = net.weights(*shape, fan_in=np.prod(shape[1:]))
    weights[..., 32:] = 0
    return weights


def keep_first_half(net, x, shape):
    return net.op("SLICE", x, [0] * len(shape), shape)


def by_transposed_convolution(net, x):
    fields = {"table": "TransposeConv", "strideW": 2, "strideH": 2}
    return net.op("TRANSPOSE_CONV", [1, 8, 8, 8], deaf_filter(net, 8, 3, 3, 64), x, **fields)


def by_attention(net, x):
    rows = net.op("RESHAPE", x, [1, 16, 64])
    quiet = net.mul(rows, np.float32([0.1] * 32 + [0] * 32))
    scores = net.op("BATCH_MATMUL", quiet, rows, table="BatchMatMul", adjY=True)
    mixed = net.op("BATCH_MATMUL", net.softmax(scores), rows, table="BatchMatMul")
    return keep_first_half(net, mixed, [1, 16, 32])


ROUTES = {
    "dense": lambda net, x: net.dense(x, 64, 8, deaf_filter(net, 8, 64), activation=RELU),
    "conv": lambda net, x: net.conv(x, 64, 8, 3, 2, deaf_filter(net, 8, 3, 3, 64)),
    "depthwise": lambda net, x: net.depthwise(
        x, 64, weights=deaf_filter(net, 1, 3, 3, 64), padding=VALID
    ),
    "transposed conv": by_transposed_convolution,
    "pools": lambda net, x: keep_first_half(
        net, net.pool("AVERAGE_POOL_2D", net.pool("MAX_POOL_2D", x, 2), 2), [1, 1, 1, 32]
    ),
    "transpose and mean": lambda net, x: keep_first_half(
        net, net.mean(net.op("TRANSPOSE", net.op("SQUARE", x), [0, 3, 1, 2]), [2]), [1, 32, 4]
    ),
    "attention": by_attention,
}


@pytest.mark.parametrize("route", ROUTES)
def test_a_layer_is_weighed_by_what_reaches_the_output(tmp_path, route):
    """Two layers are as noisy, and the ops that follow let only one of them through."""
    net = Net()
    x = net.input("x", [1, 4, 4, 32])
    both = [
        net.op("SLICE", shouting(net, x, name, 32, 300), [0, 0, 0, 1], [1, 4, 4, 32])
        for name in ("heard", "unheard")
    ]
    y = ROUTES[route](net, net.concat([net.op("TANH", half) for half in both]))
    source = net.returns(y=y).save(tmp_path)
    flags = "--integer-only", "--no-optimize", "--min-sqnr", 22
    raised = raised_in(quantize(source, tmp_path, {"x": normal(0, 40, 4, 4, 32)}, *flags))
    assert "heard" in raised and "unheard" not in raised


def picture_model(folder):
    """Made for values near 1, and poor in 8 bits."""
    net = Net()
    x = shouting(net, net.conv(net.input("x", [1, 16, 16, 3]), 3, 16), "loud", 16)
    return net.returns(y=net.op("SLICE", x, [0, 0, 0, 1], [1, 16, 16, 16])).save(folder)


def test_a_mean_for_pixels_of_0_to_1_is_refused(tmp_path):
    (photos := tmp_path / "photos").mkdir()
    for seed in range(10):
        pixels = np.random.default_rng(seed).integers(0, 256, (16, 16, 3), dtype=np.uint8)
        Image.fromarray(pixels).save(photos / f"{seed}.png")
    flags = "--image-mean", "0.485,0.456,0.406", "--image-scale", "1/0.229,1/0.224,1/0.225"
    flags = "--quantize", "int8", "--calibration", photos, *flags
    message = harness.refusal(picture_model(tmp_path), tmp_path / "no", *flags)
    assert "--image-mean 123.675,116.28,103.53 --image-scale 1/58.395,1/57.12,1/57.375" in message


@pytest.mark.parametrize(("most", "is_doubted"), [(1, False), (255, True), (1100, True)])
def test_a_range_that_looks_wrong_is_named_before_the_layers(tmp_path, most, is_doubted):
    samples = {"x": np.random.default_rng(0).uniform(0, most, (30, 16, 16, 3)).astype(np.float32)}
    plain = quantize(picture_model(tmp_path), tmp_path, samples, "--no-repair").warnings
    assert ("range looks wrong" in plain.partition("worst layers")[0]) == is_doubted
    assert "worst layers" in plain
    repaired = quantize(picture_model(tmp_path), tmp_path, samples).warnings
    assert ("range looks wrong" in repaired) == is_doubted


def test_statistics_without_samples_are_repaired_on_seeded_inputs(tmp_path):
    source, statistics = fragile(300).save(tmp_path), tmp_path / "statistics.json"
    Quantized(source, tmp_path, "--calibration", CALIBRATION, "--save-statistics", statistics)
    result = Quantized(source, tmp_path, "--quantize", "int8", "--statistics", statistics)
    assert result.report["seeded"] and "not measured on real data" in result.warnings
    assert "loud" in raised_in(result) and result.least_sqnr(UNSEEN) > 20


@pytest.mark.parametrize(
    ("side", "flags", "precision"),
    [
        (128, [], "float32"),
        (8, [], "int8"),
        (128, ["--io-type", "int8"], "int8"),
        (128, ["--integer-only"], "int8"),
        (128, ["--target", "micro"], "int8"),
        (128, ["--no-repair"], "int8"),
    ],
)
def test_an_op_that_xnnpack_lacks_in_int8_is_raised_for_speed(tmp_path, side, flags, precision):
    net = Net()
    x = net.conv(net.input("x", [1, side, side, 3]), 3, 8)
    y = net.conv(net.op("HARD_SWISH", x, name="swish"), 8, 8, name="last")
    samples = {"x": normal(0, 8, side, side, 3)}
    result = quantize(net.returns(y=y).save(tmp_path), tmp_path, samples, *flags)
    assert (result.precisions["swish"], result.precisions["last"]) == (precision, "int8")


def test_verify_does_not_blame_a_calibrated_model_for_noise_that_it_never_saw(tmp_path):
    """Photographs are smooth, so the edges that this layer finds get a narrow range."""
    net = Net()
    edges = net.weights(8, 3, 3, 3, fan_in=27)
    edges -= edges.mean((1, 2), keepdims=True)
    x = net.conv(net.input("x", [1, 64, 64, 3]), 3, 8, weights=edges, padding=VALID)
    source = net.returns(y=net.mean(net.op("ABS", x), [1, 2])).save(tmp_path)
    waves = np.sin(np.arange(64) / 8 + 6 * normal(0, 30, 1, 3, 1)).transpose(0, 1, 3, 2)
    result = quantize(source, tmp_path, {"x": np.float32(waves.repeat(64, 1))})
    noise = {"x": np.random.default_rng(0).uniform(-1, 1, (4, 64, 64, 3)).astype(np.float32)}
    assert result.least_sqnr(noise) < 10
    harness.graphkiln("verify", result.path, "--against", source)
    data = save(tmp_path / "noise.npz", **noise)
    harness.graphkiln("verify", result.path, "--against", source, "--data", data, expect=1)
