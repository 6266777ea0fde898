"""Slicing, indexing and arithmetic on sizes, with shapes known or not."""

import itertools

import harness
import numpy as np
import onnx_graphs
from onnx import TensorProto
from onnx_graphs import Graph, both_shapes, parse

HUGE = 2**63 - 1


@both_shapes
def test_slices(dynamic, tmp_path):
    g = Graph(dynamic=dynamic)
    x = g.input(3, 6)
    for start, end, step in itertools.product(
        [0, 2, -1, -9, 9], [HUGE, -HUGE, 4, -2, 0], [1, 2, -1, -3]
    ):
        # ONNX Runtime reads the largest end as "to the start" when it goes backward.
        if end != HUGE or step > 0:
            part = g.op("Slice", x, [start], [end], [1], [step])
            # Python cannot read an output that became empty at run time.
            g.op("Concat", part, x if dynamic else part, axis=1)
    g.check(tmp_path)


@both_shapes
def test_padding(dynamic, tmp_path):
    g = Graph(dynamic=dynamic)
    x = g.input(2, 4, 5)
    for mode in ("constant", "reflect", "edge", "wrap"):
        g.op("Pad", x, [0, 1, 2, 1, 3, 0], mode=mode)
        g.op("Pad", x, [2, 1], 1.5, [-1], mode=mode)
        g.op("Pad", x, [0, -1, 1, 0, 0, -2], mode=mode)
    for before, after in ((3, -6), (-6, 3), (4, -7), (-5, 2)):
        g.op("Pad", x, [0, 0, before, 0, 0, after], 1.5)
    g.check(tmp_path)


@both_shapes
def test_indices_from_the_end(dynamic, tmp_path):
    g = Graph(dynamic=dynamic)
    x = g.input(3, 4, 5)
    picks = g.random.integers(-3, 3, (2, 3, 2))
    for axis, indices in itertools.product([0, 1, -1], [picks, g.feed(picks)]):
        g.op("Gather", x, indices, axis=axis)
        g.op("GatherElements", x, indices, axis=axis)
        for reduction in ("add", "max"):
            g.op("ScatterElements", x, indices, g.input(2, 3, 2), axis=axis, reduction=reduction)
    coordinates = g.feed(np.int64([[0, -1], [-1, 2]]), fixed=[1])
    g.op("GatherND", x, coordinates)
    g.op("ScatterND", x, coordinates, g.input(2, 5))
    g.op("Gather", x, -1, axis=1)
    g.check(tmp_path)


@both_shapes
def test_shapes_from_other_shapes(dynamic, tmp_path):
    g = Graph(dynamic=dynamic)
    x = g.input(2, 6, 4)
    shape = g.op("Shape", x)
    batch, length, width = (g.op("Slice", shape, [axis], [axis + 1]) for axis in range(3))
    half = g.op("Div", length, [2])
    for parts in [
        ([0], [-1]),
        (batch, half, [-1]),
        (g.op("Mul", batch, length), width),
        ([-1], [0]),
    ]:
        g.op("Reshape", x, g.op("Concat", *parts, axis=0))
    g.op("Expand", g.input(6, 1), g.op("Concat", batch, [1], width, axis=0))
    g.op("Tile", x, g.op("Concat", [1], batch, half, axis=0))
    g.op("Slice", x, g.op("Neg", half), g.op("Sub", length, [1]), [1])
    g.op("Range", g.op("Squeeze", width), g.op("Squeeze", half), 1)
    g.op("Trilu", g.op("ConstantOfShape", g.op("Concat", length, length, axis=0)), 1)
    g.op("Split", g.input(2, 7), outputs=3, axis=1, num_outputs=3)
    g.op("TopK", x, half, outputs=2, axis=1, largest=0)
    g.op("Flatten", x, axis=-1)
    g.check(tmp_path)


def test_int64_keeps_all_its_bits(tmp_path):
    g = Graph()
    x = g.feed(np.int64([2**40 + 1, -(2**52) - 3, 7, -7]))
    y = g.feed(np.int64([3, 2**33, -2, 2]))
    for op in ("Add", "Sub", "Max", "Min", "Less", "Equal", "Div", "Mod"):
        g.op(op, x, y)
    for op in ("Neg", "Abs", "Sign", "ReduceSum", "ReduceMax", "ArgMin"):
        g.op(op, x)
    g.op("Mul", x, 1000)
    g.op("CumSum", x, 0)
    g.op("Where", g.op("Greater", x, 0), x, y)
    g.op("Gather", x, [1, 0])
    g.op("Cast", x, to=TensorProto.BOOL)
    g.check(tmp_path)


def test_arithmetic_on_sizes_is_narrowed(tmp_path):
    model = parse("""
        main (float[N, T, 8] x) => (float[M, 4] y)
            <int64 zero = {0}, int64 one = {1},
             int64[1] at = {0}, int64[1] two = {2}, int64[1] four = {4}> {
          shape = Shape(x)
          n = Gather(shape, zero)
          t = Gather(shape, one)
          rows = Mul(n, t)
          vector = Unsqueeze(rows, at)
          doubled = Mul(vector, two)
          sizes = Concat<axis = 0>(doubled, four)
          y = Reshape(x, sizes)
        }""")
    result = onnx_graphs.check(model, tmp_path, {"x": Graph().normal(2, 3, 8)})
    assert "CAST" not in harness.op_counts(result)


def test_a_long_chain(tmp_path):
    g = Graph()
    x = g.input(2)
    for _ in range(20_000):
        x = g.op("Identity", x)
    name = g.op("Neg", x)
    model = g.model()
    # The nodes need not be sorted.
    model.graph.node.reverse()
    result = onnx_graphs.convert(model, tmp_path)
    onnx_graphs.assert_gives(result, g.inputs, {name: -g.inputs["x0"]})
