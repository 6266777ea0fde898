"""Small float .tflite models, and their quantised forms measured on LiteRT."""

import json

import harness
import numpy as np
from tflite_builder import Model, options, schema

RELU, RELU6 = 1, 3
SAME, VALID = 0, 1
RUNTIMES = ("xnnpack", "builtin")
TYPE_NAMES = {
    code: name.lower() for name, code in vars(schema.TensorType).items() if name.isupper()
}


def normal(seed, *shape):
    return np.random.default_rng(seed).standard_normal(shape).astype(np.float32)


class Net:
    """A subgraph with seeded weights, whose results' shapes are left for the reader to infer."""

    def __init__(self, signature="serving_default", model=None):
        self.model = model or Model()
        self.graph = self.model.graph(signature)
        self.input, self.constant = self.graph.input, self.graph.constant

    def weights(self, *shape, fan_in=1):
        return normal(len(self.model.table.buffers), *shape) / np.float32(np.sqrt(fan_in))

    def op(self, kind, *inputs, table=None, dtype="float32", name=None, shape=None, **fields):
        made = options(table, **fields) if table else None
        return self.graph.op(kind, inputs, self.graph.tensor(shape, dtype, name=name), made)

    def add(self, a, b, **details):
        return self.op("ADD", a, b, table="Add", **details)

    def mul(self, a, b, **details):
        return self.op("MUL", a, b, table="Mul", **details)

    def concat(self, parts, **details):
        return self.op("CONCATENATION", *parts, table="Concatenation", axis=-1, **details)

    def softmax(self, x, **details):
        return self.op("SOFTMAX", x, table="Softmax", beta=1.0, **details)

    def mean(self, x, axes, keep=False):
        return self.op("MEAN", x, axes, table="Reducer", keepDims=keep)

    def layer(self, kind, table, x, weights, channels, bias=None, activation=0, **details):
        bias = self.weights(channels, fan_in=25) if bias is None else bias
        return self.op(
            kind, x, weights, bias, table=table, fusedActivationFunction=activation, **details
        )

    def dense(self, x, inputs, outputs, weights=None, **details):
        weights = self.weights(outputs, inputs, fan_in=inputs) if weights is None else weights
        return self.layer(
            "FULLY_CONNECTED", "FullyConnected", x, weights, outputs, keepNumDims=True, **details
        )

    def conv(self, x, inputs, outputs, size=3, stride=1, weights=None, **details):
        if weights is None:
            weights = self.weights(outputs, size, size, inputs, fan_in=size * size * inputs)
        return self.layer(
            "CONV_2D", "Conv2D", x, weights, outputs, strideW=stride, strideH=stride, **details
        )

    def depthwise(self, x, channels, multiplier=1, weights=None, **details):
        outputs = channels * multiplier
        weights = self.weights(1, 3, 3, outputs, fan_in=9) if weights is None else weights
        details |= {"strideW": 1, "strideH": 1, "depthMultiplier": multiplier}
        return self.layer("DEPTHWISE_CONV_2D", "DepthwiseConv2D", x, weights, outputs, **details)

    def pool(self, kind, x, size):
        window = dict.fromkeys(("strideW", "strideH", "filterWidth", "filterHeight"), size)
        return self.op(kind, x, table="Pool2D", padding=VALID, **window)

    def returns(self, **outputs):
        for key, tensor in outputs.items():
            self.graph.output(key, tensor)
        return self

    def save(self, folder):
        return self.model.save(folder / "float.tflite")


def classifier():
    """Takes `x` of [1, 8, 8, 3], and gives ten logits."""
    net = Net()
    x = net.conv(net.input("x", [1, 8, 8, 3]), 3, 16, activation=RELU, name="stem")
    y = net.conv(
        net.depthwise(x, 16, activation=RELU6, name="block/depthwise"), 16, 16, name="block/conv"
    )
    x = net.op("RESHAPE", net.pool("MAX_POOL_2D", net.add(x, y), 2), [1, 256])
    x = net.dense(x, 256, 64, activation=RELU, name="hidden")
    return net.returns(y=net.dense(x, 64, 10, name="logits"))


def perceptron(width=8):
    net = Net()
    x = net.dense(net.input("x", [1, width]), width, 16, activation=RELU, name="hidden")
    return net.returns(y=net.dense(x, 16, 4, name="logits"))


def save(path, **arrays):
    np.savez(path, **arrays)
    return path


def run_all(path, samples, signature=None, kernels="xnnpack"):
    """Stacks the real outputs for samples that are stacked along their batch axis of 1."""
    interpreter = harness.load(path, kernels)
    runner = interpreter.get_signature_runner(signature)
    ports = runner.get_input_details(), runner.get_output_details()
    results = []
    for row in zip(*samples.values(), strict=True):
        inputs = {}
        for name, value in zip(samples, row, strict=True):
            (scale, zero), dtype = ports[0][name]["quantization"], ports[0][name]["dtype"]
            if scale:
                limits = np.iinfo(dtype)
                value = np.clip(np.round(value / scale) + zero, limits.min, limits.max)
            inputs[name] = np.asarray(value, dtype)[np.newaxis]
        results.append(runner(**inputs))
    outputs = {}
    for name, port in ports[1].items():
        stacked, (scale, zero) = np.stack([r[name] for r in results]), port["quantization"]
        outputs[name] = (stacked.astype(np.float32) - zero) * scale if scale else stacked
    return outputs


def sqnr(expected, actual):
    noise = np.square(np.float64(actual) - expected).sum()
    return 10 * np.log10(np.square(np.float64(expected)).sum() / max(noise, 1e-30))


class Quantized:
    """A conversion of `source`. A dictionary among the flags is saved as an .npz file."""

    def __init__(self, source, folder, *flags):
        self.source, self.path = source, folder / f"quantized{len(list(folder.iterdir()))}.tflite"
        flags = [
            save(self.path.with_suffix(f".{i}.npz"), **flag) if isinstance(flag, dict) else flag
            for i, flag in enumerate(flags)
        ]
        done = harness.graphkiln("convert", source, "-o", self.path, "--json", *flags)
        whole = json.loads(done.stdout)
        self.report, self.warnings = whole.get("quantization"), "\n".join(whole["warnings"])
        self.runtime = tuple(map(int, whole["min_runtime_version"].split(".")))
        self.content = self.path.read_bytes()

    @property
    def precisions(self):
        return {layer["name"]: layer["precision"] for layer in self.report["layers"]}

    @property
    def float_ops(self):
        return [layer["op"] for layer in self.report["layers"] if "float_because" in layer]

    def operands(self, kind):
        """For each op of a kind, its input tensors and then its outputs."""
        model = harness.read_model(self.path)
        return [
            [graph.tensors[i] for i in (*op.inputs, *op.outputs) if i >= 0]
            for graph in model.subgraphs
            for op in graph.operators or []
            if harness.OP_NAMES[model.operatorCodes[op.opcodeIndex].builtinCode] == kind
        ]

    def types(self, kind):
        return [[TYPE_NAMES[tensor.type] for tensor in op] for op in self.operands(kind)]

    def sqnrs(self, samples, signature=None, kernels="xnnpack"):
        expected = run_all(self.source, samples, signature, "builtin")
        actual = run_all(self.path, samples, signature, kernels)
        return {name: sqnr(expected[name], actual[name]) for name in expected}

    def least_sqnr(self, samples, signature=None):
        """Of any output, with XNNPACK or without."""
        return min(min(self.sqnrs(samples, signature, k).values()) for k in RUNTIMES)


def quantize(source, folder, samples, *flags, mode="int8"):
    return Quantized(source, folder, "--quantize", mode, "--calibration", samples, *flags)
