"""Damaged models and wrong requests get a few plain lines."""

import shutil

import harness
import pytest
import tensorflow as tf
from models import save, spec

DATA = "variables/variables.data-00000-of-00001"
INDEX = "variables/variables.index"
ENDLESS_NUMBER = b"\x08" + b"\x80" * 100 + b"\x00"


@pytest.fixture
def saved(tmp_path):
    return shutil.copytree(harness.ROOT / "examples/fashion/saved_model", tmp_path / "saved")


def refusal(model, *flags):
    message = harness.refusal(model, model.parent / "model.tflite", *flags)
    assert len(message.splitlines()) <= 4
    return message


def flip(content):
    middle = len(content) // 2
    return content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :]


def halve(content):
    return content[: len(content) // 2]


@pytest.mark.parametrize(
    ("name", "damage", "expected"),
    [
        (DATA, halve, "the checkpoint is truncated"),
        (DATA, lambda content: bytes(len(content)), "fails the checksum"),
        (DATA, lambda _: b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (DATA, None, "data-00000-of-00001' does not exist"),
        (INDEX, halve, "cut short"),
        (INDEX, flip, "fails its checksum"),
        (INDEX, None, "variables.index' does not exist"),
        ("saved_model.pb", halve, "damaged or cut short"),
        ("saved_model.pb", lambda content: content + ENDLESS_NUMBER, "damaged or cut short"),
    ],
)
def test_damaged_files(saved, name, damage, expected):
    path = saved / name
    content = path.read_bytes()
    path.unlink()
    if damage:
        path.write_bytes(damage(content))
    assert expected in refusal(saved)


def node(name, op, *inputs, attrs=""):
    edges = " ".join(f'input: "{source}"' for source in inputs)
    return f'node {{ name: "{name}" op: "{op}" {edges} {attrs} }}\n'


def ints(name, *values):
    return f'attr {{ key: "{name}" value {{ list {{ i: {list(values)} }} }} }}'


FLOAT = 'attr { key: "dtype" value { type: DT_FLOAT } }'
X = node("x", "Placeholder", attrs=FLOAT)
HUGE = "tensor { dtype: DT_FLOAT tensor_shape { dim { size: 999999999 } } float_val: [1, 2] }"


@pytest.mark.parametrize(
    ("graph", "expected"),
    [
        (X + node("y", "Relu", "gone"), "needs the node 'gone'"),
        (X + node("y", "AddV2", "x", "z") + node("z", "Relu", "y"), "depends on itself"),
        (X + X, "two nodes are named 'x'"),
        (X + node("y", "AddV2", "x"), "node 'y' (AddV2): input 1 is missing"),
        (X + node("y", "Relu", "x", attrs='attr { key: "k" value { i: 1 } }'), "attribute 'k'"),
        (X + node("y", "While", "x"), "has no function"),
        (X + node("e", "Enter", "x") + node("y", "Exit", "e"), "has an Exit without a Switch"),
        (X + node("z", "Relu", "x"), "no tensor 'y'\n  the model has 'x', 'z'"),
        (X + node("y", "Const", attrs=f'attr {{ key: "value" value {{ {HUGE} }} }}'), "repeats"),
        (
            X + node("v", "VariableV2", attrs=FLOAT) + node("y", "AddV2", "x", "v"),
            "variable 'v' has no saved value",
        ),
        (
            X + node("y", "MaxPool", "x", attrs=ints("ksize", 1) + ints("strides", 1)),
            "axes for the batch",
        ),
        (X + node("y", "MaxPool", "x", attrs=ints("ksize", 1, 2**62, 1, 1)), "attribute 'ksize'"),
        (X + "node { name: ", "line 2"),
    ],
)
def test_malformed_graphs(tmp_path, graph, expected):
    (tmp_path / "graph.pbtxt").write_text(graph)
    flags = "--input-tensor=x=2", "--output-tensor=y"
    assert expected in refusal(tmp_path / "graph.pbtxt", *flags)


def test_shape_clash_names_the_node(tmp_path):
    function = lambda a, b: {"y": tf.add(a, b, name="total")}  # noqa: E731
    saved = save(tmp_path, tf.Module(), run=(function, spec(None), spec(None)))
    message = refusal(saved, "--input-tensor=a=2", "--input-tensor=b=3")
    assert "node 'total' (AddV2): shapes [2] and [3] do not broadcast" in message


def test_model_without_a_signature(tmp_path):
    tf.saved_model.save(tf.Module(), tmp_path / "saved")
    assert "signatures=" in refusal(tmp_path / "saved")


def test_a_signature_with_one_key_twice(tmp_path):
    function = lambda x: {"first_key": x + 1, "other_key": x * 2}  # noqa: E731
    path = save(tmp_path, tf.Module(), run=(function, spec(2))) / "saved_model.pb"
    path.write_bytes(path.read_bytes().replace(b"other_key", b"first_key"))
    assert "the key 'first_key' twice" in refusal(path.parent)


def test_a_signature_without_a_name(tmp_path):
    function = tf.function(lambda x: x + 1, input_signature=[spec(2)])
    tf.saved_model.save(tf.Module(), tmp_path / "saved", {"": function})
    assert "a signature has no name" in refusal(tmp_path / "saved")


def test_several_ranges_need_an_axis(tmp_path):
    pair = "tensor { dtype: DT_FLOAT tensor_shape { dim { size: 2 } } float_val: [1, 2] }"
    high = node("high", "Const", attrs=f'attr {{ key: "value" value {{ {pair} }} }}')
    given = 'attr { key: "range_given" value { b: true } }'
    snapped = node("y", "QuantizeAndDequantizeV2", "x", "low", "high", attrs=given)
    (tmp_path / "graph.pbtxt").write_text(X + high + node("low", "Neg", "high") + snapped)
    assert "do not fit its channels" in refusal(tmp_path / "graph.pbtxt", "--input-tensor=x=3,2")


def test_ragged_values_that_are_a_scalar(tmp_path):
    def vector(name, *values):
        shape = f"tensor_shape {{ dim {{ size: {len(values)} }} }}"
        tensor = f"tensor {{ dtype: DT_INT32 {shape} int_val: {list(values)} }}"
        return node(name, "Const", attrs=f'attr {{ key: "value" value {{ {tensor} }} }}')

    form = 'attr { key: "row_partition_types" value { list { s: "ROW_SPLITS" } } }'
    dense = node("y", "RaggedTensorToTensor", "shape", "x", "x", "splits", attrs=form)
    (tmp_path / "graph.pbtxt").write_text(X + vector("shape", 1) + vector("splits", 0, 1) + dense)
    assert "the values are a scalar" in refusal(tmp_path / "graph.pbtxt", "--input-tensor=x=")
