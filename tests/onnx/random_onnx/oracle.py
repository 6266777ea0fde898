"""Runs pieces of a graph on ONNX Runtime, with and without rounding noise."""

import collections

import numpy as np
import onnxruntime as ort
from onnx import helper, numpy_helper

TOLERANCE, NOISE = 3e-4, 2e-6
F, I32, I64, BOOL = map(np.dtype, ("float32", "int32", "int64", "bool"))

ort.set_default_logger_severity(4)
OPTIONS = ort.SessionOptions()
OPTIONS.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
OPTIONS.intra_op_num_threads = OPTIONS.inter_op_num_threads = 1
OPTIONS.log_severity_level = 4
OPTIONS.enable_cpu_mem_arena = OPTIONS.enable_mem_pattern = False
# Ops that do not round.
EXACT = set(
    [
        "Reshape",
        "Transpose",
        "Slice",
        "Gather",
        "GatherElements",
        "GatherND",
        "Concat",
        "Split",
        "Squeeze",
        "Unsqueeze",
        "Flatten",
        "Expand",
        "Tile",
        "Pad",
        "Identity",
        "Where",
        "Cast",
        "Neg",
        "Abs",
        "Relu",
        "Clip",
        "Max",
        "Min",
        "MaxPool",
        "GlobalMaxPool",
        "ReduceMax",
        "ReduceMin",
        "Floor",
        "Ceil",
        "Round",
        "Sign",
        "TopK",
        "Trilu",
        "DepthToSpace",
        "SpaceToDepth",
        "OneHot",
        "ConstantOfShape",
        "Compress",
        "ReverseSequence",
    ]
)


class Rejected(Exception):
    """The node is invalid, too large or ill-conditioned."""


class Value:
    """A tensor in four runs: two calls, then the same two with noise."""

    def __init__(self, name, runs, constant=False):
        self.name, self.runs, self.constant = name, runs, constant
        self.dtype, self.rank, self.shape = runs[0].dtype, runs[0].ndim, runs[0].shape
        self.pairs = list(zip(runs[0].shape, runs[1].shape, strict=False))
        self.dims = [a if a == b else None for a, b in self.pairs]
        self.least = [min(pair) for pair in self.pairs]

    def info(self, sizes=True):
        dims = [(a if a == b else f"d{a}_{b}") if sizes else None for a, b in self.pairs]
        return helper.make_tensor_value_info(
            self.name, helper.np_dtype_to_tensor_dtype(self.dtype), dims
        )

    def tensor(self):
        return numpy_helper.from_array(self.runs[0], self.name)


Step = collections.namedtuple("Step", "node reads results session")


def make_model(opset, nodes, inputs, outputs, constants):
    graph = helper.make_graph(nodes, "g", inputs, outputs, [c.tensor() for c in constants])
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=10)


def session_of(model):
    return ort.InferenceSession(
        model.SerializeToString(), OPTIONS, providers=["CPUExecutionProvider"]
    )


def shake(rng, op, array):
    if array.dtype != F or op in EXACT or not array.size:
        return array
    scale = np.abs(array) + 0.3 * np.abs(array).max() * (array != 0)
    return np.asarray(array + NOISE * scale * rng.uniform(-1, 1, array.shape), F)


def mismatch(actual, expected, share=1.0):
    if actual.shape != expected.shape:
        return f"shape {actual.shape}, expected {expected.shape}"
    if expected.dtype.kind != "f":
        return None if np.array_equal(actual, expected) else "values differ"
    bound = share * (TOLERANCE * np.abs(expected).max(initial=0) + 1e-5)
    error = np.abs(actual - expected).max(initial=0)
    return None if error <= bound else f"error {error:.3g}, allowed {bound:.3g}"


def slice_back(steps, outputs, cut=()):
    """Returns the steps that the outputs need, and the values that those read from outside."""
    needed, kept = {v.name: v for v in outputs}, []
    for step in reversed(steps):
        if step.results[0].name not in cut and any(v.name in needed for v in step.results):
            kept.append(step)
            for v in step.results:
                needed.pop(v.name, None)
            needed.update({v.name: v for v in step.reads})
    return kept[::-1], sorted(needed.values(), key=lambda v: v.name)
