"""SavedModels that Keras 2 and Keras 3 write, recurrent layers above all."""

import harness
import keras
import numpy as np
import pytest
import tensorflow as tf
import tf_keras
from graphs import floats, ints
from models import check_saved, save, spec


@pytest.fixture(autouse=True)
def seeded_weights():
    keras.utils.set_random_seed(1)
    tf_keras.utils.set_random_seed(1)


def calls(name, *arrays):
    return [("serving_default", {name: array}) for array in arrays]


def save_model(folder, model, *specs):
    """Saves the model inside a module, tracing only what is served."""
    owner = tf.Module()
    owner.model = model
    if isinstance(model, tf_keras.Model):
        owner.model = list(model.variables)

    def serve(x):
        return {f"y{i}": y for i, y in enumerate(tf.nest.flatten(model(x)))}

    return save(folder, owner, serving_default=(serve, *specs))


@pytest.mark.parametrize("library", [keras, tf_keras], ids=["keras3", "keras2"])
def test_masked_recurrent_layers_with_dynamic_batch_and_length(tmp_path, library):
    layers = library.layers
    tokens = library.Input((None,), dtype="int32")
    x = layers.Embedding(9, 4, mask_zero=True)(tokens)
    x = layers.Bidirectional(layers.LSTM(3, return_sequences=True))(x)
    outputs = layers.GRU(2, return_state=True, go_backwards=True)(x), layers.SimpleRNN(2)(x), x
    model = library.Model(tokens, tf.nest.flatten(outputs))
    saved = save_model(tmp_path, model, spec(None, None, dtype=tf.int32))
    padded = np.int32([[3, 1, 4, 0, 0], [5, 8, 2, 6, 1], [7, 0, 0, 0, 0]])
    check_saved(saved, *calls("x", padded, ints(1, 2, low=1, high=9)))


@pytest.mark.parametrize("library", [keras, tf_keras], ids=["keras3", "keras2"])
def test_stateful_lstm(tmp_path, library):
    x = library.Input((3, 2), batch_size=2)
    model = library.Model(x, library.layers.LSTM(4, stateful=True)(x))
    owner = tf.Module()
    owner.variables_and_states = [*model.variables, *model.layers[1].states]
    saved = save(tmp_path, owner, serving_default=(lambda x: {"y": model(x)}, spec(2, 3, 2)))
    steps = calls("x", *(floats(2, 3, 2, seed=seed) for seed in range(3)))
    assert check_saved(saved, *steps)["ASSIGN_VARIABLE"] == 4
    assert "WHILE" not in check_saved(saved, *steps, flags=["--unroll"])


def test_keras3_export_keeps_names_and_order(tmp_path):
    zebra, apple = keras.Input((3,), name="zebra"), keras.Input((2,), name="apple")
    x = keras.layers.Dense(4)(keras.layers.Concatenate()([zebra, apple]))
    x = keras.layers.Dropout(0.5)(keras.layers.BatchNormalization()(x))
    keras.Model([zebra, apple], {"score": x}).export(tmp_path / "saved", verbose=False)
    inputs = {"zebra": floats(5, 3), "apple": floats(5, 2)}
    counts = check_saved(tmp_path / "saved", ("serving_default", inputs), ("serve", inputs))
    assert counts["FULLY_CONNECTED"] == 1, "both signatures call one subgraph"
    again = harness.convert(tmp_path / "saved.tflite", tmp_path / "again.tflite")
    assert harness.op_counts(again) == counts
    assert sorted(harness.load(again).get_signature_list()) == ["serve", "serving_default"]
    harness.graphkiln("verify", again, "--against", tmp_path / "saved")
    details = harness.load(tmp_path / "saved.tflite").get_input_details()
    assert [detail["name"] for detail in details] == ["zebra", "apple"]


def test_keras2_save_with_preprocessing(tmp_path):
    layers = tf_keras.layers
    words = tf_keras.Input((2,), dtype="string", name="words")
    ids = layers.StringLookup(vocabulary=["cat", "dog", "emu"])(words)
    x = layers.Dense(2)(layers.Flatten()(layers.Embedding(4, 3)(ids)))
    tf_keras.Model(words, x).save(tmp_path / "saved")
    check_saved(tmp_path / "saved", *calls("words", np.array([[b"emu", b"ant"]] * 3, object)))
