"""Makes .tflite files op by op, with LiteRT's own schema.

model = Model()
graph = model.graph("serving_default")
x = graph.input("x", [1, 4])
y = graph.op("ADD", [x, np.float32([1, 2, 3, 4])], graph.tensor([1, 4]),
             options("Add", fusedActivationFunction=1))
graph.output("y", y)
model.save(path)
"""

from pathlib import Path

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema


def tensor_type(dtype):
    """The file's number for a NumPy type, or for a name such as "int4" or "resource"."""
    if isinstance(dtype, str) and hasattr(schema.TensorType, dtype.upper()):
        return getattr(schema.TensorType, dtype.upper())
    dtype = np.dtype(dtype)
    return tensor_type("string" if dtype.kind in "SOU" else dtype.name)


def options(table, **fields):
    """`options("Conv2D", strideW=2)` is a `Conv2DOptionsT` with that field set."""
    made = getattr(schema, f"{table}OptionsT")()
    for name, value in fields.items():
        assert hasattr(made, name), f"{table} has {list(vars(made))}, not {name}"
        setattr(made, name, value)
    return made


def _encode(values, type_number):
    if type_number == schema.TensorType.STRING:
        items = [s.encode() if isinstance(s, str) else bytes(s) for s in values.ravel()]
        offsets = np.cumsum([4 * (len(items) + 2), *map(len, items)])
        return np.int32([len(items), *offsets]).tobytes() + b"".join(items)
    if type_number == schema.TensorType.INT4:
        nibbles = np.pad(values.ravel().astype(np.uint8) & 15, (0, values.size % 2))
        return (nibbles[::2] | nibbles[1::2] << 4).tobytes()
    return values.tobytes()


def _quantization(scale, zero_point, axis):
    table = schema.QuantizationParametersT()
    table.scale = np.float32(scale).ravel()
    table.zeroPoint = np.broadcast_to(np.int64(zero_point), table.scale.shape).copy()
    table.quantizedDimension = axis
    return table


class Graph:
    """A subgraph. Its tensors are known by their indices."""

    def __init__(self, model, signature):
        self.model = model
        self.index = len(model.table.subgraphs)
        self.table = schema.SubGraphT()
        self.table.tensors, self.table.operators = [], []
        self.table.inputs, self.table.outputs = [], []
        model.table.subgraphs.append(self.table)
        self.signature = schema.SignatureDefT()
        self.signature.inputs, self.signature.outputs = [], []
        self.signature.signatureKey, self.signature.subgraphIndex = signature, self.index
        if signature:
            model.table.signatureDefs.append(self.signature)

    def tensor(
        self, shape, dtype="float32", *, scale=None, zero_point=0, axis=0, name=None, state=False
    ):
        """A size of -1 is dynamic, and a shape of None is unranked."""
        table = schema.TensorT()
        table.name = name or f"t{len(self.table.tensors)}"
        table.type, table.isVariable, table.hasRank = tensor_type(dtype), state, shape is not None
        sizes = [int(size) for size in (() if shape is None else shape)]
        table.shape = [1 if size < 0 else size for size in sizes]
        if -1 in sizes:
            table.shapeSignature = sizes
        if scale is not None:
            table.quantization = _quantization(scale, zero_point, axis)
        self.table.tensors.append(table)
        return len(self.table.tensors) - 1

    def constant(self, values, dtype=None, *, block_scales=None, **details):
        """Python's numbers become int32 or float32. `block_scales` has the shape [rows, blocks]."""
        if not hasattr(values, "dtype"):
            values = np.asarray(values)
            values = values.astype(
                {"i": np.int32, "f": np.float32}.get(values.dtype.kind, values.dtype)
            )
        if dtype not in (None, "int4", "string"):
            values = values.astype(dtype)
        index = self.tensor(values.shape, dtype or values.dtype, **details)
        table = self.table.tensors[index]
        table.buffer = self.model.buffer(_encode(values, table.type))
        if block_scales is not None:
            blocks = schema.BlockwiseQuantizationT()
            blocks.scales, blocks.zeroPoints = self.constant(np.float16(block_scales)), -1
            blocks.blockSize = values.shape[-1] // np.shape(block_scales)[-1]
            table.quantization = schema.QuantizationParametersT()
            table.quantization.detailsType = schema.QuantizationDetails.BlockwiseQuantization
            table.quantization.details = blocks
        return index

    def input(self, key, shape, dtype="float32", **details):
        index = self.tensor(shape, dtype, **{"name": key, **details})
        self.table.inputs.append(index)
        self.signature.inputs.append(self._port(key, index))
        return index

    def output(self, key, index):
        self.table.outputs.append(index)
        self.signature.outputs.append(self._port(key, index))

    def op(self, name, inputs, outputs, table=None, *, version=None, intermediates=None):
        """Returns `outputs`, a tensor or a list of them. An input is a tensor, None, or else an
        array or list that becomes a constant. A name that is no builtin's makes a custom op,
        whose `table` is bytes."""
        operator = schema.OperatorT()
        operator.opcodeIndex = self.model.opcode(name, version)
        operator.inputs = [self._operand(value) for value in inputs]
        operator.outputs = [outputs] if isinstance(outputs, int) else list(outputs)
        operator.intermediates = intermediates
        kind = type(table).__name__[:-1]
        if isinstance(table, bytes):
            operator.customOptions = np.frombuffer(table, np.uint8)
        elif hasattr(schema.BuiltinOptions, kind):
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, kind)
            operator.builtinOptions = table
        elif table is not None:
            operator.builtinOptions2Type = getattr(schema.BuiltinOptions2, kind)
            operator.builtinOptions2 = table
        self.table.operators.append(operator)
        return outputs

    def _operand(self, value):
        if value is None:
            return -1
        return value if type(value) is int else self.constant(value)

    @staticmethod
    def _port(key, index):
        port = schema.TensorMapT()
        port.name, port.tensorIndex = key, index
        return port


class Model:
    """`table` is the schema's own object, for whatever the methods do not cover."""

    def __init__(self):
        self.table = schema.ModelT()
        self.table.version = 3
        self.table.subgraphs, self.table.operatorCodes = [], []
        self.table.signatureDefs, self.table.metadata = [], []
        self.table.buffers = [schema.BufferT()]
        self._opcodes = {}

    def graph(self, signature=None):
        return Graph(self, signature)

    def buffer(self, content):
        self.table.buffers.append(schema.BufferT())
        self.table.buffers[-1].data = np.frombuffer(content, np.uint8)
        return len(self.table.buffers) - 1

    def metadata(self, name, content):
        entry = schema.MetadataT()
        entry.name, entry.buffer = name, self.buffer(content)
        self.table.metadata.append(entry)

    def opcode(self, name, version=None):
        if (name, version) not in self._opcodes:
            code = schema.OperatorCodeT()
            code.builtinCode = getattr(schema.BuiltinOperator, name, schema.BuiltinOperator.CUSTOM)
            code.deprecatedBuiltinCode = min(code.builtinCode, 127)
            code.version = version or (2 if name == "BROADCAST_TO" else 1)
            if code.builtinCode == schema.BuiltinOperator.CUSTOM:
                code.customCode = name
            self._opcodes[name, version] = len(self.table.operatorCodes)
            self.table.operatorCodes.append(code)
        return self._opcodes[name, version]

    def to_bytes(self):
        builder = flatbuffers.Builder(1024)
        builder.Finish(self.table.Pack(builder), file_identifier=b"TFL3")
        return bytes(builder.Output())

    def save(self, path):
        Path(path).write_bytes(self.to_bytes())
        return Path(path)
