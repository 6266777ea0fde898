"""A model with the example plugin's op is folded, calibrated, run and verified."""

import json

import numpy as np
import onnx
import pytest
from flatbuffers import flexbuffers
from harness import ROOT, convert, graphkiln, op_counts, read_model, refusal
from onnx import helper, numpy_helper
from samples import compile_plugin, dense_model, dense_weights, faulty_plugin

SAMPLES = np.random.default_rng(0).standard_normal((60, 8), np.float32)


def soft_clip(x, limit=2):
    return limit * x / (limit + abs(x))


@pytest.fixture(scope="module")
def plugin(tmp_path_factory):
    library = tmp_path_factory.mktemp("plugin") / "soft_clip.so"
    return "--plugin", compile_plugin(ROOT / "examples/plugin/soft_clip.c", library)


def clipped_model(path, limit=2.0):
    """SoftClip(x @ SoftClip(w)) @ w"""
    nodes = [
        helper.make_node("SoftClip", ["w"], ["clipped_w"], domain="example", limit=limit),
        helper.make_node("MatMul", ["x", "clipped_w"], ["product"]),
        helper.make_node("SoftClip", ["product"], ["clipped"], domain="example", limit=limit),
        helper.make_node("MatMul", ["clipped", "w"], ["y"]),
    ]
    x, y = ([helper.make_tensor_value_info(n, onnx.TensorProto.FLOAT, [1, 8])] for n in "xy")
    graph = helper.make_graph(nodes, "g", x, y, [numpy_helper.from_array(dense_weights(), "w")])
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid("example", 1)]
    onnx.save(helper.make_model(graph, opset_imports=opsets), path)
    return path


def expected(x):
    return soft_clip(x @ soft_clip(dense_weights())) @ dense_weights()


def test_the_op_is_refused_without_its_plugin(tmp_path):
    assert "SoftClip" in refusal(clipped_model(tmp_path / "m.onnx"), tmp_path / "m.tflite")


def test_it_is_folded_run_and_verified(tmp_path, plugin):
    source = clipped_model(tmp_path / "m.onnx")
    result = convert(source, tmp_path / "m.tflite", *plugin)
    assert op_counts(result) == {"FULLY_CONNECTED": 2, "SoftClip": 1}
    options = read_model(result).subgraphs[0].operators[1].customOptions
    assert flexbuffers.Loads(options.tobytes()) == {"limit": 2}

    np.savez(tmp_path / "in.npz", x=SAMPLES)
    graphkiln("run", result, "--data", tmp_path / "in.npz", "-o", tmp_path / "out.npz", *plugin)
    outputs = np.load(tmp_path / "out.npz")["y"].reshape(SAMPLES.shape)
    np.testing.assert_allclose(outputs, expected(SAMPLES), rtol=1e-4, atol=1e-5)
    graphkiln("verify", result, "--against", source, *plugin)
    other = clipped_model(tmp_path / "other.onnx", limit=3.0)
    graphkiln("verify", result, "--against", other, *plugin, expect=1)


def test_it_is_calibrated_through(tmp_path, plugin):
    np.savez(tmp_path / "in.npz", x=SAMPLES)
    flags = ("--quantize", "int8", "--calibration", tmp_path / "in.npz", "--json", *plugin)
    done = graphkiln("convert", clipped_model(tmp_path / "m.onnx"), "-o", tmp_path / "m", *flags)
    quantization = json.loads(done.stdout)["quantization"]
    precisions = [(layer["op"], layer["precision"]) for layer in quantization["layers"]]
    assert precisions.count(("FULLY_CONNECTED", "int8")) == 2
    assert quantization["outputs"][0]["sqnr_db"] > 30


def test_its_own_complaint_reaches_the_user(tmp_path, plugin):
    source = clipped_model(tmp_path / "m.onnx", limit=-1.0)
    assert "the limit must be positive" in refusal(source, tmp_path / "m.tflite", *plugin)


def test_a_faulty_plugin_is_named(tmp_path):
    model = dense_model(tmp_path / "dense.tflite")
    for library, words in [
        (model, "cannot load the plugin"),
        (faulty_plugin(tmp_path, "incomplete"), "is faulty"),
    ]:
        assert words in refusal(model, tmp_path / "m.tflite", "--plugin", library)
