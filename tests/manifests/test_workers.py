"""A worker's trouble fails its own model alone."""

import json
import os
import resource
import shlex
import signal
import subprocess

import pytest
from harness import BUILD, unsanitized
from project import Project, has_ended, hung_processes, wait_for
from samples import dense_model, faulty_plugin


def with_bad_model(folder, **bad):
    dense_model(folder / "dense")
    return Project(
        folder,
        {"source": "dense", "output": "out/before"},
        {"source": "dense", "output": "out/bad", **bad},
        {"source": "dense", "output": "out/after", "no-optimize": True},
    )


def assert_only_bad_failed(project, models, words):
    assert words in models["out/bad"]["error"]
    assert sorted(os.listdir(project.folder / "out")) == ["after", "before"]
    project.assert_as_lone_conversions("out/before", "out/after")


def test_a_crash(tmp_path):
    project = with_bad_model(tmp_path, plugin=faulty_plugin(tmp_path, "crash"))
    assert_only_bad_failed(project, project.build("-j", 1, expect=1), "signal 6")


def test_a_killed_worker(tmp_path):
    project = with_bad_model(tmp_path, plugin=faulty_plugin(tmp_path, "hang"))
    build = project.start("-j", 1)
    worker, child = hung_processes(tmp_path)
    assert os.getpgid(child) == worker
    os.kill(worker, signal.SIGKILL)
    models = {
        model["output"]: model for model in json.loads(build.communicate(timeout=60)[0])["models"]
    }
    assert_only_bad_failed(project, models, "signal 9")
    wait_for(lambda: has_ended(child))


def test_the_time_limit(tmp_path):
    project = with_bad_model(tmp_path, plugin=faulty_plugin(tmp_path, "hang"))
    assert_only_bad_failed(project, project.build("--time-limit", 3, expect=1), "time limit")
    wait_for(lambda: all(map(has_ended, hung_processes(tmp_path))))


@unsanitized
def test_the_memory_limit(tmp_path):
    large = dense_model(tmp_path / "large", width=5000)
    project = with_bad_model(tmp_path, source=large, quantize="fp16")
    models = project.build("--memory-limit", "40M", expect=1)
    assert_only_bad_failed(project, models, "see --memory-limit")


def test_a_limit_on_file_size(tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (65536, 65536))

    project = with_bad_model(tmp_path, source=dense_model(tmp_path / "large", width=256))
    assert_only_bad_failed(project, project.build(expect=1, preexec_fn=limit), "cannot write")


def test_a_full_disk(tmp_path):
    project = with_bad_model(tmp_path, source=dense_model(tmp_path / "large", width=256))
    (tmp_path / "out").mkdir()
    project.cache.mkdir()

    def on_small_disks(commands):
        mounts = "mount -t tmpfs -o size=64k none out && mount -t tmpfs -o size=4k none cache"
        command = ["unshare", "--map-root-user", "--mount", "sh", "-c", f"{mounts} && {commands}"]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    if on_small_disks("true").returncode != 0:
        pytest.skip("this user may not mount a file system of its own")
    build = shlex.join(map(str, [BUILD / "graphkiln", *project.arguments("-j", 1)]))
    done = on_small_disks(f"{build}; cp -r out kept")
    (tmp_path / "kept").replace(tmp_path / "out")
    models = {model["output"]: model for model in json.loads(done.stdout)["models"]}
    assert_only_bad_failed(project, models, "No space left")
    assert "not cached" in done.stderr


def test_ctrl_c_leaves_no_process_and_no_partial_file(tmp_path):
    project = with_bad_model(tmp_path, plugin=faulty_plugin(tmp_path, "hang"))
    build = project.start("-j", 1)
    worker, child = hung_processes(tmp_path)
    build.send_signal(signal.SIGINT)
    build.communicate()
    assert build.returncode == -signal.SIGINT
    assert has_ended(worker)
    wait_for(lambda: has_ended(child))
    assert os.listdir(tmp_path / "out") == ["before"]


@pytest.mark.parametrize(("uses", "processes"), [(1, 4), (2, 2), (20, 1)])
def test_workers_are_reused_and_retired(tmp_path, uses, processes):
    dense_model(tmp_path / "dense")
    project = Project(tmp_path, *({"source": "dense", "output": name} for name in "abcd"))
    lines = project.start("-j", 1, "--worker-uses", uses, "--events").communicate()[0].splitlines()
    assert len({json.loads(line).get("pid") for line in lines} - {None}) == processes
