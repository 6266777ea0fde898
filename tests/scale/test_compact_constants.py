"""A large broadcast or a dequantised constant is not expanded into the file."""

import graphs
import harness
import numpy as np
import onnx_graphs
import pytest
import tensorflow as tf

SIZE = 1024
ROW = graphs.floats(1, SIZE)
BYTES = graphs.ints(SIZE, SIZE, low=-127, high=128, dtype=np.int8)
HALVES = graphs.floats(SIZE, SIZE).astype(np.float16)
# For all but the stored numbers.
SLACK = 50_000

TENSORFLOW_CONSTANTS = {
    "fill": (lambda: tf.fill([SIZE, SIZE], 0.5), 0),
    "one value": (lambda: tf.constant(0.5, shape=[SIZE, SIZE]), 0),
    "broadcast": (lambda: tf.broadcast_to(ROW, [SIZE, SIZE]), 0),
    "tile": (lambda: tf.tile(ROW, [SIZE, 1]), 0),
    "outer product": (lambda: tf.constant(ROW) * tf.constant(ROW.T), 0),
    "one hot": (lambda: tf.one_hot(tf.range(SIZE), SIZE), 0),
    "identity matrix": (lambda: tf.eye(SIZE), 0),
    "padding": (lambda: tf.pad(ROW, [[0, SIZE - 1], [0, 0]]), 0),
    "scaled bytes": (lambda: tf.cast(tf.constant(BYTES), tf.float32) * 0.01, BYTES.nbytes),
    "dequantize": (
        lambda: tf.quantization.dequantize(tf.constant(BYTES, tf.qint8), -1, 1, mode="SCALED"),
        BYTES.nbytes,
    ),
}
ONNX_CONSTANTS = {
    "fill": (lambda g: g.op("Exp", g.op("ConstantOfShape", [SIZE, SIZE])), 0),
    "expand": (lambda g: g.op("Expand", ROW, [SIZE, SIZE]), 0),
    "tile": (lambda g: g.op("Tile", ROW, [SIZE, 1]), 0),
    "dequantize": (lambda g: g.op("DequantizeLinear", BYTES, 0.01), BYTES.nbytes),
    "by channel": (lambda g: g.op("DequantizeLinear", BYTES, ROW[0] / 99 + 0.1), BYTES.nbytes),
    "halves": (lambda g: g.op("Cast", HALVES, to=1), HALVES.nbytes),
}


@pytest.mark.parametrize("use", [tf.add, tf.matmul], ids=["add", "matmul"])
@pytest.mark.parametrize("name", TENSORFLOW_CONSTANTS)
def test_tensorflow(tmp_path, name, use):
    make, stored = TENSORFLOW_CONSTANTS[name]
    flags = graphs.write_graph(tmp_path / "graph.pb", lambda x: use(x, make()), [ROW], "static")
    result = harness.convert(tmp_path / "graph.pb", tmp_path / "m.tflite", *flags)
    assert result.stat().st_size < stored + SLACK
    actual = graphs.run_model(result, [ROW], "xnnpack")["out0"]
    harness.assert_close(actual, use(ROW, make()), atol=1e-3)


@pytest.mark.parametrize("use", ["Add", "MatMul"])
@pytest.mark.parametrize("name", ONNX_CONSTANTS)
def test_onnx(tmp_path, name, use):
    make, stored = ONNX_CONSTANTS[name]
    g = onnx_graphs.Graph()
    g.op(use, g.feed(ROW), make(g))
    assert g.check(tmp_path, atol=1e-3).stat().st_size < stored + SLACK
