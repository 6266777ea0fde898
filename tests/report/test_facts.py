"""The facts of a report, as JSON."""

import itertools
import json
import re

import pytest
from harness import ROOT, convert, graphkiln, op_counts
from small_models import doubling_loop, perceptron

FASHION = ROOT / "examples/fashion"
INT8 = "--quantize", "int8", "--calibration", FASHION / "calibration.npz"


@pytest.fixture(scope="module")
def fashion(tmp_path_factory):
    """The folder of the files, what --json printed, and the report."""
    folder = tmp_path_factory.mktemp("fashion")
    reports = "--report", folder / "a.json", "--report", folder / "a.html"
    done = graphkiln(
        "convert", FASHION / "saved_model", "-o", folder / "a.tflite", *INT8, *reports, "--json"
    )
    return folder, json.loads(done.stdout), json.loads((folder / "a.json").read_text())


def test_the_page_holds_the_same_facts(fashion):
    folder, _, facts = fashion
    page = (folder / "a.html").read_text()
    assert json.loads(re.search(r'type="application/json">(.*?)</script>', page)[1]) == facts


def test_layers_are_those_of_the_file(fashion):
    folder, _, facts = fashion
    assert facts["ops"] == op_counts(folder / "a.tflite")
    in_file = json.loads(graphkiln("inspect", folder / "a.tflite", "--json").stdout)
    for key in "op", "multiply_accumulates", "constant_bytes":
        assert [layer[key] for layer in facts["layers"]] == [
            layer[key] for layer in in_file["layers"]
        ]


def test_a_fused_layer_lists_its_source_nodes(fashion):
    sources = next(layer for layer in fashion[2]["layers"] if layer["op"] == "CONV_2D")["sources"]
    for part in "conv2d", "batch_normalization", "Relu":
        assert any(part in name for name in sources), sources


def test_errors_are_the_quantisers(fashion):
    _, printed, facts = fashion

    def errors(layers):
        return [(x["name"], x["sqnr_db"], x["own_sqnr_db"]) for x in layers if "precision" in x]

    assert errors(facts["layers"]) == errors(printed["quantization"]["layers"]) != []


def test_each_layer_has_a_partition_or_a_reason(fashion):
    _, printed, facts = fashion
    for layer in facts["layers"]:
        assert (layer["partition"] is None) == ("left_out_because" in layer)
    numbers = {layer["partition"] for layer in facts["layers"]} - {None}
    assert numbers == {*range(len(printed["partitions"]["clusters"]))}


def test_an_op_reads_and_writes_apart_in_the_arena(tmp_path):
    path = perceptron().save(tmp_path / "a.tflite")
    graphkiln("inspect", path, "--report", tmp_path / "a.json", "--target", "micro")
    facts = json.loads((tmp_path / "a.json").read_text())
    assert facts["delegate"] is None
    for step, layer in itertools.islice(enumerate(facts["layers"]), 0, None, 2):
        tensors = [facts["tensors"][layer[side][0]] for side in ("inputs", "outputs")]
        low, high = sorted(tensors, key=lambda tensor: tensor["arena"]["offset"])
        assert low["arena"]["offset"] + low["bytes"] <= high["arena"]["offset"]
        assert high["arena"]["offset"] + high["bytes"] <= facts["subgraphs"][0]["arena_bytes"]
        assert tensors[0]["arena"]["last_step"] == tensors[1]["arena"]["first_step"] == step


def test_the_content_does_not_depend_on_names(tmp_path):
    for name in "a", "other":
        source = doubling_loop().save(tmp_path / f"{name}.source")
        convert(source, tmp_path / f"{name}.tflite", "--report", tmp_path / f"{name}.html")
    assert (tmp_path / "a.html").read_bytes() == (tmp_path / "other.html").read_bytes()


def test_nothing_is_written_on_failure(tmp_path):
    source = perceptron().save(tmp_path / "source")
    graphkiln("convert", source, "-o", tmp_path / "a", "--report", tmp_path / "a.txt", expect=2)
    graphkiln("convert", source, "-o", tmp_path / "no/a", "--report", tmp_path / "a.html", expect=1)
    graphkiln("convert", source, "-o", tmp_path / "a", "--report", tmp_path / "no/a.html", expect=1)
    assert [path.name for path in tmp_path.iterdir()] == ["source"]
