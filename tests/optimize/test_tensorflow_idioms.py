"""What TensorFlow and Keras spell out comes back as few ops, with TensorFlow's values."""

import math

import pytest
import tensorflow as tf
from graphs import check, floats

IMAGE = floats(1, 6, 6, 8, low=-4, high=4)
CHANNELS = [floats(8, low=0.5, seed=seed) for seed in range(4)]
FILTER = floats(3, 3, 8, 8, low=-0.2, high=0.2)
MATRIX = floats(8, 4)


def convolve(x, padding="SAME"):
    return tf.nn.conv2d(x, FILTER, 1, padding)


def layer_norm(x):
    mean, variance = tf.nn.moments(x, -1, keepdims=True)
    return tf.nn.batch_normalization(x, mean, variance, *CHANNELS[:2], 1e-3)


IDIOMS = {
    "gelu": (tf.nn.gelu, "GELU"),
    "gelu with erf": (lambda x: 0.5 * x * (1 + tf.math.erf(x / math.sqrt(2))), "GELU"),
    "gelu with erfc": (lambda x: 0.5 * x * tf.math.erfc(-x * math.sqrt(0.5)), "GELU"),
    "gelu with tanh": (lambda x: tf.nn.gelu(x, approximate=True), "GELU"),
    "hard swish": (lambda x: x * tf.nn.relu6(x + 3) / 6, "HARD_SWISH"),
    "unit length": (lambda x: tf.math.l2_normalize(x, -1), "L2_NORMALIZATION"),
    "fused batch norm": (
        lambda x: tf.nn.relu6(
            tf.compat.v1.nn.fused_batch_norm(convolve(x), *CHANNELS, is_training=False)[0]
        ),
        "CONV_2D",
    ),
    "plain batch norm": (
        lambda x: tf.nn.batch_normalization(convolve(x), *CHANNELS, 1e-3),
        "CONV_2D",
    ),
    "padding": (
        lambda x: convolve(tf.pad(x, [[0, 0], [1, 1], [1, 1], [0, 0]]), "VALID"),
        "CONV_2D",
    ),
    "dilation": (
        lambda x: tf.nn.with_space_to_batch(
            x, [2, 2], "SAME", lambda y, _, p: convolve(y, p), [3, 3, 8, 8]
        ),
        "CONV_2D",
    ),
    "upsampling": (lambda x: tf.repeat(tf.repeat(x, 2, 1), 3, 2), "RESIZE_NEAREST_NEIGHBOR"),
    "tensordot": (lambda x: tf.tensordot(x, MATRIX, 1) + CHANNELS[0][:4], "FULLY_CONNECTED"),
    "layer norm into dense": (
        lambda x: layer_norm(x) @ MATRIX,
        "ADD FULLY_CONNECTED MEAN MEAN MUL RSQRT SQUARED_DIFFERENCE SUB",
    ),
}


@pytest.mark.parametrize("name", IDIOMS)
def test_idiom(name):
    function, ops = IDIOMS[name]
    assert sorted(check(function, IMAGE, modes=("batch", "static")).elements()) == ops.split()


def test_erf_of_another_slope_is_no_gelu():
    assert "GELU" not in check(lambda x: 0.5 * x * (1 + tf.math.erf(x * 0.7)), IMAGE)
