#!/usr/bin/env python3
"""Trains the example model, and saves it with calibration and evaluation samples.

The images and labels are Fashion-MNIST (Han Xiao, Kashif Rasul and Roland Vollgraf, Zalando
Research; MIT licence), from Debian's `dataset-fashion-mnist`.
"""

import gzip
from pathlib import Path

import keras
import numpy as np
import numpy.typing as npt
import tensorflow as tf
from keras import layers

DATA = Path("/usr/share/datasets/fashion-mnist")
HERE = Path(__file__).parent


def load(split: str) -> tuple[npt.NDArray[np.float32], npt.NDArray[np.int32]]:
    def content(kind: str, header_bytes: int) -> npt.NDArray[np.uint8]:
        raw = gzip.decompress((DATA / f"{split}-{kind}-ubyte.gz").read_bytes())
        return np.frombuffer(raw, np.uint8, offset=header_bytes)

    images = content("images-idx3", 16).reshape(-1, 28, 28, 1)
    return images.astype(np.float32), content("labels-idx1", 8).astype(np.int32)


def make_model() -> keras.Model:
    image = keras.Input((28, 28, 1))
    x = layers.Rescaling(1 / 255)(image)
    for filters in (16, 32):
        x = layers.Conv2D(filters, 3, strides=2, padding="same", use_bias=False)(x)
        x = layers.ReLU()(layers.BatchNormalization(momentum=0.9)(x))
    return keras.Model(image, layers.Dense(10, activation="softmax")(layers.Flatten()(x)))


def export(model: keras.Model) -> None:
    archive = keras.export.ExportArchive()
    archive.track(model)
    archive.add_endpoint(
        "serving_default",
        lambda image: {"probabilities": model(image, training=False)},
        [tf.TensorSpec((1, 28, 28, 1), tf.float32, "image")],
    )
    archive.write_out(str(HERE / "saved_model"), verbose=False)


def main() -> None:
    keras.utils.set_random_seed(1)
    images, labels = load("train")
    test_images, test_labels = load("t10k")
    trained = make_model()
    trained.compile("adam", "sparse_categorical_crossentropy", metrics=["accuracy"])
    trained.fit(
        images, labels, 128, epochs=3, validation_data=(test_images, test_labels), verbose=2
    )
    # A copy leaves the optimiser's state out of the checkpoint.
    model = make_model()
    model.set_weights(trained.get_weights())
    export(model)
    np.savez_compressed(HERE / "calibration.npz", x=images[:100])
    np.savez_compressed(HERE / "evaluation.npz", x=test_images[:200], y=test_labels[:200])


if __name__ == "__main__":
    main()
