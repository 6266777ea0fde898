"""Activations and arithmetic."""

import numpy as np

from ..oracle import F, Rejected


def activation(g, x):
    r = g.r
    kind = r.choice(
        [
            "Relu",
            "Relu",
            "Relu",
            "Clip",
            "Clip",
            "Tanh",
            "Sigmoid",
            "LeakyRelu",
            "PRelu",
            "HardSwish",
            "HardSigmoid",
            "Max",
            "Min",
        ]
    )
    if kind == "Clip":
        low, high = r.choice(
            [(0, 6), (-1, 1), (0, 1), (None, 0.5), (0, None), (-0.3, 0.7), (0.5, 2), (1, -1)]
        )
        return g.op(kind, x, low, high)
    if kind in ("Max", "Min"):
        return g.either(kind, x, g.const(r.choice([0, 6, 1, -1, 0.3]), F))
    if kind == "PRelu":
        if (y := g.op(kind, x, g.operand(x))).pairs != x.pairs:
            raise Rejected  # ONNX Runtime lets the slope widen x, but ONNX does not.
        return y
    return g.op(
        kind,
        x,
        **(
            {"alpha": r.choice([0.1, 0.5, 1.5, -0.5, 0.0])}
            if kind in ("LeakyRelu", "HardSigmoid")
            else {}
        ),
    )


def tail(g, x):
    """What follows a layer: scales, shifts, norms and activations."""
    for _ in range(g.r.choice([0, 0, 1, 2, 3])):
        style = g.r.randrange(6)
        if style < 2:
            x = activation(g, x)
        elif style == 2 and x.rank > 1 and x.dims[1]:
            c = x.dims[1]
            x = g.op(
                "BatchNormalization",
                x,
                g.weights(c),
                g.weights(c),
                g.weights(c),
                g.rng.uniform(0.3, 2, c),
            )
        else:
            x = g.either(g.r.choice(["Add", "Mul", "Sub", "Mul", "Add", "Div"]), x, g.operand(x))
    return x


def unary(g):
    x = g.pick()
    kind = g.r.choice(
        [
            "Abs",
            "Neg",
            "Exp",
            "Sin",
            "Cos",
            "Erf",
            "Softplus",
            "Softsign",
            "Elu",
            "Selu",
            "Celu",
            "Mish",
            "Gelu",
            "Floor",
            "Ceil",
            "Round",
            "Sign",
            "Atan",
            "Sinh",
            "Asinh",
            "Identity",
            "ThresholdedRelu",
            "Shrink",
            "Sqrt",
            "Log",
            "Reciprocal",
            "Pow",
            "Dropout",
        ]
    )
    if kind in ("Sqrt", "Log", "Reciprocal"):
        x = g.op("Add", g.op("Abs", x), 0.5)
    if kind == "Pow":
        power = g.r.choice([2, 3, 1, 0, 0.5, -1, -0.5, 1.5, 4, -2])
        return g.op(
            kind, x if power in (0, 1, 2, 3, 4) else g.op("Add", g.op("Abs", x), 0.5), power
        )
    return g.op(kind, x)


def affine(g):
    return tail(g, activation(g, g.pick()) if g.chance() else tail(g, g.pick()))


def binary(g):
    x = g.number()
    kind = g.r.choice(
        ["Add", "Add", "Add", "Sub", "Sub", "Mul", "Mul", "Div", "Max", "Min", "Mod", "Sum", "Mean"]
    )
    y = g.partner(x)
    if kind in ("Div", "Mod"):
        y = g.op("Add", g.op("Abs", y), g.const(1, x.dtype))
        if x.dtype.kind != "u" and g.chance(0.3):
            y = g.op("Neg", y)
        if min(np.abs(a.astype(float)).min(initial=1) for a in y.runs) == 0:
            raise Rejected
        return g.op(
            kind, x, y, **({"fmod": int(x.dtype == F or g.chance())} if kind == "Mod" else {})
        )
    if kind in ("Sum", "Mean", "Max", "Min") and g.chance():
        return g.op(kind, x, y, g.partner(x))
    y = g.either(kind, x, y)
    return activation(g, y) if y.dtype == F and g.chance(0.3) else y
