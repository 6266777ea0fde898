"""A file that changes while it is in use gives an error, and no result."""

import os
import signal

import pytest
from harness import IS_SANITIZED, graphkiln
from meddling import CHANGES, meddled_model

INT8 = "--quantize", "int8", "--calibration", "samples.npy", "--threads", 1


def meddle(folder, command, *flags, expect=1, **moment):
    arguments = command, meddled_model(folder), "--plugin", "meddle.so", *flags
    return graphkiln(*arguments, expect=expect, cwd=folder, env=os.environ | moment)


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("flags", [(), ("--no-verify",), ("--no-verify", "--no-optimize")])
def test_weights(tmp_path, change, flags):
    (tmp_path / "out").write_bytes(b"old")
    flags = "-o", "out", "--report", "page.html", *flags
    done = meddle(tmp_path, "convert", *flags, ON_IMPORT=CHANGES[change].format("weights.bin"))
    assert "weights.bin' changed while it was being read" in done.stderr
    assert (tmp_path / "out").read_bytes() == b"old"
    assert not (tmp_path / "page.html").exists()
    assert not list(tmp_path.glob(".*"))


@pytest.mark.parametrize("change", CHANGES)
def test_calibration_data(tmp_path, change):
    command = CHANGES[change].format("samples.npy")
    done = meddle(tmp_path, "convert", "-o", "out", "--no-verify", *INT8, ON_COMPUTE=command)
    assert "samples.npy' changed while" in done.stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    "command",
    [("run",), ("run", "-o", "out"), ("inspect", "--json"), ("convert", "-o", "/dev/stdout")],
)
@pytest.mark.parametrize("change", ["cut short", "overwritten"])
def test_no_command_gives_a_result(tmp_path, command, change):
    done = meddle(tmp_path, *command, ON_IMPORT=CHANGES[change].format("weights.bin"))
    assert "changed while" in done.stderr
    assert done.stdout == ""
    assert not (tmp_path / "out").exists()


@pytest.mark.skipif(IS_SANITIZED, reason="ASan handles the signal itself")
def test_a_crash_is_blamed_on_a_change_only_if_there_was_one(tmp_path):
    crash = "kill -SEGV $PPID"
    done = meddle(tmp_path, "inspect", ON_IMPORT=f"truncate -s 0 model.onnx; {crash}")
    assert "model.onnx' changed while" in done.stderr
    assert meddle(tmp_path, "inspect", expect=-signal.SIGSEGV, ON_IMPORT=crash).stderr == ""


def test_the_trace_tells_of_it(tmp_path):
    command = CHANGES["cut short"].format("weights.bin")
    meddle(tmp_path, "convert", "-o", "out", "--trace", "trace", ON_IMPORT=command)
    assert "changed while" in (tmp_path / "trace").read_text()


def test_a_file_that_is_not_read_may_change(tmp_path):
    meddle(tmp_path, "convert", "-o", "out", expect=0, ON_IMPORT="truncate -s 0 samples.npy")
    assert (tmp_path / "samples.npy").stat().st_size == 0
