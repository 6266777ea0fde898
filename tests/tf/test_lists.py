"""TensorArray, which TensorFlow 2 builds from TensorList ops."""

import graphs
import pytest
import tensorflow as tf
from graphs import floats, ints
from models import both_versions, check_graph, control_flow, repeat
from tensorflow.python.ops import list_ops

X = floats(4, 3)
ROWS = [(X,), (floats(2, 3),), (floats(1, 3),)]


def array(size=0, dtype=tf.float32, **options):
    return tf.TensorArray(dtype, size, clear_after_read=False, **options)


@both_versions
def test_constant_indices_need_no_list(version):
    def function(x):
        written = array(3).write(2, x).write(0, x + 1).write(1, x * 2)
        return (
            written.read(1) * tf.cast(written.size(), tf.float32),
            written.stack(),
            written.concat(),
        )

    counts = check_graph(function, (X,), version=version)
    assert set(counts) == {"ADD", "MUL", "PACK", "CONCATENATION"}


@both_versions
def test_scatter_gather_and_split(version):
    def function(x, order, i):
        scattered = array(4).scatter(order, x)
        parts = array(2, infer_shape=False).split(x, [1, 3])
        return (
            (scattered.stack(), scattered.gather(order[:2]), scattered.read(i)),
            (array(4).unstack(x).concat(), parts.read(1), parts.read(i), parts.concat()),
        )

    check_graph(function, (X, [2, 0, 3, 1], 0), (X, [3, 2, 1, 0], 1), version=version)


@both_versions
def test_map_and_scan_with_dynamic_sizes(version):
    def function(x):
        return (
            tf.map_fn(lambda row: row * tf.reduce_sum(row), x),
            tf.scan(lambda total, row: total * 0.5 + row, x, reverse=True),
            tf.foldl(tf.maximum, x),
            tf.map_fn(
                lambda row: tf.map_fn(lambda v: v > 0, row, fn_output_signature=tf.bool),
                x,
                fn_output_signature=tf.bool,
            ),
        )

    check_graph(function, *ROWS, (floats(3, 5),), version=version, mode="dynamic")


@both_versions
def test_dynamic_batch_stays_in_one_buffer(version):
    def function(x):
        step = lambda i, out: (out.write(i, x[:, i] * 2),)  # noqa: E731
        return repeat(3, step, array(3))[0].stack()

    counts = check_graph(function, *ROWS, version=version, mode="batch")
    assert (counts["DYNAMIC_UPDATE_SLICE"], counts["CONCATENATION"]) == (1, 0)


@both_versions
def test_growing(version):
    def function(x):
        def keep_positive(i, out):
            return (tf.cond(x[i, 0] > 0, lambda: out.write(out.size(), x[i]), lambda: out),)

        def running_sum(i, out):
            return (out.write(i + 1, out.read(i) + x[i]),)

        count = tf.shape(x)[0]
        kept = repeat(count, keep_positive, array(dynamic_size=True))[0]
        sums = repeat(count, running_sum, array(dynamic_size=True).write(0, x[0]))[0]
        return kept.stack(), kept.size(), sums.stack()

    calls = [(abs(X),), (abs(X) * [[-1], [1], [-1], [1]],), (abs(X[:1]),)]
    calls = [(x.astype("float32"),) for (x,) in calls]
    check_graph(function, *calls, version=version, mode="batch")


@both_versions
def test_elements_of_different_shapes(version):
    def function(x, n):
        step = lambda i, out: (out.write(i, x[: i * 2 % 3 + 1]),)  # noqa: E731
        out = repeat(n, step, array(n, infer_shape=False))[0]
        return out.concat(), out.read(0), out.read(n - 1), out.gather([1])

    check_graph(function, (X, 2), (X, 4), version=version)


@pytest.mark.parametrize("dtype", ["int64", "uint8", "float64"])
def test_element_types(dtype):
    check_graph(lambda x: tf.map_fn(lambda row: row[::-1], x), (ints(3, 2, low=0, dtype=dtype),))


def test_readers_of_one_list_do_not_disturb_each_other():
    def function(x, i):
        shared = list_ops.tensor_list_from_tensor(x, [3])
        changed = list_ops.tensor_list_set_item(shared, i, x[0] * 9)
        return [list_ops.tensor_list_stack(one, tf.float32) for one in (changed, shared)]

    check_graph(function, (X, 1), (X, 3))


def test_push_pop_and_resize():
    def function(x, n):
        empty = list_ops.empty_tensor_list([3], tf.float32)
        (full,) = repeat(n, lambda i, out: (list_ops.tensor_list_push_back(out, x[i]),), empty)
        rest, last = list_ops.tensor_list_pop_back(full, tf.float32)
        resized = tf.raw_ops.TensorListResize(input_handle=full, size=2)
        unset = list_ops.tensor_list_reserve([3], n, tf.float32)
        stacks = [list_ops.tensor_list_stack(one, tf.float32) for one in (rest, resized, unset)]
        shape = list_ops.tensor_list_element_shape(full, tf.int32)
        return stacks, last, shape, list_ops.tensor_list_length(rest)

    check_graph(function, (X, 4), (X, 2), (X, 3))


def test_write_that_is_only_waited_for_is_refused():
    def function(x):
        shared = array(1, element_shape=x.shape)
        with tf.control_dependencies([shared.write(0, x).flow]):
            return shared.read(0)

    with control_flow(1):
        assert "'TensorArrayWriteV3'" in graphs.refusal(function, X)


def test_refusals():
    unset = lambda i: array(2).read(i)  # noqa: E731
    assert "before anything tells the shape" in graphs.refusal(unset, 0)
    outside = lambda x: array(2).write(2, x).stack()  # noqa: E731
    assert "index 2 is outside a list of 2" in graphs.refusal(outside, X)
    as_output = lambda x: list_ops.tensor_list_from_tensor(x, [3])  # noqa: E731
    assert "a list is used where only a tensor can be" in graphs.refusal(as_output, X)
