"""What follows a detector, on a frame with no detections and on an input with no rows."""

import harness
import numpy as np
import pytest
import tensorflow as tf
from graphs import floats, write_graph
from isolated import RuntimeFailure, run_on

RUNTIMES = ["xnnpack", "builtin", "2.14"]
IMAGE = floats(1, 8, 8, 3)


def crops(x):
    return tf.image.crop_and_resize(IMAGE, x, tf.zeros_like(x[:, 0], tf.int32), [6, 6])


def classifier(x):
    y = tf.nn.relu(tf.nn.conv2d(crops(x), floats(3, 3, 3, 4), 1, "SAME"))
    y = tf.nn.max_pool2d(y, 2, 2, "VALID")
    y = tf.nn.depthwise_conv2d(y, floats(2, 2, 4, 1), [1] * 4, "VALID")
    return tf.nn.softmax(tf.reshape(y, [-1, 16]) @ floats(16, 3))


def suppression(x):
    kept = tf.image.non_max_suppression(x, x[:, 0], 3)
    soft = tf.image.non_max_suppression_with_scores(x, x[:, 0], 3, soft_nms_sigma=0.5)
    return tf.gather(x, kept), soft


def overlaps(x):
    top, left, bottom, right = tf.unstack(x, axis=1)
    height = tf.minimum(bottom[:, None], bottom) - tf.maximum(top[:, None], top)
    return height * (right - left), tf.stack([left, top], -1), tf.split(x, 2, 1)


def collecting(x):
    def step(i, rows):
        return i + 1, rows.write(i, x[i] * 2)

    rows = tf.TensorArray(tf.float32, 0, dynamic_size=True, element_shape=[4])
    return tf.while_loop(lambda i, _: i < tf.shape(x)[0], step, [0, rows])[1].stack()


def resizing_loop(start, step):
    def loop(x):
        invariants = [tf.TensorShape([]), tf.TensorShape([None, 4])]
        return tf.while_loop(
            lambda i, _: i < 2, lambda i, y: (i + 1, step(y)), [0, start(x)], invariants
        )[1]

    return loop


def if_any(then, otherwise):
    return lambda x: tf.cond(tf.shape(x)[0] > 0, lambda: then(x), lambda: otherwise(x))


CASES = {
    "itself": lambda x: (x, x > 0.5, tf.reshape(x, [-1]), x[:, :2], x[:2], x[::-1], x[1:]),
    "suppression": suppression,
    "overlaps": overlaps,
    "reductions": lambda x: [
        f(x, axis)
        for f in (tf.reduce_sum, tf.reduce_max, tf.reduce_min, tf.reduce_prod, tf.reduce_mean)
        for axis in (None, 0, 1)
    ],
    "logic": lambda x: (tf.reduce_any(x > 1), tf.reduce_all(x > 1, 0), tf.where(x > 1)),
    "counts": lambda x: (
        tf.math.count_nonzero(x),
        tf.math.bincount(tf.cast(x[:, 0] * 2, tf.int32), minlength=5, maxlength=5),
        tf.one_hot(tf.argmax(x, 1), 4),
        tf.unique(tf.argmax(x, 1)),
        tf.cumsum(x),
        tf.math.unsorted_segment_sum(x, tf.argmax(x, 1), 4),
        tf.math.segment_sum(x, tf.range(tf.shape(x)[0]) // 2),
    ),
    "sorting": lambda x: (
        tf.math.top_k(x, 2),
        tf.math.top_k(x[:, 0], tf.minimum(2, tf.shape(x)[0])),
        tf.math.top_k(IMAGE[0, :, :, 0] + tf.reduce_sum(x), tf.shape(x)[0]),
        tf.sort(x[:, 1]),
        tf.argsort(x[:, 1], direction="DESCENDING"),
    ),
    "products": lambda x: (
        tf.matmul(x, x, transpose_b=True),
        tf.matmul(x, x, transpose_a=True),
        tf.einsum("ni,mi->nm", x, x[:, ::-1]),
        tf.linalg.matvec(x, x[:, 0], transpose_a=True),
        x @ floats(4, 3),
    ),
    "softmax": lambda x: (tf.nn.softmax(x), tf.nn.softmax(x, 0), tf.nn.log_softmax(x[:, 0])),
    "movement": lambda x: (
        tf.concat([x, floats(2, 4)], 0),
        tf.pad(x, [[0, 6 - tf.shape(x)[0]], [0, 0]]),
        tf.tile(x, [2, 2]),
        tf.reverse(tf.transpose(x), [0]),
        tf.roll(x, 1, 0),
        tf.repeat(x, 2, 0),
        tf.gather_nd(x, tf.where(x > 1)),
        tf.gather(x, tf.argmax(x, 1), batch_dims=1),
    ),
    "scattering": lambda x: (
        tf.scatter_nd(tf.range(tf.shape(x)[0])[:, None], x, [6, 4]),
        tf.tensor_scatter_nd_update(floats(6, 4), tf.range(tf.shape(x)[0])[:, None], x),
    ),
    "map": lambda x: tf.map_fn(lambda row: row * tf.reduce_sum(row), x),
    "scan": lambda x: tf.foldl(lambda total, row: total * 0.5 + row, x, tf.ones(4)),
    "collecting": collecting,
    "growing": resizing_loop(lambda x: x, lambda y: tf.concat([y, floats(1, 4)], 0)),
    "shrinking": resizing_loop(lambda x: x[:1], lambda y: y[1:]),
    "best": if_any(lambda x: x[tf.argmax(x[:, 0])], lambda x: tf.zeros(4)),
    "first": if_any(lambda x: tf.math.top_k(x[:, 0], 1)[0] + x[0, 0], lambda x: tf.ones(1)),
    "same": if_any(lambda x: x - tf.reduce_mean(x, 0), lambda x: x),
    "resize": lambda x: [tf.image.resize(crops(x), [3, 9], m) for m in ("bilinear", "nearest")],
    "classifier": classifier,
    "sequence": lambda x: tf.nn.conv1d(x[None], floats(3, 4, 2), 1, "SAME"),
}
# The runtime cannot run these on an input that is itself empty.
NETWORKS = {"classifier", "sequence"}


def detections(x):
    return tf.boolean_mask(x, x[:, 0] > 0)


def compare(function, arrays, mode, folder, *flags, runtimes=RUNTIMES):
    source, model = folder / "graph.pb", folder / "model.tflite"
    harness.convert(source, model, *write_graph(source, function, arrays[:1], mode), *flags)
    traced = tf.function(function, input_signature=[tf.TensorSpec([None, 4])])
    expected = [tf.nest.flatten(traced(x)) for x in arrays]
    is_read = harness.read_model(model).signatureDefs[0].inputs
    for runtime in runtimes:
        calls = run_on(runtime, model, [{"in0": x} if is_read else {} for x in arrays])
        for turn, (actual, wanted) in enumerate(zip(calls, expected, strict=True)):
            for i, array in enumerate(wanted):
                label = f"{runtime}, call {turn}, output {i}"
                harness.assert_close(actual[f"out{i}"], array, atol=1e-4, label=label)
    return model


def frames():
    full = floats(6, 4, low=0.1)
    return [-full, full, -full, full * np.float32([[1], [-1], [-1], [-1], [-1], [-1]])]


@pytest.mark.parametrize("name", CASES)
def test_no_detections(name, tmp_path):
    compare(lambda x: CASES[name](detections(x)), frames(), "static", tmp_path)


@pytest.mark.parametrize("name", sorted(CASES.keys() - NETWORKS))
def test_no_rows(name, tmp_path):
    compare(CASES[name], [floats(n, 4, low=0.1) for n in (0, 5, 0, 1)], "batch", tmp_path)


@pytest.mark.parametrize("name", sorted(CASES.keys() - {"best", "first"}))
def test_never_any_rows(name, tmp_path):
    compare(CASES[name], [floats(0, 4)] * 2, "static", tmp_path)


def test_a_network_on_crops_has_one_guard(tmp_path):
    model = compare(lambda x: classifier(detections(x)), frames(), "static", tmp_path, runtimes=[])
    assert harness.op_counts(model)["IF"] == 1


@pytest.mark.parametrize(
    "function",
    [
        lambda x: tf.cond(tf.equal(tf.shape(x)[0], 3), lambda: x + floats(3, 4), lambda: x),
        lambda x: tf.cond(tf.size(x) > 20, lambda: tf.reshape(x, [-1, 3]), lambda: x),
        lambda x: tf.while_loop(
            lambda y: tf.equal(tf.shape(y)[0], 3),
            lambda y: [(y + floats(3, 4))[1:]],
            [x],
            [tf.TensorShape([None, 4])],
        ),
    ],
)
def test_a_subgraph_that_does_not_fit_and_does_not_run(function, tmp_path):
    arrays = [floats(n, 4) for n in (2, 3, 1, 6)]
    compare(function, arrays, "batch", tmp_path)
    with pytest.raises(RuntimeFailure, match=r"prepare|reshape"):
        flags = "--disable-pass", "defer-subgraphs", "--no-verify"
        compare(function, arrays, "batch", tmp_path, *flags, runtimes=["builtin"])
