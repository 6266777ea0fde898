"""Ops that read, change or fill shapes, and ops that join, split or reorder tensors."""

import numpy as np
import pytest
import tensorflow as tf
from graphs import ALL_MODES, TYPES, check, covering, fixed, floats, ints, raw, refusal, sample


@pytest.mark.parametrize("shape", [(), (0, 3), (2, 1, 3)])
def test_shape_queries_and_fills(shape):
    def variants(x):
        return [
            [raw.Shape(input=x, out_type=t) for t in (tf.int32, tf.int64)],
            [raw.Size(input=x, out_type=t) for t in (tf.int32, tf.int64)],
            raw.ShapeN(input=[x, tf.expand_dims(x, -1)]),
            raw.Rank(input=x),
            raw.ZerosLike(x=x),
            raw.OnesLike(x=x),
            raw.Fill(dims=raw.Shape(input=x, out_type=tf.int64), value=np.uint8(7)),
            raw.Empty(shape=raw.Shape(input=x), dtype=tf.int32, init=True),
            tf.reshape(x, [-1]),
            tf.broadcast_to(x, tf.concat([[2], tf.shape(x)], 0)),
            tf.broadcast_dynamic_shape(tf.shape(x), [4, 1, 1, 1]),
        ]

    check(variants, floats(*shape), modes=ALL_MODES)


def test_reshaping():
    def variants(x, sizes, axis, order):
        return [
            tf.reshape(x, np.int64([3, -1])),
            tf.reshape(x, sizes),
            [tf.squeeze(x, axes) for axes in (None, [1], [-1, 1])],
            [tf.expand_dims(x, a) for a in (0, -1, -3, np.int64(4), axis)],
            [tf.transpose(x, perm) for perm in (np.int64([2, 0, 3, 1]), order)],
            raw.ConjugateTranspose(x=x, perm=[3, 2, 1, 0]),
            raw.ConjugateTranspose(x=tf.complex(x, x + 1), perm=[3, 2, 1, 0]),
        ]

    check(variants, floats(2, 1, 3, 1), fixed([-1, 2]), -2, fixed([1, 3, 2, 0]))


def test_ranges():
    def variants(count, stop):
        return [
            tf.range(count),
            tf.range(count, -3, -2),
            tf.range(count, count),
            tf.range(tf.cast(count, tf.int64), 2**40, 2**38),
            tf.range(0.1, stop, 0.001),
            tf.range(stop, -1.0, -0.7),
            [raw.LinSpace(start=-1.0, stop=stop, num=n) for n in (1, 4, count)],
            tf.unravel_index(tf.range(count) * 3, [2, 3, 4]),
            tf.unravel_index(count, [2, 4]),
        ]

    check(variants, 7, 2.5005, modes=["static", "folded"], atol=1e-6)


def test_joining_and_splitting():
    def variants(x, y, empty, sizes):
        return [
            tf.concat([x, y, x], -2),
            tf.concat([x, empty], np.int64(1)),
            raw.Concat(concat_dim=1, values=[y, x]),
            raw.ConcatOffset(concat_dim=1, shape=[tf.shape(x), tf.shape(y), tf.shape(x)]),
            [tf.stack([x, -x], axis) for axis in (0, 2, -1, -4)],
            raw.Pack(values=[x[0, 0, 0]]),
            [tf.unstack(x, count, axis) for count, axis in [(2, 0), (4, -1)]],
            tf.split(x, 2, -1),
            tf.split(x, 1, 0),
            tf.split(x, [1, -1, 0, 2], -1),
            tf.split(x, sizes, 1, num=2),
        ]

    check(variants, floats(2, 3, 4), floats(2, 1, 4), floats(2, 0, 4), fixed([2, 1]))


def test_parallel_stack():
    def stack(x):
        return (tf.stack if tf.executing_eagerly() else tf.parallel_stack)([x, -x])

    check(stack, floats(2, 3), modes=["static"])


def test_reordering():
    def variants(x, lengths, axis, shift):
        return [
            [tf.tile(x, times) for times in ([2, 1, 3], np.int64([1, 0, 1]), [1, shift, 1])],
            [tf.reverse(x, axes) for axes in ([0], [-1, 0], [0, 1, 2], np.int32([]), [axis])],
            raw.Reverse(tensor=x, dims=[True, False, True]),
            tf.reverse_sequence(x, lengths, seq_axis=2, batch_axis=0),
            tf.reverse_sequence(x, np.int64([2, 0, 1, 2]), seq_axis=0, batch_axis=2),
            [tf.roll(x, by, -1) for by in (1, -1, 8, 11, shift)],
            tf.roll(x, np.int64([1, -4, 1]), [0, 1, 0]),
        ]

    check(variants, floats(2, 3, 4), [4, 2], -2, 2, modes=ALL_MODES)


@pytest.mark.parametrize("dtype", TYPES)
def test_every_type_moves(dtype):
    def variants(x, mask):
        return [
            tf.transpose(x),
            tf.concat([x, x], 1),
            tf.stack([x, x], 1),
            tf.unstack(x, 2),
            tf.split(x, 2, 1),
            tf.split(x, [1, 3], 1),
            tf.tile(x, [2, 1]) if dtype != np.uint16 else [],
            tf.reverse(x, [1]),
            x[::-1, 1:],
            tf.slice(x, [1, 0], [1, 3]),
            tf.gather(x, [1, 1, 3], axis=1),
            tf.gather_nd(x, [[1, 2], [0, 0]]),
            tf.pad(x, [[1, 0], [0, 2]], constant_values=x[0, 0]),
            tf.where(mask, x, x[0]),
            tf.broadcast_to(x, [3, 2, 4]),
            tf.fill([2], x[1, 1]),
            raw.ZerosLike(x=x),
        ]

    check(variants, sample(dtype, 2, 4), sample(np.bool_, 2, 4), modes=["static"], atol=0, rtol=0)


def test_strings_move():
    def variants(s):
        return [
            [tf.transpose(s), tf.reverse(s, [1]), tf.tile(s, [2, 1]), tf.reshape(s, [-1])],
            [s[::-1, 1:], tf.gather(s, [1, 0], axis=1), tf.unstack(s, 2), tf.fill([2], s[0, 0])],
            tf.equal(s, s[0]),
        ]

    check(variants, sample(object, 2, 3))
    assert "string" in refusal(lambda s: tf.concat([s, s], 0), sample(object, 2))


def test_ranks_above_the_kernels():
    def variants(x, y):
        return [
            tf.transpose(x, [6, 0, 2, 1, 4, 5, 3]),
            x[1:, :, ::-1, 0, ..., :1],
            tf.slice(x, [0, 1, 0, 0, 1, 0, 0], [-1, 1, 2, 1, 1, 2, 2]),
            tf.pad(x, [[0, 1], [0, 0], [0, 0], [2, 0], [0, 0], [0, 0], [1, 1]]),
            tf.reverse(x, [0, 2, 6]),
            [x + y, x * y, x / y, tf.maximum(x, y), x < y, tf.where(x > 0, x, y)],
            tf.matmul(x, x, transpose_b=True),
            [tf.reduce_sum(x, [1, 5]), tf.reduce_mean(x, [-1, 0], True), tf.reduce_max(x, 2)],
            [tf.concat([x, x], 5), tf.split(x, 2, 1), tf.matmul(x, floats(3, 4))],
        ]

    check(variants, floats(2, 2, 3, 1, 2, 2, 3), floats(2, 1, 3, 1, 1, 1, 3))


def test_an_axis_that_is_fed_is_refused():
    message = refusal(lambda x, axis: tf.concat([x, x], axis), floats(2, 2), 1)
    assert "ConcatV2" in message
    assert "must be a constant" in message


def test_large_integers_are_divided_exactly():
    def variants(x, y):
        return [x // y, x % y, tf.truncatediv(x, y), tf.abs(x), tf.argmax(x, 1), tf.argmin(x, 0)]

    divisors = np.int64([1, -1, 3, -7, 2**31 + 1, -(2**45) - 3, 2**62 + 5, 10**9])
    dividends = sample(np.int64, 40, 8) >> ints(40, 1, low=0, high=40, dtype=np.int64)
    dividends[:3] = np.int64([[2**63 - 1], [-(2**63) + 1], [0]])
    check(variants, dividends, divisors, modes=["static"])


test_coverage = covering("array/Shapes", "array/Joining")
