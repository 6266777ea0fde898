"""Slices, padding, blocks and diagonals."""

import itertools

import numpy as np
import pytest
import tensorflow as tf
from graphs import (
    ALL_MODES,
    check,
    compiled,
    covering,
    fixed,
    floats,
    generator,
    ints,
    raw,
    refusal,
)
from tensorflow.compiler.tf2xla.python import xla


def random_index(random, shape):
    index = []
    for size in shape:
        bounds = [None, None, *range(-size - 1, size + 2)]
        if random.random() < 0.15:
            index.append(None)
        if random.random() < 0.25:
            index.append(int(random.integers(-size, size)))
        else:
            index.append(slice(*random.choice(bounds, 2), random.choice([None, 2, -1, -3])))
    first, last = sorted(random.integers(0, len(index) + 1, 2))
    fits = all(isinstance(entry, slice) for entry in index[first:last])
    return (*index[:first], ..., *index[last:]) if fits else tuple(index)


def test_strided_slices():
    random = generator("slices")
    indices = [random_index(random, (3, 4, 5)) for _ in range(60)]
    check(lambda x: [x[index] for index in indices], floats(3, 4, 5), modes=ALL_MODES)


def test_plain_slices_with_bounds_beyond_the_axis():
    bounds = [None, -9, -4, -1, 0, 1, 4, 9]
    check(lambda x: [x[:, begin:end] + 1 for begin in bounds for end in bounds], floats(2, 4))


def test_bounds_that_are_fed_or_huge():
    def variants(x, i, far):
        return [
            [x[i], x[:, i:], x[..., ::i], x[None, :i, -i]],
            tf.strided_slice(x, np.int64([1, -(2**62)]), np.int64([2**63 - 1, 3])),
            tf.strided_slice(x, -far, far),
            tf.slice(x, [i + 3, 0], [-1, -i]),
            tf.slice(x, np.int64([3, 1]), np.int64([0, -1])) + 1,
            x[0, 0][None],
            tf.slice(x[0, 0], np.int32([]), np.int32([])),
        ]

    check(variants, floats(3, 4), -2, fixed(np.int64([2**40, 2])))


def test_writing_to_a_slice():
    def variants(x, value):
        bounds = {"begin": [1, 4], "end": [2, 0], "strides": [1, -2]}
        row = {**bounds, "shrink_axis_mask": 1, "end_mask": 2}
        return [
            raw.TensorStridedSliceUpdate(input=x, value=value, **row),
            raw.TensorStridedSliceUpdate(input=x, value=value[None, :2], **bounds),
            raw.StridedSliceGrad(shape=tf.shape(x), dy=value, **row),
            compiled(
                lambda x, at: xla.dynamic_slice(x, at, [2, 2]), x, tf.cast(value[:2] * 9, tf.int32)
            ),
            compiled(xla.dynamic_update_slice, x, value[None], tf.constant([1, 4])),
        ]

    check(variants, floats(3, 5), floats(3))


def test_padding():
    def variants(x, amounts, value):
        return [
            [
                tf.pad(x, pads, mode)
                for pads in ([[1, 0], [2, 2]], np.int64([[0, 0], [0, 0]]), amounts)
                for mode in ("CONSTANT", "REFLECT", "SYMMETRIC")
            ],
            tf.pad(x, [[0, 3], [1, 0]], constant_values=-np.inf),
            tf.pad(x, amounts, constant_values=value),
            tf.pad(x[:0], [[1, 1], [0, 1]], constant_values=value),
            tf.pad(value, np.zeros([0, 2], np.int32)),
        ]

    check(variants, floats(2, 3), fixed([[0, 1], [2, 1]]), 1.5, modes=ALL_MODES)


def test_depth_blocks():
    def variants(x):
        def channels_first(op):
            if not tf.executing_eagerly():
                return op(x, 2, "NCHW")
            return tf.transpose(op(tf.transpose(x, [0, 2, 3, 1]), 2), [0, 3, 1, 2])

        ops = (tf.nn.space_to_depth, tf.nn.depth_to_space)
        return [[op(x, 2), channels_first(op)] for op in ops]

    check(variants, floats(2, 4, 6, 8))


def test_batch_blocks():
    def variants(x, margins):
        square = [[1, 1], [0, 2]]
        cases = [([2], [[1, 1]]), ([2, 3], [[0, 0], [1, 1]]), ([2, 3], margins)]
        cases.append(([1, 2, 3], [[0, 1], [0, 0], [0, 0]]))
        return [
            [raw.SpaceToBatchND(input=x, block_shape=s, paddings=m) for s, m in cases],
            [raw.BatchToSpaceND(input=x, block_shape=s, crops=m) for s, m in cases],
            tf.space_to_batch(x[..., 0], [3], [[2, 0]]),
            tf.batch_to_space(x[..., 0], [3], [[2, 1]]),
            raw.SpaceToBatch(input=x, paddings=square, block_size=2),
            raw.BatchToSpace(input=x, crops=square, block_size=2),
        ]

    check(variants, floats(12, 4, 4, 3), fixed([[2, 0], [0, 2]]))


@pytest.mark.parametrize("shape", [(2, 3, 5), (4, 3)])
def test_bands(shape):
    def variants(x):
        results = []
        aligns = itertools.cycle(["LEFT_RIGHT", "RIGHT_LEFT", "LEFT_LEFT", "RIGHT_RIGHT"])
        for k, align in zip([(-2, 1), (-2, 2), (1, 2), (-2, -1), 0, 2, -1], aligns, strict=False):
            band = raw.MatrixDiagPartV3(input=x, k=k, padding_value=9.0, align=align)
            sizes = {"num_rows": shape[-2], "num_cols": shape[-1], "padding_value": 7.0}
            results += [
                band,
                raw.MatrixSetDiagV3(input=x, diagonal=-band, k=k, align=align),
                raw.MatrixDiagV3(diagonal=band, k=k, align=align, **sizes),
                tf.linalg.diag(band, k=k, align=align),
            ]
        return results

    # TensorFlow cannot build these for matrices of unknown sizes.
    check(variants, floats(*shape), modes=["static", "folded"])


def test_earlier_diagonal_ops():
    def variants(x, below):
        band = raw.MatrixDiagPartV2(input=x, k=(-1, 1), padding_value=0)
        main = raw.MatrixDiagPart(input=x)
        return [
            raw.MatrixSetDiagV2(input=x, diagonal=-band, k=(-1, 1)),
            raw.MatrixDiagV2(diagonal=band, k=(-1, 1), num_rows=-1, num_cols=4, padding_value=5),
            raw.MatrixSetDiag(input=x, diagonal=-main),
            raw.MatrixDiag(diagonal=main),
            raw.Diag(diagonal=main),
            raw.DiagPart(input=raw.Diag(diagonal=main) + 1),
            [tf.linalg.band_part(x, *reach) for reach in [(0, -1), (-1, 1), (-1, -1), (below, 0)]],
        ]

    check(variants, ints(2, 3, 4), -1, modes=["static"])


def test_a_blocked_layout_is_refused():
    def blocked(x):
        return raw.DepthToSpace(
            input=tf.bitcast(x, tf.qint8), block_size=2, data_format="NCHW_VECT_C"
        )

    assert "NCHW_VECT_C" in refusal(blocked, ints(1, 4, 2, 2, 4, dtype=np.int8))


test_coverage = covering("array/Slicing", "array/Blocks", "array/Diagonals")
