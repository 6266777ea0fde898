"""Recurrent layers, loops, branches, sequences and local functions."""

import harness
import numpy as np
import onnx_graphs
import pytest
from onnx_graphs import Graph, both_shapes, combinations, parse

GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}
VARIANTS = {
    "RNN": [{}, {"clip": 0.5}, {"activations": ["LeakyRelu"], "activation_alpha": [0.3]}],
    "GRU": [{}, {"linear_before_reset": 1, "clip": 0.7}, {"activations": ["Sigmoid", "Softsign"]}],
    "LSTM": [
        {},
        {"input_forget": 1, "clip": 0.7},
        {
            "activations": ["HardSigmoid", "Tanh", "Relu"],
            "activation_alpha": [0.2],
            "activation_beta": [0.5],
        },
    ],
}
HIDDEN = 4


def add_layer(g, op, x, direction, options, lengths=None, has_state=False):
    count = 2 if direction == "bidirectional" else 1
    rows = GATES[op] * HIDDEN
    operands = [g.normal(count, rows, 3), g.normal(count, rows, HIDDEN) / 2]
    states = 2 if op == "LSTM" else 1
    operands += [g.normal(count, 2 * rows) if has_state else None, lengths]
    if has_state:
        operands += [g.input(count, 3, HIDDEN, fixed=[0, 2]) for _ in range(states)]
        operands += [g.normal(count, 3 * HIDDEN)] * (op == "LSTM")
    options = {
        key: value * count if isinstance(value, list) else value for key, value in options.items()
    }
    g.op(op, x, *operands, outputs=1 + states, direction=direction, hidden_size=HIDDEN, **options)


@both_shapes
@pytest.mark.parametrize("op", GATES)
def test_recurrent_layers(op, dynamic, tmp_path):
    g = Graph(dynamic=dynamic)
    x, lengths = g.input(5, 3, 3, fixed=[2]), g.feed(np.int32([5, 2, 3]))
    cases = combinations(direction=["forward", "reverse", "bidirectional"], options=VARIANTS[op])
    for index, case in enumerate(cases):
        add_layer(g, op, x, **case, lengths=lengths if index % 2 else None, has_state=index % 4 < 2)
    g.check(tmp_path)


@pytest.mark.parametrize(("length", "dynamic"), [(70, False), (81, False), (64, True), (70, True)])
def test_long_sequences_run_in_chunks(length, dynamic, tmp_path):
    g = Graph(dynamic=dynamic)
    add_layer(g, "LSTM", g.input(length, 64, 3, fixed=[2]), "reverse", {})
    # An open length may be any, so it gets windows within windows.
    assert harness.op_counts(g.check(tmp_path))["WHILE"] == (3 if dynamic else 2)


def test_a_recurrent_layer_starts_afresh_at_each_call(tmp_path):
    g = Graph()
    add_layer(g, "LSTM", g.input(5, 3, 3), "forward", {})
    interpreter = harness.load(onnx_graphs.convert(g.model(), tmp_path))
    harness.call(interpreter, g.inputs)
    actual = harness.call(interpreter, g.inputs)
    for name, value in onnx_graphs.reference(g.model(), g.inputs).items():
        harness.assert_close(actual[name], value)


def test_unrolling_leaves_no_loop(tmp_path):
    g = Graph()
    add_layer(g, "GRU", g.input(5, 3, 3), "bidirectional", {})
    assert "WHILE" not in harness.op_counts(g.check(tmp_path, flags=["--unroll"]))


def floats(*shape):
    return np.random.default_rng(0).standard_normal(shape).astype(np.float32)


def test_a_loop_that_breaks_and_stacks(tmp_path):
    model = parse("""
        main (float[N] x, int64 most, bool starts) => (float[N] last, float[T, N] all) {
          last, all = Loop(most, starts, x) <body = step (int64 i, bool go, float[N] v)
                                                      => (bool on, float[N] next, float[N] row) {
            next = Add(v, x)
            count = CastLike(i, x)
            row = Mul(next, count)
            size = ReduceL1<keepdims = 0>(next)
            limit = Constant<value_float = 9.0>()
            on = Less(size, limit)
          }>
        }""")
    calls = [
        {"x": floats(size), "most": np.array(most), "starts": np.array(True)}
        for size, most in [(3, 100), (5, 2), (4, 1)]
    ]
    onnx_graphs.check(model, tmp_path, *calls)


def test_a_loop_with_a_growing_value_and_a_branch(tmp_path):
    model = parse("""
        main (float[1, 2] x, int64 steps) => (float[R, 2] y) <int64 two = {2}, bool yes = {1}> {
          y = Loop(steps, yes, x) <body = step (int64 i, bool go, float[K, 2] rows)
                                             => (bool on, float[L, 2] more) {
            on = Identity(go)
            rest = Mod(i, two)
            odd = Cast<to = 9>(rest)
            more = If(odd) <
              then_branch = repeat () => (float[?, 2] a) { a = Concat<axis = 0>(rows, rows) },
              else_branch = append () => (float[?, 2] b) {
                n = Neg(x)
                b = Concat<axis = 0>(rows, n)
              }>
          }>
        }""")
    calls = [{"x": floats(1, 2), "steps": np.array(steps)} for steps in (0, 1, 5)]
    onnx_graphs.check(model, tmp_path, *calls)


def test_nested_loops_read_outer_tensors(tmp_path):
    model = parse("""
        main (float[3] x) => (float[3] y, float[3, 3] rows) <int64 three = {3}, bool yes = {1}> {
          y, rows = Loop(three, yes, x) <body = outer (int64 i, bool go, float[3] v)
                                                   => (bool on, float[3] w, float[3] row) {
            on = Identity(go)
            w = Loop(i, yes, v) <body = inner (int64 j, bool still, float[3] u)
                                           => (bool again, float[3] t) {
              again = Identity(still)
              picked = Gather(x, j)
              t = Add(u, picked)
            }>
            row = Tanh(w)
          }>
        }""")
    onnx_graphs.check(model, tmp_path, {"x": floats(3)})


def test_a_scan_along_other_axes_and_backward(tmp_path):
    model = parse("""
        main (float[2] start, float[2, T] x, float[T, 2] z) => (float[2] last, float[2, T] y) {
          last, y = Scan(start, x, z) <num_scan_inputs = 2, scan_input_axes = [1, 0],
              scan_input_directions = [1, 0], scan_output_axes = [-1], scan_output_directions = [1],
              body = step (float[2] s, float[2] a, float[2] b) => (float[2] next, float[2] out) {
                p = Mul(s, a)
                next = Add(p, b)
                out = Sin(next)
              }>
        }""")
    calls = [{"start": floats(2), "x": floats(2, n), "z": floats(n, 2)} for n in (4, 1)]
    onnx_graphs.check(model, tmp_path, *calls)


def test_a_loop_that_fills_a_sequence(tmp_path):
    """TorchScript writes this for a list that a loop appends to."""
    model = parse("""
        main (float[T, 2] x) => (float[T, 2] y) <int64 zero = {0}, bool yes = {1}> {
          shape = Shape(x)
          steps = Gather(shape, zero)
          none = SequenceEmpty<dtype = 1>()
          list = Loop(steps, yes, none) <body = step (int64 i, bool go, seq(float[2]) before)
                                                   => (bool on, seq(float[2]) after) {
            on = Identity(go)
            row = Gather(x, i)
            value = Exp(row)
            after = SequenceInsert(before, value)
          }>
          y = ConcatFromSequence<axis = 0, new_axis = 1>(list)
        }""")
    onnx_graphs.check(model, tmp_path, {"x": floats(4, 2)}, flags=["--dim", "T=4"])
    onnx_graphs.check(model, tmp_path, {"x": floats(4, 2)}, {"x": floats(7, 2)})


def test_the_rows_of_a_dynamic_tensor_as_a_sequence(tmp_path):
    model = parse("""
        main (float[2, T] x, int64 at) => (int64 count, float[2] picked, float[N, 1] joined) {
          columns = SplitToSequence<axis = 1, keepdims = 0>(x)
          count = SequenceLength(columns)
          picked = SequenceAt(columns, at)
          kept = SplitToSequence<axis = 1>(x)
          joined = ConcatFromSequence<axis = 0>(kept)
        }""")
    calls = [{"x": floats(2, n), "at": np.array(at)} for n, at in [(3, 1), (5, -2)]]
    onnx_graphs.check(model, tmp_path, *calls)


SQUEEZE = """
    main (float[N, C, 3] x) => (float[N, 3] y)
        <int64[1] one = {1}, float[3, 3] w = {1, 2, 3, 4, 5, 6, 7, 8, 9}> {
      size = Shape<start = 1, end = 2>(x)
      single = Equal(size, one)
      squeezed = If(single) <then_branch = drop () => (a) { a = Squeeze(x, one) },
                             else_branch = keep () => (b) { b = Identity(x) }>
      y = %s
    }"""


def test_a_branch_that_cannot_run_is_left_out(tmp_path):
    model = parse(SQUEEZE % 'Einsum<equation = "ab,bc->ac">(squeezed, w)')
    onnx_graphs.check(model, tmp_path, {"x": floats(2, 1, 3)})
    done = harness.graphkiln("convert", tmp_path / "model.onnx", "-o", tmp_path / "again.tflite")
    assert "always takes its then branch" in done.stderr


def test_branches_of_two_ranks_that_both_run_are_refused(tmp_path):
    message = onnx_graphs.refusal(parse(SQUEEZE % "MatMul(squeezed, w)"), tmp_path)
    assert "rank of a tensor is unknown" in message


def test_local_functions(tmp_path):
    model = parse("""
        main (float[2, 3] x) => (float[2, 3] y) {
          a = local.Twice<slope = 0.5>(x)
          b = local.Bend(a, x)
          y = local.Bend<alpha = 3.0>(b, a)
        }
        <domain: "local", opset_import: ["": 18, "local": 1]>
        Twice <slope> (x) => (y) {
          a = local.Bend<alpha: float = @slope>(x, x)
          y = local.Bend<alpha: float = @slope>(a, x)
        }
        <domain: "local", opset_import: ["": 18]>
        Bend <alpha: float = 0.25> (x, offset) => (y) {
          a = LeakyRelu<alpha: float = @alpha>(x)
          y = Add(a, offset)
        }""")
    onnx_graphs.check(model, tmp_path, {"x": floats(2, 3)})


def test_a_function_that_calls_itself_is_refused(tmp_path):
    model = parse("""
        main (float[2] x) => (float[2] y) { y = local.Again(x) }
        <domain: "local", opset_import: ["local": 1]>
        Again (x) => (y) { y = local.Again(x) }""")
    message = onnx_graphs.refusal(model, tmp_path)
    assert "nested more than" in message
    assert len(message) < 400
