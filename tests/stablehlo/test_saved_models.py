"""Flax and Keras networks in the SavedModels of jax2tf, with an open batch."""

import zipfile

import harness
import numpy as np
import pytest
import tensorflow as tf
from stablehlo.records import HERE, OLD, Records
from tensorflow.compiler.tf2xla.python import xla

ARCHIVE = zipfile.ZipFile(HERE / "saved_models.zip")
CASES = sorted({name.split("/")[0] for name in ARCHIVE.namelist()})


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cases")
    ARCHIVE.extractall(folder)
    return folder


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("is_fixed", [False, True])
def test_results(cases, tmp_path, name, is_fixed):
    arrays = np.load(cases / name / "io.npz")
    flags = [f"--input-tensor=x={','.join(map(str, arrays['in1:x'].shape))}"] * is_fixed
    result = harness.convert(cases / name / "saved_model", tmp_path / "model.tflite", *flags)
    for call in ["1"] if is_fixed else ["", "1"]:
        actual = harness.run(result, {"x": arrays[f"in{call}:x"]}, "serving_default")
        harness.assert_close(actual["output_0"], arrays[f"out{call}:output_0"])
    # Keras writes back the state of its batch norms and of its dropout, unchanged.
    assert "VAR_HANDLE" not in harness.op_counts(result)


def test_only_what_is_written_back_unchanged_is_frozen(tmp_path):
    content = Records().archive.read(f"{OLD}/other-state.jax")
    start = content.index(b"ML\xefR")
    program = content[start : start + int.from_bytes(content[start - 4 : start], "little")]
    owner = tf.Module()
    owner.state = counted, kept, copied = [tf.Variable(tf.fill([8], n)) for n in (1.0, 10.0, 100.0)]

    @tf.function(input_signature=[tf.TensorSpec([8])])
    def step(x):
        before = x + counted + kept + copied
        results = xla.call_module(
            [counted, kept], module=program, version=9, Tout=[tf.float32] * 3, Sout=[[8]] * 3
        )
        for variable, value in zip(owner.state, results, strict=True):
            variable.assign(value)
        return before

    tf.saved_model.save(owner, tmp_path / "model", step)
    result = harness.convert(tmp_path / "model", tmp_path / "model.tflite")
    interpreter = harness.load(result)
    totals = [harness.call(interpreter, {"x": np.zeros(8)})["output_0"][0] for _ in range(3)]
    assert totals == [111, 13, 15]
    # Two variables remain, each with its first value and its update.
    assert harness.op_counts(result)["ASSIGN_VARIABLE"] == 4


def test_sharding_is_ignored(tmp_path):
    graph = """
    node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
    node { name: "spread" op: "XlaSharding" input: "x" attr { key: "sharding" value { s: "1" } } }
    node { name: "y" op: "Neg" input: "spread" }
    """
    (tmp_path / "graph.pbtxt").write_text(graph)
    result = harness.convert(tmp_path / "graph.pbtxt", tmp_path / "out", "--input-tensor=x=2")
    assert harness.op_counts(result) == {"NEG": 1}


def test_an_unknown_op_names_its_layer(cases, tmp_path):
    main = cases / "flax-recurrent-open/saved_model/saved_model.pb"
    content = main.read_bytes()
    main.write_bytes(content.replace(b"tanh_v", b"coth_v"))
    try:
        message = harness.refusal(main.parent, tmp_path / "model.tflite")
        harness.convert(main.parent, tmp_path / "flex.tflite", "--allow-flex")
    finally:
        main.write_bytes(content)
    assert "in its JAX program: unsupported 'coth" in message
    assert "OptimizedLSTMCell_0" in message
    assert "FlexXlaCallModule" in harness.op_counts(tmp_path / "flex.tflite")
