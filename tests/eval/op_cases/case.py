"""Adds one random use of an op to a graph."""

from dataclasses import dataclass

import numpy as np
from ai_edge_litert import schema_py_generated as schema

GENERATORS = {}
PLAIN = ["float32", "float16", "float64", "complex64", "bool", "int64", "uint64"]
PLAIN += [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32)]
QUANTIZED = ["qint8", "quint8", "qint16", "qint32"]
INTEGER_WEIGHTS = ["qint8", "qint8 channels", "qint4", "qint4 channels"]
# By the type of the layer's input: the type of the weights, and how they are stored.
WEIGHT_FORMS = {
    "float32": [
        *INTEGER_WEIGHTS,
        *(f"{word} blocks" for word in ("qint8", "qint4")),
        *(f"{word} dequantized" for word in ("float16", "qint8", "qint4")),
        *(f"{word} sparse" for word in ("float32", "qint8")),
        "float16",
    ],
    "float16": ["float16"],
    "qint8": [*INTEGER_WEIGHTS, "qint8 sparse"],
    "qint16": [*INTEGER_WEIGHTS, "qint16"],
}


def generates(*names):
    def register(generator):
        GENERATORS.update(dict.fromkeys(names, generator))
        return generator

    return register


@dataclass
class Kind:
    """An element type as the records spell it, with the parameters of a quantised one."""

    word: str
    scale: float | np.ndarray | None = None
    zero_point: int = 0
    axis: int = 0

    @property
    def dtype(self):
        return self.word.removeprefix("q")

    @property
    def details(self):
        return {"scale": self.scale, "zero_point": self.zero_point, "axis": self.axis}

    @property
    def limits(self):
        if self.dtype == "int4":
            return -7, 7
        limits = np.iinfo(self.dtype)
        return max(limits.min, -(2**20)), min(limits.max, 2**20)


class Case:
    """`word` is the type of the op's typed operand. `rank` is used wherever the rank is free.
    With `folds`, all operands are constants. `form` names a use that a kernel may lack, or get
    wrong; a generator that does not know it leaves `has_form` unset."""

    def __init__(self, graph, feeds, rng, name, word, rank=None, folds=False, form=None):
        self.graph, self.feeds, self.rng, self.folds = graph, feeds, rng, folds
        self.name, self.word, self.rank = name, word, rank
        self.form, self.has_form = form, False
        self.is_quantized = word.startswith("q")
        self.kind = self.new_kind()

    def takes(self, *forms):
        self.has_form |= self.form in forms
        return self.form in forms

    def takes_weight_form(self):
        return self.takes(*WEIGHT_FORMS.get(self.word, []))

    def int(self, low, high):
        return int(self.rng.integers(low, high + 1))

    def flag(self):
        return bool(self.int(0, 1))

    def choice(self, *items):
        return items[self.int(0, len(items) - 1)]

    def axis(self, rank):
        return self.int(-rank, rank - 1)

    def shape(self, lowest=1, highest=4):
        rank = self.int(lowest, highest) if self.rank is None else self.rank
        return [self.int(1, 5) if rank < 5 else self.int(2, 3) for _ in range(rank)]

    def long_shape(self, lowest=1):
        """At times the last axis fills several vectors, or a block of the integer kernels."""
        shape = self.shape(lowest)
        if shape and self.rank is None:
            shape[-1] = self.choice(shape[-1], 37, 1100 if len(shape) < 3 else 17)
        return shape

    def broadcasting(self, count):
        """Shapes that broadcast together. At a set rank, no two axes can be merged."""
        shape = self.long_shape(0)
        if self.rank is not None:
            return [[1 if i % count == k else n for i, n in enumerate(shape)] for k in range(count)]
        shapes = [[self.choice(n, n, 1) for n in shape] for _ in range(count)]
        return [sizes[self.choice(0, self.int(0, len(shape))) :] for sizes in shapes]

    def new_kind(self, word=None, reach=4.0):
        """A quantised kind covers about `reach` to either side of zero."""
        kind = Kind(word or self.word)
        if kind.word.startswith("q"):
            low, high = kind.limits
            kind.scale = 2 * reach * self.rng.uniform(0.7, 1.4) / (high - low)
            if high - low == 255:
                kind.zero_point = (low + high) // 2 + self.int(-40, 40)
        return kind

    def values(self, shape, kind=None, low=None, high=None):
        kind = kind or self.kind
        if kind.scale is not None:
            lowest, highest = kind.limits
            lowest = lowest if low is None else kind.zero_point + int(low / kind.scale) + 1
            stored = self.rng.integers(lowest, highest + 1, shape)
            return np.asarray(stored, kind.dtype.replace("int4", "int8"))
        if kind.dtype == "bool":
            return np.asarray(self.rng.random(shape) < 0.5)
        if kind.dtype == "string":
            return np.asarray(self.rng.choice([b"a", b"", b"kiln", b"two words"], shape))
        low = (0 if kind.dtype[0] == "u" else -4) if low is None else low
        values = self.rng.uniform(low, 4 if high is None else high, shape)
        if "complex" in kind.dtype:
            values = values + 1j * self.rng.normal(size=shape)
        return np.asarray(np.rint(values) if "int" in kind.dtype else values, kind.dtype)

    def feed(self, values, kind=None):
        kind = kind or self.kind
        if self.folds:
            return self.graph.constant(np.asarray(values), kind.dtype, **kind.details)
        key = f"in{len(self.feeds)}"
        self.feeds[key] = np.asarray(values)
        return self.graph.input(key, np.shape(values), kind.dtype, **kind.details)

    def input(self, shape, kind=None, **bounds):
        return self.feed(self.values(shape, kind, **bounds), kind)

    def constant(self, shape, kind=None, **bounds):
        kind = kind or self.kind
        values = self.values(shape, kind, **bounds)
        # Weights never hold -128, which the runtime's hybrid kernels get wrong.
        values = np.maximum(values, -127) if kind.word == "qint8" else values
        return self.graph.constant(values, kind.dtype, **kind.details)

    def sparse(self, shape, kind):
        """A constant of compressed rows."""
        is_kept = self.rng.random(shape).reshape(-1, shape[-1]) < 0.5
        is_kept[0, 0] = True
        *outer, columns = (schema.DimensionMetadataT() for _ in shape)
        for axis, size in zip(outer, shape, strict=False):
            axis.denseSize = size
        columns.format = schema.DimensionType.SPARSE_CSR
        columns.arraySegmentsType = columns.arrayIndicesType = schema.SparseIndexVector.Int32Vector
        columns.arraySegments, columns.arrayIndices = schema.Int32VectorT(), schema.Int32VectorT()
        columns.arraySegments.values = [0, *np.cumsum(is_kept.sum(1))]
        columns.arrayIndices.values = list(is_kept.nonzero()[1])
        index = self.constant([is_kept.sum()], kind)
        tensor = self.graph.table.tensors[index]
        tensor.shape, tensor.sparsity = list(shape), schema.SparsityParametersT()
        tensor.sparsity.traversalOrder = list(range(len(shape)))
        tensor.sparsity.dimMetadata = [*outer, columns]
        return index

    def state(self, shape, kind):
        return self.graph.tensor(shape, kind.dtype, state=True, **kind.details)

    def op(self, inputs, table=None, results=None, **more):
        """`results` are kinds or their words; by default, one of the case's own kind."""
        outputs = [self.output(result) for result in results or [self.kind]]
        self.graph.op(self.name, inputs, outputs, table, **more)

    def output(self, kind):
        kind = Kind(kind) if isinstance(kind, str) else kind
        index = self.graph.tensor(None, kind.dtype, **kind.details)
        self.graph.output(f"out{len(self.graph.table.outputs)}", index)
        return index

    def fixed_kind(self, low, high):
        """The kind that a kernel dictates for results between `low` and `high`."""
        if not self.is_quantized:
            return self.kind
        if self.word == "qint16":
            return Kind(self.word, 2.0**-15)
        scale = (high - low) / 256
        return Kind(self.word, scale, self.kind.limits[0] + min(round(-low / scale), 255))
