"""What is rebuilt, and what a cache survives."""

import json
import os
import shutil
import subprocess

import numpy as np
import pytest
from harness import BUILD, ROOT, graphkiln
from project import Project
from samples import CALIBRATION, FASHION, compile_plugin, dense_model

INT8 = {"quantize": "int8", "calibration": "data.npz"}


@pytest.fixture
def project(tmp_path):
    shutil.copy(CALIBRATION, tmp_path / "data.npz")
    shutil.copytree(FASHION, tmp_path / "fashion")
    dense_model(tmp_path / "dense", width=64)
    return Project(
        tmp_path,
        {"source": "fashion", "output": "out/float"},
        {"source": "fashion", "output": "out/int8", **INT8},
        {"source": "dense", "output": "out/dense"},
    )


def cache_info(project, action="info"):
    return json.loads(graphkiln("cache", action, "--cache-dir", project.cache, "--json").stdout)


def phases_of(project, *flags):
    lines = graphkiln(*project.arguments("--events", *flags)).stdout.splitlines()
    return [json.loads(line) for line in lines[:-1]]


def test_a_change_rebuilds_exactly_what_depends_on_it(project):
    first = project.build()
    assert [model["status"] for model in first.values()] == ["built"] * 3
    shutil.rmtree(project.folder / "out")
    os.utime(project.folder / "dense")
    for name, model in project.build().items():
        assert (model["status"], model["report"]) == ("cached", first[name]["report"])
    project.assert_as_lone_conversions()

    samples = np.load(CALIBRATION)["x"]
    samples[7, 3, 3] += 1
    np.savez_compressed(project.folder / "data.npz", x=samples)
    assert project.statuses() == ["cached", "built", "cached"]
    dense_model(project.folder / "dense", width=64, seed=1)
    assert project.statuses() == ["cached", "cached", "built"]
    project.assert_as_lone_conversions()

    # Of a SavedModel, the weights are not in the main file. A changed one fails its checksum.
    shard = project.folder / "fashion/variables/variables.data-00000-of-00001"
    content = bytearray(shard.read_bytes())
    content[len(content) // 4 :] = bytes(len(content) - len(content) // 4)
    shard.write_bytes(content)
    assert project.statuses(expect=1) == ["failed", "failed", "cached"]


def test_the_plugins_and_the_program_are_a_part_of_the_key(tmp_path):
    dense_model(tmp_path / "dense")
    project = Project(tmp_path, {"source": "dense", "output": "a", "plugin": "p.so"})
    for level, status in [("-O0", "built"), ("-O0", "cached"), ("-O1", "built")]:
        compile_plugin(ROOT / "examples/plugin/soft_clip.c", tmp_path / "p.so", level)
        assert project.statuses() == [status]
    other = shutil.copy(BUILD / "graphkiln", tmp_path / "other")
    with open(other, "ab") as program:
        program.write(b"\0")
    report = json.loads(subprocess.check_output([other, *project.arguments()]))
    assert report["models"][0]["status"] == "built"


def test_equal_work_runs_once(project):
    twins = ({"source": "fashion", "output": name, **INT8} for name in "abc")
    project = Project(project.folder, *twins)
    assert sorted(project.statuses("-j", 3)) == ["built", "cached", "cached"]
    project.assert_as_lone_conversions()


def test_variants_share_their_calibration(project):
    variants = [
        {},
        {"quantize": "int16"},
        {"io-type": "int8", "integer-only": True},
        {"min-sqnr": 45},
        {"effort": "high"},
    ]
    models = ({"source": "fashion", "output": str(i), **INT8, **v} for i, v in enumerate(variants))
    project = Project(project.folder, *models)
    phases = [event["phase"] for event in phases_of(project, "-j", 2)]
    assert phases.count("reuse statistics") == len(variants) - 1
    project.assert_as_lone_conversions()


def test_side_files_come_from_the_cache_too(project):
    project = Project(project.folder, {"source": "dense", "output": "a", "report": "r/a.json"})
    project.build()
    report = (project.folder / "r/a.json").read_bytes()
    shutil.rmtree(project.folder / "r")
    assert [event["cache_hit"] for event in phases_of(project) if "cache_hit" in event] == [True]
    assert (project.folder / "r/a.json").read_bytes() == report


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: content[: len(content) // 2],
        lambda content: content[:-2] + bytes([content[-2] ^ 1]) + content[-1:],
        lambda content: content.replace(b"graphkiln cache 1", b"graphkiln cache 9"),
        lambda content: b"",
    ],
    ids=["truncated", "flipped", "unknown version", "empty"],
)
def test_a_damaged_entry_is_rebuilt(project, damage):
    project.build()
    shutil.rmtree(project.folder / "out")
    for entry in project.cache.glob("*/*"):
        entry.write_bytes(damage(entry.read_bytes()))
    assert project.statuses() == ["built"] * 3
    project.assert_as_lone_conversions()
    assert project.statuses() == ["cached"] * 3


def test_an_edited_output_is_put_right(project):
    project.build()
    (project.folder / "out/dense").write_bytes(b"edited")
    assert project.statuses() == ["cached"] * 3
    project.assert_as_lone_conversions("out/dense")


def test_two_builds_at_once_build_each_model_once(project):
    builds = [project.start() for _ in range(2)]
    reports = [json.loads(build.communicate()[0])["models"] for build in builds]
    for pair in zip(*reports, strict=True):
        assert sorted(model["status"] for model in pair) == ["built", "cached"]
    project.assert_as_lone_conversions()


@pytest.mark.parametrize("events", [1, 20, 60])
def test_a_killed_build_leaves_a_usable_cache(project, events):
    with project.start("--events") as build:
        for _ in range(events):
            build.stdout.readline()
        build.kill()
    project.build()
    project.assert_as_lone_conversions()


def test_the_size_limit_and_cleaning(project):
    project.build()
    whole = cache_info(project)
    assert whole["bytes"] > (project.folder / "out/float").stat().st_size
    project.build("--cache-limit", whole["bytes"] // 2)
    assert 0 < cache_info(project)["bytes"] <= whole["bytes"] // 2
    (project.cache / "entries/not-ours.txt").write_text("kept")
    assert cache_info(project, "clean")["entries"] == 0
    assert (project.cache / "entries/not-ours.txt").exists()
    assert project.statuses() == ["built"] * 3


def test_the_default_folder_follows_xdg(tmp_path):
    def folder(**variables):
        done = graphkiln("cache", "info", "--json", env={"HOME": "/home/me", **variables})
        return json.loads(done.stdout)["folder"]

    assert folder() == "/home/me/.cache/graphkiln"
    assert folder(XDG_CACHE_HOME=str(tmp_path)) == str(tmp_path / "graphkiln")
    assert folder(XDG_CACHE_HOME="/x", GRAPHKILN_CACHE_DIR=str(tmp_path)) == str(tmp_path)
