"""Writes small .tflite graphs as expressions, and compares them with their optimised forms."""

import json
import math

import numpy as np
from harness import OP_NAMES, assert_close, call, graphkiln, load, read_model
from tflite_builder import Model, options, tensor_type

# A size that this divides is declared dynamic.
DYNAMIC = 7
SAME, VALID = 0, 1
RELU, RELU6 = 1, 3


def is_dynamic(size):
    return size > 0 and size % DYNAMIC == 0


def declared(shape):
    return [-1 if is_dynamic(size) else size for size in shape]


def _arithmetic(name):
    return lambda x, y: x.binary(name, y), lambda x, y: x.net.constant(y).binary(name, x)


class Value:
    """A tensor of a `Net`. Its methods add ops."""

    def __init__(self, net, index, shape, dtype="float32", quantization=None):
        self.net, self.index, self.shape, self.dtype = net, index, tuple(shape), dtype
        self.quantization = quantization or {}
        self.rank = len(self.shape)

    __array_ufunc__ = None
    __add__, __radd__ = _arithmetic("ADD")
    __sub__, __rsub__ = _arithmetic("SUB")
    __mul__, __rmul__ = _arithmetic("MUL")
    __truediv__, __rtruediv__ = _arithmetic("DIV")

    def like(self, shape=None):
        shape = self.shape if shape is None else shape
        return self.net.value(shape, self.dtype, **self.quantization)

    def op(self, name, *operands, shape=None, table=None):
        return self.net.op(name, [self, *operands], self.like(shape), table)

    def __neg__(self):
        return self.op("NEG")

    def relu(self):
        return self.op("RELU")

    def tanh(self):
        return self.op("TANH")

    def binary(self, name, other, activation=0):
        other = other if isinstance(other, Value) else self.net.constant(other, self.dtype)
        table = None
        if name in ("ADD", "SUB", "MUL", "DIV"):
            table = options(name.title(), fusedActivationFunction=activation)
        return self.op(name, other, shape=np.broadcast_shapes(self.shape, other.shape), table=table)

    def compare(self, name, other):
        other = other if isinstance(other, Value) else self.net.constant(other, self.dtype)
        shape = np.broadcast_shapes(self.shape, other.shape)
        return self.net.op(name, [self, other], self.net.value(shape, "bool"))

    def select(self, on_true, on_false):
        shape = np.broadcast_shapes(self.shape, on_true.shape, on_false.shape)
        return self.net.op("SELECT_V2", [self, on_true, on_false], on_false.like(shape))

    def sizes(self, dtype="int32"):
        table = options("Shape", outType=tensor_type(dtype))
        return self.net.op("SHAPE", [self], self.net.value([self.rank], dtype), table)

    def softmax(self):
        return self.op("SOFTMAX", table=options("Softmax", beta=1))

    def clamp(self, low, high):
        return self.binary("MAXIMUM", low).binary("MINIMUM", high)

    def cast(self, dtype):
        return self.net.op("CAST", [self], self.net.value(self.shape, dtype))

    def quantize(self, scale=0.05, zero_point=3):
        result = self.net.value(self.shape, "int8", scale=scale, zero_point=zero_point)
        return self.net.op("QUANTIZE", [self], result)

    def dequantize(self):
        return self.net.op("DEQUANTIZE", [self], self.net.value(self.shape))

    def reshape(self, *shape):
        sizes = declared(shape)
        if sizes.count(-1) > 1:
            # One dynamic size is read from the operand, and the other is inferred.
            first = sizes.index(-1)
            if shape[first] not in self.shape:
                return None
            parts = [self.net.constant([size], "int32") for size in sizes]
            parts[first] = self.sizes().gather(0, [self.shape.index(shape[first])])
            sizes = concat(parts, 0)
        return self.op("RESHAPE", sizes, shape=shape)

    def transpose(self, *order):
        return self.op("TRANSPOSE", list(order), shape=[self.shape[axis] for axis in order])

    def tile(self, *counts):
        return self.op("TILE", list(counts), shape=np.multiply(self.shape, counts).tolist())

    def pad(self, amounts, value=None):
        shape = [size + sum(pair) for size, pair in zip(self.shape, amounts, strict=True)]
        if value is None:
            return self.op("PAD", amounts, shape=shape)
        return self.op("PADV2", amounts, np.float32(value), shape=shape)

    def resized(self, axis, size):
        """The shape with another size for one axis, or without that axis."""
        return [*self.shape[:axis], *([] if size is None else [size]), *self.shape[axis + 1 :]]

    def slice(self, axis, begin, size):
        begins, sizes = [0] * self.rank, [-1] * self.rank
        begins[axis], sizes[axis] = begin, size
        return self.op("SLICE", begins, sizes, shape=self.resized(axis, size))

    def stride(self, axis, begin, step=None):
        """`x[..., begin::step]` on one axis, or `x[..., begin]`."""
        begins, ends, steps = [0] * self.rank, [0] * self.rank, [1] * self.rank
        begins[axis], ends[axis], steps[axis] = begin, begin + 1, step or 1
        every, bit = 2**self.rank - 1, 1 << axis
        masks = {"endMask": every} if step else {"endMask": every - bit, "shrinkAxisMask": bit}
        size = step and len(range(self.shape[axis])[begin::step])
        table = options("StridedSlice", beginMask=every - bit, **masks)
        shape = self.resized(axis, size)
        return self.op("STRIDED_SLICE", begins, ends, steps, shape=shape, table=table)

    def gather(self, axis, indices):
        shape = self.resized(axis, len(indices) if np.ndim(indices) else None)
        return self.op("GATHER", np.int32(indices), shape=shape, table=options("Gather", axis=axis))

    def reduce(self, name, axes, keep=False):
        shape = np.empty(self.shape, bool).any(tuple(axes), keepdims=keep).shape
        return self.op(name, axes, shape=shape, table=options("Reducer", keepDims=keep))

    def split(self, axis, count):
        parts = [self.like(self.resized(axis, self.shape[axis] // count)) for _ in range(count)]
        return self.net.op(
            "SPLIT", [np.int32(axis), self], parts, options("Split", numSplits=count)
        )

    def unpack(self, axis):
        parts = [self.like(self.resized(axis, None)) for _ in range(self.shape[axis])]
        return self.net.op("UNPACK", [self], parts, options("Unpack", num=len(parts), axis=axis))

    def _window(self, size, stride, padding):
        reach = 1 if padding == SAME else size
        height, width = ((side - reach) // stride + 1 for side in self.shape[1:3])
        return [self.shape[0], height, width], dict(padding=padding, strideH=stride, strideW=stride)

    def conv(self, channels=4, size=3, stride=1, padding=SAME, activation=0, weights=None):
        weights = weights or self.net.random(channels, size, size, self.shape[3])
        shape, fields = self._window(size, stride, padding)
        table = options("Conv2D", fusedActivationFunction=activation, **fields)
        bias = self.net.random(channels)
        return self.op("CONV_2D", weights, bias, shape=[*shape, channels], table=table)

    def depthwise(self, size=3, stride=1, padding=SAME, multiplier=1):
        channels = self.shape[3] * multiplier
        shape, fields = self._window(size, stride, padding)
        table = options("DepthwiseConv2D", depthMultiplier=multiplier, **fields)
        weights = self.net.random(1, size, size, channels), self.net.random(channels)
        return self.op("DEPTHWISE_CONV_2D", *weights, shape=[*shape, channels], table=table)

    def pool(self, name="MAX_POOL_2D", size=3, stride=1, padding=VALID):
        shape, fields = self._window(size, stride, padding)
        table = options("Pool2D", filterHeight=size, filterWidth=size, **fields)
        return self.op(name, shape=[*shape, self.shape[3]], table=table)

    def dense(self, units=4, weights=None, bias=True):
        weights = weights or self.net.random(units, self.shape[-1])
        bias = self.net.random(units) if bias else None
        table = options("FullyConnected", keepNumDims=self.rank > 2)
        return self.op(
            "FULLY_CONNECTED", weights, bias, shape=[*self.shape[:-1], units], table=table
        )

    def __matmul__(self, other):
        shape = (np.zeros(self.shape) @ np.zeros(other.shape)).shape
        return self.op("BATCH_MATMUL", other, shape=shape, table=options("BatchMatMul"))


def concat(parts, axis):
    shape = parts[0].resized(axis, sum(part.shape[axis] for part in parts))
    table = options("Concatenation", axis=axis)
    return parts[0].op("CONCATENATION", *parts[1:], shape=shape, table=table)


def pack(parts, axis):
    shape = [*parts[0].shape[:axis], len(parts), *parts[0].shape[axis:]]
    table = options("Pack", valuesCount=len(parts), axis=axis)
    return parts[0].op("PACK", *parts[1:], shape=shape, table=table)


class Net:
    """One signature of a model, with seeded weights and inputs."""

    def __init__(self, model, name, seed=0):
        self.name, self.graph, self.rng = name, model.graph(name), np.random.default_rng(seed)
        self.inputs, self.results = {}, []

    def value(self, shape, dtype="float32", **quantization):
        index = self.graph.tensor(declared(shape), dtype, **quantization)
        return Value(self, index, shape, dtype, quantization)

    def input(self, *shape):
        name = f"x{len(self.inputs)}"
        self.inputs[name] = 2 * self.rng.standard_normal(shape, np.float32)
        return Value(self, self.graph.input(name, declared(shape)), shape)

    def constant(self, values, dtype="float32", **quantization):
        values = np.asarray(values, dtype)
        index = self.graph.constant(values, **quantization)
        return Value(self, index, values.shape, dtype, quantization)

    def random(self, *shape):
        """Scaled so that a layer with these weights keeps the size of its values."""
        spread = math.prod(shape[1:]) ** -0.5
        return self.constant(self.rng.normal(0, spread, shape))

    def int8_weights(self, *shape, zero_point=0):
        values = self.rng.integers(-127, 128, shape)
        scales = self.rng.uniform(0.001, 0.004, 1 if zero_point else shape[0])
        weights = self.constant(values, "int8", scale=scales, zero_point=zero_point).dequantize()
        # XNNPACK leaves an output unwritten if it holds dequantised weights.
        self.results.remove(weights)
        return weights

    def op(self, name, operands, results, table=None):
        operands = [value.index if isinstance(value, Value) else value for value in operands]
        listed = results if type(results) is list else [results]
        self.graph.op(name, operands, [value.index for value in listed], table)
        self.results += listed
        return results

    def subgraph(self, build, operands):
        """The index of a subgraph that `build` makes from values like `operands`."""
        net = Net(self.graph.model, None, self.rng.integers(2**32))
        arguments = [net.value(value.shape, value.dtype) for value in operands]
        net.graph.table.inputs = [value.index for value in arguments]
        return net.finish(build(*arguments)).graph.index

    def finish(self, results):
        for i, result in enumerate(results if isinstance(results, list | tuple) else [results]):
            self.graph.output(f"y{i}", result.index)
        self._drop_unused_ops()
        return self

    def _drop_unused_ops(self):
        """LiteRT frees a tensor too early when an unused RESHAPE shares its memory."""
        table = self.graph.table
        needed, kept = set(table.outputs), []
        for operator in reversed(table.operators):
            if not len(operator.outputs) or needed.intersection(operator.outputs):
                needed.update(operator.inputs)
                kept.append(operator)
        table.operators = kept[::-1]


class Comparison:
    """Optimises a model with a signature for each builder, all in one process."""

    def __init__(self, folder, builders):
        model = Model()
        self.nets = {}
        for name, (build, seed) in builders.items():
            net = Net(model, name, seed)
            self.nets[name] = net.finish(build(net))
        source = model.save(folder / "source.tflite")
        result = folder / "result.tflite"
        done = graphkiln("convert", source, "-o", result, "--no-verify", "--stats", "--json")
        self.rewrites = set(json.loads(done.stdout)["rewrites"])
        self.source, self.result = model.table, read_model(result)
        self.runtimes = load(source, "reference"), load(result, "builtin")
        self.delegated = load(result)

    @staticmethod
    def _ops(model, name):
        key = next(s for s in model.signatureDefs if s.signatureKey in (name, name.encode()))
        operators = model.subgraphs[key.subgraphIndex].operators or []
        return [OP_NAMES[model.operatorCodes[op.opcodeIndex].builtinCode] for op in operators]

    def ops_before(self, name):
        return self._ops(self.source, name)

    def ops_after(self, name):
        return self._ops(self.result, name)

    def check(self, name, exact=False):
        inputs = self.nets[name].inputs
        expected = call(self.runtimes[0], inputs, name)
        for runtime in [self.runtimes[1]] if exact else [self.runtimes[1], self.delegated]:
            actual = call(runtime, inputs, name)
            for key, wanted in expected.items():
                size = np.abs(wanted[np.isfinite(wanted)].astype(np.float64)).max(initial=1)
                rtol, atol = (0, 0) if exact else (1e-4, 2e-5 * size)
                assert_close(actual[key], wanted, rtol, atol, f"{name}: {self.ops_before(name)}")
