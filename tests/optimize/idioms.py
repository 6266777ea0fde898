"""Random graphs made of what exporters write: spelled-out functions, sizes, loops and branches."""

import math

import numpy as np
from optimize.nets import RELU6, VALID, concat, is_dynamic, pack
from optimize.random_graphs import Generator
from tflite_builder import options


class IdiomGenerator(Generator):
    length = 8

    def nearly(self, number):
        """The number that a pattern needs, or at times another."""
        return number if self.chance(0.85) else number * self.pick([-1, 1.25])

    def either_order(self, name, a, b):
        return a.binary(name, b) if self.chance() else b.binary(name, a)

    def last_axis(self, x):
        return [self.pick([x.rank - 1, -1, -1, 0])]

    def idiom_gelu(self, x):
        inner = (x + x * x * x * self.nearly(0.044715)) * self.nearly(math.sqrt(2 / math.pi))
        gate = inner.tanh() + self.nearly(1)
        return self.either_order("MUL", *self.pick([(x * 0.5, gate), (x, gate * 0.5)]))

    def idiom_hard_swish(self, x):
        if self.chance():
            return self.either_order("MUL", x, x.binary("ADD", self.nearly(3), RELU6)) / 6
        return x * (x * self.nearly(1 / 6) + 0.5).clamp(0, self.nearly(1))

    def idiom_leaky_relu(self, x):
        slopes = self.coefficients(x)
        match self.rng.integers(4):
            case 0:
                return self.either_order("MAXIMUM", x, x * slopes)
            case 1:
                return x.relu() - (-x).relu() * slopes
            case 2:
                return x.relu() * self.nearly(1) + (x - x.op("ABS")) * slopes * 0.5
        return x.binary("MAXIMUM", 0) + slopes * x.binary("MINIMUM", self.pick([0, 0, 1]))

    def idiom_l2_norm(self, x):
        shifted = x.tanh() + 1.5
        total = shifted.op("SQUARE").reduce("SUM", self.last_axis(x), keep=True)
        return shifted * total.binary("MAXIMUM", self.pick([1e-12, 1e-12, 9])).op("RSQRT")

    def idiom_grouped_heads(self, x):
        if x.rank != 4 or any(map(is_dynamic, x.shape)):
            return None
        heads = list(range(x.shape[1]))
        repeated = x.gather(1, sorted(heads * 2) if self.chance(0.85) else heads * 2)
        return (concat([x, x.tanh()], 1) @ (repeated * 0.25).transpose(0, 1, 3, 2)).tanh()

    def idiom_cache_update(self, x):
        if not 2 <= x.rank <= 4 or any(map(is_dynamic, x.shape)):
            return None
        order = self.rng.permutation(x.rank).tolist()
        cache, start = x.transpose(*order), self.rng.integers(0, 3, x.rank).astype(np.int32)
        rows = self.net.random(1, *cache.shape[1:])
        updated = cache.op("DYNAMIC_UPDATE_SLICE", rows, start)
        return updated.transpose(*np.argsort(order).tolist())

    def idiom_softmax(self, x):
        powers = (x - x.reduce("REDUCE_MAX", [-1], keep=True)).op("EXP")
        return powers / powers.reduce("SUM", [-1], keep=True)

    def idiom_layer_norm(self, x):
        axes = self.last_axis(x)
        mean = x.reduce("MEAN", axes, keep=True)
        variance = (x - mean).op("SQUARE").reduce("SUM", axes, keep=True) / x.shape[axes[0]] + 1
        if self.chance():
            return (x - mean) / variance.op("SQRT") * self.coefficients(x) + self.coefficients(x)
        factor = variance.op("RSQRT") * self.coefficients(x)
        return x * factor + (self.pick([-mean, -mean, mean]) * factor + self.coefficients(x))

    def idiom_batch_norm(self, x):
        if x.rank != 4 or any(map(is_dynamic, x.shape[1:])):
            return None
        return x.conv(8, 1).tanh() * self.net.random(8) + self.net.random(8)

    def idiom_recurrent_cell(self, x):
        if not 2 <= x.rank <= 4 or is_dynamic(x.shape[-1]):
            return None
        total = x.dense(self.pick([1, 4]), bias=False) + x.tanh().dense(4, bias=self.chance())
        return total + self.coefficients(total)

    def idiom_classifier(self, x):
        if x.rank < 3 or any(map(is_dynamic, x.shape[1:])):
            return None
        turned = x.transpose(0, *(1 + self.rng.permutation(x.rank - 1)).tolist())
        return turned.reshape(x.shape[0], math.prod(x.shape[1:])).dense()

    def idiom_attention(self, x):
        if not 2 <= x.rank <= 4 or any(map(is_dynamic, x.shape[-2:])):
            return None
        keys = x.tanh().transpose(*range(x.rank - 2), x.rank - 1, x.rank - 2)
        scores = x.dense(x.shape[-1]).tanh() @ keys / 4
        weights = (scores + self.net.random(*scores.shape[-2:])).softmax()
        return weights.compare("NOT_EQUAL", weights).select(self.net.constant(0), weights) @ x

    def idiom_dilation(self, x):
        if x.rank != 4 or any(map(is_dynamic, x.shape)):
            return None
        paddings = [[self.pick([0, 2]), 2 + size % 2] for size in x.shape[1:3]]
        sides = [(size + sum(pair)) // 2 for size, pair in zip(x.shape[1:3], paddings, strict=True)]
        crops = [[0, self.pick([size % 2, 1])] for size in x.shape[1:3]]
        shape = [4 * x.shape[0], *sides, x.shape[3]]
        batches = x.op("SPACE_TO_BATCH_ND", [2, 2], paddings, shape=shape).conv(2, 2, padding=VALID)
        sides = [2 * size - sum(pair) for size, pair in zip(batches.shape[1:3], crops, strict=True)]
        return batches.op("BATCH_TO_SPACE_ND", [2, 2], crops, shape=[x.shape[0], *sides, 2])

    def idiom_broadcast(self, x):
        small = x.reduce("REDUCE_MAX", self.last_axis(x), keep=True)
        repeated = small.op("BROADCAST_TO", x.sizes(), shape=x.shape)
        mask = 1 - repeated.tanh() if self.chance() else repeated
        return self.either_order("SUB", self.pick([x, x, small]), mask)

    def idiom_computed_shape(self, x):
        turned = self.step_transpose(x)
        sizes = turned.sizes(self.pick(["int32", "int64"]))
        parts = [sizes.gather(0, axis) * 1 for axis in range(x.rank)][::-1]
        return turned.op("RESHAPE", pack(parts, 0).cast("int32"), shape=turned.shape[::-1])

    def idiom_positions(self, x):
        count = x.sizes().gather(0, 0)
        start, end = self.pick([(0, count), (-1, count - 1)])
        indices = self.net.op("RANGE", [np.int32(start), end, np.int32(1)], count.like(x.shape[:1]))
        wrapped = indices.compare("LESS", 0).select(indices + count, indices)
        return x.op("GATHER", wrapped, table=options("Gather"))

    def idiom_selection(self, x):
        # The rounding of earlier ops must not decide anything, so the numbers are far apart.
        whole = (x.tanh() * 0.25 + 2.5).cast("int32").cast("int64").cast("int32")
        test = whole.compare("EQUAL", self.pick([2, 3]))
        return (test.op("LOGICAL_NOT") if self.chance() else test).select(x, -x)

    def idiom_pieces(self, x):
        axis = self.static_axis(x)
        if axis is None:
            return None
        size = x.shape[axis]
        amounts = [[int(i == axis), self.pick([0, 1]) * (i == axis)] for i in range(x.rank)]
        whole = self.pick([concat([x, x.tanh()], axis), x.pad(amounts).pad(amounts)])
        return whole.slice(axis, 1, size + 1 if size > 1 else 1).slice(axis, 0, size)

    def like_shaped(self, values):
        """A value of the same shape as the first of `values`, computed from all of them."""
        inner = Generator(values[0].net)
        inner.values = list(values[::-1])
        shape = values[0].shape
        return inner.extend(self.pick([0, 3, 3]), lambda y: y.shape == shape)

    def idiom_loop(self, x):
        def body(i, j, scale, a, b):
            results = [self.like_shaped(pair) for pair in ([a, b], [b, a])]
            return [i + 1, j + self.pick([1, 2]), scale, results[0].tanh() * scale, results[1]]

        zero = self.net.constant(0, "int32")
        operands = [zero, zero, self.net.constant(1.5), x, x.tanh()]
        limit = self.pick([0, 3, 3])
        table = options(
            "While",
            condSubgraphIndex=self.net.subgraph(
                lambda _, j, *r: j.compare("LESS", limit), operands
            ),
            bodySubgraphIndex=self.net.subgraph(body, operands),
        )
        results = self.net.op("WHILE", operands, [value.like() for value in operands], table)
        return self.pick([results[3], results[4], results[3] * results[0].cast("float32")])

    def idiom_branch(self, x):
        def branch(scale, a, b):
            return [self.like_shaped([a, b]), self.pick([b * scale, b.tanh()])]

        operands = [self.net.constant(1.5), x, self.pick([x, x.tanh()])]
        taken = self.chance()
        computed = self.values[0].reduce("REDUCE_MAX", list(range(self.values[0].rank)))
        condition = computed.compare("LESS" if taken else "GREATER", 99)
        if self.chance(0.3):
            condition = self.net.constant(taken, "bool")
        then, other = (self.net.subgraph(branch, operands) for _ in range(2))
        table = options("If", thenSubgraphIndex=then, elseSubgraphIndex=other)
        results = self.net.op("IF", [condition, *operands], [x.like(), x.like()], table)
        return self.pick([*results, results[0] - results[1]])

    def steps(self):
        idioms = [getattr(self, name) for name in dir(self) if name.startswith("idiom_")]
        return super().steps() + idioms * 2
