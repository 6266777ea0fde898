"""Inside another program, a file that changes is an error, and its signals stay its own."""

import os
import signal
import subprocess
import sys
import textwrap

import graphkiln
import pytest
from graphkiln._library import Job
from meddling import CHANGES, meddled_model
from project import Project
from samples import dense_model


def host(folder, script, **environment):
    meddled_model(folder)
    start = "import faulthandler, mmap, os, signal, graphkiln\n"
    command = [sys.executable, "-c", start + textwrap.dedent(script)]
    options = {"cwd": folder, "env": os.environ | environment, "text": True}
    return subprocess.run(command, capture_output=True, **options)


@pytest.mark.parametrize("change", ["cut short", "overwritten"])
def test_weights_that_change_raise(tmp_path, change):
    script = """
        faulthandler.enable()
        try:
            graphkiln.convert("model.onnx", plugin="meddle.so")
        except graphkiln.FileError as error:
            print(error)
    """
    done = host(tmp_path, script, ON_IMPORT=CHANGES[change].format("weights.bin"))
    assert (done.returncode, done.stderr) == (0, "")
    assert "weights.bin' changed while" in done.stdout


def test_the_handler_of_the_host_hears_its_signals_and_stays(tmp_path):
    script = """
        heard = []
        signal.signal(signal.SIGBUS, lambda *_: heard.append(1))
        os.environ["ON_IMPORT"] = f"kill -BUS {os.getpid()}"
        graphkiln.convert("model.onnx", plugin="meddle.so")
        signal.raise_signal(signal.SIGBUS)
        signal.signal(signal.SIGBUS, signal.SIG_DFL)
        graphkiln.convert("model.onnx", plugin="meddle.so")
        caught = next(line for line in open("/proc/self/status") if "SigCgt" in line)
        print(len(heard), int(caught.split()[1], 16) >> signal.SIGBUS - 1 & 1)
    """
    assert host(tmp_path, script).stdout == "2 0\n"


@pytest.mark.parametrize("traces", [False, True])
def test_a_fault_of_the_host_is_not_hidden(tmp_path, traces):
    script = f"""
        if {traces}:
            faulthandler.enable()
        file = open("own", "w+b")
        file.truncate(8192)
        mapped = mmap.mmap(file.fileno(), 0)
        file.truncate(0)
        graphkiln.convert("model.onnx", plugin="meddle.so", quantize="int8",
                          calibration="samples.npy", progress=lambda *_: mapped[5000])
    """
    done = host(tmp_path, script)
    assert done.returncode == -signal.SIGBUS
    assert ("Fatal Python error: Bus error" in done.stderr) == traces


def converted_job(folder):
    job = Job()
    job.set_model_path(str(meddled_model(folder)))
    job.add_option("plugin", str(folder / "meddle.so"))
    job.add_option("no-optimize", "true")
    job.execute("convert")
    return job


@pytest.mark.parametrize("change", ["cut short", "overwritten"])
def test_weights_that_change_before_the_result_is_copied(tmp_path, change):
    job = converted_job(tmp_path)
    subprocess.run(CHANGES[change].format(tmp_path / "weights.bin"), shell=True, check=True)
    with pytest.raises(graphkiln.FileError, match="changed while"):
        job.result()


def test_the_model_may_be_removed_before_the_result_is_copied(tmp_path):
    job = converted_job(tmp_path)
    expected = job.result()
    (tmp_path / "weights.bin").unlink()
    assert job.result() == expected


def test_the_structure_of_a_model_is_read_from_a_copy(tmp_path):
    """A change to it could crash the host."""
    script = """
        os.environ["ON_IMPORT"] = f"cp /proc/{os.getpid()}/maps maps"
        graphkiln.convert("model.onnx", plugin="meddle.so")
    """
    host(tmp_path, script)
    assert "weights.bin" in (tmp_path / "maps").read_text()
    assert "model.onnx" not in (tmp_path / "maps").read_text()


def test_outputs_and_messages(tmp_path):
    model, out = dense_model(tmp_path / "dense"), tmp_path / "out"
    out.write_bytes(b"old")
    out.chmod(0o600)
    (tmp_path / "full.html").symlink_to("/dev/full")
    with pytest.raises(graphkiln.FileError, match="No space"):
        graphkiln.convert(model, out, report=tmp_path / "full.html")
    assert out.read_bytes() == b"old"
    assert graphkiln.convert(model, out).model == out.read_bytes()
    assert out.stat().st_mode & 0o777 == 0o600
    with pytest.raises(graphkiln.ModelError, match=r"a\\u202eb"):
        graphkiln.convert(model, signature="a\u202eb")


def test_a_name_in_a_manifest_is_escaped(tmp_path):
    project = Project(tmp_path, {"source": "absent", "output": "a\u202eb"})
    with pytest.raises(graphkiln.BuildError, match=r"a\\u202eb"):
        graphkiln.build(project.manifest, no_cache=True)
