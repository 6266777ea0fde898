"""Ops that move elements."""

import math

import numpy as np

from ..oracle import BOOL, I32, I64, Rejected
from .elementwise import affine, binary
from .layers import reduction, softmax
from .logic import cumulative, select


def pad(g):
    x = g.number(1)
    for _ in range(g.r.choice([1, 1, 2])):
        mode = g.r.choice(["constant"] * 3 + ["reflect", "edge", "wrap"][: 2 + (g.opset >= 19)])
        pads = [
            g.r.choice([0, 0, 0, 1, 2, -1 if mode == "constant" and d > 2 else 0])
            for d in x.least * 2
        ]
        if mode != "constant":
            pads = [min(p, max(d - 1, 0)) for p, d in zip(pads, x.least * 2, strict=False)]
        fill = (
            g.const(g.r.choice([0, 1, 3]), x.dtype) if mode == "constant" and g.chance() else None
        )
        x = g.op("Pad", x, g.ints(pads), fill, mode=mode)
    return x


def transpose(g):
    x = g.any(2)
    order = g.r.sample(range(x.rank), x.rank)
    if g.chance(0.4):
        order = g.r.choice([[0, *range(2, x.rank), 1], [0, x.rank - 1, *range(1, x.rank - 1)]])
    y = g.op("Transpose", x, perm=order)
    if g.chance():
        return y
    for _ in range(g.r.randint(1, 3)):
        g.pool.append(y)
        y = g.r.choice(
            [
                binary,
                affine,
                pad,
                slicing,
                concat,
                reduction,
                softmax,
                gather,
                tile,
                split,
                cumulative,
                select,
            ]
        )(g)
        y = y[-1] if isinstance(y, list) else y
    return g.op("Transpose", y, perm=np.argsort(order).tolist()) if y.rank == x.rank else y


def reshape(g):
    r, x = g.r, g.any(1)
    style, i = r.randrange(7), r.randrange(x.rank)
    if style == 0:
        return g.op("Flatten", x, axis=r.randint(-x.rank, x.rank))
    if style == 1:
        n = r.randint(1, 2)
        return g.with_axes(
            "Unsqueeze",
            x,
            [a - (x.rank + n) * g.chance(0.3) for a in r.sample(range(x.rank + n), n)],
        )
    if style == 2 and 1 in x.dims:
        ones = [a for a, d in enumerate(x.dims) if d == 1]
        return g.with_axes("Squeeze", x, r.sample(ones, r.randint(1, len(ones))))
    j = r.randint(i + 1, x.rank)
    middle = [-1]
    if None not in x.dims[i:j]:
        middle, rest = [], math.prod(x.dims[i:j])
        for _ in range(r.randint(0, 2)):
            middle.append(r.choice([d for d in range(1, max(rest, 1) + 1) if rest % d == 0]))
            rest //= middle[-1]
        middle.insert(r.randint(0, len(middle)), -1 if g.chance(0.3) else rest)
    if None not in x.dims[j:] and g.chance(0.7):
        return g.op(
            "Reshape",
            x,
            g.ints([0 if not d or g.chance(0.2) else d for d in x.dims[:i]] + middle + x.dims[j:]),
        )
    parts = [
        [g.ints([x.dims[a]]) if x.dims[a] else g.size(x, a) for a in span]
        for span in (range(i), range(j, x.rank))
    ]
    parts = parts[0] + [g.ints(middle)] + parts[1]
    if g.chance(0.2):
        r.shuffle(parts)
    return g.op("Reshape", x, g.op("Concat", *parts, axis=0))


def slicing(g):
    r, x = g.r, g.any(1)
    for _ in range(r.choice([1, 1, 2])):
        axes, rows = g.axes(x), []
        for a in axes:
            n, step = x.least[a], r.choice([1, 1, 1, 1, 2, 3, -1, -1, -2])
            first = r.randrange(max(n, 1))
            last = r.randint(first + (not g.chance(0.04)), max(n, 1))
            start, end = (
                r.choice([first, first - n, 0]),
                r.choice([last, last - n or 2**63 - 1, 2**31 - 1, 99]),
            )
            if step < 0:
                start, end = (
                    r.choice([last - 1, -1, 99]),
                    r.choice([first - n - 1, -(2**63) + 1, -99]),
                )
            rows.append((start, end, step))
        starts, ends, steps = map(g.ints, zip(*rows, strict=False))
        if len(axes) == 1 and rows[0][2] > 0 and g.chance(0.2):
            ends = g.op(r.choice(["Sub", "Div"]), g.size(x, axes[0]), g.ints([r.choice([1, 2])]))
        x = g.op("Slice", x, starts, ends, g.ints(axes), steps)
    return x


def gather(g):
    r, x = g.r, g.any(1)
    axis, style = g.axis(x), r.randrange(8)
    n = x.least[axis]
    if 0 in x.least:
        raise Rejected
    if style == 0:
        shape = [
            r.randint(1, 3) if a == axis % x.rank else r.choice([d, r.randint(1, d)])
            for a, d in enumerate(x.least)
        ]
        return g.op("GatherElements", x, g.ints(g.rng.integers(-n, n, shape)), axis=axis)
    if style == 1:
        rows = [
            [r.randrange(-d, d) for d in x.least[: axis % x.rank + 1]]
            for _ in range(r.randint(1, 3))
        ]
        return g.op("GatherND", x, g.ints(rows))
    if style == 2:
        index = g.pick(lambda v: v.dtype in (I32, I64), None)
        return g.op(
            "Gather",
            x,
            g.op("Mod", index, g.const(n, index.dtype), fmod=int(g.chance())),
            axis=axis,
        )
    if style == 3 and x.dtype != BOOL:
        k = r.randint(1, n)
        more = (
            {"reduction": r.choice(["add", "mul", "max", "min", "none"])} if g.opset >= 18 else {}
        )
        if g.chance():
            order = np.argsort(g.rng.random(x.least), axis).take(range(k), axis)
            return g.op(
                "ScatterElements",
                x,
                g.ints(order),
                g.const(g.data(order.shape, x.dtype)),
                axis=axis,
                **more,
            )
        rows = r.sample(range(x.least[0]), r.randint(1, x.least[0]))
        return g.op(
            "ScatterND",
            x,
            g.ints([[i] for i in rows]),
            g.op("Gather", x, g.ints(rows[::-1])),
            **more,
        )
    index = r.choice(
        [
            g.rng.integers(-n, n, r.choice([(), (), (1,), (3,), (2, 2)])),
            np.arange(r.randrange(n), n),
        ]
    )
    return g.op("Gather", x, g.const(index, r.choice([I32, I64])), axis=axis)


def concat(g):
    x = g.any(1)
    axis = g.axis(x)
    a = axis % x.rank
    rest = x.pairs[:a] + x.pairs[a + 1 :]
    found = [
        v
        for v in g.pool
        if v.dtype == x.dtype and v.rank == x.rank and v.pairs[:a] + v.pairs[a + 1 :] == rest
    ]
    if all(p == q for p, q in rest):
        found.append(g.const(g.data([*x.shape[:a], g.r.randint(1, 3), *x.shape[a + 1 :]], x.dtype)))
    parts = [x, *g.r.choices(found, k=g.r.choice([0, 1, 1, 1, 2, 3, 11]))]
    g.r.shuffle(parts)
    return g.op("Concat", *parts, axis=axis)


def split(g):
    x = g.any(1)
    axis = g.axis(x)
    n = x.dims[axis]
    if not n or n < 2:
        raise Rejected
    cuts = [0, *sorted(g.r.sample(range(1, n), min(n - 1, g.r.randint(1, 3)))), n]
    sizes = np.diff(cuts).tolist()
    if g.opset >= 18 and g.chance(0.3):
        parts = g.op("Split", x, axis=axis, results=len(sizes), num_outputs=len(sizes))
    elif g.opset >= 13:
        parts = g.op("Split", x, g.ints(sizes), axis=axis, results=len(sizes))
    else:
        parts = g.op("Split", x, axis=axis, results=len(sizes), split=sizes)
    if g.chance(0.3):
        return g.op(
            "Concat",
            *(parts if g.chance() else parts[::-1]),
            axis=axis if g.chance(0.7) else g.axis(x),
        )
    return parts


def tile(g):
    r, x = g.r, g.any()
    style = r.randrange(4)
    if style == 0 and x.rank:
        return g.op("Tile", x, g.ints([r.choice([1, 1, 2, 3]) for _ in x.dims]))
    if style == 1:
        return g.op("Expand", x, g.op("Shape", g.partner(x)))
    if style == 2 and x.rank == 4 and None not in x.dims:
        i, (p, q) = r.choice([1, 2]), r.choices([1, 2, 3], k=2)
        d = x.dims
        y = g.op("Reshape", x, g.ints([*d[: i + 1], 1, d[i + 1], 1, *d[i + 2 :]]))
        y = g.op("Tile", y, g.ints([*[1] * (i + 1), p, 1, q, *[1] * (2 - i)]))
        return g.op("Reshape", y, g.ints([*d[:i], d[i] * p, d[i + 1] * q, *d[i + 2 :]]))
    return g.op(
        "Expand",
        x,
        g.ints([2] * g.chance(0.3) + [r.choice([1, 2, 3]) if d == 1 else 1 for d in x.dims]),
    )
