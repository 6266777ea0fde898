"""Results that depend on precision: float64, complex128, float16 and ranges of floats."""

import numpy as np
import pytest
import tensorflow as tf
from graphs import check, floats, ints, refusal

X = np.float64([2, 3])


def wide(number):
    return tf.constant(number, tf.float64)


def test_constants_are_folded_before_they_are_narrowed():
    def variants(x):
        tiny = tf.cast(0, tf.float64) + 1e-307
        large = tf.cast(tf.constant(2**40 + 1, tf.int64), tf.float64)
        return [
            x + tf.math.log(tiny),
            x * (large - 2.0**40),
            x * tf.reduce_sum(tf.stack([wide(1e20), wide(-1e20 + 65536)])),
            x * (tf.exp(wide(200)) / tf.exp(wide(199))),
            tf.clip_by_value(x, wide(-1e300), wide(1e300)),
            x[0] + tf.range(wide(0), wide(0.9), wide(0.3)),
        ]

    check(variants, X)


def test_ctc_loss():
    def loss(x):
        return tf.nn.ctc_loss([[1, 2, 2]], x, [3], [12], logits_time_major=False, blank_index=0)

    check(loss, floats(1, 12, 5), modes=["static"])


@pytest.mark.parametrize(
    ("function", "reason"),
    [
        (lambda x: tf.math.log(x + 1e-300), "cannot hold 1e-300"),
        (lambda x: x * 1e60 * 1e-60, "cannot hold 1e+60"),
        (lambda x: tf.complex(x, x) * tf.constant(1e60j, tf.complex128), "cannot hold 1e+60"),
        (lambda x: (x - 1.7e9) / 60, "measured against 1700000000"),
        (lambda x: (x - 1.7e9) / 86400, "measured against 1700000000"),
        (lambda x: x / 86400 - 19675, "measured against 19675"),
        (lambda x: tf.complex(x, x) - tf.constant(1.7e9, tf.complex128), "measured against"),
        (lambda x: x % 86400, "measured against 86400"),
        (lambda x: tf.range(x[0], x[1], 0.1), "miscount"),
    ],
)
def test_what_float32_cannot_hold_is_refused(function, reason):
    assert reason in refusal(function, X)


def test_integers_through_float64():
    def ordinary(x):
        rows = tf.cast(tf.cast(tf.shape(x)[0] - 1, tf.float64) * 0.5, tf.int32)
        return x / 3, x[:rows], tf.cast(tf.reduce_sum(tf.cast(x > 0, tf.int32)) / 2, tf.int32)

    check(ordinary, ints(5))
    stamps = ints(2, dtype=np.int64)
    for function in (
        lambda x, y: tf.cast(x / 1000, tf.int64) + y,
        lambda x, y: tf.cast(x, tf.float64) - tf.cast(y, tf.float64),
    ):
        assert "would round the integers" in refusal(function, stamps, stamps)


def test_the_length_of_a_float_range():
    def variants(bounds):
        rows = [tf.range(*tf.unstack(row, 3)) for row in tf.unstack(bounds, 4)]
        return rows, tf.ragged.range(*tf.unstack(bounds, 3, axis=1)).row_splits

    bounds = np.float32([[0, 0.3, 0.1], [0.3, 0, -0.1], [-0.7, 1.4, 0.3], [0.2, 2.3, 0.7]])
    check(variants, bounds, modes=["static", "folded"])


def test_powers_of_integers_wrap_around():
    check(tf.pow, np.int32([3, -7, 46341, 1, -1]), np.int32([20, 13, 2, 99, 99]))


def test_a_cast_there_and_back_rounds():
    def variants(x):
        return [tf.cast(tf.cast(x * 3, half), tf.float32) for half in (tf.float16, tf.bfloat16)]

    check(variants, floats(9))
