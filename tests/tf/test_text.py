"""LiteRT cannot split strings, so the refusal says where the rest of the model begins."""

import re

import harness
import numpy as np
import tensorflow as tf


def test_the_advised_cut_converts(tmp_path):
    words = tf.keras.layers.TextVectorization(vocabulary=["red", "kiln"], name="words")
    embedding = tf.keras.layers.Embedding(4, 3)
    model = tf.keras.Sequential([tf.keras.Input((1,), dtype="string"), words, embedding])
    model.export(tmp_path / "model", verbose=False)
    message = harness.refusal(tmp_path / "model", tmp_path / "refused.tflite")
    [cut] = re.findall(r"cut the model at '([^']+)'\n", message)
    assert "/words" in cut

    harness.graphkiln("freeze", tmp_path / "model", "-o", tmp_path / "frozen.pb")
    flags = [f"--input-tensor={cut}=1,3", "--output-tensor=output_0"]
    result = harness.convert(tmp_path / "frozen.pb", tmp_path / "model.tflite", *flags)
    sentence = tf.constant([["Red, hot kiln"]])
    [actual] = harness.run(result, {cut: np.asarray(words(sentence))}).values()
    harness.assert_close(actual, model(sentence))
