"""Flax and Keras networks in the SavedModels of jax2tf, with an open batch."""

import zipfile

import harness
import numpy as np
import pytest
from stablehlo.records import HERE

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
