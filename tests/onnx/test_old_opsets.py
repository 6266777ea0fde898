"""Opsets before 7. ONNX Runtime lacks most of these forms, so NumPy gives what their text says."""

import numpy as np
import onnx_graphs
from onnx_graphs import Graph


def test_forms_of_opset_1(tmp_path):
    graph = Graph(opset=1)
    x, row, matrix = graph.normal(2, 3, 4, 4), graph.normal(3), graph.normal(4, 4)
    fed, square = graph.feed(x), graph.feed(matrix)
    channels = row[:, None, None]
    pooled = np.sqrt((x**2).sum((2, 3), keepdims=True))
    cases = [
        ("Add", [fed, row], {"broadcast": 1, "axis": 1, "consumed_inputs": [0, 0]}, x + channels),
        ("Mul", [fed, matrix], {"broadcast": 1}, x * matrix),
        ("Less", [fed, x[:, :, 0, 0]], {"broadcast": 1, "axis": 0}, x < x[:, :, :1, :1]),
        ("PRelu", [fed, row], {}, np.where(x < 0, x * channels, x)),
        ("Gemm", [square, matrix, matrix[0]], {"broadcast": 1}, matrix @ matrix + matrix[0]),
        ("Cast", [fed], {"to": "INT32"}, x.astype(np.int32)),
        ("Concat", [fed, fed], {}, np.concatenate([x, x], 1)),
        ("Reshape", [fed], {"shape": [0, -1]}, x.reshape(2, -1)),
        ("Pad", [square], {"paddings": [0, 1, 2, 0]}, np.pad(matrix, [(0, 2), (1, 0)])),
        ("Tile", [square, 2.0, 1.0], {}, np.tile(matrix, [1, 2])),
        ("Dropout", [fed], {"is_test": 1}, x),
        ("GlobalLpPool", [fed], {"p": 2.0}, pooled),
        ("Upsample", [fed], {"height_scale": 2.0, "width_scale": 3.0}, x.repeat(2, 2).repeat(3, 3)),
    ]
    expected = {graph.op(op, *inputs, **options): value for op, inputs, options, value in cases}
    onnx_graphs.assert_gives(onnx_graphs.convert(graph.model(), tmp_path), graph.inputs, expected)


def test_later_opsets_refuse_the_old_forms(tmp_path):
    graph = Graph(opset=7)
    graph.op("Add", graph.input(3, 3), graph.normal(3), broadcast=1, axis=0)
    assert "is not supported" in onnx_graphs.refusal(graph.model(), tmp_path)
