"""Convolutions, pools and resizing."""

import math

import numpy as np

from ..oracle import F, Rejected
from .elementwise import tail


def window(g, n, dilate=True):
    r = g.r
    kernel = (
        [r.choice([1, 2, 3, 3, 4]) for _ in range(n)] if g.chance() else [r.choice([1, 2, 3])] * n
    )
    a = {"kernel_shape": kernel, "strides": [r.choice([1, 1, 1, 2, 2, 3]) for _ in range(n)]}
    if g.chance(0.25):
        a["auto_pad"] = r.choice(["SAME_UPPER", "SAME_LOWER", "VALID"])
        # ONNX Runtime turns the negative padding of such a window into a crop.
        a["strides"] = [min(s, k) for s, k in zip(a["strides"], kernel, strict=False)]
        return a
    if g.chance(0.7):
        a["pads"] = (
            [r.randrange(k) for k in kernel * 2] if g.chance() else [k // 2 for k in kernel * 2]
        )
    if dilate and g.chance(0.25):
        a["dilations"] = [r.choice([1, 2, 3]) for _ in range(n)]
    return a


def image(g):
    x = g.pick(lambda v: 3 <= v.rank <= 5 and v.dims[1])
    if g.chance(0.2):
        n = x.rank - 2
        pads = (
            [0, 0]
            + [g.r.randint(0, 2) for _ in range(n)]
            + [0, 0]
            + [g.r.randint(0, 2) for _ in range(n)]
        )
        x = g.op("Pad", x, g.ints(pads), g.r.choice([None, None, 0.0, -1.0]))
    return tail(g, x) if g.chance(0.2) else x


def conv(g):
    x = image(g)
    if not 3 <= x.rank <= 5 or not x.dims[1]:
        raise Rejected
    c, a = x.dims[1], window(g, x.rank - 2)
    groups = g.r.choice([1, 1, c, g.r.choice([d for d in range(1, c + 1) if c % d == 0])])
    each = g.r.choice(g.widths if groups == 1 else [1, 1, 2, 3])
    fan = c // groups * math.prod(a["kernel_shape"])
    bias = g.weights(each * groups) if g.chance(0.6) else None
    if g.chance(0.25):
        if "auto_pad" not in a and g.chance():
            a["output_padding"] = [g.r.randrange(s) for s in a["strides"]]
        kind, w = "ConvTranspose", g.weights(c, each, *a["kernel_shape"], fan=fan)
    else:
        kind, w = "Conv", g.weights(each * groups, c // groups, *a["kernel_shape"], fan=fan)
    if g.chance(0.08):
        w = g.op("Mul", w, g.op("Cos", g.reduce("ReduceMean", x, None, 0)))
    ys = [tail(g, g.op(kind, x, w, bias, group=groups, **a))]
    if g.chance(0.1):
        ys.append(tail(g, g.op(kind, g.op("Tanh", x), w, bias, group=groups, **a)))
    return ys


def pool(g):
    x = image(g)
    if not 3 <= x.rank <= 5:
        raise Rejected
    kind = g.r.choice(
        [
            "MaxPool",
            "MaxPool",
            "AveragePool",
            "AveragePool",
            "GlobalAveragePool",
            "GlobalMaxPool",
            "LpPool",
        ]
    )
    if kind.startswith("Global"):
        return tail(g, g.op(kind, x))
    a = window(g, x.rank - 2, kind == "MaxPool" or g.opset >= 19)
    if kind == "AveragePool":
        a["count_include_pad"] = int(g.chance())
    if g.chance(0.3) and "auto_pad" not in a:
        a["ceil_mode"] = 1
        if g.opset < 19 and a.get("count_include_pad"):
            a["count_include_pad"] = 0  # ONNX Runtime also counts what lies beyond the padding.
    n = x.rank - 2
    pads, dilations = a.get("pads", [0] * 2 * n), a.get("dilations", [1] * n)
    for i, k in enumerate(a["kernel_shape"]):
        if (
            "SAME" not in a.get("auto_pad", "")
            and (k - 1) * dilations[i] >= x.least[2 + i] + pads[i] + pads[n + i]
        ):
            raise Rejected
    return tail(g, g.op(kind, x, **a))


def resize(g):
    r, x = g.r, g.pick(lambda v: 3 <= v.rank <= 5)
    a = {"mode": r.choice(["nearest", "nearest", "linear", "linear", "cubic"])}
    a["coordinate_transformation_mode"] = r.choice(
        ["half_pixel", "asymmetric", "align_corners", "pytorch_half_pixel"]
    )
    if a["mode"] == "nearest":
        a["nearest_mode"] = r.choice(["floor", "ceil", "round_prefer_floor", "round_prefer_ceil"])
    nothing = g.const(np.zeros(0), F) if g.opset < 13 else None
    if g.chance():
        scales = [1, 1] + [r.choice([1, 2, 2, 3, 0.5, 1.5, 0.75]) for _ in x.dims[2:]]
        return g.op("Resize", x, nothing, scales, **a)
    sizes = g.ints([r.randint(1, 9) for _ in x.dims[2:]])
    front = g.op("Slice", g.op("Shape", x), g.ints([0]), g.ints([2]))
    return g.op("Resize", x, nothing, nothing, g.op("Concat", front, sizes, axis=0), **a)
