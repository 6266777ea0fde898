"""Convolutions, pooling, patches and normalisations."""

import numpy as np
import pytest
import tensorflow as tf
from graphs import (
    check,
    covering,
    fixed,
    floats,
    ints,
    raw,
    refusal,
    retired_op,
)

PADDINGS = ("SAME", "VALID")
BATCH = ("static", "batch")


def channels_first(function, x):
    """TensorFlow runs few ops in this layout on a CPU, so the oracle transposes instead."""
    rank = len(x.shape)
    if not tf.executing_eagerly():
        return function(x, "NCHW" if rank == 4 else "NCDHW")
    result = function(tf.transpose(x, [0, *range(2, rank), 1]), "NHWC" if rank == 4 else "NDHWC")
    return tf.transpose(result, [0, rank - 1, *range(1, rank - 1)])


def test_conv2d():
    def variants(x):
        paddings = [*PADDINGS, [[0, 0], [2, 1], [0, 3], [0, 0]], [[0, 0], [1, 1], [0, 1], [0, 0]]]
        return [
            tf.nn.conv2d(x, floats(3, 2, 4, 5), strides, padding, dilations=dilations)
            for padding in paddings
            for strides, dilations in [(1, 1), ([2, 3], 1), (1, [2, 3])]
        ]

    check(variants, floats(2, 8, 9, 4))


def test_padding_that_the_op_can_do_needs_no_pad():
    padding = [[0, 0], [1, 1], [1, 1], [0, 0]]
    counts = check(lambda x: tf.nn.conv2d(x, floats(3, 3, 2, 4), 1, padding), floats(1, 5, 5, 2))
    assert counts == {"CONV_2D": 1}


def test_grouped_depthwise_and_fed_filters():
    def variants(x, w):
        return [
            tf.nn.conv2d(x, floats(3, 3, 2, 6), 1, "SAME"),
            tf.nn.conv2d(x, floats(3, 3, 1, 8), 2, "SAME"),
            tf.nn.conv2d(x, w, 1, "VALID"),
            tf.nn.depthwise_conv2d(x, w, [1, 2, 2, 1], "SAME"),
            tf.nn.depthwise_conv2d(x, floats(2, 3, 4, 1), [1] * 4, "VALID", dilations=[2, 2]),
            tf.nn.conv1d(x[:, 0], floats(3, 4, 2), 2, "SAME"),
        ]

    check(variants, floats(2, 7, 6, 4), fixed(floats(2, 2, 4, 3)), modes=BATCH)


def test_conv3d():
    def variants(x):
        w = floats(2, 3, 2, 3, 4)
        return [tf.nn.conv3d(x, w, [1, 2, 1, 3, 1], padding) for padding in PADDINGS] + [
            tf.nn.conv3d(x, w, [1] * 5, "SAME"),
            tf.nn.convolution(x, w, padding="SAME", dilations=[2, 1, 2]),
        ]

    check(variants, floats(2, 5, 6, 7, 3), modes=BATCH)


def test_channels_first():
    def spread(pair, layout):
        return [1, 1, *pair] if layout == "NCHW" else [1, *pair, 1]

    def layers(x, layout):
        strides = spread([2, 1], layout)
        x = tf.nn.conv2d(x, floats(3, 2, 3, 4), strides, "SAME", layout)
        x = tf.nn.bias_add(x, floats(4), layout)
        x = tf.nn.depthwise_conv2d(x, floats(2, 2, 4, 1), [1] * 4, "SAME", layout)
        x = tf.nn.max_pool2d(x, spread([2, 3], layout), strides, "SAME", layout)
        x = tf.nn.avg_pool2d(x, spread([1, 2], layout), 1, "VALID", layout)
        shape = [2, 5, 4, 5] if layout == "NCHW" else [2, 4, 5, 5]
        return tf.nn.conv2d_transpose(x, floats(2, 2, 5, 4), shape, strides, "SAME", layout)

    check(lambda x: channels_first(layers, x), floats(2, 3, 8, 6), modes=["static"], atol=1e-4)


@pytest.mark.parametrize("kernel", [1, 3, 4])
def test_transposed(kernel):
    w = floats(kernel, 2, 3, 4)

    def variants(x, fed):
        def transposed(size, padding, strides=(3, 2), dilations=(1, 1), **more):
            shape = tf.stack([tf.shape(x)[0], size[0], size[1], 3])
            weights = w
            if tf.executing_eagerly():
                # TensorFlow's own CPU kernel does not dilate, so the oracle spreads the filter.
                rows, columns = dilations
                weights = np.zeros(((kernel - 1) * rows + 1, columns + 1, 3, 4), np.float32)
                weights[::rows, ::columns] = w
                dilations = (1, 1)
            return raw.Conv2DBackpropInput(
                input_sizes=shape,
                filter=weights,
                out_backprop=x,
                strides=[1, *strides, 1],
                padding=padding,
                dilations=[1, *dilations, 1],
                **more,
            )

        return [
            transposed([12, 10], "SAME"),
            transposed([10, 9], "SAME"),
            transposed(fed, "SAME"),
            transposed([9 + kernel, 10], "VALID"),
            transposed([11 + kernel, 11], "VALID"),
            transposed([9 + kernel, 8], "EXPLICIT", explicit_paddings=[0, 0, 1, 0, 1, 2, 0, 0]),
            transposed([4, 5], "SAME", (1, 1), (2, 3)),
        ]

    check(variants, floats(2, 4, 5, 4), fixed([11, 10]))


def test_transposed_3d_and_depthwise():
    def variants(x):
        w = floats(2, 3, 2, 2, 4)
        return [
            tf.nn.conv3d_transpose(x, w, [1, 4, 5, 8, 2], 2, "SAME"),
            tf.nn.conv3d_transpose(x, w, [1, 5, 7, 8, 2], 2, "VALID"),
            tf.nn.depthwise_conv2d_backprop_input(
                [2, 6, 7, 2], floats(3, 2, 2, 2), x[0], [1, 2, 2, 1], "SAME"
            ),
        ]

    check(variants, floats(1, 2, 3, 4, 4))


def test_pooling():
    def variants(x):
        pools = (tf.nn.max_pool2d, tf.nn.avg_pool2d)
        return [pool(x, [3, 2], [2, 3], padding) for pool in pools for padding in PADDINGS] + [
            tf.nn.max_pool2d(x, 3, 2, [[0, 0], [1, 2], [2, 0], [0, 0]]),
            raw.MaxPoolV2(input=x, ksize=[1, 2, 2, 1], strides=[1, 1, 2, 1], padding="SAME"),
            raw.MaxPool(input=x, ksize=[1, 1, 1, 2], strides=[1, 1, 1, 2], padding="VALID"),
            tf.nn.max_pool2d(tf.cast(x * 1e7, tf.int32), 2, 2, "SAME"),
        ]

    check(variants, floats(2, 7, 8, 4, high=0.5))


def test_a_dilation_window_of_padding_alone():
    def dilated(x):
        return tf.nn.dilation2d(x, floats(2, 2, 1), [1] * 4, "SAME", "NHWC", [1, 2, 2, 1]) > -np.inf

    check(dilated, floats(1, 1, 1, 1))


def test_pooling_3d():
    def variants(x):
        pools = (tf.nn.max_pool3d, tf.nn.avg_pool3d)
        return [pool(x, [2, 3, 2], [2, 1, 3], padding) for pool in pools for padding in PADDINGS]

    check(variants, floats(2, 5, 4, 7, 3))


def test_argmax_takes_the_first_of_equal_maxima():
    def variants(x):
        return [
            tf.nn.max_pool_with_argmax(x, [3, 2], 2, padding, include_batch_in_index=batch)
            for padding, batch in [("SAME", True), ("VALID", False)]
        ]

    check(variants, ints(2, 5, 7, 3, low=-2, high=1, dtype=np.int8).astype(np.float32))


def test_dilation_and_patches():
    def variants(x):
        results = []
        for padding in PADDINGS:
            results += [
                tf.nn.dilation2d(x, floats(2, 3, 2), [1, 2, 1, 1], padding, "NHWC", [1, 1, 2, 1]),
                tf.image.extract_patches(x, [1, 3, 2, 1], [1, 2, 3, 1], [1, 1, 2, 1], padding),
                tf.image.extract_patches(x, [1, 3, 3, 1], [1, 3, 3, 1], [1] * 4, padding),
                tf.extract_volume_patches(x[None], [1, 2, 2, 3, 1], [1, 1, 2, 2, 1], padding),
            ]
        return results

    check(variants, floats(2, 7, 8, 2))


@pytest.mark.parametrize("layout", ["NHWC", "NCHW"])
def test_batch_norm(layout):
    def variants(x):
        return [
            raw.FusedBatchNormV3(
                x=x,
                scale=floats(3),
                offset=floats(3, seed=1),
                mean=floats(3, seed=2),
                variance=floats(3, low=0.1),
                data_format=layout,
                is_training=training,
                exponential_avg_factor=factor,
            )[:3]
            for training, factor in [(False, 1.0), (True, 1.0), (True, 0.25)]
        ]

    check(variants, floats(2, 3, 4, 3))


def test_local_response_and_losses():
    def variants(x, logits, labels):
        return [
            tf.nn.lrn(x),
            tf.nn.lrn(x, 2, 0.5, 0.3, 0.75),
            tf.nn.l2_loss(x),
            tf.nn.softmax(x, 1),
            tf.nn.log_softmax(logits),
            raw.SoftmaxCrossEntropyWithLogits(features=logits, labels=tf.one_hot(labels, 5)),
            raw.SparseSoftmaxCrossEntropyWithLogits(features=logits, labels=labels),
        ]

    check(variants, floats(1, 2, 3, 8), floats(3, 5) * 100, [4, 0, 2])


def test_a_window_across_the_batch_is_refused():
    def pool(x):
        return raw.AvgPool(value=x, ksize=[2, 1, 1, 1], strides=[1] * 4, padding="VALID")

    assert "across the batch" in refusal(pool, floats(2, 3, 3, 1))


def test_older_and_newer_spellings():
    def variants(x):
        w, vector = floats(2, 3, 3, 4), floats(3, low=0.1)
        statistics = dict.fromkeys(["scale", "offset", "mean", "variance"], vector)
        # TensorFlow gets all but the first image wrong.
        mirrored = {"input": x[:1], "paddings": [[0, 0], [1, 2], [2, 0], [0, 0]], "filter": w}
        window = {"strides": [1, 2, 1, 1], "padding": "SAME"}
        return [
            raw.Conv(input=x, filter=w, **window),
            raw.BiasAddV1(value=x, bias=vector),
            raw.FusedPadConv2D(**mirrored, **window, mode="REFLECT"),
            raw.FusedResizeAndPadConv2D(**mirrored, **window, mode="SYMMETRIC", size=[7, 9]),
            raw.FusedBatchNorm(x=x, **statistics, is_training=False)[0],
            raw.FusedBatchNormV2(x=x, **statistics, is_training=False, epsilon=0.5)[0],
            retired_op(
                "BatchNormWithGlobalNormalization",
                [x, vector, vector, -vector, vector * 2],
                variance_epsilon=0.1,
                scale_after_normalization=True,
            ),
        ]

    check(variants, floats(2, 5, 4, 3), modes=BATCH)


@pytest.mark.parametrize("padding", PADDINGS)
def test_gradients_of_layers(padding):
    def gradients(x, w, bias):
        with tf.GradientTape() as tape:
            tape.watch([x, w, bias])
            y = tf.nn.bias_add(tf.nn.conv2d(x, w, [1, 2], padding), bias)
            y = tf.nn.avg_pool2d(tf.nn.max_pool2d(y, 2, 1, padding), [3, 2], 2, padding)
            volume = tf.nn.conv3d(x[None], w[None], [1, 1, 2, 1, 1], padding)
            loss = tf.reduce_mean(y * y) + tf.reduce_mean(tf.sin(volume))
        return tape.gradient(loss, [x, w, bias])

    check(gradients, floats(2, 8, 9, 3), fixed(floats(3, 2, 3, 4)), fixed(floats(4)), modes=BATCH)


@pytest.mark.parametrize("padding", ["SAME", "VALID"])
def test_gradients_of_separable_and_volume_layers(padding):
    def gradients(x, w, scale):
        with tf.GradientTape() as tape:
            tape.watch([x, w, scale])
            y = tf.pad(x, [[0, 0], [1, 2], [2, 0], [0, 0]], "REFLECT")
            y = tf.nn.depthwise_conv2d(y, w, [1, 2, 2, 1], padding)
            y = tf.nn.max_pool_with_argmax(y, 2, 1, padding)[0]
            y = raw.MaxPoolV2(input=y, ksize=[1, 2, 1, 1], strides=[1] * 4, padding=padding)
            for training in (True, False):
                norm = tf.compat.v1.nn.fused_batch_norm
                y = tf.sin(norm(y, scale, scale, scale, scale**2 + 1, is_training=training)[0])
            volume = tf.nn.max_pool3d(x[:, :, :, None], [2, 2, 1], 1, padding)
            volume = tf.nn.avg_pool3d(volume, [2, 3, 1], [2, 1, 1], padding)
            loss = tf.reduce_mean(y * y) + tf.reduce_mean(tf.sin(volume))
        return tape.gradient(loss, [x, w, scale])

    check(gradients, floats(2, 8, 9, 3), fixed(floats(3, 2, 3, 2)), fixed(floats(6)), modes=BATCH)


def test_the_gradient_of_a_grouped_filter():
    def gradient(x, given, groups=2):
        sizes = [3, 2, 2, 3 * groups]
        options = {"filter_sizes": sizes, "strides": [1] * 4, "padding": "SAME"}
        # TensorFlow's processor kernel has no groups.
        if tf.executing_eagerly() and groups > 1:
            pairs = zip(tf.split(x, 2, 3), tf.split(given, 2, 3), strict=True)
            return tf.concat([gradient(*pair, groups=1) for pair in pairs], 3)
        return raw.Conv2DBackpropFilter(input=x, out_backprop=given, **options)

    check(gradient, floats(2, 6, 5, 4), floats(2, 6, 5, 6), modes=BATCH)


test_coverage = covering("nn/Convolutions", "nn/Pools", "nn/Normalizations")
