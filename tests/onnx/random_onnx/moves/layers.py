"""Reductions, norms and matrix products."""

import math

from ..oracle import F, Rejected
from .elementwise import tail


def reduction(g):
    x = g.number(1)
    kind = g.r.choice(
        ["Sum", "Sum", "Mean", "Mean", "Max", "Min", "Prod", "L1", "L2", "SumSquare", "LogSumExp"][
            : 11 if x.dtype == F else 6
        ]
    )
    return g.reduce("Reduce" + kind, x, None if g.chance(0.08) else g.axes(x), g.chance(0.6))


def softmax(g):
    x = g.pick(lambda v: v.rank)
    return g.op(g.r.choice(["Softmax", "Softmax", "LogSoftmax", "Hardmax"]), x, axis=g.axis(x))


def normalisation(g):
    x = g.pick(lambda v: v.rank > 1 and v.dims[1])
    c, style, axis = x.dims[1], g.r.randrange(6), g.axis(x)
    if style == 0 and x.rank > 2:
        return tail(g, g.op("InstanceNormalization", x, g.weights(c), g.weights(c), epsilon=1e-2))
    if style == 1 and g.opset >= 21:
        groups = g.r.choice([d for d in range(1, c + 1) if c % d == 0])
        return g.op(
            "GroupNormalization", x, g.weights(c), g.weights(c), num_groups=groups, epsilon=1e-2
        )
    if style == 2 and x.rank == 4:
        return g.op("LRN", x, size=g.r.choice([1, 3, 5]), alpha=0.3, beta=0.6, bias=1.5)
    if style == 3 or g.opset < 17 or None in x.dims[axis:]:
        return g.op("LpNormalization", x, axis=axis, p=g.r.choice([1, 2]))
    bias = g.weights(*x.dims[axis:]) if g.chance() else None
    return g.op("LayerNormalization", x, g.weights(*x.dims[axis:]), bias, axis=axis, epsilon=1e-2)


def spelled_out(g):
    """Functions that an optimiser recognises, and near misses of them."""
    r, x = g.r, g.pick(lambda v: v.rank)
    axes, style = g.axes(x) if g.chance() else [-1], r.randrange(8)

    def near(number):
        return g.const(number * (r.choice([-1, 1.05, 2]) if g.chance(0.12) else 1), F)

    def over(kind, y):
        return g.reduce(kind, y, g.axes(x) if g.chance(0.12) else axes, not g.chance(0.12))

    def same():
        return g.partner(x) if g.chance(0.1) else x

    if style == 0:
        y = g.either("Add", g.op("Erf", g.op("Div", x, near(2**0.5))), near(1))
        return g.either("Mul", g.either("Mul", same(), y), near(0.5))
    if style == 1:
        y = g.op("Clip", g.either("Add", x, near(3)), 0, near(6))
        return g.op("Div", g.either("Mul", same(), y), near(6))
    if style == 2:
        y = g.either("Mul", same(), g.operand(x) if g.chance(0.3) else near(r.choice([0.2, 1.5])))
        if g.chance():
            return g.either(r.choice(["Max", "Max", "Min"]), x, y)
        return g.op(
            "Where",
            g.op(r.choice(["Greater", "Less"]), x, r.choice([0, 0, 0.1])),
            *r.sample([x, y], 2),
        )
    if style == 3:
        y = g.op("Exp", g.op("Sub", x, over("ReduceMax", same())) if g.chance() else x)
        return g.op("Div", y, over("ReduceSum", y))
    if style == 4:
        y = g.either(
            r.choice(["Max", "Add"]),
            over("ReduceSum", g.op("Mul", x, x)),
            near(r.choice([1e-12, 1e-6, 0.1])),
        )
        return g.op("Div", same(), g.op("Sqrt", y))
    if style == 5:
        return g.op("Div", over("ReduceSum", x), near(math.prod(x.shape[a] for a in axes)))
    if style == 6:
        y = g.op("Sub", x, over("ReduceMean", same()))
        return tail(
            g,
            g.op("Div", y, g.op("Sqrt", g.op("Add", over("ReduceMean", g.op("Pow", y, 2)), 1e-2))),
        )
    return g.either("Mul", same(), g.op("Sigmoid", x))


def matmul(g):
    r, x = g.r, g.pick(lambda v: v.rank)
    style, m, k = r.randrange(8), r.choice(g.widths), x.dims[-1]
    if style == 0 and x.rank > 1:
        y = g.op(
            "Transpose",
            g.partner(x) if g.chance(0.3) else x,
            perm=[*range(x.rank - 2), x.rank - 1, x.rank - 2],
        )
        return g.op("Mul", g.either("MatMul", x, y), 0.25)
    if style == 1:
        return g.op(
            "MatMul", x, g.pick(lambda v: v.rank and v.pairs[-min(2, v.rank)] == x.pairs[-1])
        )
    if style == 2 and x.rank > 1 and x.dims[-2]:
        return tail(g, g.op("MatMul", g.weights(m, x.dims[-2], fan=x.dims[-2]), x))
    if style == 3 and x.rank < 5 and g.opset > 11:
        left = "abcd"[: x.rank]
        right = (
            r.sample([c for c, d in zip(left, x.dims, strict=False) if d] + ["z"], 1)
            + ["y"] * g.chance()
        )
        w = g.weights(*[x.dims[left.index(c)] if c in left else r.choice([2, m]) for c in right])
        letters = sorted({*left, *right})
        result = "".join(r.sample(letters, r.randint(max(len(letters) - 2, 1), len(letters))))
        return g.op("Einsum", x, w, equation=f"{left},{''.join(right)}->{result}")
    if style in (4, 5):
        x = g.op("Flatten", x, axis=min(1, x.rank - 1)) if x.rank != 2 else x
        ta, tb = int(g.chance(0.2)), int(g.chance())
        if not (k := x.dims[1 - ta]):
            raise Rejected
        w, bias = (
            g.weights(*((m, k) if tb else (k, m)), fan=k),
            g.weights(*r.choice([(m,), (1, m), (), (1,)])),
        )
        scales = {"alpha": r.choice([1.0, 1.0, -0.5]), "beta": r.choice([1.0, 1.0, 2.0])}
        return tail(
            g, g.op("Gemm", x, w, bias if g.chance(0.7) else None, transA=ta, transB=tb, **scales)
        )
    if not k:
        raise Rejected
    batch = [r.choice([d or 1, 1]) for d in x.dims[:-2]] if g.chance(0.25) else []
    w = g.weights(k, fan=k) if g.chance(0.1) else g.weights(*batch, k, m, fan=k)
    return [
        tail(g, g.op("MatMul", y, w)) for y in [x] + [g.op("Sin", x) for _ in range(g.chance(0.15))]
    ]
