"""Ops whose axes are inputs of the model. One file serves every choice of them."""

import numpy as np
import onnx_graphs
from onnx_graphs import Graph, both_shapes, combinations

REDUCTIONS = ["L1", "L2", "LogSumExp", "Max", "Mean", "Min", "Prod", "Sum", "SumSquare"]


def check_with(graph, folder, name, choices):
    calls = [graph.inputs | {name: np.array(choice, np.int64)} for choice in choices]
    onnx_graphs.check(graph.model(), folder, *calls)


@both_shapes
def test_two_axes(tmp_path, dynamic):
    graph = Graph(dynamic=dynamic)
    x, axes = graph.input(2, 3, 4), graph.feed([0, 1], fixed=[0])
    for kind in REDUCTIONS:
        for keepdims in (0, 1):
            graph.op("Neg", graph.op(f"Reduce{kind}", x, axes, keepdims=keepdims))
    graph.op("Squeeze", graph.op("Unsqueeze", x, axes), axes)
    graph.op("Unsqueeze", x, axes)
    graph.op("Slice", x, graph.feed([1, -2]), graph.feed([2**62, -1]), axes)
    graph.op("Slice", x, [-1, 0], [-(2**62), 3], axes, [-1, 2])
    for mode in ("constant", "edge"):
        graph.op("Pad", x, [1, 0, 2, 1], None, axes, mode=mode)
    check_with(graph, tmp_path, axes, [[0, 1], [2, 0], [-1, 1]])


@both_shapes
def test_running_sums(tmp_path, dynamic):
    graph = Graph(dynamic=dynamic)
    x, axis = graph.input(2, 3, 4), graph.feed(0)
    for case in combinations(exclusive=[0, 1], reverse=[0, 1]):
        graph.op("CumSum", x, axis, **case)
    check_with(graph, tmp_path, axis, [0, 1, -1])


def test_any_number_of_axes(tmp_path):
    graph = Graph(dynamic=True)
    x, axes = graph.input(2, 3, 4), graph.feed([0])
    for kind in ("Sum", "Mean", "Max"):
        for noop in (0, 1):
            graph.op(f"Reduce{kind}", x, axes, noop_with_empty_axes=noop)
    check_with(graph, tmp_path, axes, [[1], [-1, 0], []])
    graph.op("ReduceSum", x, axes, keepdims=0)
    assert "the number of axes must be known" in onnx_graphs.refusal(graph.model(), tmp_path)


def test_scales_of_the_first_resize(tmp_path):
    graph = Graph(opset=10)
    scales = graph.feed(np.float32([1, 1, 1, 1]))
    graph.op("Resize", graph.input(1, 2, 5, 7), scales)
    calls = [graph.inputs | {scales: np.float32([1, 1, *each])} for each in ([2, 0.6], [0.5, 1.5])]
    onnx_graphs.check(graph.model(), tmp_path, *calls)
