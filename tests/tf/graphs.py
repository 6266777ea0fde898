"""Compares small TensorFlow graphs with their conversions, on the real LiteRT interpreter.

A case is a function of tensors, and the arrays to call it with:

    check(lambda x, y: tf.concat([x, y], -1), floats(2, 3), floats(2, 1))

The arrays are fed, so nothing folds; whatever the function closes over is a constant. A function
may return any nest of tensors, and several ops in one case share the cost of converting.
"""

import tempfile
import zlib
from pathlib import Path

import harness
import numpy as np
import pytest
import tensorflow as tf
from op_table import rules_by_op

raw = tf.raw_ops
ALL_MODES = ("static", "dynamic", "folded")
INTEGERS = [np.int8, np.uint8, np.int16, np.uint16, np.int32, np.uint32, np.int64, np.uint64]
TYPES = [np.float32, np.bool_, np.complex64, *INTEGERS]
# The ops of every graph that was written, for `covering`.
written_ops = set()


def generator(*key):
    return np.random.default_rng(zlib.crc32(repr(key).encode()))


def floats(*shape, low=-2.0, high=2.0, seed=0):
    """The same arguments give the same array."""
    return np.asarray(generator(shape, seed).uniform(low, high, shape), np.float32)


def ints(*shape, low=-9, high=10, dtype=np.int32, seed=0):
    return np.asarray(generator(shape, seed).integers(low, high, shape), dtype)


def sample(dtype, *shape, seed=0):
    """An array of any type. Integers span their whole range."""
    dtype = np.dtype(dtype)
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        numbers = generator(shape, seed).integers(limits.min, limits.max, shape, dtype, True)
        return np.asarray(numbers)
    reals = floats(*shape, seed=seed)
    if dtype.kind == "c":
        return np.asarray(reals + 1j * floats(*shape, seed=seed + 100), dtype)
    if dtype.kind in "SO":
        return np.asarray(ints(*shape, high=1000, seed=seed).astype("S"), object)
    return np.asarray(reals > 0 if dtype.kind == "b" else reals, dtype)


class Fixed(np.ndarray):
    """The type of what `fixed` returns."""


def as_array(value):
    """Python numbers become 32 bits wide, as in TensorFlow."""
    return np.asanyarray(value if hasattr(value, "dtype") else tf.constant(value).numpy())


def fixed(value):
    """An input that is fed, but keeps its static shape in every mode."""
    return as_array(value).view(Fixed)


def make_input(name, array, mode):
    if mode == "folded":
        return tf.constant(np.asarray(array), name=name)
    shape = list(array.shape)
    if not isinstance(array, Fixed):
        hidden = {"static": 0, "batch": min(1, array.ndim), "dynamic": array.ndim}[mode]
        shape[:hidden] = [None] * hidden
    return tf.compat.v1.placeholder(tf.as_dtype(array.dtype), shape, name)


def write_graph(path, function, arrays, mode):
    """Returns the flags that name the outputs."""
    with tf.Graph().as_default() as graph:
        inputs = [make_input(f"in{i}", array, mode) for i, array in enumerate(arrays)]
        results = tf.nest.flatten(function(*inputs))
        names = [tf.identity(result, f"out{i}").op.name for i, result in enumerate(results)]
    written_ops.update(op.type for op in graph.get_operations())
    path.write_bytes(graph.as_graph_def().SerializeToString())
    return [flag for name in names for flag in ("--output-tensor", name)]


def run_model(model, arrays, kernels):
    interpreter = harness.load(model, kernels)
    used = interpreter.get_signature_list()["serving_default"]["inputs"]
    return harness.call(interpreter, {name: np.asarray(arrays[int(name[2:])]) for name in used})


def saturated(array):
    """The runtime's own arithmetic gives the largest float32 in place of an infinity."""
    array = np.asarray(array)
    largest = np.finfo(np.float32).max
    return np.clip(array, -largest, largest) if array.dtype.kind == "f" else array


def check(
    function,
    *inputs,
    modes=("static", "dynamic"),
    kernels=("xnnpack", "builtin"),
    flags=(),
    **tolerances,
):
    """Asserts that the conversion computes what TensorFlow does. Gives the first mode's op counts.

    A mode says what the converter knows of the inputs: `static` their shapes, `batch` all sizes but
    the first, `dynamic` only their ranks, and `folded` their values.
    """
    arrays = [as_array(value) for value in inputs]
    expected = tf.nest.flatten(function(*(tf.constant(np.asarray(array)) for array in arrays)))
    assert expected, "the function returns nothing"
    counts, faults = [], []
    with tempfile.TemporaryDirectory() as folder:
        source, model = Path(folder, "graph.pb"), Path(folder, "model.tflite")
        for mode in modes:
            harness.convert(source, model, *write_graph(source, function, arrays, mode), *flags)
            counts.append(harness.op_counts(model))
            for kind in kernels:
                actual = run_model(model, arrays, kind)
                for i, wanted in enumerate(expected):
                    try:
                        harness.assert_close(
                            saturated(actual[f"out{i}"]), saturated(wanted), **tolerances
                        )
                    except AssertionError as error:
                        faults.append(f"output {i}, {mode} shapes, {kind} kernels: {error}")
    assert not faults, "\n".join(faults)
    return counts[0]


def refusal(function, *inputs, mode="static"):
    """Returns the message of a conversion that must fail."""
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "graph.pb")
        flags = write_graph(source, function, [as_array(value) for value in inputs], mode)
        return harness.refusal(source, Path(folder, "model.tflite"), *flags)


def retired_op(name, inputs, output_count=1, **attrs):
    """Calls an op that only the graphs of early TensorFlow may hold."""
    if tf.executing_eagerly():
        with tf.Graph().as_default(), tf.compat.v1.Session() as session:
            constants = [tf.constant(np.asarray(value)) for value in inputs]
            return session.run(retired_op(name, constants, output_count, **attrs))
    source = tf.compat.v1.GraphDef(versions={"producer": 5})
    fed = {f"in{i}": tf.convert_to_tensor(value) for i, value in enumerate(inputs)}
    for key, value in fed.items():
        source.node.add(name=key, op="Placeholder").attr[
            "dtype"
        ].type = value.dtype.as_datatype_enum
    node = source.node.add(name="retired", op=name, input=list(fed))
    node.attr["T"].type = fed["in0"].dtype.as_datatype_enum
    for key, value in attrs.items():
        setattr(node.attr[key], type(value).__name__[0], value)
    return tf.import_graph_def(source, fed, [f"retired:{i}" for i in range(output_count)])


def compiled(function, *inputs):
    """Calls a function whose ops only XLA can run."""
    wrapped = tf.function(function, jit_compile=True, autograph=False)
    return (wrapped if tf.executing_eagerly() else function)(*inputs)


def covering(*files):
    """Makes the last test of a module, which fails if these files lower an op that it left out."""

    def test(request):
        ran = {item.originalname for item in request.session.items if item.path == request.path}
        if ran != {name for name in vars(request.module) if name.startswith("test_")}:
            pytest.skip("only some tests of the module ran")
        rules = rules_by_op()
        assert set(files) <= {rule.file for rule in rules.values()}
        untested = {op for op, rule in rules.items() if rule.file in files} - written_ops
        assert not untested, f"no test converts {sorted(untested)}"

    return test
