"""The inputs and outputs of a converted model, and the flags that change them."""

import harness
import numpy as np
import onnx_graphs
import pytest
from onnx import TensorProto
from onnx_graphs import Graph, parse

NETWORK = """
    main (float[batch, 3, size, 8] image, float[batch, 1] gain, float[2, 3, 1, 1] w)
        => (float[batch, 2, size, 8] features, float[batch, 2] scores)
        <float[2, 3, 1, 1] w = {1, -2, 3, 0.5, 0.25, -1}, int64[2] axes = {2, 3}> {
      mixed = Conv(image, w)
      features = Relu(mixed)
      means = ReduceMean<keepdims = 0>(features, axes)
      scores = Mul(means, gain)
    }"""


def network_inputs(batch=2, size=5):
    normal = Graph().normal
    return {"image": normal(batch, 3, size, 8), "gain": normal(batch, 1)}


def input_shapes(result):
    details = harness.load(result).get_signature_runner().get_input_details()
    return {name: detail["shape_signature"].tolist() for name, detail in details.items()}


def test_named_dimensions_stay_dynamic_and_weights_are_no_inputs(tmp_path):
    result = onnx_graphs.check(parse(NETWORK), tmp_path, network_inputs(), network_inputs(3, 7))
    assert input_shapes(result) == {"image": [-1, 3, -1, 8], "gain": [-1, 1]}


@pytest.mark.parametrize(
    ("flags", "image", "gain"),
    [
        (["--dim", "batch=2"], [2, 3, -1, 8], [2, 1]),
        (["--dim", "batch=2", "--dim", "size=5"], [2, 3, 5, 8], [2, 1]),
        (["--input-tensor", "image=-1,3,5,8"], [-1, 3, 5, 8], [-1, 1]),
    ],
)
def test_fixing_sizes(flags, image, gain, tmp_path):
    result = onnx_graphs.check(parse(NETWORK), tmp_path, network_inputs(), flags=flags)
    assert input_shapes(result) == {"image": image, "gain": gain}


def test_channels_last(tmp_path):
    model, inputs, result = parse(NETWORK), network_inputs(), tmp_path / "model.tflite"
    source = onnx_graphs.saved(model, tmp_path)
    summary = harness.graphkiln("convert", source, "-o", result, "--channels-last").stdout
    assert summary.count("moved to channels last") == 2
    expected = onnx_graphs.reference(model, inputs)
    inputs["image"] = np.moveaxis(inputs["image"], 1, -1).copy()
    expected["features"] = np.moveaxis(expected["features"], 1, -1)
    onnx_graphs.assert_gives(result, inputs, expected)
    assert "TRANSPOSE" not in harness.op_counts(result)


def test_cutting_at_an_input_infers_its_shape(tmp_path):
    result = onnx_graphs.convert(parse(NETWORK), tmp_path, "--input-tensor", "mixed")
    assert input_shapes(result) == {"gain": [-1, 1], "mixed": [-1, 2, -1, 8]}
    inputs = {"mixed": Graph().normal(2, 2, 3, 8), "gain": np.float32([[2], [3]])}
    features = np.maximum(inputs["mixed"], 0)
    expected = {"features": features, "scores": features.mean((2, 3)) * inputs["gain"]}
    onnx_graphs.assert_gives(result, inputs, expected)


def test_a_weight_can_become_an_input(tmp_path):
    inputs = {**network_inputs(), "w": Graph().normal(2, 3, 1, 1)}
    onnx_graphs.check(parse(NETWORK), tmp_path, inputs, flags=["--input-tensor", "w"])


def test_cutting_around_ops_that_are_not_supported(tmp_path):
    model = parse("""
        main (string[1] text) => (string[1] label) {
          numbers = local.Decode(text)
          scores = Softmax(numbers)
          label = local.Encode(scores)
        }""")
    flags = ["--input-tensor", "numbers=1,2", "--output-tensor", "scores"]
    result = onnx_graphs.convert(model, tmp_path, *flags)
    expected = {"scores": np.float32([[0.5, 0.5]])}
    onnx_graphs.assert_gives(result, {"numbers": np.float32([[3, 3]])}, expected)


def test_the_readers_of_a_cut_tell_its_type(tmp_path):
    model = parse("""
        main (string[1] text) => (sum, flipped) <int64 one = {1}> {
          numbers = local.Decode(text)
          flipped = Transpose(numbers)
          sum = Add(flipped, one)
        }""")
    cut = ["--input-tensor", "numbers=2", "--output-tensor"]
    result = onnx_graphs.convert(model, tmp_path, *cut, "sum")
    numbers = np.int64([3, 2**40])
    onnx_graphs.assert_gives(result, {"numbers": numbers}, {"sum": numbers + 1})
    model.graph.node[2].domain = "local"
    assert "tell its type" in onnx_graphs.refusal(model, tmp_path, *cut, "flipped")


def test_an_unknown_dimension_is_refused_with_the_real_ones(tmp_path):
    message = onnx_graphs.refusal(parse(NETWORK), tmp_path, "--dim", "bach=1")
    assert "its own are 'batch', 'size'" in message


def test_a_weight_is_not_listed_as_an_input(tmp_path):
    message = onnx_graphs.refusal(parse(NETWORK), tmp_path, "--input-tensor", "picture")
    assert message.endswith("the model has 'image', 'gain'\n")


def test_outputs_that_are_inputs_constants_or_each_other(tmp_path):
    model = parse("""
        main (float[2] x) => (float[2] x, float[2] same, float[2] w, float[2] a, float[2] b)
            <float[2] w = {1, 2}> {
          same = Identity(x)
          a = Exp(x)
          b = Identity(a)
        }""")
    onnx_graphs.check(model, tmp_path, {"x": np.float32([3, 4])})


def test_float16_ports_and_weights_stay_float16(tmp_path):
    g = Graph()
    x, weights = g.feed(g.normal(2, 128).astype(np.float16)), g.normal(128, 128).astype(np.float16)
    name = g.op("Relu", g.op("MatMul", x, weights / 8))
    model = g.model()
    model.graph.output[0].type.tensor_type.elem_type = TensorProto.FLOAT16
    result = onnx_graphs.check(model, tmp_path, g.inputs, rtol=1e-3, atol=1e-3)
    assert harness.run(result, g.inputs)[name].dtype == np.float16
    assert result.stat().st_size < 1.1 * weights.nbytes


def test_float64_is_narrowed_with_a_warning(tmp_path):
    model = parse("main (double[2] x) => (double[2] y) { y = Sqrt(x) }")
    onnx_graphs.check(model, tmp_path, {"x": np.float64([2, 3])})
    done = harness.graphkiln("convert", tmp_path / "model.onnx", "-o", tmp_path / "again.tflite")
    assert "'x' is float64 in the model, and float32 in the result" in done.stderr


def test_a_cast_to_float64_gives_a_warning(tmp_path):
    model = parse("main (int64 x) => (float y) { wide = Cast<to = 11>(x)  y = Cast<to = 1>(wide) }")
    source = onnx_graphs.saved(model, tmp_path)
    done = harness.graphkiln("convert", source, "-o", tmp_path / "model.tflite")
    assert "computes in float64" in done.stderr


def test_a_sequence_input_is_refused(tmp_path):
    model = parse("main (seq(float[2]) x) => (int64 y) { y = SequenceLength(x) }")
    assert "only tensors" in onnx_graphs.refusal(model, tmp_path)


@harness.needs_corpus
@pytest.mark.parametrize("name", ["yunet-n-320", "ultraface-rfb-320"])
@pytest.mark.parametrize(("flags", "transposes"), [([], 1), (["--channels-last"], 0)])
def test_detectors_have_no_stray_transposes(name, flags, transposes, tmp_path):
    source = harness.CORPUS / "onnx" / name / "model.onnx"
    result = harness.convert(source, tmp_path / "model.tflite", "--no-verify", *flags)
    assert harness.op_counts(result)["TRANSPOSE"] == transposes
