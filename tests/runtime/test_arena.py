"""The whole arena, against the least in which the real Micro interpreter runs."""

import re

import numpy as np
import pytest
from flatbuffers import flexbuffers
from harness import CORPUS, assert_close, graphkiln, needs_corpus, op_counts, refusal
from optimize.nets import Net
from runtime.arenas import has_plan, run_in_reported_arena, whole_arena
from runtime.models import Sample, convert_with_report
from runtimes import Micro
from tflite_builder import Model, options

from runtime import tiny_models as tiny

MICRO = "--target", "micro"
PLANS = (), ("--memory-plan",)
NETWORKS = tiny.keywords, tiny.wake_words, tiny.resnet, tiny.anomaly, tiny.attention
RECURRENT = tiny.unrolled_lstm, tiny.looped_lstm, tiny.fused_lstm


@pytest.mark.parametrize("build", [*NETWORKS, *RECURRENT, tiny.detector])
def test_float_models(build, tmp_path):
    sample = Sample(tmp_path, build)
    for plan in PLANS:
        result, report = convert_with_report(sample.path, *MICRO, *plan)
        for name, value in run_in_reported_arena(result, report, sample.inputs).items():
            assert_close(value, sample.outputs[name], atol=1e-4)
        assert whole_arena(report, 32) < whole_arena(report)
        assert has_plan(result) == report["memory"]["has_plan"] == bool(plan)


@pytest.mark.parametrize("build", [*NETWORKS, tiny.unrolled_lstm])
def test_int8_models(build, tmp_path):
    sample = Sample(tmp_path, build)
    result, report = convert_with_report(sample.path, *MICRO, *tiny.int8_flags(sample))
    run_in_reported_arena(result, report, tiny.seeded_inputs(report))


@needs_corpus
@pytest.mark.parametrize("plan", PLANS)
def test_published_models(plan, tmp_path):
    sources = [*CORPUS.glob("mlperf-tiny/*/*.tflite"), *CORPUS.glob("tflite/micro-*/model.tflite")]
    assert sources
    for source in sources:
        (copy := tmp_path / "source.tflite").write_bytes(source.read_bytes())
        result, report = convert_with_report(copy, *MICRO, *plan)
        run_in_reported_arena(result, report, tiny.seeded_inputs(report))


def test_variables_count(tmp_path):
    model = Model()
    graph = model.graph("serving_default")
    x = graph.input("x", [1, 4000])
    for name in "ab":
        table = options("VarHandle", sharedName=name)
        handle = graph.op("VAR_HANDLE", [], graph.tensor([], "resource"), table)
        graph.op("ASSIGN_VARIABLE", [handle, x], [])
        graph.op("ASSIGN_VARIABLE", [handle, graph.op("NEG", [x], graph.tensor([1, 4000]))], [])
        graph.output(name, graph.op("READ_VARIABLE", [handle], graph.tensor([1, 4000])))
    result, report = convert_with_report(model.save(tmp_path / "a.tflite"), *MICRO, "--no-optimize")
    run_in_reported_arena(result, report, tiny.seeded_inputs(report))
    assert whole_arena(report) > report["memory"]["arena_bytes"] + 2 * 16000


FRAMES = {"frame_size": 400, "frame_step": 160, "prefill": True}
STACK = {"stacker_left_context": 3, "stacker_right_context": 2, "stacker_step": 1}


@pytest.mark.parametrize(
    ("code", "settings", "shapes"),
    [
        ("SignalDelay", {"delay_length": 300}, [[3, 160], [3, 160]]),
        ("SignalFramer", FRAMES, [[2, 320], [2, 2, 400], []]),
        ("SignalStacker", {"num_channels": 200, **STACK}, [[200], [1200], []]),
        ("SignalOverlapAdd", {"T": 7, "frame_step": 100}, [[3, 2, 400], [3, 200]]),
        ("SignalRfft", {"T": 7, "fft_length": 512}, [[2, 400], [2, 514]]),
        ("SignalIrfft", {"T": 7, "fft_length": 512}, [[2, 514], [2, 512]]),
    ],
)
def test_signal_ops_count(code, settings, shapes, tmp_path):
    model = Model()
    graph = model.graph("serving_default")
    results = [graph.tensor(shape, "int16" if shape else "bool") for shape in shapes[1:]]
    x = graph.input("x", shapes[0], "int16")
    graph.output("y", graph.op(code, [x], results, bytes(flexbuffers.Dumps(settings)))[0])
    result, report = convert_with_report(model.save(tmp_path / "source.tflite"), *MICRO)
    run_in_reported_arena(result, report, tiny.seeded_inputs(report))


def test_damaged_options_are_refused(tmp_path):
    model = Model()
    graph = model.graph("serving_default")
    x, y = graph.input("x", [1, 8], "int16"), graph.tensor([1, 8], "int16")
    graph.output("y", graph.op("SignalDelay", [x], y, b"\xff\x24\x01"))
    source = model.save(tmp_path / "source.tflite")
    assert "'SignalDelay' are damaged" in refusal(source, tmp_path / "no.tflite", *MICRO)


def test_products_keep_no_transposed_copies(tmp_path):
    def build(net):
        x = net.input(2, 32, 32)
        for _ in range(4):
            x = (x @ x.tanh()) @ net.random(2, 32, 32)
        return x.tanh()

    sample = Sample(tmp_path, build)
    result, report = convert_with_report(sample.path, *MICRO)
    assert_close(run_in_reported_arena(result, report, sample.inputs)["y0"], sample.outputs["y0"])
    assert op_counts(result)["TRANSPOSE"] == 4
    assert whole_arena(report) < 4 * 8192


def test_a_plan_is_embedded_only_to_meet_the_bound(tmp_path):
    """Vela would copy it to a graph that it does not fit."""
    sample = Sample(tmp_path, lambda net: net.input(1, 4096).tanh())
    result, report = convert_with_report(sample.path, *MICRO)
    unplanned = whole_arena(report, 32)
    summary = graphkiln("convert", sample.path, "-o", result, *MICRO)
    assert "--memory-plan would save 16384 bytes" in summary.stdout + summary.stderr
    for bound in unplanned, unplanned - 1:
        result, report = convert_with_report(sample.path, *MICRO, "--max-arena", bound)
        assert has_plan(result) == (bound < unplanned)
    assert Micro(result).arena()[0] == 16384
    flags = "--max-arena", unplanned - 1, "--no-memory-plan"
    assert f"an arena of {unplanned} bytes" in refusal(sample.path, tmp_path / "no", *MICRO, *flags)
    (planned := tmp_path / "planned.tflite").write_bytes(result.read_bytes())
    assert not has_plan(convert_with_report(planned, *MICRO)[0])


def test_the_bound_counts_the_records(tmp_path):
    sample = Sample(tmp_path, tiny.unrolled_lstm)
    flags = "--max-arena", "8k", "--emit-c", tmp_path / "c"
    message = refusal(sample.path, tmp_path / "no.tflite", *MICRO, *flags)
    assert "more than --max-arena 8192" in message
    assert not (tmp_path / "c").exists()
    least = int(re.search(r"the smallest that would do is --max-arena (\d+)", message)[1])
    _, report = convert_with_report(sample.path, *MICRO, "--max-arena", least, *flags[2:])
    assert report["memory"]["arena_bytes"] < 8192 < whole_arena(report, 32) == least
    figures = re.findall(r"MODEL_ARENA_BYTES (\d+)", (tmp_path / "c/model.h").read_text())
    assert np.int64(figures).tolist() == [whole_arena(report), least]


@pytest.mark.parametrize("regular", [False, True])
def test_a_detector_is_calibrated_through_its_op(regular, tmp_path):
    sample = Sample(tmp_path, lambda net: tiny.detector(net, regular))
    flags = "--quantize", "int8", *tiny.int8_flags(sample)[-2:]
    result, report = convert_with_report(sample.path, *MICRO, *flags, "--litert", "none")
    outputs = run_in_reported_arena(result, report, sample.inputs)
    assert_close(outputs["y2"], sample.outputs["y2"], atol=0.02)
    assert outputs["y3"] == 10


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"max_classes_per_detection": 2}, "beyond its outputs"), ({"num_classes": 9}, "has boxes")],
)
def test_a_detection_op_that_would_overrun_is_refused(settings, message, tmp_path):
    model = Model()
    net = Net(model, "serving_default")
    net.finish(tiny.detector(net, **settings))
    assert message in refusal(model.save(tmp_path / "a.tflite"), tmp_path / "no.tflite", *MICRO)
