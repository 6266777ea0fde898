import json

import numpy as np
import onnx
import pytest
from harness import ROOT, convert, graphkiln, run
from small_models import WEIGHTS, accumulator, perceive, perceptron, unary
from tflite_builder import Model, options

FASHION = ROOT / "examples/fashion"
X = np.random.default_rng(0).standard_normal((20, 4), np.float32)


@pytest.fixture
def verify(tmp_path):
    """The report, with the message of a mismatch as `error`."""

    def check(model, *flags, expect=0, against=None, **arrays):
        def path_of(thing, name):
            return thing.save(tmp_path / name) if isinstance(thing, Model) else thing

        if against:
            flags += "--against", path_of(against, "source.tflite")
        if arrays:
            np.savez(tmp_path / "io.npz", **arrays)
            flags += "--data", tmp_path / "io.npz"
        done = graphkiln("verify", path_of(model, "model.tflite"), "--json", *flags, expect=expect)
        return json.loads(done.stdout or "{}") | {"error": done.stderr}

    return check


def test_the_figures_are_numpys(verify):
    actual = perceive(X)
    recorded = actual + np.random.default_rng(1).normal(0, 0.3, actual.shape).astype(np.float32)
    report = verify(perceptron(), expect=1, x=X, y=recorded)
    [output] = report["outputs"]
    sqnr = 10 * np.log10((recorded**2).sum() / ((actual - recorded) ** 2).sum())
    assert output["sqnr_db"] == pytest.approx(sqnr, abs=1e-3)
    assert output["largest_error"] == pytest.approx(abs(actual - recorded).max(), abs=1e-5)
    assert output["top1_agreement"] == 100 * np.mean(actual.argmax(1) == recorded.argmax(1)) < 100
    assert (report["matches"], report["samples"]) == (False, 20)
    assert "the output 'y' does not match: the largest error is" in report["error"]


@pytest.mark.parametrize(
    ("flags", "code"),
    [
        ([], 1),
        (["--tolerance", 0.02], 0),
        (["--tolerance", 0.005], 1),
        (["--min-sqnr", 39], 0),
        (["--min-sqnr", 41], 1),
        (["--min-sqnr", 39, "--tolerance", 0.005], 1),
        (["--min-sqnr", 39, "--min-top1", 100], 0),
        (["--tolerance", -1], 2),
        (["--min-top1", 101], 2),
    ],
)
def test_bounds(verify, flags, code):
    verify(perceptron(), *flags, expect=code, x=X, y=perceive(X) * 1.01)


def test_nans_must_be_in_the_same_places(verify):
    x = np.float32([[4, -1, 0, 1]])
    verify(unary("SQRT"), x=x, y=[[2, np.nan, 0, 1]])
    [output] = verify(unary("SQRT"), expect=1, x=x, y=[[2.0, 0, 0, 1]])["outputs"]
    assert output["largest_error"] is None


def test_another_shape_is_a_mismatch(verify):
    [output] = verify(perceptron(), expect=1, x=X, y=perceive(X)[:, :2])["outputs"]
    assert output["reason"] == "the shape is [20,3], not [20,2]"


def test_integer_outputs_agree_element_by_element(verify):
    model = Model()
    graph = model.graph("serving_default")
    inputs, table = [graph.input("x", [1, 4]), np.int32(1)], options("ArgMax", outputType=2)
    graph.output("y", graph.op("ARG_MAX", inputs, graph.tensor([1], "int32"), table))
    labels = X.argmax(1)
    verify(model, x=X, y=labels)
    labels[0] += 1
    assert "19 of 20 elements agree" in verify(model, expect=1, x=X, y=labels)["error"]
    verify(model, "--min-top1", 95, x=X, y=labels)


def test_a_recording_of_several_calls(verify):
    calls = {"in@add:x": [1, 2], "out@add:total": [2, 3], "in@peek:k": 2, "out@peek:y": [4, 6]}
    assert [o["signature"] for o in verify(accumulator(), **calls)["outputs"]] == ["add", "peek"]
    report = verify(accumulator(), expect=1, **calls | {"out@peek:y": [2, 2]})
    assert "the output 'y' of 'peek' does not match" in report["error"]


def test_a_recording_with_other_names_goes_by_order(verify):
    verify(perceptron(), **{"in:#0": X, "out:#9": perceive(X)})


def test_a_quantised_output_is_recorded_as_integers_or_as_floats(verify):
    model = unary("RELU", dtype="int8", scale=0.5, zero_point=10)
    for y in np.int8([[10, 10, 11, 14]]), np.float32([[0, 0, 0.5, 2]]):
        verify(model, "--tolerance", 0, x=np.int8([[0, 10, 11, 14]]), y=y)


def test_there_must_be_something_to_compare(verify):
    assert "--against" in verify(perceptron(), expect=2)["error"]
    assert "holds none of the outputs 'y'" in verify(perceptron(), expect=1, x=X)["error"]


@pytest.mark.parametrize("layer", range(3))
def test_the_first_layer_that_diverges(verify, layer):
    weights = [matrix * (1.1 if i == layer else 1) for i, matrix in enumerate(WEIGHTS)]
    report = verify(perceptron(weights), against=perceptron(), expect=1)
    assert report["first_divergence"]["name"] == f"dense{layer}"
    assert f"diverges is FULLY_CONNECTED 'dense{layer}', with an SQNR of 20.0 dB" in report["error"]


def test_a_difference_that_a_later_layer_undoes_is_not_the_cause(verify):
    weights = [-WEIGHTS[0], -WEIGHTS[1], WEIGHTS[2] * 2]
    report = verify(perceptron(weights), against=perceptron(), expect=1)
    assert report["first_divergence"]["name"] == "dense2"


def two_inputs():
    model = Model()
    graph = model.graph("add")
    inputs = [graph.input("a", [2]), graph.input("b", [2])]
    graph.output("y", graph.op("ADD", inputs, graph.tensor([2]), options("Add")))
    return model


def test_another_model_is_refused(verify):
    report = verify(accumulator(), "--signature", "add", expect=1, against=two_inputs())
    assert "the file has the inputs 'x', and the source 'a', 'b'" in report["error"]
    report = verify(unary(shape=[1, 4]), expect=1, against=perceptron([WEIGHTS[1]]))
    assert "has the shape [1,4] in the file and [1,8] in the source" in report["error"]


@pytest.mark.parametrize(
    ("flags", "bounds"),
    [
        ([], {"tolerance": 3e-4}),
        (["--quantize", "fp16"], {"min_sqnr_db": 30}),
        (["--quantize", "int8", "--calibration", FASHION / "calibration.npz"], {"min_sqnr_db": 10}),
    ],
)
def test_a_saved_model_and_the_default_bounds(verify, tmp_path, flags, bounds):
    result = convert(FASHION / "saved_model", tmp_path / "fashion.tflite", *flags)
    [output] = verify(result, against=FASHION / "saved_model")["outputs"]
    assert {key: value for key, value in output["bounds"].items() if value} == pytest.approx(bounds)


def test_integer_inputs_against_a_float_source_and_against_litert(verify, tmp_path):
    flags = "--quantize", "int8", "--calibration", FASHION / "calibration.npz", "--io-type", "int8"
    result = convert(FASHION / "saved_model", tmp_path / "fashion.tflite", *flags)
    verify(
        result,
        "--data",
        FASHION / "calibration.npz",
        "--min-sqnr",
        30,
        against=FASHION / "saved_model",
    )
    image = np.random.default_rng(2).integers(-128, 128, (1, 28, 28, 1), np.int8)
    verify(
        result,
        "--tolerance",
        0.01,
        image=image,
        **run(result, {"image": image}, kernels="reference"),
    )


@pytest.mark.parametrize(("start", "end"), [("a", "c"), ("a", "y"), ("x", "b")])
def test_a_cut_graph_is_found_in_its_source(verify, tmp_path, start, end):
    text = """<ir_version: 8, opset_import: ["" : 17]>
        g (float[N, 3] x) => (float[N, 3] y) { a = Sin(x) b = Exp(a) c = Neg(b) y = Abs(c) }"""
    source = tmp_path / "model.onnx"
    onnx.save(onnx.parser.parse_model(text), source)
    flags = "--input-tensor", f"{start}=2,3", "--output-tensor", end
    report = verify(convert(source, tmp_path / "cut.tflite", *flags), against=source)
    assert [output["name"] for output in report["outputs"]] == [end]
