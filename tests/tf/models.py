"""Compares models that are called several times with their conversions, on LiteRT."""

import contextlib
import tempfile
from pathlib import Path

import graphs
import harness
import numpy as np
import pytest
import tensorflow as tf

both_versions = pytest.mark.parametrize("version", [1, 2])


@contextlib.contextmanager
def control_flow(version):
    """Version 1 builds frames, switches and TensorArrays; version 2 functions and TensorLists."""
    if version == 1:
        tf.compat.v1.disable_control_flow_v2()
    try:
        yield
    finally:
        tf.compat.v1.enable_control_flow_v2()


def repeat(count, body, *state, **options):
    """Runs `state = body(i, *state)`."""
    step = lambda i, *values: (i + 1, *body(i, *values))  # noqa: E731
    return tf.while_loop(lambda i, *_: i < count, step, (tf.constant(0), *state), **options)[1:]


def check_graph(function, *calls, version=2, mode="static", flags=()):
    """Like `graphs.check`, with a tuple of inputs for each call. Returns the op counts."""
    calls = [[graphs.as_array(value) for value in call] for call in calls]
    with tempfile.TemporaryDirectory() as folder:
        source, model = Path(folder, "graph.pb"), Path(folder, "model.tflite")
        with control_flow(version):
            outputs = graphs.write_graph(source, function, calls[0], mode)
        harness.convert(source, model, *outputs, *flags)
        interpreters = {kind: harness.load(model, kind) for kind in ("xnnpack", "builtin")}
        used = interpreters["builtin"].get_signature_list()["serving_default"]["inputs"]
        for number, call in enumerate(calls):
            expected = tf.nest.flatten(function(*(tf.constant(np.asarray(a)) for a in call)))
            for kind, interpreter in interpreters.items():
                actual = harness.call(interpreter, {name: call[int(name[2:])] for name in used})
                for i, wanted in enumerate(expected):
                    label = f"call {number}, output {i}, {kind} kernels"
                    harness.assert_close(actual[f"out{i}"], wanted, label=label)
        return harness.op_counts(model)


def spec(*shape, dtype=tf.float32):
    return tf.TensorSpec(shape, dtype)


def save(folder, owner, **signatures):
    """Saves `owner` with a signature for each `name=(function, *specs)`."""
    traced = {
        name: tf.function(function).get_concrete_function(*specs)
        for name, (function, *specs) in signatures.items()
    }
    tf.saved_model.save(owner, folder / "saved", signatures=traced)
    return folder / "saved"


def check_saved(saved, *calls, flags=()):
    """Makes each `(signature, inputs)` call on one TensorFlow model and on one interpreter."""
    model = harness.convert(saved, saved.with_suffix(".tflite"), *flags)
    loaded = tf.saved_model.load(saved)
    interpreters = {kind: harness.load(model, kind) for kind in ("xnnpack", "builtin")}
    for number, (signature, inputs) in enumerate(calls):
        expected = loaded.signatures[signature](**{n: tf.constant(v) for n, v in inputs.items()})
        for kind, interpreter in interpreters.items():
            actual = harness.call(interpreter, inputs, signature)
            assert actual.keys() == expected.keys()
            for name, wanted in expected.items():
                harness.assert_close(actual[name], wanted, label=f"call {number}, {name}, {kind}")
    return harness.op_counts(model)


@contextlib.contextmanager
def session():
    """A session of TensorFlow 1, on a graph of its own."""
    with control_flow(1), tf.Graph().as_default(), tf.compat.v1.Session() as opened:
        yield opened


def save_session(folder, opened, inputs, outputs, tags=("serve",), **options):
    builder = tf.compat.v1.saved_model.Builder(str(folder / "saved"))
    signature = tf.compat.v1.saved_model.predict_signature_def(inputs, outputs)
    builder.add_meta_graph_and_variables(opened, tags, {"serving_default": signature}, **options)
    builder.save()
    return folder / "saved"
