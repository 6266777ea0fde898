"""`--max-arena` computes large layers in parts, with the same results on the real interpreter."""

import os
import re

import numpy as np
import pytest
from harness import CORPUS, needs_corpus, op_counts, refusal
from runtime.arenas import has_plan, run_in_reported_arena, whole_arena
from runtime.models import Sample, convert_with_report
from runtime.wide_nets import WideNet
from runtimes import Micro
from tflite_builder import options

from runtime import tiny_models as tiny

MICRO = "--target", "micro"
SEEDS = range(int(os.environ.get("GRAPHKILN_SPLIT_SEEDS", "16")))


class Whole:
    """A file for Micro in which nothing is split."""

    def __init__(self, source, *flags):
        result, report = convert_with_report(source, *MICRO, "--memory-plan", *flags)
        self.path = result.rename(result.with_name("whole.tflite"))
        self.arena, self.inputs = whole_arena(report, 32), tiny.seeded_inputs(report)
        self.outputs = Micro(self.path).run(list(self.inputs.values()))

    @classmethod
    def of(cls, folder, build, seed=0, quantized=False):
        sample = Sample(folder, build, seed)
        return cls(sample.path, *(tiny.int8_flags(sample) if quantized else ()))

    def least_arena(self, *flags):
        flags = *MICRO, "--no-optimize", "--max-arena", 1, *flags
        message = refusal(self.path, self.path.with_name("no.tflite"), *flags)
        return int(re.search(r"the smallest that would do is --max-arena (\d+)", message)[1])

    def fit(self, bound, *flags):
        flags = *MICRO, "--no-optimize", "--max-arena", bound, *flags
        self.result, self.report = convert_with_report(self.path, *flags)
        assert whole_arena(self.report, 32) <= bound
        outputs = run_in_reported_arena(self.result, self.report, self.inputs)
        for actual, expected in zip(outputs.values(), self.outputs, strict=True):
            np.testing.assert_array_equal(actual, expected)
        return self.report["memory"]["split"]


@pytest.mark.parametrize("seed", SEEDS)
def test_random_networks_keep_their_results(seed, tmp_path):
    whole = Whole.of(tmp_path, lambda net: WideNet(net).build(), seed, quantized=seed % 2)
    flags = ["--no-memory-plan"] * (seed % 5 == 4)
    least = whole.least_arena(*flags)
    assert flags or least <= whole.arena
    for bound in least, max(least, (least + whole.arena) // 2):
        assert whole.fit(bound, *flags) or bound >= whole.arena
        assert not (flags and has_plan(whole.result))


def test_strips_repeat_work_only_where_they_must(tmp_path):
    whole = Whole.of(tmp_path, tiny.inverted_residuals, quantized=True)
    assert whole.fit(whole.arena) is None
    split = whole.fit(whole.arena * 3 // 4)
    assert split["repeated_work"] == 0
    assert split["unsplit_arena_bytes"] == whole.arena
    assert split["added_ops"] == op_counts(whole.result).total() - op_counts(whole.path).total()
    least = whole.least_arena()
    assert least < 0.6 * whole.arena
    assert whole.fit(least)["repeated_work"] < 0.2


def test_groups_of_channels(tmp_path):
    """No strip of the image gives a mean over all of it."""

    def build(net):
        return net.input(1, 16, 16, 4).conv(256, 1).relu().reduce("MEAN", [1, 2])

    whole = Whole.of(tmp_path, build, quantized=True)
    assert whole.fit(whole.arena // 4)["repeated_work"] == 0
    assert "SLICE" not in op_counts(whole.result)


def test_rows_of_attention(tmp_path):
    whole = Whole.of(tmp_path, tiny.attention)
    assert whole.fit(whole.arena // 2)["repeated_work"] == 0


def test_a_large_result_is_written_in_place(tmp_path):
    def build(net):
        x = net.input(1, 32, 32, 1).conv(64).conv(16, 1)
        table = options("DepthToSpace", blockSize=2)
        return x.op("DEPTH_TO_SPACE", shape=[1, 64, 64, 4], table=table)

    whole = Whole.of(tmp_path, build)
    whole.fit(120_000)
    assert "DYNAMIC_UPDATE_SLICE" in op_counts(whole.result)
    assert whole.least_arena("--runtime", "2.8") > 2 * 65536


@pytest.mark.parametrize(
    "build",
    [
        lambda net: [x := net.input(1, 32, 32, 1).conv(32), x.conv(1)],
        lambda net: net.input(1, 4).dense(8192).softmax().dense(1),
        lambda net: net.input(1, 4).dense(8192).reshape(64, 128).reshape(128, 64).dense(1),
    ],
    ids=["an output", "a softmax", "a reshape across the axis"],
)
def test_a_tensor_that_is_needed_whole_stays_so(build, tmp_path):
    whole = Whole.of(tmp_path, build)
    least = whole.least_arena()
    assert least > 32768
    whole.fit(least)


@needs_corpus
def test_mobilenet_v2_in_256k(tmp_path):
    source = tmp_path / "source.tflite"
    source.write_bytes((CORPUS / "tflite/cfu-mobilenet-v2-0.35-160-int8/model.tflite").read_bytes())
    whole = Whole(source)
    assert whole.fit(256 << 10)["repeated_work"] <= 0.2
    assert whole_arena(whole.report) <= 256 << 10
