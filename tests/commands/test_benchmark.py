"""What `benchmark` reports. No test compares a time with a bound."""

import json
import re

import numpy as np
from harness import LITERT_LIBRARY, ROOT, graphkiln
from quantize.nets import Net
from small_models import doubling_loop, unary

QUICK = "--litert", LITERT_LIBRARY, "--seconds", "0", "--threads", "1"


def timing(model, *flags):
    return json.loads(graphkiln("benchmark", model, "--json", *QUICK, *flags).stdout)["timing"]


def test_every_kernel_is_paired_with_its_op(tmp_path):
    """Each op here has work for far more than the profiler's microsecond."""
    net = Net()
    x = net.conv(net.input("x", (1, 128, 128, 16)), 16, 16)
    x = net.op("ATAN2", net.op("LOGISTIC", x), x)
    source = net.returns(y=net.softmax(net.depthwise(x, 16))).save(tmp_path)
    times = timing(source, "--report", tmp_path / "report.json")
    ops = ["CONV_2D", "LOGISTIC", "ATAN2", "DEPTHWISE_CONV_2D", "SOFTMAX"]
    assert [layer["op"] for layer in times["layers"] if layer["seconds"] > 0] == ops
    assert times["ops"] == {layer["op"]: layer["seconds"] for layer in times["layers"]}
    assert 0 < times["fastest_seconds"] <= times["seconds"] <= times["p90_seconds"]
    assert times["memory_bytes"] > 2 * 128 * 128 * 16 * 4
    assert (times["calls"], times["threads"]) == (3, 1)
    layers = json.loads((tmp_path / "report.json").read_text())["layers"]
    assert [layer["seconds"] for layer in layers] == [each["seconds"] for each in times["layers"]]


def test_data_gives_the_open_sizes(tmp_path):
    np.save(tmp_path / "x.npy", np.ones((7, 4), np.float32))
    source = unary(shape=(-1, 4)).save(tmp_path / "model.tflite")
    assert timing(source, "--data", tmp_path / "x.npy")["input_shapes"] == [[7, 4]]


def test_another_format_is_converted_first():
    summary = graphkiln("benchmark", ROOT / "examples/fashion/saved_model", *QUICK).stdout
    assert re.search(r"^latency +\d.*\nload +\d.*\nmemory +\d.*\nby op +\d+%", summary, re.M)


def test_an_endless_loop_meets_the_time_limit(tmp_path):
    source = doubling_loop().save(tmp_path / "model.tflite")
    np.save(tmp_path / "x.npy", np.zeros(1, np.float32))
    flags = "--data", tmp_path / "x.npy", "--time-limit", "1"
    assert "no answer in 1 s" in graphkiln("benchmark", source, *QUICK, *flags, expect=1).stderr


def test_what_cannot_be_timed_says_why(tmp_path):
    source = unary("MyOp").save(tmp_path / "model.tflite")
    assert "no kernel for 'MyOp'" in graphkiln("benchmark", source, *QUICK, expect=1).stderr
    assert "needs LiteRT" in graphkiln("benchmark", source, "--litert", "none", expect=2).stderr
