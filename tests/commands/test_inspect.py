import json
import zipfile

import numpy as np
from harness import ROOT, convert, graphkiln, op_counts
from small_models import doubling_loop, perceptron, unary
from tflite_builder import Model, options


def facts(path, *flags):
    return json.loads(graphkiln("inspect", path, "--json", *flags).stdout)


def test_layers_and_tensors(tmp_path):
    path = perceptron(batch=2).save(tmp_path / "model.tflite")
    report = facts(path)
    assert report["ops"] == {"FULLY_CONNECTED": 3, "TANH": 3}
    assert report["signatures"][0]["inputs"] == [{"name": "x", "dtype": "float32", "shape": [2, 4]}]
    assert [layer["multiply_accumulates"] for layer in report["layers"]] == [64, 0, 128, 0, 48, 0]
    assert [layer["constant_bytes"] for layer in report["layers"]] == [128, 0, 256, 0, 96, 0]
    totals = report["bytes"], report["constant_bytes"], report["multiply_accumulates"]
    assert totals == (path.stat().st_size, 480, 240)
    x, weights, bias = report["layers"][0]["inputs"]
    assert [
        (report["tensors"][i]["bytes"], report["tensors"][i]["constant"]) for i in (x, weights)
    ] == [
        (32, False),
        (128, True),
    ]
    assert bias is None


def test_packed_and_shared_weights_count_once_for_the_layer_that_uses_them(tmp_path):
    model = Model()
    graph = model.graph("serving_default")
    packed = graph.constant(np.ones((4, 4)), "int4", scale=0.5)
    weights = graph.op("DEQUANTIZE", [packed], graph.tensor([4, 4]))
    value = graph.input("x", [1, 4])
    for _ in range(2):
        table = options("FullyConnected", fusedActivationFunction=3)
        value = graph.op("FULLY_CONNECTED", [value, weights, None], graph.tensor([1, 4]), table)
    graph.output("y", value)
    layers = facts(model.save(tmp_path / "model.tflite"))["layers"]
    assert [layer["constant_bytes"] for layer in layers] == [0, 8, 0]
    assert layers[1]["options"]["activation"] == "relu6"


def test_the_runtime_goes_by_the_versions_that_the_file_states(tmp_path):
    model = unary("TANH")
    model.metadata("min_runtime_version", b"1.5.0\0\0\0")
    model.table.operatorCodes[0].version = 3
    path = model.save(tmp_path / "model.tflite")
    report = facts(path)
    assert (report["min_runtime_version"], report["stated_runtime_version"]) == ("2.3.0", "1.5.0")
    assert "2.3.0 or later, for TANH version 3" in graphkiln("inspect", path).stdout
    assert facts(convert(path, tmp_path / "result.tflite"))["min_runtime_version"] == "1.14.0"


def test_subgraphs_metadata_and_files(tmp_path):
    model = doubling_loop()
    model.metadata("OfflineMemoryAllocation", bytes(12))
    path = model.save(tmp_path / "model.tflite")
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("labels.txt", "cat\n")
    report = facts(path)
    assert report["metadata"] == [{"name": "OfflineMemoryAllocation", "bytes": 12}]
    assert report["files"] == [{"name": "labels.txt", "bytes": 4}]
    assert [layer["op"] for layer in report["layers"] if layer["subgraph"] == 0] == ["WHILE"]
    assert sorted(report["layers"][0]["calls"]) == [1, 2]


def test_another_format_is_shown_as_converted(tmp_path):
    source = ROOT / "examples/fashion/saved_model"
    result, report = convert(source, tmp_path / "model.tflite"), facts(source)
    assert (report["source_format"], report["bytes"]) == ("saved_model", result.stat().st_size)
    assert report["ops"] == op_counts(result)


def test_a_model_that_cannot_be_converted_is_still_shown(tmp_path):
    (tmp_path / "model.pbtxt").write_text("""
        node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
        node { name: "y" op: "Mystery" input: "x" attr { key: "T" value { type: DT_FLOAT } } }
    """)
    done = graphkiln("inspect", tmp_path / "model.pbtxt", "--input-tensor", "x=2")
    assert "`convert` refuses this model" in done.stderr
    assert "1 Mystery" in done.stdout


def test_names_stay_text(tmp_path):
    model = unary("\x1b[31mOp")
    model.table.subgraphs[0].tensors[1].name = b"\x1b]0;\xff\n"
    path = model.save(tmp_path / "model.tflite")
    assert "\x1b" not in graphkiln("inspect", path, "--layers").stdout
    assert facts(path)["layers"][0]["name"] == "\x1b]0;\ufffd\n"
