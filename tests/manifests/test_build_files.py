"""A build loses nothing, and keeps no result of a file that changed under it."""

import os

import pytest
from harness import graphkiln
from meddling import CHANGES, meddled_model
from project import Project
from samples import dense_model


def meddled_project(folder):
    model = {"source": meddled_model(folder), "output": "out", "plugin": folder / "meddle.so"}
    return Project(folder, model)


@pytest.mark.parametrize("restores", [False, True])
@pytest.mark.parametrize("change", ["cut short", "overwritten"])
def test_weights_that_change(tmp_path, change, restores):
    project, weights = meddled_project(tmp_path), tmp_path / "weights.bin"
    before = weights.read_bytes()
    (tmp_path / "kept").write_bytes(before)
    moments = {"ON_IMPORT": CHANGES[change].format(weights)}
    if restores:
        moments["ON_COMPUTE"] = f"cat {tmp_path / 'kept'} > {weights}"
    assert "changed while" in project.build(expect=1, env=os.environ | moments)["out"]["error"]
    assert not (tmp_path / "out").exists()
    weights.write_bytes(before)
    assert project.statuses() == ["built"]
    project.assert_as_lone_conversions()


def test_the_manifest_may_be_edited_meanwhile(tmp_path):
    project = meddled_project(tmp_path)
    edit = {"ON_IMPORT": f"truncate -s 0 {project.manifest}"}
    assert project.statuses(env=os.environ | edit) == ["built"]
    assert project.manifest.read_text() == ""


def test_a_cached_result_keeps_the_mode_and_waits_for_its_report(tmp_path):
    project = Project(
        tmp_path, {"source": dense_model(tmp_path / "m"), "output": "out", "report": "page.html"}
    )
    out, page = tmp_path / "out", tmp_path / "page.html"
    project.build()
    out.write_bytes(b"old")
    out.chmod(0o600)
    page.unlink()
    page.symlink_to("/dev/full")
    assert "cannot write" in project.build(expect=1)["out"]["error"]
    assert out.read_bytes() == b"old"
    page.unlink()
    assert project.statuses() == ["cached"]
    assert out.stat().st_mode & 0o777 == 0o600


def test_the_standard_output_is_no_output(tmp_path):
    project = Project(tmp_path, {"source": dense_model(tmp_path / "m"), "output": "/dev/stdout"})
    assert "prints its messages" in graphkiln(*project.arguments(), expect=2).stderr
