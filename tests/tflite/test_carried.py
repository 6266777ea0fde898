"""What graphkiln does not understand is carried through, refused by name, or warned of."""

import inspect
import io
import zipfile

import flatbuffers
import numpy as np
import ops_page
import pytest
from ai_edge_litert import schema_py_generated as schema
from harness import OP_NAMES, graphkiln, read_model, refusal, run
from small_models import perceptron, unary
from tflite_builder import Model, options

LATER_TABLES = {
    name.removesuffix("Options").lower(): name
    for name in vars(schema.BuiltinOptions2)
    if name.endswith("Options")
}
VECTOR_TYPES = {"Int64": np.int64, "Int32": np.int32, "Uint32": np.uint32, "Uint8": np.uint8}
VECTOR_TYPES["Bool"] = np.bool_


@pytest.fixture
def paths(tmp_path):
    return tmp_path / "source.tflite", tmp_path / "result.tflite"


def converted(model, paths, appended=b"", *flags):
    """The result and the warnings."""
    paths[0].write_bytes(model.to_bytes() + appended)
    warnings = graphkiln("convert", paths[0], "-o", paths[1], *flags).stderr
    return read_model(paths[1]), warnings


def metadata_of(model):
    return {entry.name: bytes(model.buffers[entry.buffer].data) for entry in model.metadata}


@pytest.mark.parametrize("name", ["MyOp", "FlexErf"])
def test_custom_ops_and_their_options(paths, name):
    content = bytes(range(256)) + b"\0\0"
    model = unary(name, table=content)
    model.table.operatorCodes[0].version = 3
    result, warnings = converted(model, paths)
    [code], [op] = result.operatorCodes, result.subgraphs[0].operators
    assert (code.customCode.decode(), code.version) == (name, 3)
    assert (op.customOptions.tobytes(), warnings) == (content, "")


def test_a_custom_op_that_nothing_reads_may_have_effects(paths):
    model = Model()
    graph = model.graph("serving_default")
    x = graph.input("x", [2])
    graph.op("Log", [x], graph.tensor([2]))
    graph.output("y", graph.op("NEG", [x], graph.tensor([2])))
    assert len(converted(model, paths)[0].subgraphs[0].operators) == 2


def filled_table(name):
    """The options of an op, with a different value in each field."""
    table_name = LATER_TABLES.get(name.replace("_", "").lower())
    if not table_name:
        return None
    table = getattr(schema, f"{table_name}T")()
    for number, (field, default) in enumerate(vars(table).items(), 2):
        reader = getattr(schema, table_name)
        array = getattr(reader, f"{field[0].upper()}{field[1:]}AsNumpy", None)
        if "SubgraphInd" in field or field == "calledComputations":
            value = np.int32([1, 1]) if array else 1
        elif array:
            source = inspect.getsource(array)
            [dtype] = [t for word, t in VECTOR_TYPES.items() if f".{word}Flags" in source]
            value = np.array([number, 0, number + 1]).astype(dtype)
        else:
            value = {bool: True, int: number}.get(type(default), f"text {number}".encode())
        setattr(table, field, value)
    return table


def test_every_op_without_a_record_keeps_its_options(paths):
    model = Model()
    graph, inner = model.graph("serving_default"), model.graph()
    inner.output("y", inner.op("NEG", [inner.input("x", [2])], inner.tensor([2])))
    value = graph.input("x", [2])
    tables = {name: filled_table(name) for name in ops_page.CARRIED}
    assert sum(table is not None for table in tables.values()) == len(LATER_TABLES)
    for name, table in tables.items():
        value = graph.op(name, [value], graph.tensor([2]), table)
    graph.output("y", value)

    def plain(table):
        return table and (type(table), {k: np.array(v).tolist() for k, v in vars(table).items()})

    result, _ = converted(model, paths)
    assert {
        OP_NAMES[result.operatorCodes[op.opcodeIndex].builtinCode]: plain(op.builtinOptions2)
        for op in result.subgraphs[0].operators
    } == {name: plain(table) for name, table in tables.items()}


def test_an_unknown_version_of_an_op(paths):
    model = unary("TANH")
    model.table.operatorCodes[0].version = 99
    assert converted(model, paths)[0].operatorCodes[0].version == 99


def test_a_subgraph_that_nothing_calls(paths):
    model = unary()
    other = model.graph()
    other.table.name = "VALIDATION:main"
    other.output("y", other.op("SIN", [other.input("x", [2])], other.tensor([2])))
    assert converted(model, paths)[0].subgraphs[1].name == b"VALIDATION:main"


def test_a_subgraph_that_a_custom_op_may_call_keeps_its_number(paths):
    model = unary("MyCall", table=b"\1")
    called = model.graph()
    called.output("y", called.op("SIN", [called.input("x", [2])], called.tensor([2])))
    assert len(converted(model, paths)[0].subgraphs) == 2
    later = model.graph("later")
    later.output("y", later.op("COS", [later.input("x", [2])], later.tensor([2])))
    assert "a new number" in refusal(model.save(paths[0]), paths[1].with_name("refused"))
    graphkiln("inspect", paths[0])


def test_metadata(paths):
    model = unary()
    model.metadata("TFLITE_METADATA", b"\x08\0\0\0M001 and so on")
    model.metadata("mine", bytes(range(256)))
    model.metadata("min_runtime_version", b"9.9.9")
    model.table.metadataBuffer = [model.buffer(b"unnamed")]
    result, warnings = converted(model, paths)
    assert metadata_of(result) == {
        b"TFLITE_METADATA": b"\x08\0\0\0M001 and so on",
        b"mine": bytes(range(256)),
        b"min_runtime_version": b"1.5.0".ljust(16, b"\0"),
    }
    assert (bytes(result.buffers[result.metadataBuffer[0]].data), warnings) == (b"unnamed", "")


@pytest.mark.parametrize(
    ("name", "flags"),
    [("OfflineMemoryAllocation", []), ("TFLITE_METADATA", ["--output-tensor", "dense0"])],
)
def test_metadata_that_would_be_false_is_left_out_with_a_warning(paths, name, flags):
    model = perceptron()
    model.metadata(name, bytes(16))
    result, warnings = converted(model, paths, b"", *flags)
    assert name.encode() not in metadata_of(result)
    assert f"the metadata '{name}' is left out" in warnings
    assert graphkiln("run", paths[0], *flags).stderr == ""


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
@pytest.mark.parametrize("counts_from_model", [True, False])
def test_appended_label_files(paths, method, counts_from_model):
    files = {"labels.txt": b"cat\ndog\n" * 50, "vocab/größe.txt": b"a\n"}
    content = perceptron().to_bytes()
    buffer = io.BytesIO(content if counts_from_model else b"")
    with zipfile.ZipFile(buffer, "a", method) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    _, warnings = converted(perceptron(), paths, buffer.getvalue().removeprefix(content))
    with zipfile.ZipFile(paths[1]) as archive:
        assert {name: archive.read(name) for name in archive.namelist()} == files
    assert warnings == ""
    assert run(paths[1], {"x": np.ones((1, 4))})["y"].shape == (1, 3)


def test_unknown_bytes_after_the_model(paths):
    trailer = bytes(range(1, 201))
    _, warnings = converted(perceptron(), paths, trailer)
    assert paths[1].read_bytes().endswith(trailer)
    assert "200 B of unknown data" in warnings
    assert converted(perceptron(), paths, bytes(4096))[1] == ""


def test_noted_ranges_are_left_out_with_a_warning(paths):
    model = unary()
    ranges = model.table.subgraphs[0].tensors[0].quantization = schema.QuantizationParametersT()
    ranges.min, ranges.max = [0], [6]
    assert "ranges that a calibration has noted" in converted(model, paths)[1]


def with_one_more_field(monkeypatch, table, count):
    def start(builder):
        builder.StartObject(count + 1)
        builder.PrependInt32Slot(count, 7, 0)

    monkeypatch.setattr(schema, f"{table}Start", start)


@pytest.mark.parametrize(
    "table", ["Model", "SubGraph", "Tensor", "Operator", "OperatorCode", "Buffer", "SoftmaxOptions"]
)
def test_a_field_from_a_later_schema_is_refused(paths, monkeypatch, table):
    builder = flatbuffers.Builder()
    getattr(schema, f"{table}Start")(builder)
    with_one_more_field(monkeypatch, table, len(builder.current_vtable))
    model = unary("SOFTMAX", table=options("Softmax", beta=1))
    assert "newer than this version of graphkiln" in refusal(model.save(paths[0]), paths[1])


def unknown_op(model):
    model.table.operatorCodes[0].builtinCode = 900


def unknown_type(model):
    model.table.subgraphs[0].tensors[0].type = 99


def external_weights(model):
    tensor = next(tensor for tensor in model.table.subgraphs[0].tensors if tensor.buffer)
    tensor.buffer, tensor.externalBuffer = 0, 1


def custom_quantization(model):
    table = model.table.subgraphs[0].tensors[0].quantization = schema.QuantizationParametersT()
    table.detailsType = schema.QuantizationDetails.CustomQuantization
    table.details = schema.CustomQuantizationT()


def compressed_weights(model):
    model.metadata("COMPRESSION_METADATA", b"1234")


def later_schema(model):
    model.table.version = 4


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (unknown_op, "builtin 900"),
        (unknown_type, "element type 99"),
        (external_weights, "its data is in another file"),
        (custom_quantization, "only quantisation per tensor"),
        (compressed_weights, "the weights are compressed"),
        (later_schema, "schema version 4"),
    ],
)
def test_refusals(paths, change, message):
    model = perceptron()
    change(model)
    assert message in refusal(model.save(paths[0]), paths[1])
