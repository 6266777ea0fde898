"""NumPy's files as people save them, through a model that returns its inputs."""

import io
import zipfile

import numpy as np
import pytest
from harness import graphkiln
from tflite_builder import Model

NUMBERS = np.arange(24).reshape(2, 3, 4)
DTYPES = "? i1 u1 i2 u2 i4 u4 i8 u8 f2 f4 f8 c8 c16 >i2 >i8 >f4 >f8 >c8"
ARRAYS = {
    **{f"numbers {code}": NUMBERS.astype(code) for code in DTYPES.split()},
    "fortran": np.asfortranarray(NUMBERS, np.float32),
    "transposed": NUMBERS.T,
    "strided": NUMBERS[:, ::2, ::-1],
    "scalar": np.float32(2.5),
    "empty": np.zeros((0, 3), np.float32),
    "special": np.float32([np.nan, np.inf, -0.0]),
    "bytes": np.array([b"", b"a\0b", b"\xff"]),
    "unicode": np.array([["größe", ""], ["日本", "🙂"]]),
    "big-endian unicode": np.array(["größe"], ">U5"),
    "a/name:0 with größe": NUMBERS,
}


def echo(folder, arrays):
    model = Model()
    graph = model.graph("serving_default")
    for name, array in arrays.items():
        graph.output(f"{name} again", graph.input(name, array.shape, array.dtype))
    return model.save(folder / "echo.tflite")


def echoed(folder, arrays, data):
    graphkiln("run", echo(folder, arrays), "--data", data, "-o", folder / "out.npz")
    return {key.removesuffix(" again"): value for key, value in np.load(folder / "out.npz").items()}


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_types_and_layouts(tmp_path, save):
    save(tmp_path / "in.npz", **ARRAYS)
    outputs = echoed(tmp_path, ARRAYS, tmp_path / "in.npz")
    assert list(outputs) == list(ARRAYS)
    for name, array in ARRAYS.items():
        expected = np.char.encode(array) if array.dtype.kind == "U" else array
        expected = expected.astype(expected.dtype.newbyteorder("="))
        np.testing.assert_array_equal(outputs[name], expected, name, strict=True)


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_versions_of_the_format(tmp_path, version):
    with (tmp_path / "no suffix").open("wb") as file:
        np.lib.format.write_array(file, NUMBERS, version)
    assert (echoed(tmp_path, {"x": NUMBERS}, tmp_path / "no suffix")["x"] == NUMBERS).all()


def saved(save, *arguments, **arrays):
    buffer = io.BytesIO()
    save(buffer, *arguments, **arrays)
    return buffer.getvalue()


def zipped(content, method=zipfile.ZIP_STORED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        archive.writestr("x.npy", content)
    return buffer.getvalue()


NPY, NPZ = saved(np.save, NUMBERS), saved(np.savez, x=NUMBERS)
BAD_FILES = {
    "pickled Python objects": saved(np.savez, x=np.array([{}, None])),
    "arrays of records": saved(np.save, np.zeros(2, [("a", "f4")])),
    "the dtype 'M8[D]'": saved(np.save, np.array(["2020-01-01"], "M8[D]")),
    "it is truncated": NPY[:-1],
    "needs 8000000000000 bytes": NPY.replace(b"(2, 3, 4), }       ", b"(1000000000000,), }"),
    "its shape is damaged": NPY.replace(b"(2, 3, 4)", b"(2,-3, 4)"),
    "no zip directory": NPZ[:-30],
    "checksum": NPZ.replace(b"\x17\0\0\0", b"\x18\0\0\0"),
    "neither an .npy nor an .npz": b"1,2,3\n",
    "not a NumPy array": zipped(b"some text that is long enough"),
    "other than deflate": zipped(NPY, zipfile.ZIP_BZIP2),
    "nothing for the input 'x'": saved(np.savez),
}


@pytest.mark.parametrize("message", BAD_FILES)
def test_refusals(tmp_path, message):
    (tmp_path / "data").write_bytes(BAD_FILES[message])
    model = echo(tmp_path, {"x": NUMBERS})
    assert message in graphkiln("run", model, "--data", tmp_path / "data", expect=1).stderr
