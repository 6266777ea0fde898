"""Frozen graphs through `tflite_convert` and `from_frozen_graph`."""

import numpy as np
import pytest
import tensorflow as tf
from graphkiln import UnsupportedError, lite
from harness import convert, graphkiln, load, op_counts, run
from samples import FASHION

WEIGHTS = np.random.default_rng(0).uniform(-1, 1, (32, 64)).astype(np.float32)
TENSORS = ("--input_arrays=x", "--output_arrays=y", "--input_shapes=1,32")


def frozen_graph(path, fake_quantized, last=tf.identity):
    def trained(value, low, high, **options):
        quantize = tf.quantization.fake_quant_with_min_max_args
        return quantize(value, low, high, **options) if fake_quantized else value

    with tf.Graph().as_default() as graph:
        x = tf.compat.v1.placeholder(tf.float32, [None, 32], name="x")
        weights = trained(tf.constant(WEIGHTS), -1, 1, narrow_range=True)
        last(trained(x @ weights, -8, 8), name="y")
    path.write_bytes(graph.as_graph_def().SerializeToString())
    return path


@pytest.mark.parametrize(
    ("flags", "same_as"),
    [
        ((), ()),
        (("--enable_v1_converter", "--experimental_new_converter=true"), ()),
        (("--post_training_quantize",), ("--quantize", "dynamic")),
        (("--post_training_quantize", "--quantize_to_float16"), ("--quantize", "fp16")),
    ],
)
def test_flags_mean_those_of_convert(tmp_path, flags, same_as):
    graph = frozen_graph(tmp_path / "g.pb", False)
    result = tmp_path / "m.tflite"
    graphkiln(
        "tflite_convert", "--graph_def_file", graph, "--output_file", result, *TENSORS, *flags
    )
    tensors = ("--input-tensor", "x=1,32", "--output-tensor", "y")
    assert result.read_bytes() == convert(graph, tmp_path / "lone", *tensors, *same_as).read_bytes()


def test_a_saved_model(tmp_path):
    graphkiln(
        "tflite_convert",
        f"--saved_model_dir={FASHION}",
        "--saved_model_tag_set=serve",
        "--saved_model_signature_key=serving_default",
        f"--output_file={tmp_path / 'm'}",
    )
    lone = convert(FASHION, tmp_path / "lone", "--tf-interface")
    assert (tmp_path / "m").read_bytes() == lone.read_bytes()
    assert load(lone).get_input_details()[0]["name"] == "serving_default_image:0"


@pytest.mark.parametrize("fake_quantized", [True, False])
def test_integer_inputs_have_the_given_mean_and_deviation(tmp_path, fake_quantized):
    graph = frozen_graph(tmp_path / "g.pb", fake_quantized)
    result = tmp_path / "m.tflite"
    setting = "inference_type" if fake_quantized else "inference_input_type"
    flags = (f"--{setting}=QUANTIZED_UINT8", "--mean_values=128", "--std_dev_values=127")
    graphkiln(
        "tflite_convert", "--graph_def_file", graph, "--output_file", result, *TENSORS, *flags
    )

    stored = np.random.default_rng(1).integers(0, 256, (1, 32))
    y = run(result, {"x": stored})["y"]
    scale, zero = load(result).get_output_details()[0]["quantization"]
    assert y.dtype == (np.uint8 if fake_quantized else np.float32)
    assert ("DEQUANTIZE" in op_counts(result)) != fake_quantized
    real = (y.astype(np.float32) - zero) * (scale or 1)
    np.testing.assert_allclose(real, (stored - 128) / 127 @ WEIGHTS, atol=scale or 1e-5)

    converter = lite.TFLiteConverter.from_frozen_graph(graph, ["x"], ["y"], {"x": [1, 32]})
    setattr(converter, setting, tf.uint8)
    converter.quantized_input_stats = {converter.get_input_arrays()[0]: (128, 127)}
    assert converter.convert() == result.read_bytes()


@pytest.mark.parametrize(
    ("fake_quantized", "last", "in_float"),
    [(False, tf.identity, "FULLY_CONNECTED"), (True, tf.sin, "SIN"), (True, tf.identity, None)],
)
def test_the_int8_op_set_allows_no_float_op(tmp_path, fake_quantized, last, in_float):
    graph, result = frozen_graph(tmp_path / "g.pb", fake_quantized, last), tmp_path / "m.tflite"
    flags = ["--graph_def_file", graph, "--output_file", result, *TENSORS]
    converter = lite.TFLiteConverter.from_frozen_graph(graph, ["x"], ["y"], {"x": [1, 32]})
    converter.target_spec.supported_ops = [lite.OpsSet.TFLITE_BUILTINS_INT8]
    if fake_quantized:
        flags += ["--inference_input_type=INT8", "--mean_values=0", "--std_dev_values=127"]
        converter.inference_input_type, converter.quantized_input_stats = tf.int8, {"x": (0, 127)}
    done = graphkiln("tflite_convert", *flags, "--target_ops=TFLITE_BUILTINS_INT8", expect=None)
    if in_float:
        assert (done.returncode, result.exists()) == (1, False)
        assert f"({in_float})" in done.stderr
        with pytest.raises(UnsupportedError if fake_quantized else ValueError, match="integer"):
            converter.convert()
    else:
        assert converter.convert() == result.read_bytes()
        assert op_counts(result) == {"FULLY_CONNECTED": 1, "DEQUANTIZE": 1}


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (("--default_ranges_min=0", "--default_ranges_max=6"), "made-up ranges"),
        (("--output_format=GRAPHVIZ_DOT",), "must be TFLITE"),
        (("--inference_type=INT8",), "--mean_values"),
        (("--quantize_to_float16",), "--post_training_quantize"),
        (("--target_ops=TFLITE_BUILTINS_INT8", "--post_training_quantize"), "--calibration"),
        (("--input_shapes=1,2",), "for each of --input_arrays"),
        (("--graph_def_file=g.pb",), "give one of"),
    ],
)
def test_a_flag_that_cannot_be_honoured_is_refused(tmp_path, flags, words):
    files = ("--saved_model_dir", FASHION, "--output_file", tmp_path / "m")
    assert words in graphkiln("tflite_convert", *files, *flags, expect=2).stderr
