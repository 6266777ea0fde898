"""Axes of one name share a size only where the graph ties them together."""

import harness
import numpy as np
import onnx_graphs
import pytest
from onnx_graphs import Graph, parse

LENGTHS = """
  first = Shape<start = 1>(a)
  second = Shape<start = 1>(b)
"""
MEANS = """
  n = Cast<to = 1>(first)
  m = Cast<to = 1>(second)
  ta = ReduceSum(a)
  tb = ReduceSum(b)
  ya = Div(ta, n)
  yb = Div(tb, m)
"""
FILLS = "ya = ConstantOfShape(first) yb = ConstantOfShape(second)"
SLICED = """
  one = Constant<value_ints = [1]>()
  end = Constant<value_ints = [99]>()
  rest = Slice(a, one, end, one)
  ya = Add(rest, b)
  fa = ConstantOfShape(first)
  fb = ConstantOfShape(second)
  yb = Concat<axis = 0>(fa, fb)
"""
COMPARED = "ya = Equal(first, second) yb = Add(a, b)"
TILED = "f = Expand(t, second) yb = Neg(f)"
BROADCAST = "s = Add(a, b) t = ReduceSum(s) "


@pytest.mark.parametrize(
    ("body", "lengths"),
    [
        (MEANS, (3, 12)),
        (FILLS, (3, 12)),
        (SLICED, (4, 3)),
        (COMPARED, (3, 1)),
        (BROADCAST + MEANS.replace("Div(ta", "Div(t"), (5, 1)),
        (BROADCAST + "fa = ConstantOfShape(first) ya = Add(fa, t) " + TILED, (5, 1)),
    ],
    ids=["means", "fills", "shifted", "compared", "broadcast", "broadcast-and-filled"],
)
def test_one_name_for_two_lengths(tmp_path, body, lengths):
    model = parse(f"g (float[1, seq] a, float[1, seq] b) => (ya, yb) {{ {LENGTHS} {body} }}")
    a, b = (Graph().normal(1, length) for length in lengths)
    onnx_graphs.check(model, tmp_path, {"a": a, "b": b})


ATTENTION = """
g (float[batch, seq, 4] x, float[batch, total] mask, float[batch, past, 4] keys,
   float[batch, past, 4] values) => (y)
  <int64[1] one = {1}, int64[1] rest = {-1}> {
  batch = Shape<end = 1>(x)
  flat = Concat<axis = 0>(batch, rest)
  viewed = Reshape(mask, flat)
  row = Unsqueeze(viewed, one)
  k = Concat<axis = 1>(keys, x)
  v = Concat<axis = 1>(values, x)
  kt = Transpose<perm = [0, 2, 1]>(k)
  scores = MatMul(x, kt)
  masked = Add(scores, row)
  weights = Softmax(masked)
  mixed = MatMul(weights, v)
  rows = Shape<end = 1>(mask)
  others = Shape<start = 1>(x)
  shape = Concat<axis = 0>(rows, others)
  y = Expand(mixed, shape)
}"""


def test_sizes_that_the_graph_ties_need_no_arithmetic(tmp_path):
    g = Graph()
    inputs = {"x": g.normal(2, 3, 4), "mask": g.normal(2, 8)}
    inputs |= {"keys": g.normal(2, 5, 4), "values": g.normal(2, 5, 4)}
    counts = harness.op_counts(onnx_graphs.check(parse(ATTENTION), tmp_path, inputs))
    assert not {"BROADCAST_TO", "SELECT_V2", "EQUAL"} & counts.keys()
    assert counts["SHAPE"] <= 1


def test_sizes_are_tied_through_a_sum(tmp_path):
    model = parse("""
        g (float[past] keys, float[past] values, float[seq] x) => (y, z) {
          k = Concat<axis = 0>(keys, x)
          v = Concat<axis = 0>(values, x)
          y = Mul(k, v)
          shape = Shape(values)
          wide = Expand(keys, shape)
          z = Neg(wide)
        }""")
    inputs = {"keys": np.float32([1, 2]), "values": np.float32([3, 4]), "x": np.float32([5])}
    assert "BROADCAST_TO" not in harness.op_counts(onnx_graphs.check(model, tmp_path, inputs))
