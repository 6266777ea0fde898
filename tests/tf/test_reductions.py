"""Reductions, running totals and linear algebra."""

import itertools

import numpy as np
import pytest
import tensorflow as tf
from graphs import ALL_MODES, check, covering, fixed, floats, ints, raw, refusal, sample

REDUCTIONS = [raw.Sum, raw.Mean, raw.Prod, raw.Max, raw.Min]
ORDERS = list(itertools.product([False, True], repeat=2))


@pytest.mark.parametrize("dtype", [np.float32, np.int32, np.int64, np.int8])
def test_axes(dtype):
    def variants(x, fed):
        cases = [(0, False), ([-1, 0], True), (np.int32([]), False), (np.int64([0, 1, 2]), False)]
        cases += [(fed, True), (fed, False)]
        return [
            [
                [op(input=x, axis=axes, keep_dims=keep) for op in REDUCTIONS],
                [op(input=x > 0, axis=axes, keep_dims=keep) for op in (raw.Any, raw.All)],
            ]
            for axes, keep in cases
        ]

    check(variants, (floats(2, 3, 2) * 2).astype(dtype), fixed([-2]))


@pytest.mark.parametrize("shape", [(), (0, 3), (3, 0)])
def test_scalars_and_empty_tensors(shape):
    def variants(x):
        ops = (tf.reduce_sum, tf.reduce_prod, tf.reduce_max, tf.reduce_min, tf.reduce_mean)
        return [
            [[op(x, axis) for op in ops], tf.reduce_any(x > 0, axis), tf.reduce_all(x > 0, axis)]
            for axis in (None, *range(len(shape)))
        ]

    check(variants, floats(*shape), modes=ALL_MODES)


def test_infinities():
    x = np.float32([[-np.inf, -np.inf], [np.inf, np.inf], [-3e38, 3e38]])
    check(lambda x: [tf.reduce_max(x, 1), tf.reduce_min(x, 1), tf.argmax(x, 1)], x)


def test_norms_and_complex_sums():
    def variants(x, z):
        return [
            tf.math.reduce_euclidean_norm(x, -1, True),
            tf.math.reduce_euclidean_norm(z, 0),
            tf.nn.l2_loss(x),
            [tf.reduce_sum(z, -1), tf.reduce_mean(z, 0), tf.cumsum(z, -1)],
        ]

    check(variants, floats(2, 3), sample(np.complex64, 2, 3))


@pytest.mark.parametrize("dtype", [np.float32, np.int64, np.uint8, np.int16, np.bool_])
def test_the_first_extreme_wins(dtype):
    def variants(x, fed):
        cases = [(0, tf.int32), (-1, tf.int64), (np.int64(1), tf.int64), (fed, tf.int32)]
        return [op(x, axis, wanted) for op in (tf.argmax, tf.argmin) for axis, wanted in cases]

    check(variants, ints(3, 4, 40, low=0, high=3).astype(dtype), -2)


def test_running_totals():
    def variants(x, i):
        ops = (tf.cumsum, tf.math.cumprod, tf.math.cumulative_logsumexp)
        return [
            [op(x, axis, *order) for op in ops for axis in (0, -1) for order in ORDERS],
            [tf.cumsum(i), tf.math.cumprod(i), tf.math.cumprod(x[:0])],
            tf.math.cumulative_logsumexp(tf.stack([-np.inf, -np.inf, x[0, 0] + 500, 500, -500])),
        ]

    check(variants, floats(3, 10), ints(9, low=1, high=9, dtype=np.int64))


# Small matrices are unrolled, and larger ones take a loop.
@pytest.mark.parametrize("shape", [(1, 1), (2, 3, 3), (2, 1, 6, 6)])
def test_linear_algebra(shape):
    def variants(x, rhs):
        linalg = tf.linalg
        positive = tf.matmul(x, x, transpose_b=True)
        return [
            [linalg.det(x), linalg.slogdet(x), linalg.det(x * 0)],
            [[linalg.inv(x, adjoint), linalg.solve(x, rhs, adjoint)] for adjoint in (False, True)],
            [linalg.triangular_solve(positive, rhs, *order) for order in ORDERS],
            linalg.cholesky(positive),
        ]

    # The largest entries lie off the diagonal, so rows must be swapped.
    x = floats(*shape, low=-1, high=1) + 4 * np.eye(shape[-1], dtype=np.float32)[::-1]
    check(variants, x, floats(*shape[:-1], 2))


@pytest.mark.parametrize("shape", [(1, 4), (2, 5, 3), (6, 6)])
def test_singular_values(shape):
    check(lambda x: tf.linalg.svd(x, compute_uv=False), floats(*shape), modes=["static"])


def test_singular_vectors_are_refused():
    assert "Svd" in refusal(tf.linalg.svd, floats(3, 3))


def test_cross():
    check(tf.linalg.cross, floats(2, 3), floats(2, 3, seed=1))


test_coverage = covering("array/Reductions", "array/LinearAlgebra")
