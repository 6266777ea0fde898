"""The measurement after quantising, its warnings, and the search for a bound."""

import re

import harness
import numpy as np
import pytest
from quantize.nets import Net, Quantized, normal, perceptron, quantize, run_all, save, sqnr

CALIBRATION, UNSEEN = {"x": normal(1, 100, 64)}, {"x": normal(2, 100, 64)}


@pytest.fixture(scope="module")
def fragile(tmp_path_factory):
    """One channel of layer `loud` sets the range of its result, and nothing reads that channel."""
    net = Net()
    x = net.dense(net.input("x", [1, 64]), 64, 64, name="first")
    loud, deaf = net.weights(64, 64, fan_in=64), net.weights(64, 64, fan_in=64)
    loud[0] *= 100
    deaf[:, 0] = 0
    x = net.op("ABS", net.dense(net.op("TANH", x), 64, 64, loud, name="loud"), name="size")
    x = net.op("TANH", net.dense(x, 64, 64, deaf, name="deaf"))
    return net.returns(y=net.dense(x, 64, 64, name="last")).save(tmp_path_factory.mktemp("fragile"))


def refusal(source, folder, samples, *flags):
    data = save(folder / "data.npz", **samples)
    return harness.refusal(
        source, folder / "no", "--quantize", "int8", "--calibration", data, *flags
    )


def test_the_printed_error_is_of_samples_that_calibration_did_not_see(tmp_path):
    source, samples = perceptron().save(tmp_path), normal(0, 50, 8)
    first = quantize(source, tmp_path, {"x": samples})
    held_out = [entry["sample"] for entry in first.report["held_out"]]
    assert (len(held_out), first.report["calibration_samples"], first.warnings) == (10, 40, "")

    assert len({index % 5 for index in held_out}) == 5, "classes may come in a cycle"

    samples[held_out] *= 3
    data = save(tmp_path / "data.npz", x=samples)
    flags = "--quantize", "int8", "--no-repair", "--calibration", data
    done = harness.graphkiln("convert", source, "-o", tmp_path / "second", *flags)
    assert (tmp_path / "second").read_bytes() == first.content
    (printed,) = re.findall(r"SQNR (\S+) dB on 10 held-out samples", done.stdout)
    assert float(printed) == pytest.approx(first.least_sqnr({"x": samples[held_out]}), abs=0.1)


def test_a_poor_plain_result_warns_and_names_the_layer_at_fault(fragile, tmp_path):
    result = quantize(fragile, tmp_path, CALIBRATION, "--no-repair")
    assert result.least_sqnr(UNSEEN) < 15
    assert "poor" in result.warnings and "worst layers: 'deaf'" in result.warnings


@pytest.mark.parametrize("flags", [[], ["--integer-only"]])
def test_min_sqnr_raises_only_the_layers_that_need_it(fragile, tmp_path, flags):
    result = quantize(fragile, tmp_path, CALIBRATION, "--min-sqnr", 28, *flags)
    assert result.least_sqnr(UNSEEN) > 27.5
    raised = {layer["name"] for layer in result.report["layers"] if layer["raised"]}
    assert {"loud", "deaf"} <= raised and not raised & {"first", "last"}
    assert len(result.content) < 0.45 * fragile.stat().st_size


def test_min_sqnr_raises_4_bit_weights(fragile, tmp_path):
    result = quantize(fragile, tmp_path, CALIBRATION, "--min-sqnr", 30, mode="int4")
    assert result.least_sqnr(UNSEEN) > 29.5


def test_a_bound_that_holds_changes_nothing(fragile, tmp_path):
    bounded = quantize(fragile, tmp_path, CALIBRATION, "--min-sqnr", 1)
    assert bounded.content == quantize(fragile, tmp_path, CALIBRATION, "--no-repair").content


@pytest.mark.parametrize("flags", [["--min-sqnr", 150], ["--min-sqnr", 60, "--integer-only"]])
def test_a_bound_that_cannot_be_met_writes_nothing(fragile, tmp_path, flags):
    statistics = tmp_path / "statistics.json"
    assert "cannot be met" in refusal(
        fragile, tmp_path, CALIBRATION, *flags, "--save-statistics", statistics
    )
    assert not statistics.exists()


def test_max_drop(fragile, tmp_path):
    labels = run_all(fragile, UNSEEN)["y"].argmax(-1).ravel()
    evaluation = "--evaluation", {**UNSEEN, "y": labels}

    def top1(result):
        return 100 * np.mean(run_all(result.path, UNSEEN)["y"].argmax(-1).ravel() == labels)

    plain = quantize(fragile, tmp_path, CALIBRATION, *evaluation, "--no-repair")
    assert plain.report["top1"] == pytest.approx(top1(plain), abs=1)
    assert top1(plain) < 90 and "top-1" in plain.warnings
    assert top1(quantize(fragile, tmp_path, CALIBRATION, *evaluation, "--max-drop", 5)) >= 95


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ({}, "has no labels"),
        ({"y": np.full(100, 64)}, "has the label 64"),
        ({"y": np.zeros(99, int)}, "'y' has the shape [99]"),
    ],
)
def test_wrong_labels(fragile, tmp_path, labels, message):
    flags = "--evaluation", save(tmp_path / "labelled.npz", **UNSEEN, **labels), "--max-drop", 1
    assert message in refusal(fragile, tmp_path, CALIBRATION, *flags)


def test_layer_precision(fragile, tmp_path):
    wishes = "FULLY_CONNECTED=dynamic", "l*=int16", "size=int16", "de?f=float32", "last=int8"
    flags = [word for wish in wishes for word in ("--layer-precision", wish)]
    result = quantize(fragile, tmp_path, CALIBRATION, *flags)
    stored = [" ".join(types[:2]) for types in result.types("FULLY_CONNECTED")]
    assert stored == ["float32 int8", "int16 int8", "float32 float32", "int8 int8"]
    assert result.least_sqnr(UNSEEN) > 28


def test_an_op_left_in_float_is_named(tmp_path):
    net = Net()
    signs = net.op("SIGN", net.input("x", [1, 64]), name="signs")
    source = net.returns(y=net.dense(signs, 64, 8)).save(tmp_path)
    assert "'signs' (SIGN)" in refusal(source, tmp_path, CALIBRATION, "--integer-only")
    flags = "--quantize", "int8", "--calibration", tmp_path / "data.npz"
    done = harness.graphkiln("convert", source, "-o", tmp_path / "mixed", *flags)
    assert re.search(r"in float +'signs' \(SIGN\)", done.stdout)
    assert Quantized(source, tmp_path, *flags).least_sqnr(UNSEEN) > 28


def detector(kind):
    """Four box sides of up to 640, and then four scores."""
    net, sizes = Net(), np.float32([640] * 4 + [1] * 4)
    x = net.input("x", [1, 64])
    boxes, scores = (net.op("LOGISTIC", net.dense(x, 64, 4)) for _ in range(2))
    if kind == "joined":
        y = net.concat([net.mul(boxes, np.float32(640)), scores])
    elif kind == "scaled":
        y = net.mul(net.concat([boxes, scores]), sizes)
    else:
        y = net.dense(x, 64, 8, net.weights(8, 64, fan_in=64) * sizes[:, np.newaxis])
    return net.returns(y=net.op("RESHAPE", y, [1, 1, 8]))


@pytest.mark.parametrize("kind", ["joined", "scaled", "one layer"])
@pytest.mark.parametrize("flags", [[], ["--integer-only"], ["--min-sqnr", 25]])
def test_scores_survive_beside_boxes(tmp_path, kind, flags):
    source = detector(kind).save(tmp_path)
    result = quantize(source, tmp_path, CALIBRATION, *flags)
    expected, actual = (run_all(path, UNSEEN)["y"][..., 4:] for path in (source, result.path))
    # On the boxes' grid the scores would be all error. 16 bits leave them a dozen steps or more.
    assert sqnr(expected, actual) > (26 if "--integer-only" in flags else 33)
    assert "very different sizes" in result.warnings


def test_scores_that_are_lost_in_an_int8_output_are_not_passed_as_good(tmp_path):
    source = detector("joined").save(tmp_path)
    assert "the small ones are lost" in refusal(source, tmp_path, CALIBRATION, "--io-type", "int8")


def test_values_that_are_only_coarse_in_an_int8_output_miss_a_bound(tmp_path):
    net = Net()
    x = net.input("x", [1, 64])
    source = net.returns(y=net.concat([net.mul(x, np.float32(30)), x])).save(tmp_path)
    result = quantize(source, tmp_path, CALIBRATION, "--io-type", "int8")
    assert "the small ones are coarse" in result.warnings
    flags = "--io-type", "int8", "--min-sqnr", 20
    assert "the small ones are coarse" in refusal(source, tmp_path, CALIBRATION, *flags)
