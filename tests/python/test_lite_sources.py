"""Concrete functions and subclassed models, each converted by TensorFlow's `lite` and by ours."""

import graphkiln
import keras
import numpy as np
import pytest
import tensorflow as tf
from ai_edge_litert.interpreter import Interpreter
from graphkiln import lite
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

ROWS = tf.TensorSpec([None, 4])


class Mixer(tf.Module):
    def __init__(self):
        self.w = tf.Variable(np.random.default_rng(0).standard_normal((4, 4), np.float32))

    @tf.function(input_signature=[ROWS] * 3)
    def mix(self, zulu, alpha, mike):
        return zulu @ self.w + alpha * mike, zulu - alpha

    @tf.function(input_signature=[ROWS])
    def nested(self, x):
        return {"b": [x + 1, x * 2], "a": {"k": x @ self.w}}

    @tf.function(input_signature=[{"q": ROWS, "b": [ROWS, tf.TensorSpec([1, 4], name="Own")]}])
    def of_nested(self, x):
        return {"y": x["q"] + x["b"][0] * x["b"][1]}


MIXER = Mixer()


def without_an_owner(lite, _):
    return lite.TFLiteConverter.from_concrete_functions([MIXER.mix.get_concrete_function()])


def with_set_shape(lite, folder):
    tf.saved_model.save(MIXER, folder, MIXER.mix)
    with_set_shape.loaded = tf.saved_model.load(folder)
    function = with_set_shape.loaded.signatures["serving_default"]
    for tensor in function.inputs[:3]:
        tensor.set_shape([3, 4])
    return lite.TFLiteConverter.from_concrete_functions([function])


def frozen(lite, _):
    function = convert_variables_to_constants_v2(MIXER.mix.get_concrete_function())
    return lite.TFLiteConverter.from_concrete_functions([function])


def nested_outputs(lite, _):
    function = MIXER.nested.get_concrete_function()
    return lite.TFLiteConverter.from_concrete_functions([function], MIXER)


def nested_inputs(lite, _):
    return lite.TFLiteConverter.from_concrete_functions([MIXER.of_nested.get_concrete_function()])


class Pair(keras.Model):
    def __init__(self, keys):
        super().__init__()
        self.keys, self.dense = keys, keras.layers.Dense(3, kernel_initializer="ones")

    def call(self, inputs):
        return self.dense(inputs[self.keys[0]]) - 2 * self.dense(inputs[self.keys[1]])


def subclass_of_a_list(lite, _):
    model = Pair((0, 1))
    model([np.ones((2, 4), np.float32)] * 2)
    return lite.TFLiteConverter.from_keras_model(model)


def subclass_of_a_dict(lite, _):
    model = Pair(("zulu", "alpha"))
    model(dict.fromkeys(model.keys, np.ones((2, 4), np.float32)))
    return lite.TFLiteConverter.from_keras_model(model)


def by_tensor_name(content):
    """The shape of each input, and each output for inputs that follow from their names."""
    interpreter = Interpreter(model_content=content)
    interpreter.allocate_tensors()
    found = {}
    for port in interpreter.get_input_details():
        found[port["name"]] = port["shape_signature"]
        rng = np.random.default_rng(list(port["name"].encode()))
        interpreter.set_tensor(port["index"], rng.standard_normal(port["shape"], np.float32))
    interpreter.invoke()
    outputs = interpreter.get_output_details()
    return found | {port["name"]: interpreter.get_tensor(port["index"]) for port in outputs}


@pytest.mark.parametrize(
    "script",
    [
        without_an_owner,
        with_set_shape,
        frozen,
        nested_outputs,
        nested_inputs,
        subclass_of_a_list,
        subclass_of_a_dict,
    ],
)
def test_a_script_gives_the_tensors_that_tensorflow_gives(tmp_path, script):
    theirs, ours = (by_tensor_name(script(each, tmp_path).convert()) for each in (tf.lite, lite))
    assert ours.keys() == theirs.keys()
    # Those of a frozen function are in an order too.
    assert list(ours) == list(theirs) or "Identity" not in theirs
    for name, expected in theirs.items():
        np.testing.assert_allclose(ours[name], expected, atol=1e-5, err_msg=name)


def test_set_shape_holds_with_an_owner_too():
    mixer = Mixer()
    function = mixer.of_nested.get_concrete_function()
    function.inputs[0].set_shape([5, 4])
    content = lite.TFLiteConverter.from_concrete_functions([function], mixer).convert()
    assert list(Interpreter(model_content=content).get_input_details()[0]["shape"]) == [5, 4]


def input_scales(converter, samples):
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = lambda: iter(samples)
    converter.inference_input_type = tf.int8
    ports = Interpreter(model_content=converter.convert()).get_input_details()
    return {port["name"]: round(np.log10(port["quantization"][0])) for port in ports}


@pytest.mark.parametrize("owner", [None, MIXER])
@pytest.mark.filterwarnings("ignore:a list of samples goes to")
def test_a_list_reaches_the_inputs_that_tensorflow_gives_it_to(owner):
    rows = np.random.default_rng(0).uniform(-128, 128, (40, 3, 1, 4)).astype(np.float32)
    samples = [[a, b * 10, c / 10] for a, b, c in rows]
    function = MIXER.mix.get_concrete_function()
    theirs, ours = (
        input_scales(each.TFLiteConverter.from_concrete_functions([function], owner), samples)
        for each in (tf.lite, lite)
    )
    assert ours == theirs and len(set(ours.values())) == 3


def test_an_order_that_is_not_the_models_is_told_and_shapes_overrule_it():
    def converter(widths):
        inputs = [
            keras.Input((n,), name=name) for name, n in zip(("image", "mask"), widths, strict=True)
        ]
        model = keras.Model(inputs, [keras.layers.Dense(2)(each) for each in inputs])
        return lite.TFLiteConverter.from_keras_model(model)

    rows = np.random.default_rng(0).uniform(-128, 128, (40, 1, 4)).astype(np.float32)
    with pytest.warns(match=r"goes to the inputs \['mask', 'image'\], as in TensorFlow"):
        assert [*input_scales(converter([4, 4]), [[x, x * 10] for x in rows]).values()] == [1, 0]
    samples = [[x, x[:, :3] * 10] for x in rows]
    assert [*input_scales(converter([4, 3]), samples).values()] == [0, 1]


def test_inference_type_is_ignored_as_by_tensorflow_2():
    converters = [without_an_owner(each, None) for each in (tf.lite, lite)]
    for converter in converters:
        converter.inference_type = tf.uint8
    with pytest.warns(match="inference_type is ignored"):
        ports = [Interpreter(model_content=c.convert()).get_input_details()[0] for c in converters]
    assert [port["dtype"] for port in ports] == [np.float32] * 2


def test_a_subclass_that_cannot_be_traced_says_what_to_do():
    class Picker(keras.Model):
        def call(self, inputs):
            return tf.gather(inputs[0], inputs[1], axis=1, batch_dims=1)

    model = Picker()
    model([np.ones((2, 4), np.float32), np.zeros((2, 3), np.int32)])
    with pytest.raises(graphkiln.ModelError, match="export it with their input_signature"):
        lite.TFLiteConverter.from_keras_model(model).convert()
