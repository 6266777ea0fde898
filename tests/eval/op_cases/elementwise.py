import numpy as np
from tflite_builder import options

from .case import PLAIN, QUANTIZED, Kind, generates


@generates("ABS", "CEIL", "COS", "ELU", "FLOOR", "HARD_SWISH", "LOGICAL_NOT", "NEG", "RELU")
@generates("RELU6", "RELU_0_TO_1", "RELU_N1_TO_1", "ROUND", "SIGN", "SIN", "SQUARE", "ZEROS_LIKE")
@generates("EXP")
def unary(c):
    c.op([c.input(c.long_shape(0))], results=[c.new_kind()])


@generates("LOG", "SQRT", "RSQRT")
def of_positive(c):
    c.op([c.input(c.long_shape(0), low=0.1)], results=[c.new_kind()])


@generates("LOGISTIC", "TANH")
def squashing(c):
    kind = c.new_kind(reach=c.choice(2, 12))
    c.op([c.input(c.long_shape(), kind)], results=[c.fixed_kind(-(c.name == "TANH"), 1)])


@generates("GELU")
def gelu(c):
    c.op([c.input(c.long_shape())], options("Gelu", approximate=c.flag()), [c.new_kind()])


@generates("LEAKY_RELU")
def leaky_relu(c):
    c.op([c.input(c.shape())], options("LeakyRelu", alpha=c.choice(0.2, 1.5)), [c.new_kind()])


@generates("FAKE_QUANT")
def fake_quant(c):
    c.op([c.input(c.shape())], options("FakeQuant", min=-1.3, max=2.9, numBits=c.int(2, 12)))


@generates("BUCKETIZE")
def bucketize(c):
    c.op([c.input(c.shape())], options("Bucketize", boundaries=[-2, 0, 0.5, 3]), ["int32"])


@generates("REAL", "IMAG", "COMPLEX_ABS")
def complex_part(c):
    c.op([c.input(c.shape())], results=["float32" if c.word == "complex64" else "float64"])


@generates("DEQUANTIZE")
def dequantize(c):
    shape = c.shape()
    if c.word in ("qint8", "qint4") and c.flag():
        c.kind = Kind(c.word, c.rng.uniform(0.01, 0.1, shape[-1]), axis=len(shape) - 1)
    c.op([c.constant(shape)], results=["float32"])


@generates("QUANTIZE")
def quantize(c):
    targets = {"qint16": ["qint8", "qint16", "qint32"], "qint32": ["qint8", "qint16"]}
    target = c.choice(*targets.get(c.word, ["qint8", "quint8", "qint16"]))
    target = c.form[3:] if c.takes(*(f"to {word}" for word in QUANTIZED)) else target
    c.op([c.input(c.long_shape())], results=[c.new_kind(target)])


@generates("CAST")
def cast(c):
    target = c.choice("float32", "bool", "int8", "uint8", "int16", "int32", "int64", "complex64")
    target = c.form[3:] if c.takes(*(f"to {word}" for word in PLAIN)) else target
    c.op([c.input(c.shape(), low=0)], results=[target])


@generates("BITCAST")
def bitcast(c):
    c.op([c.input(c.shape())], results=["uint8"])


@generates("ADD", "SUB", "MUL")
def arithmetic(c):
    lhs, rhs = c.broadcasting(2)
    activation = c.int(0, 3) if c.word == "float32" or c.is_quantized else 0
    activation = c.int(1, 3) if c.takes("activation") else activation
    table = options(c.name.title(), fusedActivationFunction=activation)
    c.op([c.input(lhs), c.input(rhs, c.new_kind())], table, [c.new_kind(reach=8)])


@generates("SQUARED_DIFFERENCE", "PRELU")
def rescaling(c):
    lhs, rhs = c.broadcasting(2)
    if c.name == "PRELU":
        lhs = np.broadcast_shapes(lhs, rhs)
    c.op([c.input(lhs), c.input(rhs, c.new_kind())], results=[c.new_kind(reach=16)])


@generates("MAXIMUM", "MINIMUM", "LOGICAL_AND", "LOGICAL_OR", "BITWISE_XOR")
def binary(c):
    c.op([c.input(shape) for shape in c.broadcasting(2)])


@generates("DIV", "FLOOR_DIV", "FLOOR_MOD")
def division(c):
    lhs, rhs = c.broadcasting(2)
    divisor = c.values(rhs, low=1)
    if not c.is_quantized:
        divisor = (divisor * c.rng.choice([-1, 1], rhs)).astype(divisor.dtype)
    table = options("Div") if c.name == "DIV" else None
    if table and c.takes("activation"):
        table.fusedActivationFunction = c.int(1, 3)
    c.op([c.input(lhs), c.feed(divisor)], table)


@generates("POW", "RIGHT_SHIFT")
def by_small_count(c):
    lhs, rhs = c.broadcasting(2)
    c.op([c.input(lhs, low=0.1 if c.word == "float32" else None), c.input(rhs, low=0)])


@generates("EQUAL", "NOT_EQUAL", "LESS", "LESS_EQUAL", "GREATER", "GREATER_EQUAL")
def comparison(c):
    reach = c.choice(4, 0.1)
    shapes = c.broadcasting(2)
    if c.word == "string":
        # LiteRT's Python interface would keep the padding of the shorter ones.
        inputs = [c.feed(np.char.ljust(c.values(shape), 9)) for shape in shapes]
    else:
        inputs = [c.input(shape, c.new_kind(reach=reach)) for shape in shapes]
    c.op(inputs, results=["bool"])


@generates("ATAN2", "ADD_N")
def of_equal_shapes(c):
    shape = c.shape()
    c.op([c.input(shape) for _ in range(2 if c.name == "ATAN2" else c.int(2, 4))])


@generates("SELECT")
def select(c):
    # Given single elements, the runtime keeps the result's declared shape, which is none here.
    shape = c.shape()
    shape[0] += 1
    c.op([c.input(c.choice(shape, shape[:1], []), Kind("bool")), c.input(shape), c.input(shape)])


@generates("SELECT_V2")
def select_v2(c):
    condition, on_true, on_false = c.broadcasting(3)
    if all(size == 1 for size in condition + on_true + on_false):
        condition = [*condition, 2]
    c.op([c.input(condition, Kind("bool")), c.input(on_true), c.input(on_false)])


@generates("MEAN", "SUM", "REDUCE_PROD", "REDUCE_MAX", "REDUCE_MIN", "REDUCE_ANY", "REDUCE_ALL")
def reduction(c):
    shape = c.shape() if c.name == "REDUCE_PROD" else c.long_shape()
    axes = np.int32([c.axis(len(shape)) for _ in range(c.int(0, 2))])
    if c.name == "REDUCE_PROD" and c.is_quantized:
        # Longer products overflow, in an order that depends on the kernel.
        axes, c.kind = np.int32([c.axis(len(shape))]), c.new_kind(reach=1)
    result = c.new_kind(reach=8) if c.name in ("MEAN", "SUM", "REDUCE_PROD") else c.kind
    c.op([c.input(shape), axes], options("Reducer", keepDims=c.flag()), [result])


@generates("ARG_MAX", "ARG_MIN")
def arg_extremum(c):
    shape = c.shape()
    number, word = c.choice((2, "int32"), (4, "int64"))
    table = options(c.name.title().replace("_", ""), outputType=number)
    c.op([c.input(shape), np.int32(c.axis(len(shape)))], table, [word])


@generates("TOPK_V2")
def top_k(c):
    shape = c.shape()
    c.op([c.input(shape), np.int32(c.int(1, shape[-1]))], results=[c.kind, "int32"])


@generates("CUMSUM")
def cumsum(c):
    shape = c.shape()
    table = options("Cumsum", exclusive=c.flag(), reverse=c.flag())
    c.op([c.input(shape), np.int32(c.axis(len(shape)))], table)
