"""Past 2 GB the buffers follow the flatbuffer."""

import mmap

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from harness import convert, graphkiln, read_model, run
from small_models import unary
from tflite_builder import Model, options

ROWS, WIDTH = 2**18 + 8, 1024
TABLE_BYTES = ROWS * WIDTH * 4
START = 4096


def outside_buffer(model, offset, size):
    buffer = schema.BufferT()
    buffer.offset, buffer.size = offset, size
    model.table.buffers.append(buffer)
    return len(model.table.buffers) - 1


def save_two_tables(path):
    """Two tables of just over 1 GiB. They are holes in the file but for their last rows."""
    model = Model()
    graph = model.graph("serving_default")
    row = graph.input("row", [1], "int32")
    for number, key in enumerate("ab"):
        table = graph.tensor([ROWS, WIDTH])
        offset = START + number * TABLE_BYTES
        graph.table.tensors[table].buffer = outside_buffer(model, offset, TABLE_BYTES)
        graph.output(
            key, graph.op("GATHER", [table, row], graph.tensor([1, WIDTH]), options("Gather"))
        )
    with path.open("wb") as file:
        file.write(model.to_bytes())
        for number in (1, 2):
            file.seek(START + number * TABLE_BYTES - WIDTH * 4)
            file.write((np.arange(WIDTH, dtype=np.float32) * number).tobytes())
    return path


def test_a_large_file_is_read_written_and_run(tmp_path):
    source, result = save_two_tables(tmp_path / "source.tflite"), tmp_path / "result.tflite"
    try:
        convert(source, result)
        assert result.stat().st_size > 2**31
        with result.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as content:
            assert b"buffer_location" in content[:START]
        row = np.int32([ROWS - 1])
        np.savez(tmp_path / "in.npz", row=row)
        graphkiln("run", result, "--data", tmp_path / "in.npz", "-o", tmp_path / "out.npz")
        for outputs in run(result, {"row": row}, kernels="builtin"), np.load(tmp_path / "out.npz"):
            assert outputs["a"].tolist() == [[*range(WIDTH)]]
            assert outputs["b"].tolist() == [[*range(0, 2 * WIDTH, 2)]]
    finally:
        result.unlink(missing_ok=True)


def test_a_small_file_takes_outside_data_back_in(tmp_path):
    model = unary("MyOp")
    op = model.table.subgraphs[0].operators[0]
    op.largeCustomOptionsOffset, op.largeCustomOptionsSize = START, 300
    model.metadata("buffer_location", b"outside flatbuffers")
    (tmp_path / "a.tflite").write_bytes(model.to_bytes().ljust(START, b"\0") + b"abc" * 100)
    assert graphkiln("convert", tmp_path / "a.tflite", "-o", tmp_path / "b.tflite").stderr == ""
    result = read_model(tmp_path / "b.tflite")
    assert result.subgraphs[0].operators[0].customOptions.tobytes() == b"abc" * 100
    assert [entry.name for entry in result.metadata] == [b"min_runtime_version"]
