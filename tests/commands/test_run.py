import json

import numpy as np
import pytest
from harness import assert_close, graphkiln
from small_models import accumulator, perceive, perceptron, unary
from tflite_builder import Model, options

X = np.random.default_rng(0).standard_normal((6, 4), np.float32)


@pytest.fixture
def outputs(tmp_path):
    """Runs a model on arrays. With `expect`, it gives the error."""

    def run(model, *flags, expect=0, **arrays):
        path, result = model.save(tmp_path / "model.tflite"), tmp_path / "out.npz"
        result.unlink(missing_ok=True)
        np.savez(tmp_path / "in.npz", **arrays)
        data = ["--data", tmp_path / "in.npz"] if arrays else []
        done = graphkiln("run", path, "-o", result, *data, *flags, expect=expect)
        assert result.exists() == (expect == 0)
        return done.stderr if expect else dict(np.load(result))

    return run


def difference(a_shape=(1, 4), b_shape=(1, 4)):
    model = Model()
    graph = model.graph("serving_default")
    inputs = [graph.input("a", a_shape, name="serving_default_a:0"), graph.input("b", b_shape)]
    graph.output("y", graph.op("SUB", inputs, graph.tensor(a_shape), options("Sub")))
    return model


def reduction(batch):
    model = Model()
    graph = model.graph("serving_default")
    inputs = [graph.input("x", [batch, 4]), [0]]
    graph.output("y", graph.op("SUM", inputs, graph.tensor([4]), options("Reducer")))
    return model


@pytest.mark.parametrize(
    ("batch", "x", "shape"),
    [
        (1, X, (6, 3)),
        (2, X, (6, 3)),
        (-1, X, (6, 3)),
        (1, X[:, None], (6, 1, 3)),
        (1, X[0], (1, 3)),
    ],
)
def test_samples_go_along_the_first_axis(outputs, batch, x, shape):
    assert_close(outputs(perceptron(batch=batch), x=x)["y"], perceive(x).reshape(shape))


def test_outputs_without_a_batch_axis_are_stacked(outputs):
    assert_close(outputs(reduction(2), x=X)["y"], X.reshape(3, 2, 4).sum(1))


def test_a_dynamic_batch_is_one_call_unless_a_size_is_given(outputs):
    assert_close(outputs(reduction(-1), x=X)["y"], X.sum(0))
    assert_close(outputs(reduction(-1), "--batch-size", 5, x=X)["y"], [X[:5].sum(0), X[5]])


@pytest.mark.parametrize("names", [("a", "b"), ("serving_default_a:0", "b"), ("arr_0", "arr_1")])
def test_inputs_go_by_key_by_tensor_name_or_by_number(outputs, names):
    arrays = {names[1]: X[:1], names[0]: X, "labels": np.arange(6)}
    assert_close(outputs(difference(), **arrays)["y"], X - X[:1])


@pytest.mark.parametrize("arrays", [{"anything": X}, {"x": X, "labels": np.arange(6)}])
def test_one_input_takes_x_or_the_only_array(outputs, arrays):
    model = perceptron()
    model.table.signatureDefs[0].inputs[0].name = model.table.subgraphs[0].tensors[0].name = "image"
    assert_close(outputs(model, **arrays)["y"], perceive(X))


def test_npy_files_go_by_their_names(outputs, tmp_path):
    np.save(tmp_path / "a.npy", X)
    np.save(tmp_path / "b.npy", 3 * X)
    flags = "--data", tmp_path / "b.npy", "--data", tmp_path / "a.npy"
    assert_close(outputs(difference(), *flags)["y"], -2 * X)


def test_a_recording_calls_signatures_in_order_and_keeps_state(outputs):
    arrays = {"in@add:x": [1, 2], "in@peek:k": 10, "in1@add:x": [[1, 1], [2, 2]], "in1@peek:k": 1}
    assert {key: value.tolist() for key, value in outputs(accumulator(), **arrays).items()} == {
        "out@add:total": [2, 3],
        "out@peek:y": [20, 30],
        "out1@add:total": [[3, 4], [5, 6]],
        "out1@peek:y": [5, 6],
    }


def test_a_prefix_calls_a_signature(outputs):
    assert list(outputs(accumulator(), **{"peek/k": 10})) == ["y"]
    both = outputs(accumulator(), **{"add/x": [1, 2], "peek/k": 10})
    assert both["out@peek:y"].tolist() == [20, 30]


def test_quantised_inputs_and_outputs(outputs):
    model = unary("RELU", dtype="int8", scale=0.5, zero_point=10)
    assert_close(outputs(model, x=[[-1.0, 0.5, 2.1, 99]])["y"], np.int8([[10, 11, 14, 127]]))
    assert outputs(model, "--dequantize", x=[[0, 10, 11, 14]])["y"].tolist() == [[0, 0, 0.5, 2]]


def test_seeded_inputs(outputs):
    first, again, other = (outputs(perceptron(), "--seed", seed)["y"] for seed in (1, 1, 2))
    assert first.tolist() == again.tolist() != other.tolist()
    assert list(outputs(perceptron(), "--samples", 2)) == ["out:y", "out1:y"]


def test_json(tmp_path):
    np.save(tmp_path / "x.npy", X)
    path = perceptron().save(tmp_path / "model.tflite")
    report = json.loads(graphkiln("run", path, "--data", tmp_path / "x.npy", "--json").stdout)
    assert report.pop("seconds_per_sample") > 0
    assert report.pop("runner") == "evaluator"
    assert report == {"outputs": [{"name": "y", "dtype": "float32", "shape": [6, 3]}], "samples": 6}


@pytest.mark.parametrize(
    ("model", "arrays", "message"),
    [
        (difference(), {"a": X, "c": X}, "nothing for the input 'b'; it has 'a', 'c'"),
        (difference(), {"a": X, "b": X[:2]}, "holds 2 samples, and an earlier one 6"),
        (difference(), {"in:a": X, "in:c": X}, "'in:c' is for no input"),
        (difference(), {"in@other:a": X}, "the signature 'other'"),
        (perceptron(), {"x": X.T}, "takes float32[1,4], and its array is float32[4,6]"),
        (perceptron(batch=4), {"x": X}, "takes float32[4,4], and its array is float32[6,4]"),
        (perceptron(), {"x": np.zeros((0, 4))}, "and its array is float64[0,4]"),
        (perceptron(), {"x": np.array([["a"] * 4])}, "it takes float32, not string"),
        (unary("NEG", dtype="int32"), {"x": X}, "cannot hold the values of its float32 array"),
        (unary("NEG", dtype="int32"), {"x": np.full((1, 4), 2**40)}, "cannot hold the values"),
        (unary("MyOp"), {"x": X}, "cannot evaluate 'MyOp'"),
    ],
)
def test_refusals(outputs, model, arrays, message):
    assert message in outputs(model, expect=1, **arrays)


def test_the_output_may_not_be_an_input(tmp_path):
    path, data = perceptron().save(tmp_path / "model.tflite"), tmp_path / "in.npz"
    np.savez(data, x=X)
    graphkiln("run", path, "--data", data, "-o", data, expect=2)
    graphkiln("run", path, "--data", data, "-o", path, expect=2)
    assert list(np.load(data)) == ["x"]
