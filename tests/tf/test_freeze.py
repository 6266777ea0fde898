"""`graphkiln freeze` writes graphs that TensorFlow loads, and that compute what the source did."""

import json

import harness
import numpy as np
import pytest
import tensorflow as tf
from graphs import floats

v1 = tf.compat.v1


class Frozen:
    """A frozen model, in a session."""

    def __init__(self, model, *flags):
        self.path = model.parent / "frozen.pb"
        done = harness.graphkiln("freeze", model, "-o", self.path, "--json", *flags)
        self.report = json.loads(done.stdout)
        self.graph_def = v1.GraphDef.FromString(self.path.read_bytes())
        self.nodes = {node.name: node for node in self.graph_def.node}
        self.ops = {node.op for node in self.graph_def.node}
        with tf.Graph().as_default():
            tf.import_graph_def(self.graph_def, name="")
            self.session = v1.Session()
        if self.report["initializer"]:
            self.session.run(self.report["initializer"])

    def __call__(self, **inputs):
        feeds = {port["tensor"]: inputs[port["name"]] for port in self.report["inputs"]}
        fetches = {port["name"]: port["tensor"] for port in self.report["outputs"]}
        return self.session.run(fetches, feeds)


def saved(folder, module, **signatures):
    tf.saved_model.save(module, str(folder / "model"), signatures)
    return folder / "model"


def traced(function, *shape, dtype=tf.float32):
    return tf.function(function, autograph=False).get_concrete_function(
        tf.TensorSpec(shape, dtype, "x")
    )


def test_variables_in_loops_and_branches(tmp_path):
    module = tf.Module()
    module.weights = tf.Variable(floats(3, 3))
    module.table = tf.Variable(floats(5, 3))

    def serve(x):
        def step(i, y):
            best, places = tf.math.top_k(y @ module.weights, 3)
            return i + 1, tf.tanh(best) + tf.gather(module.table, places[:, 1])

        y = tf.while_loop(lambda i, _: i < 3, step, [0, x])[1]
        return {"y": tf.cond(x[0, 0] > 0, lambda: y @ module.weights, lambda: y), "same": x}

    signature = traced(serve, None, 3)
    frozen = Frozen(saved(tmp_path, module, serving_default=signature))
    assert not frozen.ops & {"VarHandleOp", "RestoreV2", "StatefulPartitionedCall"}
    assert frozen.report["function_count"] == len(frozen.graph_def.library.function) == 4
    assert frozen.report["initializer"] is None
    assert frozen.report["bytes"] == frozen.path.stat().st_size
    assert {"x", "y", "same"} <= set(frozen.nodes)
    again = harness.convert(frozen.path, tmp_path / "again.tflite")
    for x in (floats(2, 3), -floats(2, 3)):
        for name, expected in signature(tf.constant(x)).items():
            harness.assert_close(frozen(x=x)[name], expected)
            harness.assert_close(harness.run(again, {"x": x})[name], expected)


def test_state_is_initialized_and_effects_run(tmp_path):
    module = tf.Module()
    module.total = tf.Variable(10.0)
    keys = tf.lookup.KeyValueTensorInitializer(np.int64([1, 2]), np.float32([0.5, 4]))
    module.table = tf.lookup.StaticHashTable(keys, -1.0)

    def count(x):
        before = module.total.read_value()
        module.total.assign_add(module.table.lookup(x))
        return {"before": before}

    signatures = {
        "serving_default": traced(lambda x: {"y": x * module.total}),
        "count": traced(count, dtype=tf.int64),
    }
    model = saved(tmp_path, module, **signatures)
    counter = Frozen(model, "--signature", "count")
    assert [counter(x=x)["before"] for x in (1, 2, 3, 3)] == [10, 10.5, 14.5, 13.5]
    reader = Frozen(model)
    assert "VarHandleOp" not in reader.ops
    assert reader(x=2) == {"y": 20}


@pytest.fixture
def raw_control_flow():
    v1.disable_control_flow_v2()
    yield
    v1.enable_control_flow_v2()


@pytest.mark.usefixtures("raw_control_flow")
@pytest.mark.parametrize("use_resource", [False, True])
def test_frames_names_and_control_edges_of_tensorflow_1(tmp_path, use_resource):
    with tf.Graph().as_default(), v1.Session() as session:
        x = v1.placeholder(tf.float32, [3], "features")
        scale = v1.get_variable("scale", initializer=floats(3), use_resource=use_resource)
        y = tf.while_loop(lambda i, _: i < 4, lambda i, y: (i + 1, y * scale + 1), [0, x])[1]
        with tf.control_dependencies([tf.debugging.check_numerics(x, "bad input", "guard")]):
            y = tf.add(y, x, "layer/sum")
        v1.train.AdamOptimizer().minimize(tf.reduce_sum(x * scale))
        session.run(v1.global_variables_initializer())
        expected = session.run(y, {x: floats(3, seed=1)})
        v1.saved_model.simple_save(session, str(tmp_path / "model"), {"in": x}, {"my score": y})

    frozen = Frozen(tmp_path / "model")
    harness.assert_close(frozen(**{"in": floats(3, seed=1)})["my score"], expected)
    assert frozen.report["outputs"] == [{"name": "my score", "tensor": "my_score:0"}]
    assert "^guard" in frozen.nodes["layer/sum"].input
    assert frozen.nodes["scale"].op == "Const"
    assert "NextIteration" in frozen.ops
    assert not any("Adam" in name for name in frozen.nodes)
    with pytest.raises(tf.errors.InvalidArgumentError, match="bad input"):
        frozen(**{"in": [np.nan] * 3})


def test_a_graph_is_cut_and_keeps_its_names(tmp_path):
    with tf.Graph().as_default() as graph:
        hidden = tf.nn.relu(v1.placeholder(tf.float32, [4], "x"), "hidden")
        tf.split(hidden * tf.constant(floats(4)), 2, name="halves")
        tf.add(tf.Variable(1.0, name="unsaved"), hidden, "needs_variable")
    source = tmp_path / "graph.pb"
    source.write_bytes(graph.as_graph_def().SerializeToString())

    frozen = Frozen(source, "--input-tensor", "hidden=4", "--output-tensor", "halves:1")
    assert "x" not in frozen.nodes
    assert frozen.report["outputs"] == [{"name": "halves:1", "tensor": "halves:1"}]
    harness.assert_close(frozen(hidden=[1, 1, 1, 1])["halves:1"], floats(4)[2:])

    def failure(*flags, code):
        done = harness.graphkiln("freeze", *flags, expect=code)
        assert not (tmp_path / "none.pb").exists()
        return done.stderr

    out = ["-o", tmp_path / "none.pb"]
    assert "unsaved" in failure(source, *out, "--output-tensor", "needs_variable", code=1)
    assert "SavedModel" in failure(source, *out, "--tags", "serve", code=2)
    assert "graph.pb" in failure(source, "-o", source, code=2)
    model = harness.convert(source, tmp_path / "m.tflite", "--output-tensor", "hidden")
    assert "can be frozen" in failure(model, *out, code=2)
