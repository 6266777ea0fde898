"""Runs random uses of an op on LiteRT and on the evaluator."""

import functools
import multiprocessing
import zlib
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor

import numpy as np
from harness import assert_close, call, graphkiln, load
from op_cases import GENERATORS, Case
from op_records import RECORDS
from tflite_builder import Model

BEYOND_NUMPY = {"bfloat16", "quint4", "qint2"}
# Tables take no other types, though the record leaves the check to the kernel.
TABLE_TYPES = ["int64", "string"]


def types_of(name):
    words = RECORDS[name]["types"].split()
    if words == ["any"]:
        is_table = name.startswith("HASHTABLE") and name != "HASHTABLE_LOOKUP"
        return TABLE_TYPES if is_table else ["float32", "int32", "qint8"]
    return [word for word in words if word not in BEYOND_NUMPY]


def oracle_for(name):
    """One reference kernel leaves out the last channel of each window, unlike what users get."""
    return "builtin" if name == "LOCAL_RESPONSE_NORMALIZATION" else "reference"


def build(name, word, count, seed=0, **how):
    """Returns a model with `count` independent uses of the op, and its inputs."""
    model, feeds = Model(), {}
    graph = model.graph("serving_default")
    rng = np.random.default_rng([zlib.crc32(f"{name} {word}".encode()), seed])
    for _ in range(count):
        GENERATORS[name](Case(graph, feeds, rng, name, word, **how))
    if not feeds:
        graph.output("unused", Case(graph, feeds, rng, name, "float32").input([1]))
    return model, feeds


@functools.cache
def _worker():
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


def apart(function, *arguments):
    """LiteRT aborts on some operands, which must not end the test run."""
    try:
        return _worker().submit(function, *arguments).result()
    except BrokenExecutor:
        _worker.cache_clear()
        raise


def call_twice(path, feeds, kernels):
    interpreter = load(path, kernels)
    return [call(interpreter, feeds) for _ in range(2)]


def run_by_position(path, inputs, kernels):
    """Returns each output, and whether it is quantised."""
    interpreter = load(path, kernels)
    indices = [detail["index"] for detail in interpreter.get_input_details()]
    for index, array in zip(indices, inputs, strict=True):
        interpreter.resize_tensor_input(index, array.shape)
    interpreter.allocate_tensors()
    for index, array in zip(indices, inputs, strict=True):
        interpreter.set_tensor(index, array)
    interpreter.invoke()
    details = interpreter.get_output_details()
    return [(interpreter.get_tensor(d["index"]), d["quantization"][0] != 0) for d in details]


def evaluate(path, feeds, folder, *flags):
    data, result = folder / "in.npz", folder / "out.npz"
    np.savez(data, **feeds)
    graphkiln("run", path, "--data", data, "-o", result, *flags)
    return dict(np.load(result))


def assert_within_steps(actual, expected, steps, label):
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype), label
    distance = np.abs(actual.astype(np.int64) - expected).max(initial=0)
    assert distance <= steps, f"{label} is {distance} steps off"


def assert_agrees_with_runtime(model, feeds, folder, kernels, steps):
    """Compares two calls, of which the second shows the state that the first has left. Quantised
    outputs may differ by `steps`."""
    path = model.save(folder / "model.tflite")
    expected = apart(call_twice, path, feeds, kernels)
    tensors = model.table.subgraphs[0].tensors
    outputs = {
        port.name: tensors[port.tensorIndex] for port in model.table.signatureDefs[0].outputs
    }
    calls = {f"in{turn}:{key}": array for turn in ("", "1") for key, array in feeds.items()}
    actual = evaluate(path, calls, folder)
    for turn, theirs in zip(("", "1"), expected, strict=True):
        for key, tensor in outputs.items():
            label = f"out{turn}:{key}"
            if tensor.quantization:
                assert_within_steps(actual[label], theirs[key], steps, label)
            else:
                assert_close(actual[label], theirs[key], label=label)
