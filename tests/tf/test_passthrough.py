"""Ops that are written as they are: custom ops and Flex ops."""

import harness
import pytest
import tensorflow as tf
from flatbuffers import flexbuffers
from google.protobuf import text_format
from models import save, spec

GRAPH = """
node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
node { name: "root" op: "MatrixSquareRoot" input: "x" attr { key: "T" value { type: DT_FLOAT } } }
node {
  name: "y" op: "Sharpen" input: "root"
  attr { key: "T" value { type: DT_FLOAT } }
  attr { key: "amount" value { f: 0.5 } }
  attr { key: "mode" value { s: "soft" } }
  attr { key: "sizes" value { list { i: [3, 5] } } }
  attr { key: "wraps" value { b: true } }
}
"""


@pytest.fixture
def graph(tmp_path):
    definition = text_format.Parse(GRAPH, tf.compat.v1.GraphDef())
    (tmp_path / "graph.pb").write_bytes(definition.SerializeToString())
    return tmp_path / "graph.pb"


def options_by_code(path):
    model = harness.read_model(path)
    operators = (op for op in model.subgraphs[0].operators if op.customOptions is not None)
    codes = [code.customCode for code in model.operatorCodes]
    return {codes[op.opcodeIndex].decode(): bytes(op.customOptions) for op in operators}


def test_nothing_is_passed_through_unasked(graph):
    message = harness.refusal(graph, graph.with_suffix(".tflite"), "--input-tensor=x=2,2")
    assert "'MatrixSquareRoot', 'Sharpen'" in message
    assert "--allow-flex or --allow-custom-ops" in message


@pytest.mark.parametrize(
    ("flags", "codes"),
    [
        (["--allow-custom-ops"], ["MatrixSquareRoot", "Sharpen"]),
        (["--allow-flex"], ["FlexMatrixSquareRoot", "FlexSharpen"]),
        (["--allow-flex", "--allow-custom-ops"], ["FlexMatrixSquareRoot", "Sharpen"]),
    ],
)
def test_flags_choose_the_kind(graph, flags, codes):
    model = harness.convert(graph, graph.with_suffix(".tflite"), "--input-tensor=x=2,2", *flags)
    options = options_by_code(model)
    assert list(options) == codes
    if "Sharpen" in codes:
        expected = {"T": 0, "amount": 0.5, "mode": "soft", "sizes": [3, 5], "wraps": True}
        assert flexbuffers.Loads(options["Sharpen"]) == expected


def test_flex_ops_run_in_tensorflow(tmp_path):
    def function(x, words):
        values, vectors = tf.linalg.eigh(tf.cast(x, tf.float64))
        y = tf.cast(tf.abs(vectors) * values, tf.float32)
        return {"y": y, "joined": tf.strings.upper(words) + "!"}

    saved = save(tmp_path, tf.Module(), run=(function, spec(2, 2), spec(1, dtype=tf.string)))
    model = harness.convert(saved, tmp_path / "model.tflite", "--allow-flex")
    assert {"FlexSelfAdjointEigV2", "FlexStringUpper", "MUL"} <= set(harness.op_counts(model))
    inputs = {"x": tf.constant([[2.0, 1.0], [1.0, 3.0]]), "words": tf.constant(["kiln"])}
    actual = harness.call(tf.lite.Interpreter(str(model)), inputs)
    for name, expected in function(**inputs).items():
        harness.assert_close(actual[name], expected)
