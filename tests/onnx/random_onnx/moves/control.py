"""Recurrent layers, branches and loops."""

import numpy as np

from ..oracle import F, Rejected, Value


def recurrent(g):
    x = g.pick(lambda v: v.rank == 3 and v.dims[2] and 0 not in v.least)
    kind, gates = g.r.choice([("LSTM", 4), ("GRU", 3), ("RNN", 1)])
    h, direction = g.r.choice(g.widths[:4]), g.r.choice(["forward", "reverse", "bidirectional"])
    n, k = 1 + (direction == "bidirectional"), x.dims[2]
    more = {"linear_before_reset": int(g.chance())} if kind == "GRU" else {}
    weights = (
        g.weights(n, gates * h, k, fan=k),
        g.weights(n, gates * h, h, fan=h),
        g.weights(n, 2 * gates * h),
    )
    return g.op(kind, x, *weights, hidden_size=h, direction=direction, results=2, **more)


def branch(g):
    if g.depth > 1:
        raise Rejected
    x = g.pick()
    test = g.op(
        "Greater",
        g.reduce("ReduceMean", x, None, 0),
        float(np.mean([a.mean() if a.size else 0 for a in x.runs])) + 0.01,
    )
    (first, made), (second, others) = g.inner([], g.r.randint(1, 4)), g.inner([], g.r.randint(0, 3))
    if not made:
        raise Rejected
    results = [made[-1], *g.r.sample(made + g.pool, g.r.randint(0, 1))]
    alike = [
        [v for v in g.pool + others if v.dtype == y.dtype and v.pairs == y.pairs] for y in results
    ]
    if not all(alike):
        raise Rejected
    (yes, reads), (no, more) = (
        g.subgraph(first, [], results),
        g.subgraph(second, [], [a[-1] for a in alike]),
    )
    return g.op(
        "If", test, then_branch=yes, else_branch=no, captured=reads + more, results=len(results)
    )


def loop(g):
    if g.depth > 1:
        raise Rejected
    starts = [g.number() for _ in range(g.r.choice([1, 1, 2, 3]))]
    index, going = Value(g.name("i"), [np.array(0)] * 4), Value(g.name("b"), [np.array(True)] * 4)
    carried = [Value(g.name("s"), v.runs) for v in starts]
    steps, made = g.inner([index, *carried], g.r.randint(1, 5))
    # A divisor or an index that is safe in the first step need not be so in later ones.
    if any(s.node.op_type in ("Div", "Mod") and s.results[0].dtype != F for s in steps):
        raise Rejected
    nexts = [
        [v for v in carried + made if v.dtype == c.dtype and v.pairs == c.pairs] for c in carried
    ]
    results = [n[-1] if g.chance(0.7) else g.r.choice(n) for n in nexts] + made[-1:] * g.chance(0.4)
    body, reads = g.subgraph(
        steps, [index.info(), going.info()] + [c.info(False) for c in carried], [going, *results]
    )
    trips = (
        g.ints(g.r.randint(1, 3))
        if g.chance(0.7)
        else g.op("Gather", g.op("Shape", g.any(1)), g.ints(0))
    )
    return g.op(
        "Loop", trips, g.const(True), *starts, body=body, captured=reads, results=len(results)
    )
