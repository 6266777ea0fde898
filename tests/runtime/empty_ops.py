"""One-op models with open sizes, and what each must give when one of them is 0."""

import re
from dataclasses import dataclass

import numpy as np
from ai_edge_litert.schema_py_generated import TensorType
from tflite_builder import Model, options

FULL_SIZE = 4


@dataclass
class Use:
    """An operand or result that is a string is a shape such as "int32 n,2*h", where each letter is
    an open size. A function makes an operand from the last such one.
    `value` gives the results that have elements although an input has none."""

    op: str
    operands: list
    results: str
    table: object = None
    value: object = None
    # The sizes that may be 0; by default, all.
    zeros: str = None

    def __post_init__(self):
        self.inputs = [parse(x) for x in self.operands if isinstance(x, str)]
        self.outputs = [parse(x) for x in self.results.split(";")]
        self.letters = sorted(
            {size for _, shape in self.inputs for size in shape if size.isalpha()}
        )
        self.zeros = self.zeros or "".join(self.letters)

    def __str__(self):
        return "-".join([self.op, *(x for x in self.operands if isinstance(x, str)), self.results])

    def sizes(self, shape, zero):
        values = {letter: 0 if letter == zero else FULL_SIZE for letter in self.letters}
        return [eval(size, values) for size in shape]

    def model(self, kind, zero):
        """The size `zero` is "open", "static", or chosen by the "data" of the input `mask`."""
        model = Model()
        graph = model.graph("serving_default")
        if kind == "data":
            mask = graph.input("mask", [FULL_SIZE], "bool")
            found = graph.op("WHERE", [mask], graph.tensor([-1, 1], "int64"))
            found = graph.op("RESHAPE", [found, [-1]], graph.tensor([-1], "int64"))

        def declared(shape):
            sizes = self.sizes(shape, zero if kind == "static" else None)
            return [
                -1 if zero in s and kind != "static" else n
                for s, n in zip(shape, sizes, strict=True)
            ]

        def operand(index, spec):
            dtype, shape = parse(spec)
            sizes = self.sizes(shape, None) if kind == "data" else declared(shape)
            x = graph.input(f"x{index}", sizes, **details(dtype))
            if kind != "data" or zero not in shape:
                return x
            kept = graph.tensor(declared(shape), **details(dtype))
            return graph.op("GATHER", [x, found], kept, options("Gather", axis=shape.index(zero)))

        count = iter(range(len(self.inputs)))
        operands = [operand(next(count), x) if isinstance(x, str) else x for x in self.operands]
        last = [x for x, spec in zip(operands, self.operands, strict=True) if isinstance(spec, str)]
        operands = [x(graph, last[-1]) if callable(x) else x for x in operands]
        results = [graph.tensor(declared(s), **details(dtype)) for dtype, s in self.outputs]
        graph.op(self.op, operands, results, self.table)
        for index, result in enumerate(results):
            graph.output(f"y{index}", result)
        return model

    def arrays(self, zero):
        def array(seed, dtype, shape):
            values = np.random.default_rng(seed).uniform(1, 2.9, self.sizes(shape, zero))
            return values.astype(details(dtype)["dtype"])

        return [array(seed, *spec) for seed, spec in enumerate(self.inputs)]

    def call(self, kind, zero, is_empty):
        arrays = self.arrays(zero if is_empty and kind != "data" else None)
        mask = {"mask": np.full(FULL_SIZE, not is_empty)} if kind == "data" else {}
        return {f"x{index}": array for index, array in enumerate(arrays)} | mask

    def expected(self, zero):
        results = {}
        for index, (dtype, shape) in enumerate(self.outputs):
            result = np.zeros(self.sizes(shape, zero), details(dtype)["dtype"])
            if result.size:
                value = self.value
                result[...] = value(*self.arrays(zero)) if callable(value) else value
            results[f"y{index}"] = result
        return results


def parse(spec):
    dtype, shape = re.fullmatch(r"(?:(\w+) )?(.*)", spec).groups()
    return dtype or "float32", shape.split(",") if shape else []


def details(dtype):
    if dtype == "qint8":
        return {"dtype": "int8", "scale": 1 / 256, "zero_point": -128}
    return {"dtype": dtype}


def weights(*shape):
    return np.linspace(-1, 1, np.prod(shape), dtype=np.float32).reshape(shape)


def int8_weights(*shape):
    return lambda graph, _: graph.constant(np.int8(weights(*shape) * 100), scale=0.01)


def int32_bias(count):
    return lambda graph, _: graph.constant(np.zeros(count, np.int32), scale=0.01 / 256)


def window(table, **fields):
    return options(table, strideW=1, strideH=1, **fields)


i32, f32 = np.int32, np.float32
POOL = window("Pool2D", filterWidth=2, filterHeight=2)
STRIDED = options("Conv2D", padding=1, strideW=1, strideH=2)
UNARY = """ABS CEIL COS ELU EXP FLOOR HARD_SWISH LOG LOGISTIC NEG RELU RELU6 RELU_0_TO_1
    RELU_N1_TO_1 ROUND RSQRT SIGN SIN SQRT SQUARE TANH ZEROS_LIKE LOG_SOFTMAX"""
ARITHMETIC = "ADD SUB MUL DIV MAXIMUM MINIMUM FLOOR_DIV FLOOR_MOD POW SQUARED_DIFFERENCE"
COMPARISONS = "EQUAL NOT_EQUAL LESS LESS_EQUAL GREATER GREATER_EQUAL"
PAIRS = [("n,c", "n,c"), ("n,c", "c"), ("n,1", "1,c"), ("n,c", "")]
LOWEST = np.finfo(f32).min


def binary(names, dtype, result):
    for name in names.split():
        table = options(name.title()) if name in ("ADD", "SUB", "MUL", "DIV") else None
        for lhs, rhs in PAIRS:
            yield Use(name, [f"{dtype} {lhs}", f"{dtype} {rhs}"], f"{result} n,c", table)


def reductions(name, dtype, value):
    for axes, result, keep in [([0], "h,c", 0), ([2], "n,h,1", 1), ([0, 1, 2], "", 0)]:
        table = options("Reducer", keepDims=keep)
        yield Use(name, [f"{dtype} n,h,c", axes], f"{dtype} {result}", table, value)
    yield Use(name, [f"{dtype} n,h,w,c", [1, 2]], f"{dtype} n,c", options("Reducer"), value)
    table = options("Reducer", keepDims=True)
    yield Use(name, [f"{dtype} n,h,w,c", [1, 2]], f"{dtype} n,1,1,c", table, value)


def movements(t):
    x = f"{t} n,h,c"
    yield Use("RESHAPE", [x, [-1]], f"{t} n*h*c")
    yield Use("RESHAPE", [x, [-1, 2]], f"{t} n*h*c//2,2")
    yield Use("EXPAND_DIMS", [x, i32(1)], f"{t} n,1,h,c")
    yield Use("SQUEEZE", [f"{t} n,1,c"], f"{t} n,c", options("Squeeze", squeezeDims=[1]))
    yield Use("TRANSPOSE", [f"{t} n,c", [1, 0]], f"{t} c,n")
    yield Use("TRANSPOSE", [x, [2, 0, 1]], f"{t} c,n,h")
    yield Use("TRANSPOSE", [x, [0, 2, 1]], f"{t} n,c,h")
    yield Use("TRANSPOSE", [x, [1, 0, 2]], f"{t} h,n,c")
    yield Use("TRANSPOSE", [f"{t} n,h,w,c", [0, 3, 1, 2]], f"{t} n,c,h,w")
    table = options("Concatenation", axis=1)
    yield Use("CONCATENATION", [x, f"{t} n,w,c"], f"{t} n,h+w,c", table, lambda *xs: np.hstack(xs))
    yield Use("PACK", [x, x], f"{t} n,2,h,c", options("Pack", valuesCount=2, axis=1))
    yield Use("UNPACK", [f"{t} n,2,c"], f"{t} n,c;{t} n,c", options("Unpack", num=2, axis=1))
    halves = f"{t} n,h//2,c;{t} n,h//2,c"
    yield Use("SPLIT", [i32(1), x], halves, options("Split", numSplits=2))
    table = options("SplitV", numSplits=2)
    yield Use("SPLIT_V", [f"{t} n,3,c", [1, 2], i32(1)], f"{t} n,1,c;{t} n,2,c", table)
    yield Use("SLICE", [f"{t} n,3,c", [0, 1, 0], [-1, 2, -1]], f"{t} n,2,c")
    for step in (1, -1):
        table = options("StridedSlice", beginMask=7, endMask=7)
        yield Use("STRIDED_SLICE", [x, [0] * 3, [0] * 3, [step] * 3], x, table)
    bounds, table = [[0, 1], [0, 2], [1, 1]], options("StridedSlice", beginMask=1, endMask=1)
    yield Use("STRIDED_SLICE", [f"{t} n,3", *bounds], f"{t} n,1", table)
    table = options("StridedSlice", beginMask=1, endMask=1, shrinkAxisMask=2)
    yield Use("STRIDED_SLICE", [f"{t} n,3", *bounds], f"{t} n", table)
    table = options("StridedSlice")
    yield Use("STRIDED_SLICE", [f"{t} n,3", [0, 0], [3, 2], [1, 1]], f"{t} n*3//4,2", table)
    zero = -128 if t == "qint8" else 0
    yield Use("PAD", [x, [[0, 0], [1, 2], [0, 0]]], f"{t} n,h+3,c", None, zero)
    yield Use("PAD", [f"{t} n,c", [[1, 0], [1, 2]]], f"{t} n+1,c+3", None, zero)
    yield Use(
        "MIRROR_PAD", [f"{t} n,3,c", [[0, 0], [1, 1], [0, 0]]], f"{t} n,5,c", options("MirrorPad")
    )
    yield Use("TILE", [x, [2, 1, 2]], f"{t} 2*n,h,2*c")
    yield Use("REVERSE_V2", [x, [1]], x)
    yield Use("GATHER", [f"{t} n,3,c", [2, 0]], f"{t} n,2,c", options("Gather", axis=1))
    yield Use("GATHER", [f"{t} 3,3,c", "int32 n,h"], f"{t} 3,n,h,c", options("Gather", axis=1))
    yield Use("GATHER", [f"{t} n,c", "int32 n"], f"{t} n,c", options("Gather"))
    table = options("Gather", axis=1, batchDims=1)
    yield Use("GATHER", [f"{t} n,3,c", "int32 n,h"], f"{t} n,h,c", table)
    yield Use("GATHER_ND", [f"{t} 3,c", "int32 n,1"], f"{t} n,c")
    yield Use("GATHER_ND", [f"{t} n,3", "int32 n,2"], f"{t} n")
    yield Use("SELECT", ["bool n,c", f"{t} n,c", f"{t} n,c"], f"{t} n,c")
    yield Use("SELECT", ["bool n", f"{t} n,c", f"{t} n,c"], f"{t} n,c")
    yield Use("SELECT_V2", ["bool n,1", f"{t} n,c", f"{t} "], f"{t} n,c")
    yield Use("SELECT_V2", ["bool n,c", f"{t} n,c", f"{t} n,c"], f"{t} n,c")
    yield Use("TOPK_V2", [f"{t} n,3", i32(2)], f"{t} n,2;int32 n,2")
    yield Use("TOPK_V2", [f"{t} n,c", i32(0)], f"{t} n,0;int32 n,0")
    for name in ("ArgMax", "ArgMin"):
        table = options(name, outputType=TensorType.INT32)
        yield Use(f"ARG_{name[3:].upper()}", [f"{t} n,3,c", i32(1)], "int32 n,c", table)
        yield Use(f"ARG_{name[3:].upper()}", [f"{t} n,3", i32(1)], "int32 n", table)


def layers(t):
    def kernel(*shape):
        return weights(*shape) if t == "float32" else int8_weights(*shape)

    def bias(count):
        return np.zeros(count, f32) if t == "float32" else int32_bias(count)

    image, zero = f"{t} n,h,w,3", -128 if t == "qint8" else 0
    for size in (1, 3):
        operands = [image, kernel(2, size, size, 3), bias(2)]
        yield Use("CONV_2D", operands, f"{t} n,h,w,2", window("Conv2D"))
    table = window("DepthwiseConv2D", depthMultiplier=1)
    yield Use("DEPTHWISE_CONV_2D", [image, kernel(1, 3, 3, 3), bias(3)], image, table)
    table = options("FullyConnected")
    yield Use("FULLY_CONNECTED", [f"{t} n,3", kernel(2, 3), bias(2)], f"{t} n,2", table)
    table = options("FullyConnected", keepNumDims=True)
    yield Use("FULLY_CONNECTED", [f"{t} n,h,3", kernel(2, 3), bias(2)], f"{t} n,h,2", table)
    table = options("BatchMatMul")
    yield Use("BATCH_MATMUL", [f"{t} n,h,c", f"{t} n,c,w"], f"{t} n,h,w", table, zero)
    yield Use("BATCH_MATMUL", [f"{t} n,h,3", kernel(3, 2)], f"{t} n,h,2", table, zero)
    table = options("BatchMatMul", adjY=True)
    yield Use("BATCH_MATMUL", [f"{t} h,c", f"{t} w,c"], f"{t} h,w", table, zero)
    table = options("BatchMatMul", adjX=True)
    yield Use("BATCH_MATMUL", [f"{t} c,h", f"{t} c,w"], f"{t} h,w", table, zero)
    for name in ("AVERAGE_POOL_2D", "MAX_POOL_2D"):
        yield Use(name, [f"{t} n,h,w,c"], f"{t} n,h,w,c", POOL)
    yield Use("SOFTMAX", [f"{t} n,c"], f"{t} n,c", options("Softmax", beta=1.0))
    for name in ("ResizeBilinear", "ResizeNearestNeighbor"):
        op = re.sub(r"\B([A-Z])", r"_\1", name).upper()
        yield Use(op, [f"{t} n,3,3,c", [5, 5]], f"{t} n,5,5,c", options(name))
    table = options("SpaceToDepth", blockSize=2)
    yield Use("SPACE_TO_DEPTH", [f"{t} n,h,2,c"], f"{t} n,h//2,1,4*c", table)
    table = options("DepthToSpace", blockSize=2)
    yield Use("DEPTH_TO_SPACE", [f"{t} n,h,2,4"], f"{t} n,2*h,4,1", table)
    amounts = [[0, 0], [0, 0]]
    yield Use("SPACE_TO_BATCH_ND", [f"{t} n,h,2,c", [2, 2], amounts], f"{t} 4*n,h//2,1,c")
    yield Use("BATCH_TO_SPACE_ND", [f"{t} n,h,2,c", [2, 2], amounts], f"{t} n//4,2*h,4,c")


def own_shape(graph, operand):
    shape = graph.tensor([len(graph.table.tensors[operand].shape)], "int32")
    return graph.op("SHAPE", [operand], shape, options("Shape", outType=TensorType.INT32))


def others():
    for name in UNARY.split():
        yield Use(name, ["n,c"], "n,c")
    yield Use("GELU", ["n,c"], "n,c", options("Gelu"))
    yield Use("LEAKY_RELU", ["n,c"], "n,c", options("LeakyRelu", alpha=0.1))
    yield Use("PRELU", ["n,h,3", weights(3)], "n,h,3")
    yield Use("LOGICAL_NOT", ["bool n,c"], "bool n,c")
    yield Use("LOGISTIC", ["qint8 n,c"], "qint8 n,c")
    yield Use("CAST", ["n,c"], "int32 n,c")
    yield Use("QUANTIZE", ["n,c"], "qint8 n,c")
    yield Use("DEQUANTIZE", ["qint8 n,c"], "n,c")
    yield Use("BITCAST", ["n,c"], "int32 n,c")
    yield Use("BUCKETIZE", ["n,c"], "int32 n,c", options("Bucketize", boundaries=[1.0]))
    yield Use("ATAN2", ["n,c", "n,c"], "n,c")
    yield Use("ADD_N", ["n,c", "n,c", "n,c"], "n,c")
    yield Use("L2_NORMALIZATION", ["n,c"], "n,c", options("L2Norm"))
    table = options("LocalResponseNormalization", radius=1, bias=1.0, alpha=1.0, beta=0.5)
    yield Use("LOCAL_RESPONSE_NORMALIZATION", ["n,h,w,c"], "n,h,w,c", table)
    yield Use("L2_POOL_2D", ["n,h,w,c"], "n,h,w,c", POOL)
    table = window("Conv3D", strideD=1)
    yield Use("CONV_3D", ["n,h,2,2,3", weights(2, 2, 2, 3, 2), None], "n,h,2,2,2", table)
    operands = [own_shape, weights(2, 2, 2, 3, 3), "n,h,2,2,3"]
    yield Use("CONV_3D_TRANSPOSE", operands, "n,h,2,2,3", table)
    operands = [own_shape, weights(3, 2, 2, 3), "n,h,w,3"]
    yield Use("TRANSPOSE_CONV", operands, "n,h,w,3", window("TransposeConv"))
    table = options("FullyConnected", keepNumDims=True, asymmetricQuantizeInputs=True)
    yield Use("FULLY_CONNECTED", ["n,h,32", int8_weights(16, 32), None], "n,h,16", table)
    yield Use(
        "CONV_2D", ["n,h,w,8", int8_weights(4, 3, 3, 8), weights(4)], "n,h,w,4", window("Conv2D")
    )
    yield Use("BATCH_MATMUL", ["n,h,8", int8_weights(8, 4)], "n,h,4", options("BatchMatMul"))
    table = options("FullyConnected", keepNumDims=True)
    yield Use("FULLY_CONNECTED", ["n,c", "h,c", None], "n,h", table, 0)
    yield Use("UNPACK", ["n,5,c"], ";".join(["n,c"] * 5), options("Unpack", num=5, axis=1))
    yield Use("MIRROR_PAD", ["n,h", [[0, 0], [1, 1]]], "n,h+2", options("MirrorPad"), zeros="n")
    yield Use("CONV_2D", ["n,h,3,3", weights(2, 1, 3, 3), weights(2)], "n,h//2,1,2", STRIDED)
    yield Use("PADV2", ["n,c", [[1, 0], [1, 2]], f32(7)], "n+1,c+3", None, 7)
    yield Use("BROADCAST_TO", ["1,c", own_shape], "1,c")
    yield Use("BROADCAST_TO", ["n,c", own_shape], "n,c")
    yield Use("CUMSUM", ["n,h,c", i32(1)], "n,h,c", options("Cumsum"))
    table = options("ReverseSequence", seqDim=1)
    yield Use("REVERSE_SEQUENCE", ["n,3,c", "int32 n"], "n,3,c", table)
    yield Use("ONE_HOT", ["int32 n,c", i32(3), f32(1), f32(0)], "n,c,3", options("OneHot", axis=-1))
    yield Use("WHERE", ["bool n,c"], "int64 n*c,2")
    yield Use("UNIQUE", ["n"], "n;int32 n", options("Unique", idxOutType=TensorType.INT32))
    yield Use("MATRIX_DIAG", ["n,c"], "n,c,c")
    yield Use("MATRIX_SET_DIAG", ["n,3,3", "n,3"], "n,3,3")
    yield Use("EMBEDDING_LOOKUP", ["int32 n", weights(3, 2)], "n,2")
    yield Use("SCATTER_ND", ["int32 n,1", "n,2", [3, 2]], "3,2", None, 0)
    yield Use("SCATTER_ND", ["int32 n,1", "n,2", own_shape], "n,2", None, 0)
    yield Use(
        "SPARSE_TO_DENSE", ["int32 n,2", [3, 3], "n", f32(7)], "3,3", options("SparseToDense"), 7
    )
    yield Use("DYNAMIC_UPDATE_SLICE", ["5,c", "n,c", [0, 0]], "5,c", None, lambda x, _: x)
    for name, value in [("SUM", 0), ("PROD", 1), ("MAX", LOWEST), ("MIN", -LOWEST)]:
        yield Use(f"UNSORTED_SEGMENT_{name}", ["n,c", "int32 n", i32(3)], "3,c", None, value)
    limits = [i32(3), f32(0.5), f32(0)]
    yield Use("NON_MAX_SUPPRESSION_V4", ["n,4", "n", *limits], "int32 3;int32 ", None, 0)
    yield Use("NON_MAX_SUPPRESSION_V5", ["n,4", "n", *limits, f32(0)], "int32 3;3;int32 ", None, 0)
    yield Use("RFFT2D", ["n,2,4", [2, 4]], "complex64 n,2,3")


USES = [
    *others(),
    *binary(ARITHMETIC, "float32", "float32"),
    *binary(
        "ADD SUB MUL DIV MAXIMUM FLOOR_DIV FLOOR_MOD BITWISE_XOR RIGHT_SHIFT", "int32", "int32"
    ),
    *binary("ADD SUB MUL MAXIMUM", "qint8", "qint8"),
    *binary(COMPARISONS, "float32", "bool"),
    *binary("LOGICAL_AND LOGICAL_OR", "bool", "bool"),
    *reductions("SUM", "float32", 0),
    *reductions("SUM", "int32", 0),
    *reductions("SUM", "qint8", -128),
    *reductions("MEAN", "float32", np.nan),
    *reductions("MEAN", "int32", 0),
    *reductions("REDUCE_PROD", "float32", 1),
    *reductions("REDUCE_MAX", "float32", -np.inf),
    *reductions("REDUCE_MAX", "int32", np.iinfo(i32).min),
    *reductions("REDUCE_MAX", "qint8", -128),
    *reductions("REDUCE_MIN", "float32", np.inf),
    *reductions("REDUCE_ANY", "bool", False),
    *reductions("REDUCE_ALL", "bool", True),
    *movements("float32"),
    *movements("int32"),
    *movements("qint8"),
    *layers("float32"),
    *layers("qint8"),
]
