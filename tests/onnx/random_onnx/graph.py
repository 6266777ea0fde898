"""A graph grows one node at a time.

Each node is run at once, on two calls (two sizes, where the graph is dynamic) and on copies of them
with rounding noise after every arithmetic op. A node that is invalid, not finite, or moved by the
noise is not added.
"""

import math
import random

import numpy as np
import onnx
from onnx import helper

from .moves import MOVES, unary
from .oracle import (
    BOOL,
    I32,
    I64,
    F,
    Rejected,
    Step,
    Value,
    make_model,
    mismatch,
    session_of,
    shake,
    slice_back,
)

MAX_ELEMENTS = 6000
NOT_ON_MICRO = set(
    ["TopK", "ReduceProd", "Atan", "ScatterElements", "ScatterND", "ArgMax", "ArgMin"]
)


class Graph:
    def __init__(self, seed, runtime="xnnpack", quantized=False):
        self.r, self.rng = random.Random(seed), np.random.default_rng(seed)
        r = self.r
        self.opset = r.choice([11, 13, 13, 17, 17, 18, 19, 20, 21, 22])
        self.steps, self.pool, self.inputs, self.count, self.depth = [], [], [], 0, 0
        self.quantized = quantized
        self.widths = [1, 4, 16, 33, 48, 64] if quantized else [1, 2, 3, 4, 4, 6, 8]
        self.moves = [
            m for m, weight in MOVES.items() for _ in range(weight * r.choice([0, 1, 1, 1, 4]))
        ]
        dynamic = r.random() < 0.45 and runtime not in ("micro", "gpu") and not quantized
        self.avoided = NOT_ON_MICRO if runtime == "micro" and seed % 4 else ()
        batch = r.choice([(1, 3), (2, 3), (2, 1), (4, 2)]) if dynamic and r.random() < 0.7 else None
        length = (
            r.choice([(5, 8), (6, 4), (4, 7), (7, 9)])
            if dynamic and (not batch or r.random() < 0.5)
            else None
        )
        square = r.choice([2, 3, 4]) if r.random() < 0.25 and not quantized else None
        for _ in range(r.choice([1, 1, 2, 3])):
            rank = r.choice([1, 2, 2, 3, 3, 3, 4, 4, 4, 4, 4, 5, 6][quantized:])
            sizes = [
                square or r.choice([1, 2, 3, 4, 5, 6, 7, 8][: 4 if rank > 4 else 8])
                for _ in range(rank)
            ]
            if rank > 2 and not square:
                sizes[0] = r.choice([1, 1, 2])
            if quantized:
                sizes[1 if rank > 3 else -1] = r.choice([8, 16, 32, 33])
            pairs = [(s, s) for s in sizes]
            if batch:
                pairs[0] = batch
            if length and rank > 1:
                pairs[r.randrange(1, rank)] = length
            dtype = r.choice([F, F, F, I32, I64, BOOL]) if self.inputs and not quantized else F
            self.pool.append(self.input(pairs, dtype))
        wanted = r.randint(5, 30)
        self.grow(wanted)
        read = {v.name for step in self.steps for v in step.reads}
        made = [v for step in self.steps for v in step.results]
        sinks = [v for v in made if v.name not in read]
        self.outputs = sinks[-6:] + [v for v in made if v.name in read and r.random() < 0.08]

    def grow(self, wanted):
        for _ in range(wanted * 5):
            if len(self.steps) >= wanted:
                break
            marks = len(self.steps), len(self.pool)
            try:
                result = self.r.choice(self.moves or [unary])(self)
                made = [v for step in self.steps[marks[0] :] for v in step.results]
                self.pool += [v for v in made if self.r.random() < 0.25 and v.runs[0].size > 4]
                self.pool += result if isinstance(result, list) else [result]
            except Rejected:
                del self.steps[marks[0] :], self.pool[marks[1] :]

    def name(self, prefix):
        self.count += 1
        return f"{prefix}{self.count}"

    def data(self, shape, dtype=F):
        if dtype == BOOL:
            return np.asarray(self.rng.random(shape) < 0.5)
        if dtype.kind in "iu":
            return np.asarray(self.rng.integers(-9 * (dtype.kind == "i"), 10, shape), dtype)
        return np.asarray(self.rng.normal(size=shape), dtype)

    def input(self, pairs, dtype):
        runs = [self.data([p[i] for p in pairs], dtype) for i in (0, 1)]
        self.inputs.append(Value(self.name("x"), runs + [shake(self.rng, "", a) for a in runs]))
        return self.inputs[-1]

    def const(self, array, dtype=None):
        return Value(self.name("c"), [np.asarray(array, dtype)] * 4, True)

    def ints(self, numbers):
        return self.const(numbers, I64)

    def weights(self, *shape, fan=1):
        return self.const(self.data(shape) / math.sqrt(max(fan, 1)), F)

    def pick(self, test=lambda v: True, dtype=F):
        found = [v for v in self.pool if (dtype is None or v.dtype == dtype) and test(v)]
        if not found:
            raise Rejected
        return found[-1] if self.r.random() < 0.6 else self.r.choice(found)

    def any(self, rank=0):
        return self.pick(lambda v: v.rank >= rank, None)

    def number(self, rank=0):
        return self.pick(lambda v: v.rank >= rank and v.dtype != BOOL, None)

    def axis(self, x):
        return self.r.randrange(-x.rank, x.rank)

    def axes(self, x):
        chosen = self.r.sample(range(x.rank), self.r.choice([1, 1, self.r.randint(1, x.rank)]))
        return [a - x.rank * self.chance(0.3) for a in chosen]

    def chance(self, p=0.5):
        return self.r.random() < p

    def operand(self, x, dtype=None):
        """Returns a constant that broadcasts with x."""
        r, dtype = self.r, dtype or x.dtype
        style = r.randrange(5) if x.rank else 0
        keep = r.choice([min(1, x.rank - 1), x.rank - 1, r.randrange(max(x.rank, 1))])
        if style == 0:
            special = (
                r.choice([0, 1, -1, 2, 0.5, 3, 6, -0.25])
                if dtype == F
                else r.choice([0, 1, 2, 3, 7])
            )
            return self.const(
                np.full([1] * r.choice([0, 0, 1, x.rank, x.rank + 1]), special), dtype
            )
        shape = [
            (d or 1) if (i == keep if style < 4 else self.chance()) else 1
            for i, d in enumerate(x.dims)
        ]
        if self.chance(0.15):
            shape = [
                r.choice([2, 3]) if d == 1 and self.chance() else s
                for d, s in zip(x.dims, shape, strict=False)
            ]
        while shape and shape[0] == 1 and self.chance(0.7):
            shape.pop(0)
        return self.const(self.data(shape, dtype))

    def partner(self, x, dtype=None):
        def fits(v):
            return all(
                p == q or (1, 1) in (p, q)
                for p, q in zip(v.pairs[::-1], x.pairs[::-1], strict=False)
            )

        found = [
            v
            for v in self.pool
            if v.dtype == (dtype or x.dtype) and fits(v) and (v is not x or self.chance(0.2))
        ]
        return self.r.choice(found) if found and self.chance(0.6) else self.operand(x, dtype)

    def op(self, kind, *operands, results=1, captured=(), **attributes):
        operands = [o if o is None or isinstance(o, Value) else self.const(o, F) for o in operands]
        while operands and operands[-1] is None:
            operands.pop()
        if self.avoided and (
            kind in self.avoided
            or attributes.get("to")
            in (onnx.TensorProto.INT64, onnx.TensorProto.UINT8, onnx.TensorProto.BOOL)
            or len(attributes.get("kernel_shape", ())) == 3
        ):
            raise Rejected
        names = [self.name("t") for _ in range(results)]
        node = helper.make_node(kind, [o.name if o else "" for o in operands], names, **attributes)
        reads = list({v.name: v for v in [*operands, *captured] if v}.values())
        fed = [v for v in reads if not v.constant]
        # ONNX Runtime divides by zero there.
        if kind == "TopK" and any(run.size == 0 for v in fed for run in v.runs):
            raise Rejected
        outputs = [helper.make_empty_tensor_value_info(n) for n in names]
        model = make_model(
            self.opset,
            [node],
            [v.info(False) for v in fed],
            outputs,
            [v for v in reads if v.constant],
        )
        try:
            session = session_of(model)
            runs = [session.run(None, {v.name: v.runs[i] for v in fed}) for i in range(4)]
        except Exception as error:
            raise Rejected from error
        values = []
        for name, arrays in zip(names, zip(*runs, strict=False), strict=False):
            for clean, noisy in zip(arrays, arrays[2:], strict=False):
                empty = clean.size == 0 and (
                    self.quantized or kind not in ("Slice", "Concat", "NonZero")
                )
                if empty or clean.size > MAX_ELEMENTS * (1 + 2 * self.quantized) or clean.ndim > 6:
                    raise Rejected
                if not np.abs(clean.astype(float)).max(initial=0) < 1e4 or mismatch(
                    noisy, clean, 0.2
                ):
                    raise Rejected
            if arrays[0].ndim != arrays[1].ndim:
                raise Rejected
            values.append(
                Value(name, [*arrays[:2], *(shake(self.rng, kind, a) for a in arrays[2:])])
            )
        self.steps.append(Step(node, reads, values, session))
        return values[0] if results == 1 else values

    def with_axes(self, kind, x, axes, since=13, **attributes):
        if axes is None:
            return self.op(kind, x, **attributes)
        if self.opset >= since:
            return self.op(kind, x, self.ints(axes), **attributes)
        return self.op(kind, x, axes=axes, **attributes)

    def reduce(self, kind, x, axes, keep=1):
        if kind == "ReduceMean" and 0 in x.least:
            raise Rejected  # ONNX leaves it undefined.
        return self.with_axes(kind, x, axes, 13 if kind == "ReduceSum" else 18, keepdims=int(keep))

    def cast(self, x, dtype):
        return self.op("Cast", x, to=helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))

    def size(self, x, axis):
        return self.op("Gather", self.op("Shape", x), self.ints([axis]))

    def either(self, kind, a, b):
        return self.op(kind, *((a, b) if self.chance(0.7) else (b, a)))

    def inner(self, extra, count):
        """Grows a subgraph that sees all values so far. Returns its steps and their results."""
        saved = self.steps, self.pool
        self.steps, self.pool, self.depth = [], self.pool + extra, self.depth + 1
        self.grow(count)
        steps = self.steps
        (self.steps, self.pool), self.depth = saved, self.depth - 1
        return steps, [v for step in steps for v in step.results]

    def subgraph(self, steps, inputs, results):
        steps, free = slice_back(steps, results)
        outputs = [Value(self.name("r"), v.runs) for v in results]
        nodes = [s.node for s in steps] + [
            helper.make_node("Identity", [v.name], [o.name])
            for v, o in zip(results, outputs, strict=False)
        ]
        constants = [v.tensor() for v in free if v.constant]
        graph = helper.make_graph(
            nodes, self.name("g"), inputs, [o.info(False) for o in outputs], constants
        )
        return graph, [v for v in free if not v.constant and v.name not in {i.name for i in inputs}]
