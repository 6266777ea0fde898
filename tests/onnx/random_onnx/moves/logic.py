"""Masks, integers, orderings and sizes."""

import numpy as np
from onnx import numpy_helper

from ..oracle import BOOL, F, Rejected


def comparison(g, x):
    kinds = ["Greater", "Less", "Equal", "GreaterOrEqual", "LessOrEqual"][
        : 3 if g.opset < 12 else 5
    ]
    return g.either(g.r.choice(kinds), x, g.partner(x))


def select(g):
    x = g.number()
    mask = comparison(g, x) if g.chance(0.7) else g.partner(x, BOOL)
    if g.chance(0.3):
        mask = g.op("Not", mask)
    if g.chance(0.3):
        mask = g.either(g.r.choice(["And", "Or", "Xor", "Equal"]), mask, g.partner(mask))
    if g.chance(0.25):
        return g.op("Mul", x, g.cast(mask, x.dtype))
    return g.op("Where", mask, *g.r.sample([x, g.partner(x)], 2))


def casts(g):
    x = g.any()
    for _ in range(g.r.choice([1, 1, 2, 3])):
        to = np.dtype(
            g.r.choice(
                [
                    "float32",
                    "float32",
                    "float32",
                    "int32",
                    "int32",
                    "int64",
                    "int64",
                    "bool",
                    "int8",
                    "uint8",
                    "int16",
                ]
            )
        )
        if x.dtype == F and to.kind in "iu":
            x = g.op("Mul", x, 3.7) if g.chance() else x
            if any(
                a.size and (a.min() < np.iinfo(to).min or a.max() > np.iinfo(to).max)
                for a in x.runs
            ):
                raise Rejected
        x = g.cast(x, to)
    return x


def integer(g):
    x = g.pick(lambda v: v.dtype.kind in "iu", None)
    kind = g.r.choice(
        [
            "Abs",
            "Neg",
            "Sign",
            "Clip",
            "BitwiseAnd",
            "BitwiseOr",
            "BitwiseXor",
            "BitwiseNot",
            "Pow",
            "OneHot",
            "Relu",
        ]
    )
    if kind == "Clip":
        return g.op(kind, x, g.const(1, x.dtype), g.const(5, x.dtype))
    if kind == "Pow":
        return g.op(kind, x, g.const(g.r.choice([0, 1, 2, 3]), x.dtype))
    if kind == "OneHot":
        return g.op(
            kind,
            x,
            g.ints(g.r.randint(1, 5)),
            g.r.choice([[0, 1], [-1, 2.5]]),
            axis=g.r.randint(-1, x.rank),
        )
    return g.op(kind, x, *[g.partner(x)] * (kind in ("BitwiseAnd", "BitwiseOr", "BitwiseXor")))


def cumulative(g):
    r, x = g.r, g.number(1)
    style, axis = r.randrange(6), g.axis(x)
    if style < 2:
        last = {"select_last_index": int(g.chance(0.3))} if g.opset > 11 else {}
        return g.op(r.choice(["ArgMax", "ArgMin"]), x, axis=axis, keepdims=int(g.chance()), **last)
    if style == 2 and x.least[axis]:
        return g.op(
            "TopK",
            x,
            g.ints([r.randint(1, x.least[axis])]),
            axis=axis,
            largest=int(g.chance()),
            results=2,
        )
    if style == 3:
        return g.op("Trilu", x, g.ints(r.randint(-2, 2)), upper=int(g.chance()))
    return g.op("CumSum", x, g.ints(axis), exclusive=int(g.chance(0.3)), reverse=int(g.chance(0.3)))


def blocks(g):
    x = g.pick(lambda v: v.rank == 4)
    if x.dims[1] and x.dims[1] % 4 == 0:
        return g.op("DepthToSpace", x, blocksize=2, mode=g.r.choice(["DCR", "CRD"]))
    return g.op("SpaceToDepth", x, blocksize=g.r.choice([2, 2, 3]))


def from_shape(g):
    x = g.number(1)
    axis, style = g.r.randrange(x.rank), g.r.randrange(4)
    size = g.op("Gather", g.op("Shape", x), g.ints(axis))
    if style == 0:
        y = g.op(
            "Range", *g.r.choice([(g.ints(0), size, g.ints(1)), (size, g.ints(0), g.ints(-1))])
        )
        y = g.op("Reshape", y, g.ints([-1] + [1] * (x.rank - axis - 1)))
    elif style == 1:
        y = g.op(
            "ConstantOfShape",
            g.op("Shape", x),
            value=numpy_helper.from_array(np.array([g.r.randrange(3)], F)),
        )
    else:
        y = g.op(
            g.r.choice(["Add", "Sub", "Mul", "Div", "Mod", "Max", "Min"]),
            size,
            g.ints(g.r.choice([2, 3, -2, 5])),
        )
    return g.either(g.r.choice(["Add", "Mul", "Sub"]), x, g.cast(y, x.dtype))
