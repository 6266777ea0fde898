"""Saving, reusing and merging what calibration found."""

import json
from pathlib import Path

import harness
import numpy as np
import pytest
from quantize.nets import Net, Quantized, classifier, normal, quantize, save

SAMPLES, UNSEEN = normal(1, 43, 8, 8, 3), {"x": normal(2, 20, 8, 8, 3)}
STORED = Path(__file__).with_name("statistics-v1.json")


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return classifier().save(tmp_path_factory.mktemp("classifier"))


def collect(source, path, samples):
    data = save(path.with_suffix(".npz"), x=samples)
    harness.convert(source, "/dev/null", "--calibration", data, "--save-statistics", path)
    return path


@pytest.mark.parametrize(
    ("mode", "flags"),
    [
        ("int8", []),
        ("int16", ["--io-type", "int16"]),
        ("int8", ["--min-sqnr", 36]),
        ("int8", ["--evaluation", UNSEEN, "--effort", "high"]),
    ],
)
def test_saved_statistics_give_the_same_file(source, tmp_path, mode, flags):
    saved, again = collect(source, tmp_path / "saved.json", SAMPLES), tmp_path / "again.json"
    direct, reused = (
        quantize(source, tmp_path, {"x": SAMPLES}, *flags, *more, mode=mode)
        for more in (["--save-statistics", again], ["--statistics", saved])
    )
    assert again.read_bytes() == saved.read_bytes()
    assert (reused.content, reused.report) == (direct.content, direct.report)


def test_shards_merge_into_the_statistics_of_the_whole(source, tmp_path):
    shards = [
        collect(source, tmp_path / f"{i}.json", x)
        for i, x in enumerate((SAMPLES[:17] * 3, SAMPLES[17:]))
    ]
    data = [word for shard in shards for word in ("--calibration", shard.with_suffix(".npz"))]
    whole = Quantized(source, tmp_path, "--quantize", "int8", *data)
    for first, second in (shards, shards[::-1]):
        flags = "--quantize", "int8", "--statistics", first, "--statistics", second
        assert Quantized(source, tmp_path, *flags, *data).content == whole.content
    alone = Quantized(source, tmp_path, *flags)
    assert alone.least_sqnr({"x": UNSEEN["x"] * 3}) > 28
    assert "not measured" in alone.warnings


def test_collecting_leaves_the_model_as_it_is(tmp_path):
    net = Net()
    source = net.returns(y=net.op("SQUARE", net.input("x", [1, 4]))).save(tmp_path)
    flags = "--calibration", {"x": normal(0, 9, 4)}, "--save-statistics", tmp_path / "saved.json"
    assert Quantized(source, tmp_path, *flags).content == Quantized(source, tmp_path).content


def fixed_model(folder, gain=1):
    """The model of the stored file, whose samples were `normal(0, 40, 2)`."""
    net, zeros = Net(), np.zeros(2, np.float32)
    x = net.dense(
        net.input("x", [1, 2]), 2, 2, np.float32([[1, 2], [0, gain]]), bias=zeros, activation=1
    )
    x = net.dense(x, 2, 2, np.float32([[0.5, -1], [-0.25, 1]]), bias=zeros)
    return net.returns(y=net.softmax(x)).save(folder)


def test_a_file_of_version_1_still_opens(tmp_path):
    source, samples = fixed_model(tmp_path), {"x": normal(0, 40, 2)}
    result = Quantized(source, tmp_path, "--quantize", "int8", "--statistics", STORED)
    assert result.report["calibration_samples"] == 32
    assert result.least_sqnr(samples) > 38


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda file: file.update(version=3), "version 3"),
        (lambda file: file.update(format="other"), "not a file of statistics"),
        (lambda file: file.update(samples=0), "no samples"),
        (lambda file: file["tensors"].pop(), "another model"),
        (lambda file: file["layers"].pop(), "another model"),
        (lambda file: file["tensors"][0].update(min=9), "above its maximum"),
        (lambda file: file["tensors"][0].update(bins=[[8000, 1]]), "beyond the extremes"),
        (lambda file: file["tensors"][0].update(bins=[[0, -1]]), "malformed"),
        (lambda file: file["tensors"][1].update(channel_max=["a", "b"]), "malformed"),
        (lambda file: file["layers"][0]["sums"].pop(), "wrong number of sums"),
        (lambda file: file["tensors"][0].update(min=-1e200), "'min' is beyond float32"),
        (lambda file: file["layers"][0].update(sums=["n/a", 1]), "'sums' is missing or malformed"),
        (lambda file: file["layers"][0].update(sums=[1e300, 1]), "'sums' is beyond float32"),
        (lambda file: file["layers"][0].update(patches="n/a"), "'patches' is missing"),
        (lambda file: file["tensors"][0].update(max="n/a"), "'max' is missing"),
        (lambda file: file["tensors"][0].pop("min"), "'min' is missing"),
        (lambda file: file["tensors"][0].pop("bins"), "'bins' is missing"),
        (lambda file: file["tensors"][0].update(probe=[1]), "'probe' is malformed"),
        (lambda file: file["tensors"][0].update(name=[]), "'name' is missing"),
        (lambda file: file["tensors"][0].update(lowest_peak="n/a"), "'lowest_peak' is missing"),
        (lambda file: file["tensors"][0].update(bins=[[0, 1], [0, 1]]), "malformed"),
        (lambda file: file["tensors"][1].update(channel_min="n/a"), "'channel_min' is missing"),
        (lambda file: file["tensors"][1].update(channel_min=[99, 99]), "channels do not fit"),
        (lambda file: file["tensors"][1].update(channel_min=[0], channel_max=[1]), "do not fit"),
    ],
)
def test_damaged_statistics_are_refused(tmp_path, change, message):
    content = json.loads(STORED.read_text())
    change(content)
    (tmp_path / "bad.json").write_text(json.dumps(content))
    flags = "--quantize", "int8", "--statistics", tmp_path / "bad.json"
    assert message in harness.refusal(fixed_model(tmp_path), tmp_path / "no", *flags)


def test_statistics_of_other_weights_are_refused(tmp_path):
    flags = "--quantize", "int8", "--statistics", STORED
    assert "another model" in harness.refusal(
        fixed_model(tmp_path, gain=2), tmp_path / "no", *flags
    )


def test_deep_nesting_is_refused(tmp_path):
    (tmp_path / "deep.json").write_text("[" * 1_000_000)
    flags = "--quantize", "int8", "--statistics", tmp_path / "deep.json"
    assert "not a file" in harness.refusal(fixed_model(tmp_path), tmp_path / "no", *flags)
