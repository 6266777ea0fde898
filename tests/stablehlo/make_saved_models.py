#!/usr/bin/env python3
"""Saves Flax and Keras networks through jax2tf, each as a folder with `saved_model` and `io.npz`.

It needs JAX 0.5, Flax, and TensorFlow 2.19 with its Keras, and KERAS_BACKEND=jax.
"""

import argparse
import functools
import shutil
from pathlib import Path

import jax
import keras
import numpy as np
import tensorflow as tf
from jax.experimental import jax2tf
from keras import layers
from stablehlo.nets import flax_nets

# Locations would hold this machine's paths.
jax.config.update("jax_hlo_source_file_canonicalization_regex", ".*/")
jax.config.update("jax_traceback_in_locations_limit", 2)


def save_flax(folder, apply, variables, sample, batch):
    owner = tf.Module()
    leaves, tree = jax.tree.flatten(variables)
    owner.leaves = [tf.Variable(leaf) for leaf in leaves]
    converted = jax2tf.convert(
        lambda leaves, x: apply(jax.tree.unflatten(tree, leaves), x),
        polymorphic_shapes=[None, None if batch else "b, ..."],
        with_gradient=False,
        native_serialization_platforms=["cuda", "cpu"],
    )
    spec = tf.TensorSpec((batch, *sample(1).shape[1:]), sample(1).dtype, "x")
    serve = tf.function(lambda x: converted(list(owner.leaves), x), [spec], autograph=False)
    tf.saved_model.save(owner, folder, serve.get_concrete_function())


def keras_nets(scale):
    def chain(shape, *parts):
        return keras.Sequential([keras.Input(shape), *parts])

    width, side = 4 * scale, 16 * scale
    yield (
        "keras-cnn",
        chain(
            (side, side, 3),
            layers.Rescaling(0.5, 0.1),
            layers.Conv2D(width, 3, 2, "same"),
            layers.BatchNormalization(),
            layers.ReLU(6),
            layers.SeparableConv2D(width, 3, activation="hard_swish"),
            layers.AveragePooling2D(3, 2, "same"),
            layers.Conv2DTranspose(width, 3, 2, "same", activation="gelu"),
            layers.MaxPooling2D(),
            layers.UpSampling2D(),
            layers.GlobalAveragePooling2D(),
            layers.Dropout(0.5),
            layers.Dense(5, "softmax"),
        ),
    )
    yield (
        "keras-lstm",
        chain(
            (10 * scale, 3),
            layers.Conv1D(width, 3, padding="causal"),
            layers.Bidirectional(layers.LSTM(width, return_sequences=True)),
            layers.GRU(width),
            layers.Dense(2, "sigmoid"),
        ),
    )
    tokens = keras.Input((6 * scale,), dtype="int32")
    x = layers.Embedding(20, 2 * width, mask_zero=True)(tokens)
    x = layers.LayerNormalization()(x + layers.MultiHeadAttention(2, width)(x, x))
    y = layers.Dense(2 * width)(layers.Dense(4 * width, "gelu")(x))
    x = layers.GlobalAveragePooling1D()(layers.LayerNormalization()(x + y))
    yield "keras-transformer", keras.Model(tokens, layers.Dense(3)(x))
    if scale > 1:
        options = {"weights": None, "input_shape": (side, side, 3), "classifier_activation": None}
        yield "keras-mobilenet-v3", keras.applications.MobileNetV3Small(**options)


def save_keras(folder, model, sample, batch):
    spec = tf.TensorSpec((batch, *sample(1).shape[1:]), sample(1).dtype, "x")
    model.export(folder, input_signature=[spec], verbose=False)


def cases(scale):
    for name, apply, variables, sample in flax_nets(scale):
        save = functools.partial(save_flax, apply=apply, variables=variables, sample=sample)
        yield name, save, functools.partial(jax.jit(apply), variables), sample
    keras.utils.set_random_seed(0)
    random = np.random.default_rng(0)
    for name, model in keras_nets(scale):
        for weight in model.weights:
            weight.assign(weight.numpy() + random.uniform(-0.2, 0.3, weight.shape) / scale**2)

        def sample(batch, port=model.inputs[0]):
            shape = (batch, *port.shape[1:])
            if port.dtype == "int32":
                return random.integers(0, 20, shape, np.int32)
            return random.standard_normal(shape, np.float32)

        save = functools.partial(save_keras, model=model, sample=sample)
        yield name, save, model.predict_on_batch, sample


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--zip", type=Path, help="packs the folder, for the tests")
    parser.add_argument("--scale", type=int, default=8)
    parser.add_argument("--batch", type=int, nargs="+", default=[1, 0], help="0 leaves it open")
    args = parser.parse_args()
    for name, save, compute, sample in cases(args.scale):
        inputs = [sample(1), sample(3)]
        calls = [(x, np.asarray(compute(x))) for x in inputs]
        for batch in args.batch:
            case = args.folder / (name if batch else f"{name}-open")
            save(str(case / "saved_model"), batch=batch or None)
            arrays = {}
            for mark, (x, y) in zip(["", "1"], calls[: 1 if batch else 2], strict=False):
                arrays |= {f"in{mark}:x": x, f"out{mark}:output_0": y}
            np.savez(case / "io.npz", **arrays)
            (case / "case.json").write_text('{"dynamic": true}')
    if args.zip:
        shutil.make_archive(args.zip.with_suffix(""), "zip", args.folder)


if __name__ == "__main__":
    main()
