"""Runs random uses of an op on LiteRT and on the evaluator."""

import functools
import multiprocessing
import zlib
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor

import numpy as np
from harness import assert_close, graphkiln, load
from op_cases import GENERATORS, Case
from op_records import RECORDS
from tflite_builder import Model

BEYOND_NUMPY = {"bfloat16", "quint4", "qint2"}


def types_of(name):
    words = RECORDS[name]["types"].split()
    words = ["float32", "int32", "qint8"] if words == ["any"] else words
    return [word for word in words if word not in BEYOND_NUMPY]


def build(name, word, count, rank=None):
    """Returns a model with `count` independent uses of the op, and its inputs."""
    model, feeds = Model(), {}
    graph = model.graph("serving_default")
    rng = np.random.default_rng(zlib.crc32(f"{name} {word}".encode()))
    for _ in range(count):
        GENERATORS[name](Case(graph, feeds, rng, name, word, rank))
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


def run_by_position(path, inputs):
    """Returns each output, and whether it is quantised."""
    interpreter = load(path, "reference")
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


def assert_same_outputs(model, actual, expected, steps):
    """Quantised outputs may differ by `steps`."""
    tensors = model.table.subgraphs[0].tensors
    for port in model.table.signatureDefs[0].outputs:
        if tensors[port.tensorIndex].quantization:
            assert_within_steps(actual[port.name], expected[port.name], steps, port.name)
        else:
            assert_close(actual[port.name], expected[port.name], label=port.name)


def declare_shapes(model, outputs):
    for port in model.table.signatureDefs[0].outputs:
        tensor = model.table.subgraphs[0].tensors[port.tensorIndex]
        tensor.shape, tensor.hasRank = list(outputs[port.name].shape), True
