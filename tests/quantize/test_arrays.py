"""Calibration data in NumPy's files, as people save them."""

import subprocess

import harness
import numpy as np
import pytest
from quantize.nets import Net, Quantized, normal, perceptron, quantize, run_all, save

X = normal(0, 20, 8)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return perceptron().save(tmp_path_factory.mktemp("perceptron"))


@pytest.fixture(scope="module")
def expected(source):
    return quantize(source, source.parent, {"x": X}).content


def one_file_each(path, write):
    path.mkdir()
    for index, sample in enumerate(X):
        write(path / f"{index:03}", sample)
    (path / ".hidden.npy").write_text("not an array")
    (path / "notes.txt").write_text("not an array")


def beside_labels(path):
    path.mkdir()
    np.save(path / "x.npy", X)
    np.save(path / "y.npy", np.arange(20))


FORMS = {
    "plain.npy": lambda path: np.save(path, X),
    "unnamed.npz": lambda path: np.savez(path, X),
    "labelled.npz": lambda path: np.savez(path, y=np.arange(20), x=X),
    "compressed.npz": lambda path: np.savez_compressed(path, x=X),
    "fortran.npy": lambda path: np.save(path, np.asfortranarray(X)),
    "big_endian.npy": lambda path: np.save(path, X.astype(">f4")),
    "everything.npz": lambda path: np.savez_compressed(path, np.asfortranarray(X.astype(">f8"))),
    "batch_axis.npy": lambda path: np.save(path, X[:, np.newaxis]),
    "rows": lambda path: one_file_each(path, np.save),
    "batches": lambda path: one_file_each(path, lambda file, x: np.savez(file, x=x[np.newaxis])),
    "stacks": lambda path: one_file_each(path, lambda file, x: np.savez(file, x=[[x]])),
    "pair": beside_labels,
    "signature.npz": lambda path: np.savez(path, **{"serving_default/x": X, "x": X * 2}),
    "recording.npz": lambda path: np.savez(path, **{"in:x": X[:5], "in1:x": X[5:]}),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_file(source, expected, tmp_path, name):
    FORMS[name](tmp_path / name)
    assert quantize(source, tmp_path, tmp_path / name).content == expected


@pytest.mark.parametrize("name", FORMS)
def test_run_takes_every_form_too(source, tmp_path, name):
    FORMS[name](tmp_path / name)
    harness.graphkiln("run", source, "--data", tmp_path / name, "-o", tmp_path / "out.npz")
    actual = np.concatenate([y.reshape(-1, 4) for y in np.load(tmp_path / "out.npz").values()])
    harness.assert_close(actual, run_all(source, {"x": X})["y"].reshape(-1, 4))


def files_named_after_inputs(folder):
    np.save(folder / "a.npy", X)
    np.save(folder / "b.npy", X[0])
    return [folder / "b.npy", folder / "a.npy"]


def shards(folder):
    return [save(folder / f"{i}.npz", a=part, b=X[0]) for i, part in enumerate((X[:10], X[10:]))]


@pytest.mark.parametrize(
    "write",
    [
        lambda folder: [save(folder / "keys.npz", **{"a:0": X, "b": X[0]})],
        lambda folder: [save(folder / "short.npz", a=X, b=X[:1])],
        lambda folder: [save(folder / "tensors.npz", **{"first": X, "b": X[0]})],
        lambda folder: [save(folder / "numbers.npz", arr_1=X[0], arr_0=X)],
        lambda folder: [save(folder / "order.npz", **{"in:p": X, "in:q": X[0]})],
        files_named_after_inputs,
        shards,
    ],
)
def test_run_and_calibration_bind_alike(tmp_path, write):
    net = Net()
    a, b = net.input("a:0", [1, 8], name="first"), net.input("b", [1, 8])
    source = net.returns(y=net.op("SUB", a, b, table="Sub")).save(tmp_path)
    paths = write(tmp_path)

    def given(flag):
        return [word for path in paths for word in (flag, path)]

    harness.graphkiln("run", source, *given("--data"), "-o", tmp_path / "out.npz")
    harness.assert_close(np.concatenate(list(np.load(tmp_path / "out.npz").values())), X - X[0])
    result = Quantized(source, tmp_path, "--quantize", "int8", *given("--calibration"))
    assert result.report["calibration_samples"] == 16
    assert result.least_sqnr({"a:0": X, "b": np.tile(X[0], (20, 1))}) > 25


def with_value(index, value):
    samples = X.copy()
    samples[index, 2] = value
    return {"x": samples}


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        (with_value(7, np.nan), "sample 7 of '{}' holds a NaN"),
        (with_value(19, np.inf), "sample 19 of '{}' holds a NaN or an infinity"),
        ({"x": np.float64(X) * 1e300}, "sample 0 of '{}' holds a NaN or an infinity"),
        ({"x": X[:0]}, "'{}' holds no samples"),
        ({}, "'{}'"),
        ({"x": X[:, :7]}, "'x' takes float32[1,8], and its array is float32[20,7]"),
        ({"x": X.astype(str)}, "its array is string[20,8]"),
        ({"x": X.astype(complex)}, "complex128"),
        ({"a": X, "b": X}, "'{}': the data has nothing for the input 'x'; it has 'a'"),
    ],
)
def test_bad_samples_are_refused(source, tmp_path, monkeypatch, arrays, message):
    monkeypatch.chdir(tmp_path)
    flags = "--quantize", "int8", "--calibration", save("data.npz", **arrays)
    assert message.format("data.npz") in harness.refusal(source, "no", *flags)


def test_a_nan_is_found_among_samples_that_are_not_run(source, tmp_path):
    samples = normal(0, 1000, 8)
    measured = [
        entry["sample"] for entry in quantize(source, tmp_path, {"x": samples}).report["held_out"]
    ]
    assert min(set(measured) - set(range(5))) >= 10, "one of samples 5 to 9 is held out, unused"
    for index in range(5, 10):
        damaged = samples.copy()
        damaged[index, 0] = np.nan
        flags = "--quantize", "int8", "--calibration", save(tmp_path / "data.npz", x=damaged)
        assert f"sample {index} of" in harness.refusal(source, tmp_path / "no", *flags)


def test_bad_files_are_refused(source, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty").mkdir()
    (tmp_path / "cut.npz").write_bytes(save(tmp_path / "whole.npz", x=X).read_bytes()[:-200])
    (tmp_path / "table.csv").write_text("1,2,3\n")
    np.save("pickled.npy", np.array([X, None], object))
    for name in ("empty", "cut.npz", "table.csv", "pickled.npy", "absent.npz"):
        flags = "--quantize", "int8", "--calibration", name
        assert f"'{name}'" in harness.refusal(source, "no", *flags)


@pytest.mark.parametrize(
    ("samples", "warning"),
    [
        (X[:1], "only 1 sample"),
        (X[:5], "only 4 samples"),
        (X * 0, "'x' is always 0"),
        (X * 0 + X[0], "all the same"),
    ],
)
def test_weak_data_gets_a_warning(source, tmp_path, samples, warning):
    result = quantize(source, tmp_path, {"x": samples})
    assert warning in result.warnings
    assert result.least_sqnr({"x": samples[:1]}) > 25


def test_several_inputs(tmp_path):
    net = Net()
    ids, x = net.input("ids", [1, 2], "int32"), net.input("x", [1, 8])
    source = net.returns(y=net.op("GATHER", net.dense(x, 8, 8), ids, table="Gather", axis=1)).save(
        tmp_path
    )
    samples = {"x": X, "ids": np.arange(40).reshape(20, 2) % 8}
    assert quantize(source, tmp_path, samples).least_sqnr(samples) > 30
    for wrong, message in [
        ({"x": X[:19]}, "holds 19 samples, and an earlier one 20"),
        ({"ids": samples["ids"] + 0.5}, "int32, which cannot hold the values"),
        ({"ids": samples["ids"] + 1}, "index 8 is outside an axis of size 8"),
    ]:
        flags = "--quantize", "int8", "--calibration", save(tmp_path / "bad.npz", **samples | wrong)
        assert message in harness.refusal(source, tmp_path / "no", *flags)


@harness.unsanitized
@pytest.mark.parametrize("write", [np.savez, np.savez_compressed])
def test_memory_does_not_grow_with_the_data(tmp_path, write):
    net = Net()
    source = net.returns(y=net.dense(net.input("x", [1, 16384]), 16384, 2)).save(tmp_path)

    def peak_kib(count):
        write(tmp_path / "data.npz", x=np.tile(np.float32(np.arange(16384) % 7), (count, 1)))
        flags = "--quantize", "int8", "--calibration", tmp_path / "data.npz", "--threads", "1"
        command = harness.BUILD / "graphkiln", "convert", source, "-o", tmp_path / "result", *flags
        timed = subprocess.run(["/usr/bin/time", "-f%M", *command], capture_output=True, check=True)
        return int(timed.stderr.split()[-1])

    assert peak_kib(1250) < peak_kib(250) + 16 * 1024, "64 MiB more data"
