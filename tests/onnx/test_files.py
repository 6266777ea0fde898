"""The ways in which a file stores its tensors, and files that are damaged."""

import random

import harness
import numpy as np
import onnx
import onnx_graphs
import pytest
from onnx import TensorProto, helper, numpy_helper
from onnx_graphs import Graph, parse


def dense_graph():
    g = Graph()
    g.op("Gemm", g.op("MatMul", g.input(2, 7), g.normal(7, 5)), g.normal(5, 3), g.normal(3))
    return g


def save_with_external_data(folder, **entries):
    """`entries` replace those of the first weight."""
    path = folder / "model.onnx"
    folder.mkdir(exist_ok=True)
    onnx.save(
        dense_graph().model(),
        path,
        save_as_external_data=True,
        location="weights.bin",
        size_threshold=0,
    )
    model = onnx.load(path, load_external_data=False)
    for entry in model.graph.initializer[0].external_data:
        entry.value = entries.get(entry.key, entry.value)
    path.write_bytes(model.SerializeToString())
    return path


def test_external_data_gives_the_same_file(tmp_path):
    inline = dense_graph().check(tmp_path)
    external = harness.convert(
        save_with_external_data(tmp_path / "apart"), tmp_path / "apart.tflite"
    )
    assert external.read_bytes() == inline.read_bytes()


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ({"location": "../weights.bin"}, "outside its folder"),
        ({"location": "sub/../../weights.bin"}, "outside its folder"),
        ({"location": "{outside}"}, "outside its folder"),
        ({"location": "link.bin"}, "outside its folder"),
        ({"location": "missing.bin"}, "missing.bin' does not exist"),
        ({"offset": "200"}, "past the end"),
        ({"offset": str(2**64 - 1)}, "past the end"),
        ({"offset": "-4"}, "not a number of bytes"),
        ({"length": "8"}, "needs 140 bytes, but has 8"),
    ],
)
def test_bad_external_data(entries, message, tmp_path):
    outside = tmp_path / "weights.bin"
    outside.write_bytes(bytes(1000))
    entries = {key: value.format(outside=outside) for key, value in entries.items()}
    source = save_with_external_data(tmp_path / "model", **entries)
    (tmp_path / "model" / "link.bin").symlink_to(outside)
    assert message in harness.refusal(source, tmp_path / "model.tflite")


def test_external_data_in_a_cache_of_links(tmp_path):
    """Hugging Face's cache keeps each file as a link into one folder of blobs."""
    source = save_with_external_data(tmp_path / "blobs")
    (tmp_path / "snapshot").mkdir()
    for name in ("model.onnx", "weights.bin"):
        (tmp_path / "snapshot" / name).symlink_to(f"../blobs/{name}")
    linked = harness.convert(tmp_path / "snapshot" / "model.onnx", tmp_path / "linked.tflite")
    assert linked.read_bytes() == harness.convert(source, tmp_path / "plain.tflite").read_bytes()


def test_tensors_as_lists_and_sparse(tmp_path):
    g = Graph()
    for dtype in (
        np.float32,
        np.float16,
        np.int8,
        np.uint8,
        np.int16,
        np.int32,
        np.int64,
        np.bool_,
    ):
        values = np.array([3, 0, 100]).astype(dtype) * (-1 if dtype == np.int8 else True)
        tensor = helper.make_tensor("", helper.np_dtype_to_tensor_dtype(values.dtype), [3], values)
        g.op("Add", g.input(3), g.op("Cast", g.op("Constant", value=tensor), to=TensorProto.FLOAT))
    for indices in ([1, 5], [[0, 1], [1, 2]]):
        parts = map(numpy_helper.from_array, (np.float32([2, 3]), np.int64(indices)))
        g.op(
            "Add",
            g.input(2, 3),
            g.op("Constant", sparse_value=helper.make_sparse_tensor(*parts, [2, 3])),
        )
    g.check(tmp_path)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("a = Neg(y)  y = Add(x, a)", "cycle"),
        ("y = Neg(x)  y = Abs(x)", "written by two nodes"),
        ("y = Add(x, ghost)", "nothing gives tensor 'ghost'"),
        ("a = Neg(x)", "nothing gives tensor 'y'"),
        ("y = Add(x)", "input 1 is missing"),
        ("y = Concat(x, x)", "attribute 'axis' is missing"),
        ("y = Softmax<axis = 1.5>(x)", "attribute 'axis' is not an integer"),
        ("y = Softmax<axis = 2>(x)", "axis 2 is out of range"),
        ("y = Transpose<perm = [0, 0]>(x)", "node 'y' (Transpose)"),
        ("y = MatMul(x, x)", "cannot be multiplied"),
        ("s = Constant<value_ints = [4, 4]>()  y = Reshape(x, s)", "node 'y' (Reshape)"),
        ("s = Constant<value_ints = [4000000000, 3]>()  y = Expand(x, s)", "node 'y' (Expand)"),
        ("i = Constant<value_int = 4294967296>()  y = Gather(x, i)", "node 'y' (Gather)"),
        ("i = Constant<value_int = 1>()  y = Add(x, i)", "node 'y' (Add)"),
    ],
)
def test_an_inconsistent_graph(body, message, tmp_path):
    model = parse(f"main (float[2, 3] x) => (float[2, 3] y) {{ {body} }}")
    assert message in onnx_graphs.refusal(model, tmp_path)


@pytest.mark.parametrize("dims", [[2**40, 2**40], [-1, 5], [7, 6], [1] * 100])
def test_a_weight_of_the_wrong_size(dims, tmp_path):
    model = dense_graph().model()
    model.graph.initializer[0].dims[:] = dims
    assert "tensor 'w0'" in onnx_graphs.refusal(model, tmp_path)


def varied_model():
    g = Graph()
    x = g.op("Conv", g.input(1, 2, 6, 6), g.normal(2, 2, 1, 1), strides=[1, 1], pads=[1] * 4)
    x = g.op("Resize", g.op("MaxPool", x, kernel_shape=[2, 2]), None, [1.0, 1.0, 2.0, 2.0])
    x = g.op("Reshape", g.op("Slice", x, [0], [4], [2], [2]), [4, 14, 1])
    g.op(
        "RNN",
        g.op("Pad", x, [0, 1, 0, 0, 1, 0]),
        g.normal(1, 1, 1),
        g.normal(1, 1, 1),
        hidden_size=1,
    )
    for node in g.nodes:
        for names in (node.input, node.output):
            names[:] = [name.split()[0] if name else "" for name in names]
    return g.model().SerializeToString()


def test_a_file_that_is_cut_short_is_refused(tmp_path):
    content, source = varied_model(), tmp_path / "model.onnx"
    opsets_start = content.rindex(b"\x42\x04\x0a\x00")
    for length in range(1, opsets_start, 23):
        source.write_bytes(content[:length])
        assert harness.refusal(source, tmp_path / "model.tflite").startswith("error: ")


def test_changed_bytes_never_crash(tmp_path):
    content, source, choose = varied_model(), tmp_path / "model.onnx", random.Random(0)
    for _ in range(150):
        changed = bytearray(content)
        changed[choose.randrange(len(content))] = choose.choice([0, 1, 2, 7, 127, 128, 255])
        source.write_bytes(changed)
        done = harness.graphkiln(
            "convert", source, "-o", tmp_path / "out.tflite", "--no-verify", expect=None
        )
        assert done.returncode == 0 or (done.returncode == 1 and "error: " in done.stderr)
