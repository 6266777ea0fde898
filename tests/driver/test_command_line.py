"""Exit codes, messages, and that a failure loses nothing."""

import json
import os
import resource
import shutil
import signal
import subprocess

import numpy as np
import pytest
from harness import BUILD, convert, graphkiln, load, refusal, run, start
from samples import CALIBRATION, EVALUATION, FASHION, INT8, dense_model, dense_weights


def test_the_example_model_classifies(tmp_path):
    data = np.load(EVALUATION)
    for flags in ((), INT8):
        runner = load(convert(FASHION, tmp_path / "m.tflite", *flags)).get_signature_runner()
        guesses = [runner(image=image[None])["probabilities"].argmax() for image in data["x"]]
        assert np.mean(guesses == data["y"]) > 0.85


def test_the_program_does_not_load_llvm():
    libraries = subprocess.check_output(["ldd", BUILD / "graphkiln"], text=True)
    assert "libc.so" in libraries
    assert "LLVM" not in libraries


def test_json_describes_the_file(tmp_path):
    result = tmp_path / "m.tflite"
    report = json.loads(graphkiln("convert", FASHION, "-o", result, "--json", "--stats").stdout)
    assert report["graphkiln_version"] == graphkiln("--version").stdout.split()[1]
    assert report["bytes"] == result.stat().st_size
    assert report["op_count"] == sum(report["ops"].values())
    assert report["signatures"][0]["inputs"] == [
        {"name": "image", "dtype": "float32", "shape": [1, 28, 28, 1]}
    ]
    assert sum(report["rewrites"].values()) > 0


def test_the_thread_count_does_not_change_the_bytes(tmp_path):
    files = [convert(FASHION, tmp_path / f"{n}.tflite", *INT8, "--threads", n) for n in (1, 3)]
    assert files[0].read_bytes() == files[1].read_bytes()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((), "a command is required"),
        (("convert",), "MODEL is required"),
        (("convert", FASHION), "--output is required"),
        (("convert", FASHION, "-o", "m", "--frobnicate"), "--frobnicate"),
        (("convert", FASHION, "-o", "m", "--quantize", "int7"), "not 'int7'"),
        (("convert", FASHION, "-o", "m", "--threads", "many"), "a whole number"),
        (("convert", FASHION, "-o", "m", "--input-tensor", "image=1,x"), "NAME=1,224,224,3"),
        (
            ("convert", FASHION, "-o", "m", "--dim", "batch=1"),
            "only to a JAX export or an ONNX model",
        ),
        (("convert", FASHION, "-o", "m", "--disable-pass", "nothing"), "the nearest is"),
        (("convert", FASHION, "-o", "m", "--quantized-input", "image=uint8,1,256"), "zero point"),
        (("convert", FASHION, "-o", "m", "--trace", "m"), "two outputs"),
    ],
)
def test_a_wrong_call_exits_with_2(tmp_path, arguments, words):
    assert words in graphkiln(*arguments, expect=2, cwd=tmp_path).stderr
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (None, "does not exist"),
        (b"", "is empty"),
        (b"<html>Not found</html>", "is not a model"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n", "Git LFS"),
        (b"\x89HDF\r\n\x1a\n" + bytes(64), ".export("),
    ],
)
def test_a_file_that_is_no_model_is_named(tmp_path, content, words):
    if content is not None:
        (tmp_path / "model.pb").write_bytes(content)
    message = refusal(tmp_path / "model.pb", tmp_path / "m.tflite")
    assert words in message
    assert len(message.splitlines()) <= 3


def test_a_pass_can_be_switched_off_by_its_listed_name(tmp_path):
    def report(*flags):
        done = graphkiln("convert", FASHION, "-o", tmp_path / "m", "--json", "--stats", *flags)
        return json.loads(done.stdout)

    listed = {line.split()[0] for line in graphkiln("passes").stdout.splitlines()}
    usual = report()
    assert "fuse-activation" in usual["rewrites"].keys() <= listed
    without = report("--disable-pass", "fuse-activation")
    assert "fuse-activation" not in without["rewrites"]
    assert without["op_count"] > usual["op_count"]


@pytest.mark.parametrize(("dtype", "zero"), [("uint8", 100), ("int8", -3), ("int16", 0)])
def test_a_quantized_input_stands_for_its_real_numbers(tmp_path, dtype, zero):
    flags = ("--quantized-input", f"x={dtype},0.25,{zero}")
    result = convert(dense_model(tmp_path / "dense.tflite"), tmp_path / "m.tflite", *flags)
    assert load(result).get_input_details()[0]["quantization"] == (0.25, zero)
    stored = np.arange(8)[None] * 15
    expected = (stored - zero) * 0.25 @ dense_weights().T
    np.testing.assert_allclose(run(result, {"x": stored})["y"], expected, rtol=1e-5, atol=1e-4)


def test_no_input_is_overwritten(tmp_path):
    model = shutil.copytree(FASHION, tmp_path / "model")
    data = shutil.copy(CALIBRATION, tmp_path / "data.npz")
    dense = dense_model(tmp_path / "dense.tflite")
    (tmp_path / "link.tflite").symlink_to(dense)
    weights = model / "variables/variables.data-00000-of-00001"
    for source, victim, *flags in [
        (dense, dense),
        (dense, tmp_path / "link.tflite"),
        (model, model / "saved_model.pb"),
        (model, weights),
        (model, data, "--quantize", "int8", "--calibration", data),
    ]:
        before = victim.read_bytes()
        done = graphkiln("convert", source, "-o", victim, *flags, expect=2)
        assert "choose another name" in done.stderr
        assert victim.read_bytes() == before


def test_a_failed_write_leaves_the_old_file(tmp_path):
    result = tmp_path / "m.tflite"
    result.write_bytes(b"old")

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    done = graphkiln("convert", FASHION, "-o", result, expect=1, preexec_fn=limit_file_size)
    assert "cannot write" in done.stderr
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


@pytest.mark.parametrize(
    ("path", "words"),
    [("/dev/full", "No space left"), ("/proc/m.tflite", "cannot write"), ("no/m", "No such file")],
)
def test_an_output_that_cannot_be_written_is_named(tmp_path, path, words):
    assert words in graphkiln("convert", FASHION, "-o", path, expect=1, cwd=tmp_path).stderr


def test_a_read_only_folder_keeps_the_old_file(tmp_path):
    result = tmp_path / "m.tflite"
    result.write_bytes(b"old")
    tmp_path.chmod(0o555)
    # Root writes anywhere, unless it gives that up.
    as_user = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    command = [*as_user, BUILD / "graphkiln", "convert", FASHION, "-o", result]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (
        1,
        f"error: cannot write '{result}': Permission denied\n",
    )
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


def test_a_closed_pipe_does_not_lose_the_file(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    command = [BUILD / "graphkiln", "convert", FASHION, "-o", tmp_path / "m.tflite", "--events"]
    assert subprocess.run(command, stdout=writer, stderr=writer).returncode == 0
    os.close(writer)
    assert load(tmp_path / "m.tflite").get_signature_list()


def test_ctrl_c_leaves_the_old_file(tmp_path):
    result = tmp_path / "m.tflite"
    result.write_bytes(b"old")
    much_data = ["--calibration", CALIBRATION] * 500
    with start("convert", FASHION, "-o", result, "--events", *INT8, *much_data) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        process.communicate()
    assert process.returncode == -signal.SIGINT
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


def test_a_trace_holds_every_phase_and_the_failure(tmp_path):
    trace = tmp_path / "trace.json"
    done = graphkiln("convert", FASHION, "-o", tmp_path / "m", "--trace", trace, "--events")
    events = [json.loads(line) for line in done.stdout.splitlines()]
    spans = json.loads(trace.read_text())["traceEvents"]
    assert [span["args"] for span in spans] == events
    assert {"import", "optimize", "write", "convert"} <= {span["name"] for span in spans}
    assert all(span["ph"] == "X" and span["ts"] >= 0 and span["dur"] >= 0 for span in spans)

    refusal(FASHION, tmp_path / "n", "--trace", trace, "--signature", "absent")
    last = json.loads(trace.read_text())["traceEvents"][-1]["args"]
    assert last["result"] == "failed"
    assert "'absent'" in last["error"]
