"""The forms in which TensorFlow stores models, and the choice of a part of them."""

import graphs
import harness
import models
import numpy as np
import pytest
import tensorflow as tf
from graphs import floats
from harness import assert_close, convert, run
from models import check_saved, save, spec
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

v1 = tf.compat.v1
X = floats(2, 6)


@pytest.mark.parametrize("use_resource", [False, True])
def test_sliced_variables_of_tensorflow1(tmp_path, use_resource):
    def variable(name, axis):
        parts = v1.fixed_size_partitioner(3, axis)
        start = v1.random_normal_initializer(seed=axis)
        options = {"initializer": start, "partitioner": parts, "use_resource": use_resource}
        return v1.get_variable(name, (6, 200), **options)

    with models.session() as session:
        x = v1.placeholder(tf.float32, [None, 6])
        y = tf.nn.leaky_relu(tf.matmul(x, variable("rows", 0))) + tf.matmul(x, variable("cols", 1))
        session.run(v1.global_variables_initializer())
        saved = models.save_session(tmp_path, session, {"x": x}, {"y": y}, strip_default_attrs=True)
        expected = session.run(y, {x: X})
    assert_close(run(convert(saved, tmp_path / "model.tflite"), {"x": X})["y"], expected)


def test_checkpoint_split_into_shards(tmp_path):
    owner = tf.Module()
    owner.matrix = tf.Variable(floats(6, 50))
    owner.bias = tf.Variable(floats(50))
    owner.names = tf.Variable(["a", "bc"])
    function = tf.function(lambda x: {"y": x @ owner.matrix + owner.bias, "n": owner.names[::1]})
    policy = tf.train.experimental.MaxShardSizePolicy(max_shard_size=500)
    options = tf.saved_model.SaveOptions(experimental_sharding_callback=policy)
    signature = function.get_concrete_function(spec(2, 6))
    tf.saved_model.save(owner, tmp_path / "saved", signature, options)
    assert len(list(tmp_path.glob("saved/variables/*.data-*"))) > 2
    check_saved(tmp_path / "saved", ("serving_default", {"x": X}))


def test_tags_and_text_form(tmp_path):
    builder = v1.saved_model.Builder(str(tmp_path / "saved"))
    for factor, tags in [(2, ["train"]), (3, ["serve"]), (4, ["serve", "gpu"])]:
        with models.session() as session:
            x = v1.placeholder(tf.float32, [2, 6])
            y = x * factor + v1.Variable(1.0)
            signatures = {"f": v1.saved_model.predict_signature_def({"x": x}, {"y": y})}
            session.run(v1.global_variables_initializer())
            if factor == 2:
                builder.add_meta_graph_and_variables(session, tags, signatures)
            else:
                builder.add_meta_graph(tags, signatures)
    builder.save(as_text=True)
    saved, model = tmp_path / "saved", tmp_path / "model.tflite"
    message = harness.refusal(saved, model, "--tags", "tpu")
    assert "no graph has the tags 'tpu'" in message
    assert "'train', 'serve', 'gpu,serve'" in message
    for factor, flags in [(3, []), (2, ["--tags", "train"]), (4, ["--tags", "gpu,serve"])]:
        assert_close(run(convert(saved, model, *flags), {"x": X})["y"], X * factor + 1)


def test_signatures_shapes_and_outputs_are_chosen(tmp_path):
    both = lambda x: {"sum": x + 1, "root": tf.linalg.sqrtm(x)}  # noqa: E731
    signatures = {"a": (both, spec(None, None)), "b": (lambda x: {"y": -x}, spec(None, 6))}
    saved, model = save(tmp_path, tf.Module(), **signatures), tmp_path / "model.tflite"
    assert "'MatrixSquareRoot'" in harness.refusal(saved, model)
    assert list(harness.load(convert(saved, model, "--signature", "b")).get_signature_list()) == [
        "b"
    ]
    convert(saved, model, "--output-tensor", "sum", "--input-tensor", "x=-1,6")
    assert harness.load(model).get_input_details()[0]["shape_signature"].tolist() == [-1, 6]
    assert_close(run(model, {"x": X})["sum"], X + 1)


@pytest.mark.parametrize("as_text", [False, True])
def test_graphdef_is_cut_at_any_tensor(tmp_path, as_text):
    with tf.Graph().as_default() as graph:
        x = v1.placeholder(tf.float32, [2, 6], "x")
        _, right = tf.split(x, 2, axis=1, name="halves")
        gain = v1.placeholder_with_default(2.0, [], "gain")
        tf.multiply(right * gain, tf.constant(3.0, name="factor"), "y")
    source = tf.io.write_graph(graph, str(tmp_path), "graph", as_text)
    model = tmp_path / "model.tflite"
    assert_close(run(convert(source, model), {"x": X})["y"], X[:, 3:] * 6)
    cuts = ["--input-tensor=halves:1=2,6", "--input-tensor=factor", "--input-tensor=gain"]
    actual = run(convert(source, model, *cuts), {"halves:1": X, "factor": 5, "gain": 7})
    assert_close(actual["y"], X * 35)


def test_constants_in_every_encoding():
    values = [
        *(graphs.sample(dtype, 2, 3) for dtype in ["f4", "i1", "u1", "i2", "i4", "i8", "?", "c8"]),
        *(graphs.sample(dtype) for dtype in ["f4", "f2", "i1", "i8", "u4", "?", "c8"]),
        np.array([b"a", b"", b"\xff\x00z"], object),
    ]

    def function(x):
        repeated = [tf.constant([1.0, 2.0], shape=[2]), tf.constant(7, shape=[2, 2])]
        return x + 1, [tf.constant(value) for value in values], repeated

    graphs.check(function, X, modes=["static"])


@pytest.mark.parametrize("dtype", [tf.float64, tf.bfloat16])
def test_narrowing_warns_once(tmp_path, dtype):
    owner = tf.Module()
    owner.scale = tf.Variable(tf.constant([0.5, 2.0], dtype))
    function = lambda x: {"y": tf.cast(x * owner.scale + 1, tf.float32)}  # noqa: E731
    saved = save(tmp_path, owner, run=(function, spec(2, dtype=dtype)))
    warnings = harness.graphkiln("convert", saved, "-o", tmp_path / "model.tflite").stderr
    assert warnings.count("warning") == warnings.count(f"{dtype.name} is converted to float32") == 1
    assert_close(run(tmp_path / "model.tflite", {"x": [4, 3]})["y"], np.float32([3, 7]))


def test_qint_types_become_integers(tmp_path):
    saved = save(tmp_path, tf.Module(), run=(lambda x: {"y": x[::-1]}, spec(2, dtype=tf.qint8)))
    actual = run(convert(saved, tmp_path / "model.tflite"), {"x": [-4, 3]})
    assert_close(actual["y"], np.int8([3, -4]))


def test_long_chain(tmp_path):
    nodes = ['node { name: "n0" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }']
    count = 20_000
    nodes += [f'node {{ name: "n{i + 1}" op: "Identity" input: "n{i}" }}' for i in range(count)]
    (tmp_path / "graph.pbtxt").write_text("\n".join(reversed(nodes)))
    model = convert(tmp_path / "graph.pbtxt", tmp_path / "model.tflite", "--input-tensor=n0=2,6")
    assert_close(run(model, {"n0": X})[f"n{count}"], X)


def test_only_equal_signatures_share_a_subgraph(tmp_path):
    owner = tf.Module()
    owner.a, owner.b = tf.Variable(0.0), tf.Variable(0.0)

    def variant(key="y", factor=2.0, total=owner.a, op=tf.tanh, size=6, swap=False):
        def function(x):
            chosen = tf.cond(x[0, 0] > 0, lambda: op(x), lambda: op(-x))
            terms = (x * factor, chosen)
            return {key: tf.subtract(*terms[:: -1 if swap else 1]) + total.assign_add(1.0)}

        return function, spec(2, size)

    changes = {
        "key": "z",
        "factor": 3.0,
        "total": owner.b,
        "op": tf.sin,
        "size": None,
        "swap": True,
    }
    signatures = {name: variant(**{name: value}) for name, value in changes.items()}
    signatures |= {"plain": variant(), "twin": variant()}
    saved = save(tmp_path, owner, **signatures)
    check_saved(saved, *((name, {"x": X}) for name in signatures))
    written = harness.read_model(tmp_path / "saved.tflite").signatureDefs
    assert len({signature.subgraphIndex for signature in written}) == len(written) - 1


def test_batch_function_is_a_call(tmp_path):
    owner = tf.Module()
    owner.matrix = tf.Variable(floats(6, 2))
    batched = tf.nondifferentiable_batch_function(1, 4, 10)(lambda x: x @ owner.matrix)
    saved = save(tmp_path, owner, run=(lambda x: {"y": batched(x)}, spec(None, 6)))
    assert check_saved(saved, ("run", {"x": X})) == {"FULLY_CONNECTED": 1}


def test_cut_after_parsing_drops_the_serialized_input(tmp_path):
    with models.session() as session:
        examples = v1.placeholder(tf.string, [None])
        parsed = v1.parse_example(examples, {"x": v1.FixedLenFeature([6], tf.float32)})["x"]
        saved = models.save_session(tmp_path, session, {"examples": examples}, {"y": parsed * 2})
    model = tmp_path / "model.tflite"
    assert "cut the graph with --input-tensor" in harness.refusal(saved, model)
    convert(saved, model, "--input-tensor", parsed.name)
    assert len(harness.load(model).get_input_details()) == 1
    assert_close(run(model, {parsed.name: X})["y"], X * 2)


def test_every_output_of_a_sink_is_taken(tmp_path):
    with tf.Graph().as_default() as graph:
        tf.math.top_k(v1.placeholder(tf.float32, [2, 6], "x"), 1, name="best")
    source = tf.io.write_graph(graph, str(tmp_path), "graph.pb", as_text=False)
    actual = run(convert(source, tmp_path / "model.tflite"), {"x": X})
    assert_close(actual["best:0"][:, 0], X.max(1))
    assert_close(actual["best:1"][:, 0], np.int32(X.argmax(1)))


def test_function_frozen_into_switches_and_frames(tmp_path):
    owner = tf.Module()
    owner.matrix = tf.Variable(floats(6, 6))

    @tf.function
    def function(x, n):
        rows = tf.TensorArray(tf.float32, n)
        for i in tf.range(n):
            x = tf.tanh(x @ owner.matrix) if i % 2 == 0 else x + 1
            rows = rows.write(i, x)
        return tf.switch_case(n - 2, [lambda: tf.ones([1, 6]), lambda: -x, rows.concat])

    traced = function.get_concrete_function(spec(None, 6), spec(dtype=tf.int32))
    frozen = convert_variables_to_constants_v2(traced).graph.as_graph_def()
    assert {"Enter", "Switch"} <= {node.op for node in frozen.node}
    source = tf.io.write_graph(frozen, str(tmp_path), "graph.pb", as_text=False)
    model = convert(source, tmp_path / "model.tflite")
    for n in range(1, 5):
        assert_close(run(model, {"x": X, "n": n})["Identity"], traced(X, n))
