"""Trains a small network of MobileNetV3's blocks on Fashion-MNIST, for `accuracy`.

It has hard-swish, swish and squeeze-and-excite gates, and is saved in FOLDER/fashion-swish.
"""

import argparse
import runpy
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import layers

load = runpy.run_path(str(Path(__file__).parent / "../../examples/fashion/train.py"))["load"]


def normalized(x: Any, activation: str) -> Any:
    return layers.Activation(activation)(layers.BatchNormalization(momentum=0.9)(x))


def block(x: Any, width: int, stride: int, activation: str) -> Any:
    y = normalized(layers.Conv2D(2 * width, 1, use_bias=False)(x), activation)
    y = normalized(layers.DepthwiseConv2D(3, stride, "same", use_bias=False)(y), activation)
    squeezed = layers.Conv2D(8, 1, activation="relu")(layers.GlobalAvgPool2D(keepdims=True)(y))
    y *= layers.Conv2D(2 * width, 1, activation="hard_sigmoid")(squeezed)
    y = normalized(layers.Conv2D(width, 1, use_bias=False)(y), "linear")
    return x + y if stride == 1 else y


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path)
    parser.add_argument("--images", type=int, default=16_000, help="to train on")


def run(args: argparse.Namespace) -> None:
    folder = args.folder / "fashion-swish"
    keras.utils.set_random_seed(1)
    image = keras.Input((28, 28, 1))
    x = normalized(layers.Conv2D(8, 3, 2, "same")(layers.Rescaling(1 / 255)(image)), "hard_swish")
    for width, stride, activation in (
        (16, 2, "hard_swish"),
        (16, 1, "swish"),
        (24, 2, "hard_swish"),
    ):
        x = block(x, width, stride, activation)
    x = layers.GlobalAvgPool2D()(normalized(layers.Conv2D(64, 1)(x), "hard_swish"))
    model = keras.Model(image, layers.Dense(10)(x))
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    model.compile(keras.optimizers.Adam(0.01), loss)
    images, labels = (array[: args.images] for array in load("train"))
    model.fit(images, labels, 64, epochs=2, verbose=2)

    archive = keras.export.ExportArchive()
    archive.track(model)
    archive.add_endpoint("serving_default", model, [tf.TensorSpec((1, 28, 28, 1), name="x")])
    archive.write_out(str(folder / "saved_model"), verbose=False)
    np.savez(folder / "calibration.npz", x=images[:100])
    images, labels = load("t10k")
    np.savez(folder / "evaluation.npz", x=images[:2000], y=labels[:2000])
