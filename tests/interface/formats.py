"""The same small models in every format. A new front end adds one entry to `FORMATS`."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
import onnx_graphs
import pt2_files
import pytest
import tensorflow as tf
from stablehlo.records import NEW, Records
from tflite_builder import Model, options

DEFAULT = "serving_default"
WEIGHTS = np.float32([[1, -2, 3], [0.5, 0.25, -1], [2, 0, -0.5]])
NUMPY_OPS = {
    "dense": lambda x: x @ WEIGHTS,
    "mul": np.multiply,
    "neg": np.negative,
    "tanh": np.tanh,
}


@dataclass(frozen=True)
class Net:
    """A graph of float32 tensors, in which -1 is an open size.

    A node is `name: "op operand ..."`, with an op of `NUMPY_OPS`, or `odd` or `rare`, which stand
    for two that graphkiln does not know. Each result has the shape of its first operand.
    """

    inputs: dict[str, list[int]]
    nodes: dict[str, str]
    outputs: list[str]

    def trace(self, given, apply):
        """Every tensor by name. `apply(name, op, *operands)` makes those that are not given."""
        tensors = dict(given)
        for name, node in self.nodes.items():
            op, *operands = node.split()
            if name not in tensors and all(operand in tensors for operand in operands):
                tensors[name] = apply(name, op, *(tensors[operand] for operand in operands))
        return tensors

    def evaluate(self, given):
        return self.trace(given, lambda _, op, *operands: NUMPY_OPS[op](*operands))


@dataclass(frozen=True)
class Format:
    #: As the JSON spells it.
    name: str
    #: Takes a folder and a `Net` for each signature, and gives the path to convert.
    save: Callable[[Path, dict[str, Net]], Path]
    #: What messages call `odd` and `rare`.
    unknown_ops: tuple[str, str]
    #: These two are relative to the folder. Only some formats keep their weights apart.
    main_file: str
    weights_file: str | None = None
    #: Of `inputs` and `outputs`, those whose order the format stores. The others go by name.
    ordered: tuple[str, ...] = ("inputs", "outputs")
    has_signatures: bool = False
    names_tensors: bool = True
    #: Those of `--tags`, `--dim` and `--channels-last` that apply. Open sizes are named `batch`.
    flags: tuple[str, ...] = ()


def open_as(size, shape):
    return [size if stated < 0 else stated for stated in shape]


def trace_tensorflow(net, given, weights):
    ops = {
        "dense": lambda x, name: tf.matmul(x, weights, name=name),
        "mul": tf.multiply,
        "neg": tf.negative,
        "tanh": tf.tanh,
        "odd": tf.linalg.sqrtm,
        "rare": lambda x, name: tf.raw_ops.SelfAdjointEigV2(input=x, name=name).v,
    }
    tensors = net.trace(given, lambda name, op, *operands: ops[op](*operands, name=name))
    return {name: tensors[name] for name in net.outputs}


def placeholders(net):
    return {
        name: tf.compat.v1.placeholder(tf.float32, open_as(None, shape), name)
        for name, shape in net.inputs.items()
    }


def save_tensorflow_2(folder, nets):
    owner = tf.Module()
    owner.weights = tf.Variable(WEIGHTS)

    def traced(net):
        def function(*inputs):
            return trace_tensorflow(net, zip(net.inputs, inputs, strict=True), owner.weights)

        specs = [tf.TensorSpec(open_as(None, s), name=name) for name, s in net.inputs.items()]
        return tf.function(function, autograph=False).get_concrete_function(*specs)

    tf.saved_model.save(owner, folder, {key: traced(net) for key, net in nets.items()})
    return folder


def save_tensorflow_1(folder, nets):
    v1 = tf.compat.v1
    with tf.Graph().as_default(), v1.Session() as session:
        weights, signatures = v1.Variable(WEIGHTS), {}
        for key, net in nets.items():
            inputs = placeholders(net)
            outputs = trace_tensorflow(net, inputs, weights)
            signatures[key] = v1.saved_model.predict_signature_def(inputs, outputs)
        session.run(weights.initializer)
        builder = v1.saved_model.Builder(str(folder))
        builder.add_meta_graph_and_variables(session, ["serve"], signatures)
        builder.save()
    return folder


def save_graph_def(folder, nets):
    with tf.Graph().as_default() as graph:
        trace_tensorflow(nets[DEFAULT], placeholders(nets[DEFAULT]), WEIGHTS)
    return Path(tf.io.write_graph(graph, str(folder), "model.pb", as_text=False))


def save_onnx(folder, nets):
    net, lines = nets[DEFAULT], []
    ops = {"dense": "MatMul", "odd": "local.Odd", "rare": "local.Rare"}
    for name, node in net.nodes.items():
        op, *operands = node.split()
        operands += ["weights"] * (op == "dense")
        lines.append(f"{name} = {ops.get(op, op.title())}({', '.join(operands)})")
    shapes = net.trace(net.inputs, lambda _name, _op, first, *_: first)

    def ports(names):
        sizes = {name: ",".join(map(str, open_as("batch", shapes[name]))) for name in names}
        return ", ".join(f"float[{sizes[name]}] {name}" for name in names)

    body = "\n".join(lines)
    model = onnx_graphs.parse(f"main ({ports(net.inputs)}) => ({ports(net.outputs)}) {{ {body} }}")
    model.graph.initializer.append(onnx.numpy_helper.from_array(WEIGHTS, "weights"))
    path = folder / "model.onnx"
    onnx.save(model, path, save_as_external_data=True, location="weights.bin", size_threshold=0)
    return path


def save_jax(folder, nets):
    """The tests have no JAX, so record.py has exported these two."""
    name = "net" if nets[DEFAULT] is NET else "unsupported"
    return Records().save(f"{NEW}/other-{name}", folder / "model.jax")


def save_tflite(folder, nets):
    model = Model()
    for key, net in nets.items():
        add_subgraph(model.graph(key), net)
    for code in model.table.operatorCodes:
        if code.customCode:
            code.builtinCode = {"ODD": 900, "RARE": 901}[code.customCode]
            code.deprecatedBuiltinCode, code.customCode = 127, None
    return model.save(folder / "model.tflite")


def add_subgraph(graph, net):
    shapes = net.trace(net.inputs, lambda _name, _op, first, *_: first)

    def apply(name, op, *operands):
        result = graph.tensor(shapes[name], name=name)
        if op == "dense":
            operands = [*operands, WEIGHTS.T.copy(), None]
            return graph.op("FULLY_CONNECTED", operands, result, options("FullyConnected"))
        return graph.op(op.upper(), operands, result, options("Mul") if op == "mul" else None)

    tensors = net.trace({name: graph.input(name, s) for name, s in net.inputs.items()}, apply)
    for name in net.outputs:
        graph.output(name, tensors[name])


TENSORFLOW_OPS = ("MatrixSquareRoot", "SelfAdjointEigV2")
SAVED_MODEL = {
    "unknown_ops": TENSORFLOW_OPS,
    "main_file": "saved_model.pb",
    "weights_file": "variables/variables.data-00000-of-00001",
    "has_signatures": True,
    "flags": ("--tags",),
}
FORMATS = {
    "tensorflow_2": Format(
        "saved_model", save_tensorflow_2, ordered=("inputs",), names_tensors=False, **SAVED_MODEL
    ),
    "tensorflow_1": Format("saved_model", save_tensorflow_1, ordered=(), **SAVED_MODEL),
    "graph_def": Format("graph_def", save_graph_def, TENSORFLOW_OPS, "model.pb"),
    "onnx": Format(
        "onnx",
        save_onnx,
        ("local.Odd", "local.Rare"),
        "model.onnx",
        weights_file="weights.bin",
        flags=("--dim", "--channels-last"),
    ),
    "pt2": Format(
        "pt2",
        lambda folder, nets: pt2_files.save_nets(folder, nets, WEIGHTS),
        ("local.odd.default", "local.rare.default"),
        "model.pt2",
        has_signatures=True,
        flags=("--channels-last",),
    ),
    "jax": Format(
        "jax",
        save_jax,
        ("lapack_ssyevd_ffi", "lapack_sgeev_ffi"),
        "model.jax",
        ordered=("inputs",),
        names_tensors=False,
        flags=("--dim",),
    ),
    "tflite": Format(
        "tflite", save_tflite, ("builtin 900", "builtin 901"), "model.tflite", has_signatures=True
    ),
}


def formats_with(condition):
    """Runs a test for each format that meets the condition, as the fixture `form`."""
    keys = [key for key, form in FORMATS.items() if condition(form)]
    return pytest.mark.parametrize("form", keys, indirect=True)


# The ports are not in the order of their names.
NET = Net(
    {"x": [-1, 3], "gain": [-1, 1]},
    {
        "mixed": "dense x",
        "active": "tanh mixed",
        "scores": "mul active gain",
        "features": "neg active",
    },
    ["scores", "features"],
)
UNSUPPORTED = Net(
    {"x": [3, 3]},
    {"a": "odd x", "b": "odd a", "c": "tanh b", "y": "rare c"},
    ["y"],
)


def sample(batch=2):
    """Inputs for `NET`."""
    random = np.random.default_rng(batch)
    shapes = NET.inputs.items()
    return {name: random.standard_normal(open_as(batch, s), np.float32) for name, s in shapes}
