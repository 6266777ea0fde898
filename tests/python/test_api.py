"""`convert`, `inspect`, `verify` and `run`."""

import concurrent.futures
import os
import pickle
import re
import signal
import subprocess
import sys
import threading

import graphkiln
import harness
import numpy as np
import pytest
from graphkiln import _options
from samples import CALIBRATION, EVALUATION, FASHION, INT8, dense_model, dense_weights

IMAGES = np.load(CALIBRATION)["x"]
MUCH_DATA = {"quantize": "int8", "calibration": [CALIBRATION] * 500}


@pytest.fixture(scope="module")
def int8_file(tmp_path_factory):
    return harness.convert(FASHION, tmp_path_factory.mktemp("int8") / "m", *INT8).read_bytes()


def test_paths_bytes_and_files_in_memory(tmp_path):
    expected = harness.convert(FASHION, tmp_path / "lone").read_bytes()
    result = graphkiln.convert(FASHION, tmp_path / "m")
    assert result.model == (tmp_path / "m").read_bytes() == expected
    assert result.report["bytes"] == len(expected)
    files = {str(p.relative_to(FASHION)): p.read_bytes() for p in FASHION.rglob("*") if p.is_file()}
    assert graphkiln.convert(files).model == expected
    again = harness.convert(tmp_path / "m", tmp_path / "again").read_bytes()
    assert graphkiln.convert(memoryview(expected)).model == again


@pytest.mark.parametrize(
    "data",
    [
        lambda: CALIBRATION,
        lambda: IMAGES,
        lambda: {"image": IMAGES},
        lambda: list(IMAGES),
        lambda: ([image[None]] for image in IMAGES),
        lambda: ({"image": image[None].astype(np.float64)} for image in IMAGES),
        lambda: (("serving_default", {"image": image[None]}) for image in IMAGES),
        lambda: lambda: iter(IMAGES),
    ],
)
def test_every_form_of_calibration_data_gives_one_file(int8_file, data):
    assert graphkiln.convert(FASHION, quantize="int8", calibration=data()).model == int8_file


def test_options_as_python_values():
    report = graphkiln.convert(
        FASHION,
        input_tensor={"image": (1, 28, 28, 1)},
        quantize="int8",
        calibration=IMAGES,
        evaluation=dict(np.load(EVALUATION)),
        max_drop=1.5,
        io_type=np.int8,
        integer_only=True,
        unroll=False,
        verify=False,
    ).report
    assert report["signatures"][0]["outputs"][0]["dtype"] == "int8"
    assert report["quantization"]["top1"] >= report["quantization"]["float_top1"] - 1.5


@pytest.mark.parametrize(
    ("command", "options", "others"),
    [
        ("convert", _options.ConvertOptions, {"output", "trace", "events"}),
        ("inspect", _options.InspectOptions, {"layers"}),
        ("verify", _options.VerifyOptions, {"against", "data"}),
        ("run", _options.RunOptions, {"output", "data"}),
        ("build", _options.BuildOptions, {"list", "events"}),
    ],
)
def test_the_typed_options_are_the_flags(command, options, others):
    flags = re.findall(r"^  (?:-\w,)?--([\w-]+)", harness.graphkiln(command, "--help").stdout, re.M)
    names = {flag.replace("-", "_") for flag in flags}
    assert names - others - {"help", "json"} == set(options.__annotations__)


def test_inspect_run_and_verify(tmp_path):
    model = dense_model(tmp_path / "dense").read_bytes()
    assert graphkiln.inspect(model)["ops"] == {"FULLY_CONNECTED": 1}
    x = np.arange(8, dtype=np.float32)[None]
    y = x @ dense_weights().T
    for inputs in (x, [x], {"x": x}, x.tolist()[0]):
        np.testing.assert_allclose(graphkiln.run(model, inputs)["y"].ravel(), y[0], rtol=1e-5)
    assert graphkiln.verify(model, data={"in:x": x, "out:y": y})["outputs"]
    with pytest.raises(graphkiln.CheckError) as caught:
        graphkiln.verify(model, against=dense_model(tmp_path / "other", seed=1).read_bytes())
    assert pickle.loads(pickle.dumps(caught.value)).report["outputs"][0]["name"] == "y"


@pytest.mark.parametrize(
    ("model", "options", "kind", "words"),
    [
        ("absent.onnx", {}, graphkiln.FileError, "does not exist"),
        (b"", {}, graphkiln.ModelError, "is empty"),
        (b"\x08\x07" + bytes(range(200)), {}, graphkiln.ModelError, "ONNX"),
        (b"\x89HDF\r\n\x1a\n", {}, graphkiln.UnsupportedError, "Keras"),
        (object(), {}, graphkiln.UsageError, "a path or bytes"),
        (FASHION, {"quantise": "int8"}, graphkiln.UsageError, "the nearest is 'quantize'"),
        (FASHION, {"signature": "a\0b"}, graphkiln.UsageError, "NUL"),
        (FASHION, {"runtime": 2.20}, graphkiln.UsageError, "a string"),
        (FASHION, {"quantize": "int8", "calibration": []}, graphkiln.UsageError, "no samples"),
        (FASHION, {"quantize": "int8", "calibration": [[IMAGES] * 2]}, graphkiln.UsageError, "2 a"),
        (
            FASHION,
            {"quantize": "int8", "calibration": IMAGES * np.nan},
            graphkiln.ModelError,
            "NaN",
        ),
    ],
)
def test_each_failure_has_its_exception(model, options, kind, words):
    with pytest.raises(kind, match=words):
        graphkiln.convert(model, **options)


def test_warnings_point_at_the_caller():
    with pytest.warns(graphkiln.ModelWarning, match="sample") as caught:
        graphkiln.convert(FASHION, quantize="int8", calibration=IMAGES[:3])
    assert caught[0].filename == __file__


def test_an_exception_in_the_progress_callback_stops_the_work(tmp_path):
    def give_up(activity, done, total):
        raise TimeoutError(activity)

    with pytest.raises(TimeoutError):
        graphkiln.convert(FASHION, tmp_path / "m", progress=give_up, **MUCH_DATA)
    assert not (tmp_path / "m").exists()


def test_ctrl_c_stops_the_work(tmp_path):
    started = threading.Event()

    def interrupt(activity, done, total):
        if not started.is_set():
            started.set()
            os.kill(os.getpid(), signal.SIGINT)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            graphkiln.convert(FASHION, tmp_path / "m", progress=interrupt, **MUCH_DATA)
    finally:
        signal.signal(signal.SIGINT, previous)
    assert not (tmp_path / "m").exists()


def test_conversions_run_side_by_side(int8_file):
    both_started = threading.Barrier(2, timeout=60)

    def convert():
        waiting = [both_started]
        return graphkiln.convert(
            FASHION,
            quantize="int8",
            calibration=CALIBRATION,
            progress=lambda *_: waiting and waiting.pop().wait(),
        )

    with concurrent.futures.ThreadPoolExecutor(2) as pool:
        results = [pool.submit(convert) for _ in range(2)]
    assert [result.result().model for result in results] == [int8_file] * 2


def test_converting_imports_neither_tensorflow_nor_keras():
    script = (
        "import sys; from graphkiln import lite;"
        f"lite.TFLiteConverter.from_saved_model({str(FASHION)!r}).convert();"
        "assert not {'tensorflow', 'keras'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_an_installed_litert_judges_unless_it_is_switched_off(monkeypatch):
    assert graphkiln.convert(FASHION).report["check"]["runner"] == "litert"
    assert graphkiln.convert(FASHION, litert="none").report["check"]["runner"] == "evaluator"
    monkeypatch.setenv("GRAPHKILN_LITERT", "none")
    assert graphkiln.convert(FASHION).report["check"]["runner"] == "evaluator"
