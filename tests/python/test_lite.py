"""The usual conversion scripts, run under TensorFlow's `lite` and under ours."""

import subprocess
import sys

import graphkiln
import keras
import numpy as np
import pytest
import tensorflow as tf
import tf_keras
from ai_edge_litert.interpreter import Interpreter
from graphkiln import lite
from harness import op_counts

RANDOM = np.random.default_rng(0)
IMAGES = RANDOM.standard_normal((40, 1, 8, 8, 3), np.float32)
ROWS = RANDOM.standard_normal((40, 1, 4), np.float32)


def small_network(package=keras):
    package.utils.set_random_seed(0)
    layers = package.layers
    image = package.Input((8, 8, 3), name="image")
    x = layers.Conv2D(16, 3, activation="relu")(image)
    return package.Model(image, layers.Dense(5, name="scores")(layers.Flatten()(x)))


class Codec(tf.Module):
    def __init__(self):
        self.w = tf.Variable(np.random.default_rng(1).standard_normal((4, 4), np.float32))

    @tf.function(input_signature=[tf.TensorSpec([1, 4])])
    def encode(self, x):
        return {"code": x @ self.w}

    @tf.function(input_signature=[tf.TensorSpec([1, 4]), tf.TensorSpec([1, 4])])
    def decode(self, z, a):
        return {"sum": z @ self.w + a, "product": z * a}


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    small_network().export(folder / "network", verbose=False)
    codec = Codec()
    tf.saved_model.save(codec, folder / "codec", {"encode": codec.encode, "decode": codec.decode})
    return folder


def images():
    for image in IMAGES:
        yield [image]


def plain(lite, folders):
    return lite.TFLiteConverter.from_saved_model(str(folders / "network"))


def dynamic_range(lite, folders):
    converter = plain(lite, folders)
    converter.optimizations = [lite.Optimize.DEFAULT]
    return converter


def float16(lite, folders):
    converter = dynamic_range(lite, folders)
    converter.target_spec.supported_types = [tf.float16]
    return converter


def int8_with_float_interface(lite, folders):
    converter = lite.TFLiteConverter.from_keras_model(small_network())
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = images
    return converter


def int8_with_integer_interface(lite, folders):
    converter = lite.TFLiteConverter.from_keras_model(small_network(tf_keras))
    converter.optimizations = {lite.Optimize.OPTIMIZE_FOR_SIZE}
    converter.representative_dataset = lite.RepresentativeDataset(
        lambda: ([tf.constant(image)] for image in IMAGES)
    )
    converter.target_spec.supported_ops = [lite.OpsSet.TFLITE_BUILTINS_INT8]
    converter.inference_input_type = tf.uint8
    converter.inference_output_type = tf.int8
    converter.experimental_new_converter = True
    converter._experimental_lower_tensor_list_ops = False
    return converter


def sixteen_by_eight(lite, folders):
    converter = int8_with_float_interface(lite, folders)
    converter.target_spec.supported_ops = [
        lite.OpsSet.EXPERIMENTAL_TFLITE_BUILTINS_ACTIVATIONS_INT16_WEIGHTS_INT8
    ]
    converter.inference_input_type = converter.inference_output_type = tf.int16
    return converter


def several_signatures(lite, folders):
    def pairs():
        for row in ROWS:
            yield "encode", {"x": row}
            yield "decode", {"z": row, "a": -row}

    converter = lite.TFLiteConverter.from_saved_model(str(folders / "codec"), ["encode", "decode"])
    converter.optimizations = [lite.Optimize.DEFAULT]
    converter.representative_dataset = pairs
    return converter


def concrete_functions(lite, folders):
    codec = Codec()
    functions = [codec.encode.get_concrete_function(), codec.decode.get_concrete_function()]
    return lite.TFLiteConverter.from_concrete_functions(functions, codec)


def one_concrete_function(lite, folders):
    codec = Codec()
    return lite.TFLiteConverter.from_concrete_functions(
        [codec.decode.get_concrete_function()], codec
    )


def interface(content):
    """By signature and key, since TensorFlow's order of tensors changes from run to run."""
    interpreter = Interpreter(model_content=content)
    ports = {}
    for key in interpreter.get_signature_list():
        runner = interpreter.get_signature_runner(key)
        for side in ("input", "output"):
            for name, port in getattr(runner, f"get_{side}_details")().items():
                shapes = list(port["shape"]), list(port["shape_signature"])
                ports[key, side, name] = (port["name"], port["dtype"], *shapes)
    return ports


def real_outputs(content):
    interpreter = Interpreter(model_content=content)
    results = {}
    for key in interpreter.get_signature_list():
        runner = interpreter.get_signature_runner(key)
        inputs = {}
        for name, port in runner.get_input_details().items():
            real = IMAGES[1] if len(port["shape"]) == 4 else ROWS[1] * (-1 if name == "a" else 1)
            scale, zero = port["quantization"]
            if scale:
                limits = np.iinfo(port["dtype"])
                real = np.clip(np.round(real / scale + zero), limits.min, limits.max)
            inputs[name] = real.astype(port["dtype"])
        for name, value in runner(**inputs).items():
            scale, zero = runner.get_output_details()[name]["quantization"]
            results[key, name] = (value.astype(np.float32) - zero) * (scale or 1)
    return results


def weight_types(content):
    tensors = Interpreter(model_content=content).get_tensor_details()
    return {t["dtype"] for t in tensors if list(t["shape"]) in ([5, 576], [4, 4])}


@pytest.mark.parametrize(
    ("recipe", "tolerance"),
    [
        (plain, 1e-5),
        (dynamic_range, 0.03),
        (float16, 1e-3),
        (int8_with_float_interface, 0.06),
        (int8_with_integer_interface, 0.06),
        (sixteen_by_eight, 0.03),
        (several_signatures, 0.06),
        (concrete_functions, 1e-5),
        (one_concrete_function, 1e-5),
    ],
)
def test_a_recipe_gives_the_interface_that_tensorflow_gives(folders, recipe, tolerance):
    theirs, ours = (recipe(package, folders).convert() for package in (tf.lite, lite))
    assert interface(ours) == interface(theirs)
    assert weight_types(ours) == weight_types(theirs)
    actual = real_outputs(ours)
    for key, expected in real_outputs(theirs).items():
        assert abs(actual[key] - expected).max() <= tolerance * abs(expected).max()


@pytest.mark.parametrize("package", [keras, tf_keras])
def test_a_list_is_in_the_order_of_the_keras_models_inputs(package):
    inputs = [package.Input((4,), name=name) for name in ("zulu", "alpha")]
    model = package.Model(inputs, [package.layers.Dense(2)(each) for each in inputs])
    converter = lite.TFLiteConverter.from_keras_model(model)
    converter.optimizations = [lite.Optimize.DEFAULT]
    converter.representative_dataset = lambda: ([row * 100, row] for row in ROWS)
    converter.inference_input_type = np.int8
    interpreter = lite.Interpreter(model_content=converter.convert())
    scales = {port["name"]: port["scale"] for port in converter.report["signatures"][0]["inputs"]}
    assert scales["zulu"] == pytest.approx(100 * scales["alpha"], rel=0.05)
    names = [port["name"] for port in interpreter.get_input_details()]
    assert names == ["serving_default_zulu:0", "serving_default_alpha:0"]


def test_a_subclassed_keras_model():
    class Doubled(keras.Model):
        def __init__(self):
            super().__init__()
            self.dense = keras.layers.Dense(3)

        def call(self, inputs):
            return self.dense(inputs) * 2

    model = Doubled()
    with pytest.raises(ValueError, match="call it once"):
        lite.TFLiteConverter.from_keras_model(model).convert()
    expected = model(ROWS[1]).numpy()
    (actual,) = real_outputs(lite.TFLiteConverter.from_keras_model(model).convert()).values()
    np.testing.assert_allclose(actual, expected, atol=1e-5)


@pytest.mark.parametrize(("package", "name"), [(keras, "m.keras"), (tf_keras, "m.h5")])
def test_keras_files(tmp_path, package, name):
    model = small_network(package)
    model.save(tmp_path / name)
    content = graphkiln.convert(tmp_path / name, tf_interface=True).model
    assert lite.TFLiteConverter.from_keras_model(tmp_path / name).convert() == content
    (actual,) = real_outputs(content).values()
    np.testing.assert_allclose(actual, model(IMAGES[1]), atol=1e-5)


def test_the_command_takes_a_keras_file(tmp_path):
    small_network().save(tmp_path / "m.keras")
    flags = ["--keras_model_file=m.keras", "--output_file", "m.tflite"]
    command = [sys.executable, "-m", "graphkiln", "tflite_convert", *flags]
    subprocess.run(command, cwd=tmp_path, check=True)
    assert op_counts(tmp_path / "m.tflite")["CONV_2D"] == 1


@pytest.mark.parametrize(
    ("settings", "kind", "words"),
    [
        ({"inference_input_type": tf.int8}, ValueError, "representative_dataset"),
        ({"inference_input_type": tf.float16}, ValueError, "not float16"),
        ({"optimizations": ["FASTEST"]}, ValueError, "FASTEST"),
        ({"optimizations": [tf.lite.Optimize.EXPERIMENTAL_SPARSITY]}, graphkiln.Error, "sparse"),
        ({"_experimental_disable_per_channel": True}, graphkiln.Error, "cannot honour"),
        ({"default_ranges_stats": (0, 6)}, graphkiln.Error, "cannot honour"),
        (
            {"target_spec": tf.lite.TargetSpec([tf.lite.OpsSet.TFLITE_BUILTINS_INT8])},
            ValueError,
            "need",
        ),
        (
            {"target_spec": lite.TargetSpec(supported_types=[tf.bfloat16])},
            graphkiln.Error,
            "bfloat16",
        ),
    ],
)
def test_a_setting_that_cannot_be_honoured_raises(folders, settings, kind, words):
    converter = plain(lite, folders)
    for name, value in settings.items():
        setattr(converter, name, value)
    with pytest.raises(kind, match=words):
        converter.convert()


def test_a_setting_without_effect_warns(folders):
    converter = plain(lite, folders)
    converter.optimisations = [lite.Optimize.DEFAULT]
    converter.representative_dataset = images
    with pytest.warns(graphkiln.ModelWarning) as caught:
        converter.convert()
    assert [str(w.message).split()[0] for w in caught] == [
        "optimisations",
        "representative_dataset",
    ]


def test_every_setting_of_tensorflows_converter_is_known(folders):
    from graphkiln.lite._settings import HARMLESS, REFUSED

    theirs = {n for n in vars(plain(tf.lite, folders)) if n.startswith("_exp") or n[0] != "_"}
    assert theirs - {*vars(plain(lite, folders)), *HARMLESS, *REFUSED} == {"saved_model_dir"}
