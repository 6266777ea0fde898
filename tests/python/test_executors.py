"""Builds and calibration across processes give the bytes of local work."""

import concurrent.futures
import fcntl
import multiprocessing
import os
import signal

import graphkiln
import harness
import numpy as np
import pytest
from distributed import Client, LocalCluster
from project import Project, wait_for
from samples import CALIBRATION, FASHION, dense_model


@pytest.fixture(scope="module")
def client():
    settings = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with (
        LocalCluster(n_workers=2, processes=True, **settings) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.fixture
def project(tmp_path):
    dense = (
        {"source": dense_model(tmp_path / f"d{i}", seed=i), "output": f"o{i}"} for i in range(3)
    )
    int8 = {"source": FASHION, "output": "int8", "quantize": "int8", "calibration": CALIBRATION}
    return Project(tmp_path, int8, *dense)


def statuses(report):
    return [model["status"] for model in report["models"]]


def test_a_local_build_reports_its_failures(project):
    (project.folder / "d1").unlink()
    with pytest.raises(graphkiln.BuildError, match=r"o1: .* does not exist") as caught:
        graphkiln.build(project.manifest, cache_dir=project.cache, jobs=2)
    assert statuses(caught.value.report) == ["built", "built", "failed", "built"]
    with pytest.raises(graphkiln.UsageError, match="jobs"):
        graphkiln.build(project.manifest, jobs=0)


def test_a_process_pool(project):
    context = multiprocessing.get_context("spawn")
    with concurrent.futures.ProcessPoolExecutor(2, mp_context=context) as pool:
        report = graphkiln.build(project.manifest, executor=pool, no_cache=True)
    assert statuses(report) == ["built"] * 4
    project.assert_as_lone_conversions()


def test_a_dask_cluster(project, client):
    for status in ("built", "cached"):
        report = graphkiln.build(
            project.manifest, executor=client.get_executor(), cache_dir=project.cache
        )
        assert statuses(report) == [status] * 4
    project.assert_as_lone_conversions()


def test_sharded_calibration(tmp_path, client):
    shards = [tmp_path / f"{i}.npy" for i in range(2)]
    for path, part in zip(shards, np.split(np.load(CALIBRATION)["x"], 2), strict=True):
        np.save(path, part)
    statistics = graphkiln.calibrate(FASHION, shards, executor=client.get_executor())
    assert statistics == graphkiln.calibrate(FASHION, [np.load(path) for path in shards])
    flags = [word for path in shards for word in ("--calibration", path)]
    lone = harness.convert(FASHION, tmp_path / "lone", "--quantize", "int8", *flags)
    sharded = graphkiln.convert(FASHION, quantize="int8", statistics=statistics, calibration=shards)
    assert sharded.model == lone.read_bytes()


def test_a_dask_cluster_survives_losing_a_busy_worker(project, client):
    pids = client.run(os.getpid)
    # While the test holds the cache's lock, no model can finish.
    project.cache.mkdir()
    with (
        concurrent.futures.ThreadPoolExecutor(1) as thread,
        open(project.cache / "lock", "w") as lock,
    ):
        fcntl.lockf(lock, fcntl.LOCK_EX)
        options = {"executor": client.get_executor(), "cache_dir": project.cache}
        build = thread.submit(graphkiln.build, project.manifest, **options)
        busy = wait_for(lambda: [worker for worker, tasks in client.call_stack().items() if tasks])
        os.kill(pids[busy[0]], signal.SIGKILL)
    assert "failed" not in statuses(build.result())
    project.assert_as_lone_conversions()
