import math

import numpy as np
from tflite_builder import options

from .case import Kind, generates


def image(c, channels=None, least=5):
    return [c.int(1, 2), least + c.int(0, 4), least + c.int(0, 4), channels or c.int(1, 9)]


def window(c, axes="HW", dilated=True):
    fields = {"padding": c.int(0, 1), "fusedActivationFunction": c.int(0, 3)}
    fields |= {f"stride{axis}": c.int(1, 3) for axis in axes}
    return fields | {f"dilation{axis}Factor": c.int(1, 2) for axis in axes if dilated}


def weight_kind(c, shape, axis):
    """As the case's form asks."""
    word, _, layout = c.form.partition(" ")
    kind = c.new_kind(word, reach=0.5)
    kind.zero_point = 0
    if layout == "channels":
        kind.scale, kind.axis = kind.scale * c.rng.uniform(0.4, 1, shape[axis]), axis % len(shape)
    return kind


def weight_tensor(c, shape, kind):
    layout = (c.form or "").partition(" ")[2]
    if layout == "blocks":
        scales = c.rng.uniform(0.01, 0.1, [*shape[:-1], max(shape[-1] // 32, 1)])
        return c.graph.constant(c.values(shape, kind), kind.dtype, block_scales=scales)
    if layout == "sparse":
        return c.sparse(shape, kind)
    weights = c.constant(shape, kind, **({"low": -0.5, "high": 0.5} if kind.scale is None else {}))
    if layout == "dequantized":
        return c.graph.op("DEQUANTIZE", [weights], c.graph.tensor(shape))
    return weights


def weights_and_bias(c, shape, axis=0, hybrid=("qint8",), narrow=True, per_axis=False):
    """Returns both tensors. A float case is hybrid about half of the time."""
    if c.takes_weight_form():
        kind = weight_kind(c, shape, axis)
    elif c.word == "quint8":
        kind = c.new_kind(reach=0.5)
    elif c.is_quantized or (hybrid and c.flag()):
        words = ("qint8", "qint4") if narrow else ("qint8",)
        kind = Kind(c.choice(*(words if c.is_quantized else hybrid)), axis=axis)
        count = shape[axis] if per_axis or c.flag() else 1
        kind.scale = c.rng.uniform(0.2, 0.5, count) / kind.limits[1]
    else:
        kind = Kind("float32")
    weights = weight_tensor(c, shape, kind)
    if not c.is_quantized:
        return weights, c.constant([shape[axis]])
    scale = np.float32(c.kind.scale) * np.float32(0.01 if kind.scale is None else kind.scale)
    bias = np.rint(c.rng.uniform(-1, 1, shape[axis]) / scale)
    is_wide = c.word == "qint16" and (c.name == "DEPTHWISE_CONV_2D" or c.flag())
    dtype = "int64" if is_wide else "int32"
    return weights, c.graph.constant(bias, dtype, scale=scale)


@generates("CONV_2D")
def conv(c):
    groups, depth = c.choice(1, 1, 2), c.int(1, 6)
    shape = [groups * c.choice(c.int(2, 9), 35), c.int(1, 3), c.int(1, 3), depth]
    inputs = [c.input(image(c, groups * depth)), *weights_and_bias(c, shape, per_axis=groups > 1)]
    c.op(inputs, options("Conv2D", **window(c)), [c.new_kind(reach=8)])


@generates("DEPTHWISE_CONV_2D")
def depthwise_conv(c):
    multiplier, depth = c.int(1, 2), c.choice(c.int(2, 9), 35)
    taps = c.choice([c.int(1, 3), c.int(1, 3)], [c.int(1, 3), 3], [7, 4])
    shape = [1, *taps, depth * multiplier]
    weights = weights_and_bias(c, shape, 3, narrow=c.word == "qint8", per_axis=not c.is_quantized)
    table = options("DepthwiseConv2D", depthMultiplier=multiplier, **window(c))
    c.op([c.input(image(c, depth, 13 if taps[0] == 7 else 5)), *weights], table, [c.new_kind()])


def transposed_operands(c, fields, axes, weights, taps, depth, channels):
    sizes = [c.int(5, 8) for _ in axes]
    counts = []
    for axis, size, count in zip(axes, sizes, taps, strict=True):
        span = (count - 1) * fields.get(f"dilation{axis}Factor", 1) + 1
        counts.append(math.ceil((size - (span - 1) * fields["padding"]) / fields[f"stride{axis}"]))
    return [[2, *sizes, channels], weights[0], c.input([2, *counts, depth]), weights[1]]


@generates("TRANSPOSE_CONV")
def transpose_conv(c):
    fields = window(c, dilated=False)
    channels, taps, depth = c.int(2, 5), [c.int(1, 4), c.int(1, 4)], c.int(1, 5)
    weights = weights_and_bias(c, [channels, *taps, depth], narrow=False, per_axis=True)
    inputs = transposed_operands(c, fields, "HW", weights, taps, depth, channels)
    c.op(inputs, options("TransposeConv", **fields), [c.new_kind()])


@generates("CONV_3D")
def conv_3d(c):
    shape = [c.int(1, 3) for _ in range(5)]
    inputs = [c.input([2, 5, 6, 7, shape[3]]), *weights_and_bias(c, shape, 4, hybrid=())]
    c.op(inputs, options("Conv3D", **window(c, "DHW")))


@generates("CONV_3D_TRANSPOSE")
def conv_3d_transpose(c):
    fields, shape = window(c, "DHW"), [c.int(1, 3) for _ in range(5)]
    weights = weights_and_bias(c, shape, 3, hybrid=())
    inputs = transposed_operands(c, fields, "DHW", weights, shape[:3], shape[4], shape[3])
    c.op(inputs, options("Conv3D", **fields))


@generates("FULLY_CONNECTED")
def fully_connected(c):
    shape = [c.int(2, 9), 32 * c.int(1, 2)]
    weights, bias = weights_and_bias(c, shape, hybrid=("qint8", "qint4"))
    table = options(
        "FullyConnected",
        fusedActivationFunction=c.int(0, 3),
        keepNumDims=c.flag(),
        asymmetricQuantizeInputs=c.flag(),
    )
    inputs = [c.input([*c.shape(2, 3)[1:], shape[1]]), weights, c.choice(bias, None)]
    c.op(inputs, table, [c.new_kind(reach=8)])


@generates("BATCH_MATMUL")
def batch_matmul(c):
    lhs, rhs = (shape[: (c.rank or 5) - 2] for shape in c.broadcasting(2))
    if not c.rank:
        lhs, rhs = c.choice(([], []), ([2], []), ([1, 3], [2, 1]), ([3], [2, 3]))
    inner, adjoints = c.int(1, 9), {"adjX": c.flag(), "adjY": c.flag()}
    lhs += [c.int(1, 5), inner][:: -1 if adjoints["adjX"] else 1]
    rhs += [inner, c.int(1, 5)][:: -1 if adjoints["adjY"] else 1]
    if c.takes_weight_form():
        weights = weight_tensor(c, rhs, weight_kind(c, rhs, -2 if adjoints["adjY"] else -1))
    elif c.word == "float32" and c.flag():
        weights = c.constant(rhs, Kind("qint8", 0.01))
    else:
        weights = c.input(rhs, c.new_kind(reach=1))
    # The runtime corrects for the input's zero point wrongly across two batch axes of weights.
    is_asymmetric = c.flag() and (c.form is not None or sum(size > 1 for size in rhs[:-2]) < 2)
    table = options("BatchMatMul", asymmetricQuantizeInputs=is_asymmetric, **adjoints)
    c.op([c.input(lhs), weights], table, [c.new_kind(reach=8)])


@generates("AVERAGE_POOL_2D", "MAX_POOL_2D", "L2_POOL_2D")
def pool(c):
    sizes = {"filterHeight": c.int(1, 4), "filterWidth": c.int(1, 4)}
    c.op([c.input(image(c))], options("Pool2D", **sizes, **window(c, dilated=False)))


@generates("SOFTMAX")
def softmax(c):
    c.op([c.input(c.long_shape())], options("Softmax", beta=c.choice(1, 0.4)), [c.fixed_kind(0, 1)])


@generates("LOG_SOFTMAX")
def log_softmax(c):
    c.op([c.input(c.long_shape())], results=[c.fixed_kind(-16, 0)])


@generates("L2_NORMALIZATION")
def l2_normalization(c):
    c.op([c.input(c.shape())], options("L2Norm"), [c.fixed_kind(-1, 1)])


@generates("LOCAL_RESPONSE_NORMALIZATION")
def local_response_normalization(c):
    fields = {"radius": c.int(0, 3), "bias": 1.5, "alpha": 0.3, "beta": c.choice(0.5, 0.75)}
    c.op([c.input(image(c))], options("LocalResponseNormalization", **fields))


@generates("RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR")
def resize(c):
    fields = c.choice({}, {"alignCorners": True}, {"halfPixelCenters": True})
    table = options(c.name.title().replace("_", ""), **fields)
    c.op([c.input(image(c)), [c.int(1, 14), c.int(1, 14)]], table)


@generates("RFFT2D")
def rfft2d(c):
    c.op([c.input(c.shape(2)), [2 ** c.int(0, 3), 2 ** c.int(1, 3)]], results=["complex64"])


@generates("NON_MAX_SUPPRESSION_V4", "NON_MAX_SUPPRESSION_V5")
def non_max_suppression(c):
    inputs = [c.input([20, 4]), c.input([20]), np.int32(c.int(1, 20)), np.float32(0.3)]
    if c.name.endswith("4"):
        c.op([*inputs, np.float32(-1)], results=["int32", "int32"])
    else:
        sigma = np.float32(c.choice(0, 0.5))
        c.op([*inputs, np.float32(0.1), sigma], results=["int32", "float32", "int32"])
