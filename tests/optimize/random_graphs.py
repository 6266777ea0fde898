"""Random graphs, rich in what the optimiser looks for and in near misses of it."""

import math

import numpy as np
from optimize.nets import DYNAMIC, RELU, RELU6, SAME, VALID, concat, is_dynamic, pack

MOST_ELEMENTS = 4000


class Generator:
    """Each `step_*` method extends a value, or gives None where it does not apply."""

    length = 14

    def __init__(self, net):
        self.net, self.rng, self.values = net, net.rng, []

    def pick(self, choices):
        return choices[self.rng.integers(len(choices))] if len(choices) else None

    def chance(self, probability=0.5):
        return self.rng.random() < probability

    def static_axis(self, x, wanted=lambda size: True):
        return self.pick([i for i, n in enumerate(x.shape) if not is_dynamic(n) and wanted(n)])

    def partner(self, wanted):
        return self.pick([value for value in self.values if wanted(value)])

    def coefficients(self, x):
        """Mostly along one axis, at times along several or with a rank that grows the result."""
        shape = [1] * x.rank
        for _ in range(self.pick([0, 1, 1, 1, 2])):
            axis = x.rank - 1 if self.chance(0.6) else self.rng.integers(x.rank)
            shape[axis] = 1 if is_dynamic(x.shape[axis]) else x.shape[axis]
        while shape and shape[0] == 1 and self.chance(0.7):
            shape.pop(0)
        if len(shape) == x.rank < 4 and self.chance(0.1):
            shape.insert(0, self.pick([1, 2]))
        if self.chance(0.2):
            return np.full(shape, self.pick([0, 1, -1, 2]))
        return self.rng.choice(
            [-2, -0.75, 0, 0.5, 1.25, 3], shape, p=[0.19, 0.19, 0.05] + [0.19] * 3
        )

    def step_affine(self, x):
        name = self.pick(["ADD", "ADD", "MUL", "MUL", "SUB", "DIV"])
        values = self.coefficients(x)
        if name == "DIV":
            return x / np.where(values == 0, 2, values)
        operands = [x, self.net.constant(values)][:: self.pick([1, 1, -1])]
        return operands[0].binary(name, operands[1], self.pick([0, 0, 0, 0, RELU, RELU6]))

    def step_unary(self, x):
        if self.chance(0.3):
            return x.clamp(*self.pick([(0, 6), (-1, 1), (0, 1), (1, -1), (-2, 0), (0, math.inf)]))
        return x.op(self.pick(["RELU", "RELU", "RELU6", "RELU_N1_TO_1", "NEG", "TANH", "ABS"]))

    def step_binary(self, x):
        def fits(y):
            pairs = zip(x.shape[::-1], y.shape[::-1], strict=False)
            return y is not x and all(a == b or 1 in (a, b) for a, b in pairs)

        y = self.partner(fits)
        name = self.pick(["ADD", "ADD", "SUB", "MAXIMUM", "MUL"])
        return y and x.binary(name, y.tanh() if name == "MUL" else y)

    def step_transpose(self, x):
        return x.transpose(*self.rng.permutation(x.rank).tolist())

    def step_reshape(self, x):
        shape, axis = list(x.shape), self.rng.integers(x.rank)
        match self.rng.integers(4):
            case 0:
                shape.insert(self.rng.integers(x.rank + 1), 1)
            case 1:
                shape[axis : axis + 2] = [math.prod(shape[axis : axis + 2])]
            case 2:
                factor = self.pick([k for k in (1, 2, 3, 4) if shape[axis] % k == 0])
                shape[axis : axis + 1] = [shape[axis] // factor, factor]
            case _:
                shape = shape[::-1] if self.chance() else [shape[0], math.prod(shape[1:])]
        return x.reshape(*shape) if len(shape) <= 5 else None

    def step_window(self, x):
        if x.rank != 4:
            return None
        is_nchw = self.chance()
        sizes = x.shape[1:]
        if any(map(is_dynamic, sizes)):
            return None
        x = x.transpose(0, 2, 3, 1) if is_nchw else x
        if self.chance(0.1):
            y = x.conv(2 * x.shape[3], 1, weights=self.net.random(2 * x.shape[3], 1, 1, 1))
            return y.transpose(0, 3, 1, 2) if is_nchw else y
        if self.chance(0.4):
            rows, columns = ([self.pick([0, 1, 1]), self.pick([0, 1, 1, 2])] for _ in range(2))
            amounts = [[0, 0], rows, rows if self.chance(0.8) else columns, [0, 0]]
            x = x.pad(amounts, self.pick([None, None, None, -9]))
        window = {
            "size": min(self.pick([1, 2, 3, 3]), *x.shape[1:3]),
            "stride": self.pick([1, 1, 2]),
            "padding": self.pick([SAME, VALID]),
        }
        match self.rng.integers(4):
            case 0:
                y = x.pool(self.pick(["MAX_POOL_2D", "AVERAGE_POOL_2D"]), **window)
            case 1:
                y = x.depthwise(multiplier=self.pick([1, 2]), **window)
            case _:
                y = x.conv(self.pick([1, 3, 4, 8]), activation=self.pick([0, 0, RELU]), **window)
        return y.transpose(0, 3, 1, 2) if is_nchw else y

    def step_dense(self, x):
        if not 2 <= x.rank <= 4 or is_dynamic(x.shape[-1]):
            return None
        units = self.pick([2, 4, 6])
        if self.chance(0.3):
            return x @ self.net.random(x.shape[-1], units)
        if self.chance(0.2):
            return x @ x.tanh().transpose(*range(x.rank - 2), x.rank - 1, x.rank - 2)
        stored = self.chance(0.2) and self.net.int8_weights(units, x.shape[-1])
        return x.dense(units, stored, bias=self.chance())

    def step_reduce(self, x):
        axes = self.rng.permutation(x.rank)[: self.pick([1, 1, 2])].tolist()
        keep = len(axes) == x.rank or self.chance()
        return x.reduce(self.pick(["MEAN", "SUM", "REDUCE_MAX"]), axes, keep)

    def step_part(self, x):
        axis = self.static_axis(x)
        if axis is None:
            return None
        size = x.shape[axis]
        begin = int(self.rng.integers(size))
        match self.rng.integers(6):
            case 0:
                return x.slice(axis, begin, int(self.rng.integers(size - begin)) + 1)
            case 1:
                return x.stride(axis, begin, self.pick([1, 1, 2, -1, None if x.rank > 1 else 1]))
            case 2:
                indices = self.pick([[begin, 0], list(range(size)), begin if x.rank > 1 else [0]])
                return x.gather(axis, indices)
            case 3:
                return x.pad(
                    [[self.pick([0, 1]), 1] if i == axis else [0, 0] for i in range(x.rank)]
                )
            case 4:
                return x.op("REVERSE_V2", [axis])
        return x.tile(*(self.pick([1, 2, 3]) if i == axis else 1 for i in range(x.rank)))

    def step_upsample(self, x):
        axis = self.static_axis(x)
        if x.rank != 4 or axis is None:
            return None
        unit, count = axis + self.pick([0, 1, 1]), self.pick([2, 3])
        tiled = x.reshape(*x.shape[:unit], 1, *x.shape[unit:]).tile(
            *[1] * unit, count, *[1] * (4 - unit)
        )
        return tiled.reshape(*x.resized(axis, x.shape[axis] * count))

    def step_join(self, x):
        parts = [x, *(self.partner(lambda y: y.shape == x.shape) for _ in range(self.pick([1, 2])))]
        if x.rank < 4 and self.chance(0.3):
            return pack(parts, int(self.rng.integers(x.rank + 1)))
        return concat(parts, int(self.rng.integers(x.rank)))

    def step_cut_and_join(self, x):
        axis = self.static_axis(x, lambda size: size in (2, 3, 4, 6))
        if axis is None or x.rank < 2:
            return None
        parts = x.unpack(axis) if self.chance() or x.shape[axis] == 3 else x.split(axis, 2)
        self.values += parts
        if self.chance(0.3):
            parts = [parts[i] for i in self.rng.permutation(len(parts))]
        other = axis if self.chance(0.6) else int(self.rng.integers(x.rank))
        if parts[0].rank < x.rank and self.chance():
            return pack(parts, other)
        return self.pick([concat(parts, min(other, parts[0].rank - 1))] * 3 + [parts[0]])

    def steps(self):
        often = [self.step_affine, self.step_transpose, self.step_window, self.step_reshape]
        return often * 2 + [getattr(self, name) for name in dir(self) if name.startswith("step_")]

    def first_value(self):
        batch = self.pick([1, 1, 2, DYNAMIC])
        return self.net.input(batch, *(self.pick([1, 2, 4, 4, 4, 6]) for _ in range(3)))

    def extend(self, length, fits):
        """Takes that many steps, and keeps the results that fit."""
        steps = self.steps()
        for _ in range(length):
            x = self.values[-1] if self.chance(0.85) else self.pick(self.values)
            y = self.pick(steps)(x)
            # A size may look dynamic by accident.
            if y and fits(y) and self.dynamic_axes(y) <= self.dynamic_axes(x):
                self.values.append(y)
        return next(value for value in reversed(self.values) if fits(value))

    def build(self):
        """Some results from the middle are outputs too, so that patterns have other readers."""
        self.values = [self.first_value()]
        last = self.extend(self.length, lambda y: math.prod(y.shape) <= MOST_ELEMENTS)
        inner = [value for value in self.net.results if value.dtype == last.dtype]
        tapped = [value for value in inner if value is not last and self.chance(0.04)]
        return [last, *(value for value in tapped if self.dynamic_axes(value) <= 1)]

    @staticmethod
    def dynamic_axes(x):
        return sum(map(is_dynamic, x.shape))


class TwoDynamicSizesGenerator(Generator):
    """Graphs in which no constant spells a shape."""

    def first_value(self):
        return self.net.input(
            *self.rng.permutation([DYNAMIC, 2 * DYNAMIC, 2, self.pick([1, 2])]).tolist()
        )

    def steps(self):
        movement = [self.step_transpose, self.step_reshape]
        others = [
            self.step_affine,
            self.step_binary,
            self.step_dense,
            self.step_reduce,
            self.step_join,
        ]
        return [*movement * 3, *others, self.step_part, self.step_unary]


class QuantizedGenerator(Generator):
    """Graphs of int8 ops."""

    def first_value(self):
        return super().first_value().quantize()

    def step_requantize(self, x):
        rescaled = x.dequantize() * 0.3 * 1.7 + 0.1 + 0.2 if self.chance() else x.dequantize()
        return self.step_transpose(rescaled).quantize()

    def step_pick_floats(self, x):
        picked = self.step_part(x.dequantize())
        return picked and picked.quantize()

    def step_add(self, x):
        return x + self.partner(lambda y: y.shape == x.shape)

    def steps(self):
        movement = [self.step_transpose, self.step_reshape, self.step_join, self.step_cut_and_join]
        return [
            *movement * 2,
            self.step_part,
            self.step_add,
            self.step_requantize,
            self.step_pick_floats,
        ]

    def build(self):
        results = super().build()
        return [results[0] + results[0], *results]
