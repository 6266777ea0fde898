"""Gathering, scattering, segments, searching and sparse tensors."""

import numpy as np
import pytest
import tensorflow as tf
from graphs import ALL_MODES, check, covering, fixed, floats, ints, raw, refusal, retired_op, sample

NUMBERS = [np.float32, np.int32, np.int64, np.uint8]


@pytest.mark.parametrize("index_type", [np.int32, np.int64])
def test_gather(index_type):
    def variants(x, i):
        return [
            raw.Gather(params=x, indices=i),
            [tf.gather(x, index, axis=a) for index in (i, i[0, 0], i[:, :0]) for a in (0, -1)],
            [raw.GatherV2(params=x, indices=i, axis=a, batch_dims=1) for a in (1, 2)],
            raw.GatherV2(params=x, indices=i, axis=-1, batch_dims=-1),
            [tf.gather_nd(x, index) for index in (i, i[0], i[:, :1], i[:0], i[:, :0])],
            tf.gather_nd(x, i, batch_dims=1),
        ]

    check(variants, floats(3, 2, 4), fixed(index_type([[1, 0], [0, 0], [1, 1]])), modes=ALL_MODES)


def test_one_hot_and_where():
    def variants(i, depth, x):
        return [
            [tf.one_hot(i, 4, axis=axis) for axis in (-1, 0, 1)],
            tf.one_hot(tf.cast(i, tf.int64), depth, np.int64(5), np.int64(-1)),
            tf.one_hot(tf.cast(tf.abs(i), tf.uint8), 3, True, False),
            tf.one_hot(i[0, 0], depth),
            tf.one_hot(i[:0], 2),
            [tf.where(mask) for mask in (x > 0, x > 9, i)],
            tf.boolean_mask(x, x > 0),
        ]

    check(variants, [[0, -1, 3], [7, 2, 0]], 3, floats(5))


@pytest.mark.parametrize("dtype", NUMBERS)
def test_scatter(dtype):
    def variants(x, i, rows):
        ops = [f"TensorScatter{kind}" for kind in ("Update", "Add", "Sub", "Min", "Max")]
        places = [(i, rows[:, 0]), (i[:, :1], rows), (i[:1], rows[:1, 0]), (i[:0], rows[:0, 0])]
        return [
            [
                [getattr(raw, op)(tensor=x, indices=at, updates=new) for op in ops],
                raw.ScatterNdNonAliasingAdd(input=x + 0, indices=at, updates=new),
                tf.scatter_nd(at, new, tf.shape(x)),
            ]
            for at, new in places
        ]

    places = fixed([[2, 1], [0, 0], [2, 1], [1, 0]])
    check(variants, sample(dtype, 4, 2), places, sample(dtype, 4, 2, seed=1))


def test_scatter_keeps_infinities():
    def variants(x, new):
        ops = (tf.tensor_scatter_nd_min, tf.tensor_scatter_nd_max, tf.tensor_scatter_nd_update)
        return [op(x, [[0], [1], [2], [3]], new) for op in ops]

    inf = np.inf
    check(variants, [inf, -inf, 1, 1, inf, -inf], [inf, -inf, inf, -inf])


def test_rows_and_partitions():
    def variants(x, i):
        parts = tf.dynamic_partition(x, i, 4)
        places = tf.dynamic_partition(tf.range(5), i, 4)
        inplace = (raw.InplaceUpdate, raw.InplaceAdd, raw.InplaceSub)
        return [
            [op(x=x * 1.5, i=[-1, 2], v=x[:2]) for op in inplace],
            parts,
            tf.dynamic_stitch(places, parts),
            tf.dynamic_stitch([i, 1], [x, -x[0]]),
            raw.ParallelDynamicStitch(indices=[[[1], [2]], 0], data=[x[:2, None], x[4]]),
            tf.math.invert_permutation(tf.argsort(x[:, 0])),
        ]

    check(variants, floats(5, 2), [2, 0, 2, 1, 0])


def test_ignoring_bad_indices_is_refused():
    def lenient(x):
        return raw.GatherNd(params=x, indices=[[7]], bad_indices_policy="IGNORE")

    assert "IGNORE" in refusal(lenient, floats(3))


@pytest.mark.parametrize("dtype", NUMBERS)
def test_segments(dtype):
    def variants(x, ids, shuffled, count):
        kinds = ["Sum", "Prod", "Min", "Max"]
        unsorted = [getattr(raw, f"UnsortedSegment{kind}") for kind in kinds]
        ordered = [getattr(raw, f"Segment{kind}") for kind in kinds]
        return [
            [op(data=x, segment_ids=shuffled, num_segments=count) for op in unsorted],
            [op(data=x, segment_ids=ids) for op in ordered],
            raw.UnsortedSegmentSum(data=x, segment_ids=tf.stack([ids, ids], 1), num_segments=5),
            raw.UnsortedSegmentMax(data=x[:0], segment_ids=ids[:0], num_segments=2),
        ]

    data = ints(5, 2, low=0, high=9).astype(dtype) - dtype(3)
    check(variants, data, [0, 0, 2, 3, 3], np.int64([3, -1, 0, 3, 1]), 5)


def test_segment_means_and_sparse_segments():
    def variants(x, ids, rows):
        names = [f"SparseSegment{kind}" for kind in ("Sum", "Mean", "SqrtN")]
        given = {"data": x, "indices": rows, "segment_ids": ids}
        return [
            tf.math.segment_mean(x, ids),
            tf.math.segment_max(tf.fill([4], -np.inf), ids),
            [getattr(raw, name)(**given) for name in names],
            [getattr(raw, f"{name}WithNumSegments")(**given, num_segments=6) for name in names],
        ]

    check(variants, floats(4, 3), [1, 1, 1, 3], np.int64([3, 0, 0, 2]))


def test_counted_segments():
    def variants(x, ids):
        # Only XLA runs these ops, and on sorted ids they equal the unsorted ones.
        eager = tf.executing_eagerly()
        names = [f"UnsortedSegment{k}" if eager else f"Segment{k}V2" for k in ("Sum", "Prod")]
        return [getattr(raw, name)(data=x, segment_ids=ids, num_segments=4) for name in names]

    check(variants, floats(3, 2), [0, 2, 2])


def test_counting():
    def variants(values, weights):
        dense = {"input": values, "size": 4}
        return [
            raw.Bincount(arr=values, size=4, weights=weights),
            raw.Bincount(arr=values, size=9, weights=np.int32([])),
            raw.DenseBincount(**dense, weights=weights),
            raw.DenseBincount(**dense, weights=np.float32([]), binary_output=True),
            tf.math.bincount(values[0]),
            tf.histogram_fixed_width(weights, [-1.0, 1.5], 5),
            tf.histogram_fixed_width(values, [1, 5], 3, tf.int64),
        ]

    check(variants, ints(3, 8, low=0, high=6), floats(3, 8))


@pytest.mark.parametrize("dtype", NUMBERS)
def test_searching(dtype):
    def variants(x, k):
        ordered = tf.sort(x)
        return [
            [tf.math.top_k(x, count) for count in (1, 7, k)],
            tf.math.top_k(x, 0).indices + 1,
            # TensorFlow has lost the kernel of the first version.
            tf.math.top_k(x, 2) if tf.executing_eagerly() else retired_op("TopK", [x], 2, k=2),
            raw.TopKV2(input=x, k=2, index_type=tf.int64),
            [raw.NthElement(input=x, n=k, reverse=reverse) for reverse in (False, True)],
            [tf.searchsorted(ordered, x[::-1], side) for side in ("left", "right")],
            tf.searchsorted(ordered, x, out_type=tf.int64),
            raw.Unique(x=x[0]),
            raw.UniqueV2(x=x[0], axis=[0], out_idx=tf.int64),
            raw.UniqueWithCounts(x=x[1]),
            [part * 2 for part in raw.UniqueWithCountsV2(x=x[1, :0], axis=np.int32([]))],
            raw.ListDiff(x=x[0], y=x[1, :3]),
        ]

    check(variants, (ints(2, 7, low=-3, high=3) * 40).astype(dtype), 3)


def test_buckets_and_ranks():
    def variants(x, targets):
        return [
            [raw.Bucketize(input=x, boundaries=edges) for edges in ([], [-1, 0, 0, 1.5])],
            raw.Bucketize(input=targets, boundaries=[0.5, 2]),
            raw.InTopK(predictions=x, targets=targets, k=2),
            raw.InTopKV2(predictions=x, targets=targets, k=1),
        ]

    scores = np.float32([[0, 1, 1], [2, -1, 0], [1, 2, np.inf], [1, 2, 3], [3, 2, 1]])
    check(variants, scores, [2, 2, 2, 5, 1])


@pytest.mark.parametrize("count", [0, 4])
def test_sparse(count):
    def variants(indices, values, dense):
        sparse = tf.SparseTensor(indices, values, [4, 3])
        product = tf.sparse.sparse_dense_matmul
        results = [
            tf.sparse.to_dense(sparse, -1.0),
            raw.SparseToDense(
                sparse_indices=[2], output_shape=[3], sparse_values=1, default_value=0
            ),
            tf.sparse.reshape(sparse, [-1, 2, 2]),
            tf.sparse.transpose(sparse),
            tf.sparse.slice(sparse, [1, 1], [5, 2]),
            raw.SparseFillEmptyRows(
                indices=indices, values=values, dense_shape=[4, 3], default_value=9.0
            ),
            tf.sparse.add(sparse, dense),
            product(sparse, dense, adjoint_a=True),
            product(sparse, dense, adjoint_b=True),
            [tf.sparse.reduce_sum(sparse, axis, keep) for axis, keep in [(0, False), (-1, True)]],
        ]
        return tf.nest.flatten(results, expand_composites=True)

    indices = np.int64([[0, 2], [2, 0], [2, 1], [3, 1]])[:count]
    check(variants, indices, floats(count), fixed(floats(4, 3)), modes=["static", "batch"])


@pytest.mark.parametrize("lengths", [[2, 0, 3, 1, 0], [0, 0, 0, 0, 0]])
def test_ragged(lengths):
    def variants(values, counts):
        rows = tf.RaggedTensor.from_row_lengths(values, counts, validate=False)
        nested = tf.RaggedTensor.from_row_splits(rows, [0, 3, 3, 5], validate=False)
        by_ids = tf.RaggedTensor.from_value_rowids(values, rows.value_rowids(), 6, validate=False)
        results = [
            [tensor.to_tensor() for tensor in (rows, nested, by_ids)],
            rows.to_tensor([-1.0, -2.0], shape=[7, 2, 2]),
            nested.to_tensor(9.0, shape=[None, 4, None, None]),
            nested.with_flat_values(values[:, 0]).to_sparse(),
            tf.gather(nested, [2, 0, 1, 0]),
            tf.ragged.range(counts),
            tf.ragged.range(9, counts, -4),
            tf.ragged.range(0.5, tf.cast(counts, tf.float32), 0.75, row_splits_dtype=tf.int32),
        ]
        return tf.nest.flatten(results, expand_composites=True)

    check(variants, floats(sum(lengths), 2), np.int64(lengths), modes=["static", "batch"])


test_coverage = covering(
    "array/Indexing", "array/Segments", "array/Searching", "array/Sparse", "array/Ragged"
)
