"""What `convert` tunes, for which goal and target, and what that may cost."""

import json

import numpy as np
import pytest
from harness import assert_close, graphkiln, op_counts, run
from optimize.nets import RELU, Net
from tflite_builder import Model

SPEED = "--optimize-for", "speed"
PLAIN = "--disable-pass", "tune-for-xnnpack"


class Source:
    def __init__(self, folder, build):
        model = Model()
        self.net = Net(model, "serving_default")
        self.net.finish(build(self.net))
        self.folder, self.path = folder, model.save(folder / "source.tflite")

    def convert(self, *flags, name="result"):
        """The file, and the JSON."""
        result = self.folder / f"{name}.tflite"
        done = graphkiln("convert", self.path, "-o", result, "--stats", "--json", *flags)
        return result, json.loads(done.stdout)

    def int8(self):
        samples = self.folder / "samples.npz"
        np.savez(samples, **{name: np.stack([x, -x]) for name, x in self.net.inputs.items()})
        return "--quantize", "int8", "--calibration", samples

    def assert_matches(self, result):
        wanted = run(self.path, self.net.inputs)["y0"]
        assert_close(run(result, self.net.inputs)["y0"], wanted, 0, 3e-5 * np.abs(wanted).max())


def wide_layer(net, side=30):
    return net.input(1, side, side, 128).conv(128, activation=RELU)


def block(net):
    return net.input(1, 20, 20, 64).depthwise(9).op("HARD_SWISH").conv(1024, 1)


@pytest.mark.parametrize("side", [30, 35], ids=["fixed", "open"])
def test_speed_takes_winograd_and_says_what_it_cost(tmp_path, side):
    source = Source(tmp_path, lambda net: wide_layer(net, side))
    small, report = source.convert(name="small")
    assert op_counts(small) == {"CONV_2D": 1}
    assert report["tuning"] == {"optimized_for": "size", "replaced": 0, "added_bytes": 0}
    fast, report = source.convert(*SPEED)
    assert report["rewrites"]["winograd"] == 1
    growth = fast.stat().st_size - small.stat().st_size
    assert report["tuning"]["added_bytes"] == pytest.approx(growth, rel=0.1)
    source.assert_matches(fast)
    again = tmp_path / "again.tflite"
    summary = graphkiln("convert", source.path, "-o", again, *SPEED, "--threads", "1").stdout
    assert "1 layer in a faster form, at a cost of" in summary
    assert again.read_bytes() == fast.read_bytes()


def test_a_layer_that_would_not_gain_stays(tmp_path):
    source = Source(tmp_path, lambda net: net.input(1, 64, 64, 8).conv(32))
    assert op_counts(source.convert(*SPEED)[0]) == {"CONV_2D": 1}


@pytest.mark.parametrize("flags", ["--target=gpu", "--target=micro", "--runtime=2.2"])
def test_only_xnnpack_is_tuned_for(tmp_path, flags):
    source = Source(tmp_path, lambda net: wide_layer(net).depthwise(9))
    assert source.convert(*SPEED, flags, "--no-verify")[1]["tuning"]["replaced"] == 0


def test_an_old_runtime_gets_no_batched_products(tmp_path):
    result, report = Source(tmp_path, wide_layer).convert(*SPEED, "--runtime", "2.14")
    assert report["rewrites"]["winograd"] == 1
    assert "BATCH_MATMUL" not in op_counts(result)


def test_speed_needs_the_optimiser(tmp_path):
    source = Source(tmp_path, block).path
    done = graphkiln("convert", source, "-o", tmp_path / "x", *SPEED, "--no-optimize", expect=2)
    assert "contradict" in done.stderr


def test_the_default_hardly_grows_the_file(tmp_path):
    source = Source(tmp_path, block)
    result, report = source.convert()
    assert report["rewrites"]["split-depthwise"] == 1
    assert report["bytes"] <= 1.02 * source.convert(*PLAIN, name="plain")[1]["bytes"]
    source.assert_matches(result)


def test_a_form_that_would_grow_the_file_needs_speed(tmp_path):
    source = Source(tmp_path, lambda net: net.input(1, 30, 30, 8).depthwise(25))
    assert op_counts(source.convert()[0]) == {"DEPTHWISE_CONV_2D": 1}
    assert source.convert(*SPEED)[1]["rewrites"]["split-depthwise"] == 1


def test_quantisation_sees_none_of_it(tmp_path):
    source = Source(tmp_path, block)
    errors, saved = [], []
    for flags in PLAIN, SPEED:
        statistics = tmp_path / "statistics.json"
        result, report = source.convert(*source.int8(), *flags, "--save-statistics", statistics)
        saved.append(statistics.read_bytes())
        wanted, actual = (run(path, source.net.inputs)["y0"] for path in (source.path, result))
        errors.append(np.linalg.norm(actual - wanted))
    assert {"split-depthwise", "delegate-in-float"} <= set(report["rewrites"])
    assert not report["partitions"]["left_out"]
    assert saved[0] == saved[1]
    assert errors[1] <= 1.01 * errors[0]


@pytest.mark.parametrize("flag", ["--integer-only", "--io-type=int8"])
def test_a_file_of_integers_gets_no_floats(tmp_path, flag):
    source = Source(tmp_path, block)
    result, report = source.convert(*source.int8(), flag)
    assert report["tuning"]["replaced"] == 0
    assert op_counts(result)["DEPTHWISE_CONV_2D"] == 1


def test_a_quantised_source_keeps_its_arithmetic(tmp_path):
    source = Source(tmp_path, block)
    source.path = source.convert(*source.int8(), *PLAIN, name="quantised")[0]
    assert source.convert(*SPEED)[1]["tuning"]["replaced"] == 0
