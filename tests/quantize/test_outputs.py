"""Mixed outputs, choices and caches are judged by what their users read of them."""

import harness
import numpy as np
import pytest
from quantize.nets import RELU, Net, Quantized, normal, quantize, run_all, save, sqnr

CALIBRATION, UNSEEN = {"x": normal(1, 100, 64)}, {"x": normal(2, 100, 64)}


def outputs_of(result):
    return {output["name"]: output for output in result.report["outputs"]}


def detector(channels_first):
    """Its boxes are sound in 8 bits and its scores, which a loud neighbour drowns, are not."""
    net = Net()
    x = net.input("x", [1, 64])
    boxes = net.mul(net.op("LOGISTIC", net.dense(x, 64, 32)), np.float32(640))
    weights = net.weights(17, 64, fan_in=64)
    weights[0] *= 300
    logits = net.op("SLICE", net.op("ABS", net.dense(x, 64, 17, weights)), [0, 1], [1, 16])
    parts = [net.op("RESHAPE", part, [1, 8, -1]) for part in (boxes, net.op("TANH", logits))]
    y = net.concat(parts)
    return net.returns(y=net.op("TRANSPOSE", y, [0, 2, 1]) if channels_first else y)


@pytest.mark.parametrize("axis", [1, 2])
def test_scores_are_measured_apart_from_boxes(tmp_path, axis):
    source = detector(axis == 1).save(tmp_path)
    plain = quantize(source, tmp_path, CALIBRATION, "--no-repair")
    boxes, scores = outputs_of(plain)["y"]["parts"]
    assert (boxes["channels"], scores["channels"]) == (
        f"0..3 of axis {axis}",
        f"4..5 of axis {axis}",
    )
    assert plain.least_sqnr(UNSEEN) > 30 and outputs_of(plain)["y"]["sqnr_db"] < 10

    paths = source, quantize(source, tmp_path, CALIBRATION).path
    expected, actual = (run_all(path, UNSEEN)["y"].take([4, 5], axis + 1) for path in paths)
    assert sqnr(expected, actual) > 20


@pytest.mark.parametrize("kind", ["softmax", "rectifier"])
def test_channels_that_are_all_but_silent_are_no_part(tmp_path, kind):
    net = Net()
    x, weights = net.input("x", [1, 64]), net.weights(16, 64, fan_in=64)
    if kind == "softmax":
        y = net.softmax(net.dense(x, 64, 16, weights, bias=np.float32([0] * 8 + [-12] * 8)))
    else:
        weights[8:] /= 40
        y = net.dense(x, 64, 16, weights, bias=np.zeros(16, np.float32), activation=RELU)
    result = quantize(net.returns(y=y).save(tmp_path), tmp_path, CALIBRATION)
    assert "parts" not in outputs_of(result)["y"] and "plain_sqnr_db" not in result.report


def test_a_class_is_judged_by_agreement(tmp_path):
    net = Net()
    weights = net.weights(11, 64, fan_in=64)
    weights[0] *= 100
    logits = net.op("SLICE", net.dense(net.input("x", [1, 64]), 64, 11, weights), [0, 1], [1, 10])
    label = net.op("ARG_MAX", logits, np.int32(1), table="ArgMax", outputType=2, dtype="int32")
    source = net.returns(y=label).save(tmp_path)

    def agreement(result):
        return 100 * np.mean(run_all(result.path, UNSEEN)["y"] == run_all(source, UNSEEN)["y"])

    plain = quantize(source, tmp_path, CALIBRATION, "--no-repair", "--evaluation", UNSEEN)
    assert outputs_of(plain)["y"]["agreement"] == pytest.approx(agreement(plain), abs=3)
    assert agreement(plain) < 75 and agreement(quantize(source, tmp_path, CALIBRATION)) > 90


def test_picks_may_change_places(tmp_path):
    net = Net()
    x = net.input("x", [1, 64])
    # Four scores are all but tied, far above the rest.
    bias = np.float32([10] * 4 + [0] * 12)
    scores = net.dense(x, 64, 16, net.weights(16, 64, fan_in=6400), bias=bias)
    results = net.graph.tensor(None, "float32"), net.graph.tensor(None, "int32")
    _, best = net.graph.op("TOPK_V2", [net.op("RESHAPE", scores, [16]), np.int32(4)], results)
    boxes = net.op("RESHAPE", net.dense(x, 64, 64), [16, 4])
    source = net.returns(boxes=net.op("GATHER", boxes, best, table="Gather")).save(tmp_path)
    result = quantize(source, tmp_path, CALIBRATION, "--layer-precision", "FULLY_CONNECTED=int8")
    assert result.least_sqnr(UNSEEN) < 10 and outputs_of(result)["boxes"]["agreement"] > 99
    assert outputs_of(result)["boxes"]["sqnr_db"] < 10
    data = save(tmp_path / "unseen.npz", **UNSEEN)
    harness.graphkiln("verify", result.path, "--against", source, "--data", data)


def test_pixels_are_amounts_though_they_are_integers(tmp_path):
    net = Net()
    levels = net.mul(
        net.op("LOGISTIC", net.dense(net.input("x", [1, 64]), 64, 64)), np.float32(255)
    )
    source = net.returns(y=net.op("CAST", levels, dtype="uint8")).save(tmp_path)
    result = Quantized(source, tmp_path, "--quantize", "dynamic", "--layer-precision", "F*=dynamic")
    assert "agreement" not in outputs_of(result)["y"] and outputs_of(result)["y"]["sqnr_db"] > 35
    harness.graphkiln("verify", result.path, "--against", source)


def with_cache(gives_scores):
    net = Net()
    x = net.input("x", [1, 1, 64])
    entry = net.dense(net.dense(x, 64, 64), 64, 64)
    cache = net.op("DYNAMIC_UPDATE_SLICE", net.input("cache", [1, 100, 64]), entry, [0, 5, 0])
    if gives_scores:
        net.returns(scores=net.mean(cache, [1]))
    return net.returns(updated=cache)


def test_a_cache_is_measured_by_its_new_entries(tmp_path):
    result = Quantized(with_cache(False).save(tmp_path), tmp_path, "--quantize", "int4")
    samples = {"x": normal(0, 20, 1, 64), "cache": normal(1, 20, 100, 64)}
    paths = result.source, result.path
    assert sqnr(*(run_all(path, samples)["updated"][:, :, 5] for path in paths)) > 20
    assert result.report["plain_sqnr_db"] < 20


def test_a_cache_does_not_count_beside_other_outputs(tmp_path):
    result = Quantized(with_cache(True).save(tmp_path), tmp_path, "--quantize", "int4")
    cache = outputs_of(result)["updated"]
    assert cache["is_cache"] and cache["sqnr_db"] < 20 and "plain_sqnr_db" not in result.report
