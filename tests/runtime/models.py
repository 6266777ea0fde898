"""Small models for the tests of targets."""

import json
import zlib

import numpy as np
from differential import types_of
from harness import graphkiln, run
from op_cases import GENERATORS, Case
from optimize.nets import Net
from tflite_builder import Model

SIGNATURE = "serving_default"


def convert_with_report(source, *flags):
    result = source.with_name("result.tflite")
    done = graphkiln("convert", source, "-o", result, "--json", "--stats", *flags)
    return result, json.loads(done.stdout)


class Sample:
    """A file with one signature, inputs for it, and the outputs of the reference kernels."""

    def __init__(self, folder, build, seed=0):
        model = Model()
        net = Net(model, SIGNATURE, seed)
        self.inputs = net.finish(build(net)).inputs
        self.path = model.save(folder / "source.tflite")
        self.outputs = run(self.path, self.inputs, kernels="reference")

    @property
    def fixed_shapes(self):
        shapes = (f"{name}={','.join(map(str, x.shape))}" for name, x in self.inputs.items())
        return [word for shape in shapes for word in ("--input-tensor", shape)]


def stateless_ops(word):
    recurrent = ("LSTM", "RNN", "SVDF")
    return [
        name
        for name in sorted(GENERATORS)
        if word in types_of(name) and not name.endswith(recurrent)
    ]


class OpCollection:
    """Random uses of many ops side by side, with the outputs of LiteRT's reference kernels."""

    def __init__(self, folder, names, word, uses=3, rank=None):
        model, self.inputs = Model(), {}
        graph = model.graph(SIGNATURE)
        # By output: the op, and whether it mixes floats with quantised weights.
        self.origins = {}
        for name in names:
            rng = np.random.default_rng(zlib.crc32(f"{name} {word}".encode()))
            for _ in range(uses):
                first_tensor = len(graph.table.tensors)
                GENERATORS[name](Case(graph, self.inputs, rng, name, word, rank))
                is_quantized = any(t.quantization for t in graph.table.tensors[first_tensor:])
                is_hybrid = word == "float32" and is_quantized and name != "QUANTIZE"
                for port in graph.signature.outputs[len(self.origins) :]:
                    self.origins[port.name] = name, is_hybrid
        self.path = model.save(folder / "source.tflite")
        self.outputs = run(self.path, self.inputs, kernels="reference")
        for port in graph.signature.outputs:
            tensor = graph.table.tensors[port.tensorIndex]
            tensor.shape, tensor.hasRank = list(self.outputs[port.name].shape), True
        model.save(self.path)

    def assert_matches(self, outputs, except_for=()):
        """Hybrid kernels round their inputs, which the ops that replace them do not."""
        for key, (name, is_hybrid) in self.origins.items():
            if is_hybrid or name in except_for:
                continue
            expected = self.outputs[key].ravel()
            tolerance = 1e-4 if expected.dtype.kind in "fc" else int(expected.itemsize <= 2)
            np.testing.assert_allclose(
                outputs[key].ravel() * 1.0, expected * 1.0, 1e-5, tolerance, err_msg=f"{name} {key}"
            )
