"""Builds ONNX models, and compares their conversions on LiteRT with ONNX Runtime."""

import itertools

import harness
import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import helper, numpy_helper

IR_VERSION = 10

both_shapes = pytest.mark.parametrize("dynamic", [False, True], ids=["static", "dynamic"])


def opset_imports(opset, ml_opset=3):
    versions = {"": opset, "com.microsoft": 1, "ai.onnx.ml": ml_opset}
    return [helper.make_opsetid(domain, version) for domain, version in versions.items()]


def parse(graph, opset=18):
    """A model from ONNX's text form, which may use the domain `local`."""
    header = f'<ir_version: {IR_VERSION}, opset_import: ["": {opset}, "local": 1]>'
    return onnx.parser.parse_model(header + graph)


def reference(model, inputs):
    """What ONNX Runtime gives for a model or a path, without its graph optimisations."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    source = model.SerializeToString() if isinstance(model, onnx.ModelProto) else str(model)
    session = onnxruntime.InferenceSession(source, options)
    names = [output.name for output in session.get_outputs()]
    return dict(zip(names, session.run(names, inputs), strict=True))


def saved(model, folder):
    onnx.save(model, folder / "model.onnx")
    return folder / "model.onnx"


def convert(model, folder, *flags):
    return harness.convert(saved(model, folder), folder / "model.tflite", *flags)


def refusal(model, folder, *flags):
    return harness.refusal(saved(model, folder), folder / "refused.tflite", *flags)


def assert_gives(result, inputs, expected, **tolerances):
    """Checks every output with both sets of kernels, and reports all that differ."""
    faults = []
    for kernels in ("builtin", "xnnpack"):
        actual = harness.run(result, inputs, kernels=kernels)
        assert actual.keys() == expected.keys()
        for name, value in expected.items():
            try:
                harness.assert_close(actual[name], value, **tolerances)
            except AssertionError as fault:
                faults.append(f"{name} on {kernels}: {' '.join(str(fault).split())[:200]}")
    assert not faults, "\n".join(faults)


def check(model, folder, *calls, flags=(), **tolerances):
    """Converts once, compares for each dictionary of inputs, and returns the result's path."""
    result = convert(model, folder, *flags)
    for inputs in calls:
        assert_gives(result, inputs, reference(model, inputs), **tolerances)
    return result


def combinations(**choices):
    """A dictionary for each way to choose one value for every key."""
    return [dict(zip(choices, row, strict=True)) for row in itertools.product(*choices.values())]


class Graph:
    """Collects many cases in one model. Every tensor that no node reads is an output."""

    def __init__(self, opset=19, dynamic=False, ml_opset=3):
        self.opset, self.dynamic, self.ml_opset = opset, dynamic, ml_opset
        self.random = np.random.default_rng(0)
        self.nodes, self.ports, self.weights, self.inputs = [], [], [], {}

    def normal(self, *shape):
        return self.random.standard_normal(shape).astype(np.float32)

    def feed(self, array, fixed=()):
        """An input. In a dynamic graph, only the sizes of the `fixed` axes are declared."""
        array, name = np.asarray(array), f"x{len(self.inputs)}"
        shape = [
            None if self.dynamic and axis not in fixed else size
            for axis, size in enumerate(array.shape)
        ]
        element = helper.np_dtype_to_tensor_dtype(array.dtype)
        self.ports.append(helper.make_tensor_value_info(name, element, shape))
        self.inputs[name] = array
        return name

    def input(self, *shape, fixed=()):
        return self.feed(self.normal(*shape), fixed)

    def name_of(self, operand):
        if isinstance(operand, onnx.TensorProto):
            operand.name = f"w{len(self.weights)}"
            self.weights.append(operand)
            return operand.name
        if operand is None or isinstance(operand, str):
            return operand or ""
        array = np.asarray(operand)
        if array.dtype == np.float64:
            array = array.astype(np.float32)
        self.weights.append(numpy_helper.from_array(array, f"w{len(self.weights)}"))
        return self.weights[-1].name

    def op(self, kind, *operands, outputs=1, **attributes):
        """Operands that are not names become weights. Outputs are named after the case."""
        domain, _, op = kind.rpartition(".")
        attributes = {key: value for key, value in attributes.items() if value is not None}
        names = [f"{op}{len(self.nodes)}.{index} {attributes}" for index in range(outputs)]
        inputs = list(map(self.name_of, operands))
        self.nodes.append(helper.make_node(op, inputs, names, domain=domain, **attributes))
        return names[0] if outputs == 1 else names

    def model(self):
        read = {name for node in self.nodes for name in node.input}
        results = [name for node in self.nodes for name in node.output if name not in read]
        outputs = list(map(helper.make_empty_tensor_value_info, results))
        graph = helper.make_graph(self.nodes, "cases", self.ports, outputs, self.weights)
        opsets = opset_imports(self.opset, self.ml_opset)
        return helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION)

    def check(self, folder, **options):
        return check(self.model(), folder, self.inputs, **options)
