"""Files that earlier releases wrote, in `released/`, with models whose optimised graph has changed.

Each `NAME-v1.json` is what 0.1.0 saved for the model and the samples of `NAME` here.
"""

import json
import shutil
from pathlib import Path

import harness
import numpy as np
import pytest
from quantize.nets import RELU, Net, Quantized, normal, run_all, save, sqnr

RELEASED = Path(__file__).with_name("released")
FASHION = Path(__file__).parents[2] / "examples" / "fashion"
SIZES = np.float32([1, 10, 100, 1000, 0.1, 0.01, 3, 30])


def features(gain=1):
    """Its normalisation was folded into the first layer, and no longer is."""
    net = Net()
    x = net.mul(net.input("x", [1, 8]), 1 / SIZES, name="normalise")
    x = net.dense(x, 8, 32, activation=RELU, name="first")
    x = net.dense(x, 32, 32, gain * net.weights(32, 32, fan_in=32), activation=RELU, name="second")
    return net.returns(y=net.dense(x, 32, 4, name="logits"))


def scaled(longer=False):
    """The optimiser moves `shrink` into `first`, and `grow` into `logits`."""
    net = Net()
    x = net.dense(net.input("x", [1, 8]), 8, 16, name="first")
    x = net.op("TRANSPOSE", net.op("RESHAPE", x, [1, 4, 4], name="square"), [0, 2, 1], name="turn")
    x = net.op("TANH", net.mul(x, np.float32(0.05), name="shrink"), name="squash")
    x = net.dense(net.mul(x, np.float32([40, 30, 20, 10]), name="grow"), 4, 6, name="logits")
    return net.returns(y=net.dense(x, 6, 6, name="more") if longer else x)


def samples_of(model, seed=0):
    return {"x": normal(seed, 60, 8) * (SIZES if model is features else 1)}


def with_statistics(source, folder, statistics, *flags):
    return Quantized(source, folder, "--quantize", "int8", "--statistics", statistics, *flags)


def refusal(source, folder, statistics, *flags):
    flags = "--quantize", "int8", "--statistics", statistics, *flags
    return harness.refusal(source, folder / "no", *flags)


def saved_now(source, folder, samples, *flags):
    path = folder / f"saved{len(list(folder.iterdir()))}.json"
    Quantized(source, folder, "--calibration", samples, "--save-statistics", path, *flags)
    return path


OTHER_GRAPHS = [
    (features, []),
    (scaled, ["--no-optimize"]),
    (scaled, ["--disable-pass", "hoist-to-layer"]),
    (scaled, ["--disable-pass", "fold-into-consumer"]),
]


@pytest.mark.parametrize(("model", "flags"), OTHER_GRAPHS)
def test_samples_fill_what_version_1_lacks(tmp_path, model, flags):
    source, stored = model().save(tmp_path), RELEASED / f"{model.__name__}-v1.json"
    flags = *flags, "--no-repair", "--calibration", samples_of(model)
    direct = Quantized(source, tmp_path, "--quantize", "int8", *flags)
    assert with_statistics(source, tmp_path, stored, *flags).content == direct.content

    few = {"x": samples_of(model, 1)["x"][:20]}
    filled = with_statistics(source, tmp_path, stored, *flags[:-1], few)
    alone = Quantized(source, tmp_path, "--quantize", "int8", *flags[:-1], few)
    assert filled.precisions == direct.precisions
    assert filled.least_sqnr(samples_of(model)) > alone.least_sqnr(samples_of(model)) - 1


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize(("model", "flags"), OTHER_GRAPHS)
def test_without_samples_no_tensor_gets_a_range_that_is_not_its_own(
    tmp_path, model, flags, version
):
    source, samples = model().save(tmp_path), samples_of(model)
    stored = RELEASED / f"{model.__name__}-v1.json"
    if version == 2:
        stored = saved_now(source, tmp_path, samples)
    moved = tmp_path / "moved.json"
    result = with_statistics(source, tmp_path, stored, *flags, "--save-statistics", moved)
    direct = Quantized(source, tmp_path, "--quantize", "int8", "--calibration", samples, *flags)
    assert result.least_sqnr(samples) > direct.least_sqnr(samples) - 2
    assert "int8" in result.precisions.values() or (version, flags) == (1, ["--no-optimize"])

    taken = json.loads(moved.read_text())
    right = json.loads(saved_now(source, tmp_path, samples, *flags).read_text())
    for tensor, expected in zip(taken["tensors"], right["tensors"], strict=True):
        if not tensor.get("lacking"):
            extremes = expected["min"], expected["max"]
            assert (tensor["min"], tensor["max"]) == pytest.approx(extremes, 1e-4)
    for layer, expected in zip(taken["layers"], right["layers"], strict=True):
        assert not layer["sums"] or layer["sums"] == pytest.approx(expected["sums"], 1e-3, 1e-3)
    lacks = any(tensor.get("lacking") for tensor in taken["tensors"])
    assert lacks == ("stay in float" in result.warnings)


def test_what_is_lacking_refuses_integer_only(tmp_path):
    flags = RELEASED / "scaled-v1.json", "--no-optimize", "--integer-only"
    assert "first 'first'" in refusal(scaled().save(tmp_path), tmp_path, *flags)


def test_ranges_pass_through_ops_that_move_data(tmp_path):
    net = Net()
    x = net.op("RESHAPE", net.input("x", [1, 8]), [2, 4], name="apart")
    x = net.dense(net.op("RESHAPE", x, [1, 8], name="together"), 8, 4, name="logits")
    source, samples = net.returns(y=x).save(tmp_path), samples_of(scaled)
    stored = saved_now(source, tmp_path, samples)
    result = with_statistics(source, tmp_path, stored, "--no-optimize", "--integer-only")
    assert len(result.operands("RESHAPE")) == 2
    assert result.least_sqnr(samples) > 35


def test_both_versions_merge(tmp_path):
    source, louder = scaled().save(tmp_path), {"x": samples_of(scaled, 1)["x"] * 3}
    second = "--statistics", saved_now(source, tmp_path, louder, "--no-optimize")
    flags = *second, "--calibration", louder
    result = with_statistics(source, tmp_path, RELEASED / "scaled-v1.json", *flags)
    assert result.report["calibration_samples"] == 96
    direct = Quantized(source, tmp_path, "--quantize", "int8", "--calibration", louder)
    assert result.least_sqnr(louder) > direct.least_sqnr(louder) - 2


@pytest.mark.parametrize(
    ("model", "name", "has_samples"),
    [
        (features(gain=1.05), "features", True),
        (features(gain=-1), "features", False),
        (scaled(), "features", False),
        (features(), "scaled", True),
        (scaled(longer=True), "scaled", False),
    ],
)
def test_version_1_of_another_model_is_refused(tmp_path, model, name, has_samples):
    data = save(tmp_path / "data.npz", **samples_of(features))
    flags = ["--calibration", data] if has_samples else []
    stored = RELEASED / f"{name}-v1.json"
    assert "another model" in refusal(model.save(tmp_path), tmp_path, stored, *flags)


def test_version_2_tells_any_change_of_weights(tmp_path):
    stored = saved_now(features().save(tmp_path), tmp_path, samples_of(features))
    assert "another model" in refusal(features(gain=1.000001).save(tmp_path), tmp_path, stored)


def test_samples_prove_a_graph_that_only_looks_changed(tmp_path):
    source, stored = scaled().save(tmp_path), tmp_path / "stored.json"
    content = json.loads((RELEASED / "scaled-v1.json").read_text())
    stored.write_text(json.dumps(content | {"model": "0" * 16}))
    assert "add the samples" in refusal(source, tmp_path, stored)
    for seed in range(2):
        flags = "--calibration", samples_of(scaled, seed)
        result = with_statistics(source, tmp_path, stored, *flags)
        direct = Quantized(source, tmp_path, "--quantize", "int8", *flags)
        assert result.least_sqnr(flags[1]) > direct.least_sqnr(flags[1]) - 2


def test_a_range_that_its_op_contradicts_is_not_taken(tmp_path):
    source, stored = scaled().save(tmp_path), tmp_path / "stored.json"
    content = json.loads((RELEASED / "scaled-v1.json").read_text())
    content["tensors"][4] = content["tensors"][0] | {"name": "squash", "max": 0.01, "bins": []}
    content["tensors"].append({"name": "turn"})
    stored.write_text(json.dumps(content | {"model": "0" * 16}))
    assert with_statistics(source, tmp_path, stored).precisions["squash"] == "float32"


def fashion_logits(path):
    with np.load(FASHION / "evaluation.npz") as arrays:
        images = arrays["x"][:50]
    (name,) = harness.load(path).get_signature_runner().get_input_details()
    (logits,) = run_all(path, {name: images}).values()
    return logits


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("flags", [[], ["--no-optimize"]])
def test_the_example(tmp_path, version, flags):
    source, stored = FASHION / "saved_model", RELEASED / f"fashion-v{version}.json"
    expected = fashion_logits(harness.convert(source, tmp_path / "float.tflite"))
    result = with_statistics(source, tmp_path, stored, *flags)
    assert flags or not (result.float_ops or "stay in float" in result.warnings)
    assert "int8" in result.precisions.values()
    assert sqnr(expected, fashion_logits(result.path)) > 25


def test_a_manifest_and_the_file_that_it_gave(tmp_path):
    for name in ("kiln.toml", "scaled-v1.json"):
        shutil.copy(RELEASED / name, tmp_path)
    scaled().save(tmp_path)
    harness.graphkiln("build", tmp_path / "kiln.toml", "--no-cache")
    old, samples = RELEASED / "scaled-int8.tflite", samples_of(scaled)
    expected = run_all(old, samples)["y"]
    assert sqnr(expected, run_all(tmp_path / old.name, samples)["y"]) > 28
    again = harness.convert(old, tmp_path / "again.tflite")
    assert run_all(again, samples)["y"].tolist() == expected.tolist()
