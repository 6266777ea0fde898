"""`cmake --install` with the C example, and the wheel in a clean environment."""

import os
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from harness import BUILD, ROOT, convert
from samples import CALIBRATION, FASHION, INT8


def check(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


@pytest.fixture(scope="module")
def int8_file(tmp_path_factory):
    return convert(FASHION, tmp_path_factory.mktemp("int8") / "m", *INT8).read_bytes()


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    check("cmake", "--install", BUILD, "--prefix", folder)
    return folder


def build_with_cmake(prefix, folder):
    flags = (f"-DCMAKE_PREFIX_PATH={prefix}", "-DCMAKE_C_COMPILER=clang-22")
    check("cmake", "-S", ROOT / "examples/c", "-B", folder, "-G", "Ninja", *flags)
    check("cmake", "--build", folder)


def build_with_pkg_config(prefix, folder):
    (listing,) = prefix.rglob("graphkiln.pc")
    flags = check("pkg-config", "--cflags", "--libs", listing).stdout.split()
    strict = ("-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror")
    source, rpath = ROOT / "examples/c/convert.c", f"-Wl,-rpath,{listing.parent.parent}"
    check("clang-22", *strict, source, *flags, rpath, "-o", folder / "convert")


@pytest.mark.parametrize("build", [build_with_cmake, build_with_pkg_config])
def test_the_c_example_runs_against_the_installed_library(tmp_path, prefix, int8_file, build):
    build(prefix, tmp_path)
    options = ("quantize", "int8", "calibration", CALIBRATION)
    done = check(tmp_path / "convert", FASHION, tmp_path / "m", *options)
    assert (tmp_path / "m").read_bytes() == int8_file
    assert done.stdout == f"wrote {len(int8_file)} bytes\n"
    assert ": done" in done.stderr
    failed = subprocess.run([tmp_path / "convert", "absent", "m"], capture_output=True, text=True)
    assert (failed.returncode, failed.stderr) == (1, "error: 'absent' does not exist\n")


def test_the_library_exports_only_its_api(prefix):
    (library,) = prefix.rglob("libgraphkiln.so")
    lines = check("nm", "--dynamic", "--defined-only", library).stdout.splitlines()
    assert {line.split()[-1].split("_")[0] for line in lines} == {"graphkiln"}
    assert check(prefix / "bin/graphkiln", "--version").stdout.startswith("graphkiln ")


def test_the_wheel_works_with_numpy_alone(tmp_path, int8_file):
    wheels = list(BUILD.glob("wheel/*.whl"))
    if not wheels:
        pytest.skip("`make wheel` has not been run")
    (wheel,) = wheels
    assert wheel.stat().st_size < 20e6 and "manylinux_2_28" in wheel.name
    assert "graphkiln/py.typed" in zipfile.ZipFile(wheel).namelist()
    clean = {"cwd": tmp_path, "env": {k: v for k, v in os.environ.items() if k != "PYTHONPATH"}}
    check(sys.executable, "-m", "venv", "--without-pip", "venv", **clean)
    python = tmp_path / "venv/bin/python"
    pip = (sys.executable, "-m", "pip", "--python", python)
    check(*pip, "install", "--no-compile", wheel, f"numpy=={np.__version__}", **clean)

    check(tmp_path / "venv/bin/graphkiln", "convert", FASHION, "-o", "a", *INT8, **clean)
    script = (
        "import graphkiln, numpy, sys;"
        "samples = iter(numpy.load(sys.argv[2])['x']);"
        "graphkiln.convert(sys.argv[1], 'b', quantize='int8', calibration=samples);"
        "print(open('/proc/self/maps').read())"
    )
    loaded = check(python, "-c", script, FASHION, CALIBRATION, **clean).stdout
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes() == int8_file
    assert "/graphkiln-libprotobuf" in loaded
    assert "/libprotobuf" not in loaded


def test_a_missing_build_dependency_is_named(tmp_path):
    hidden = (f"-DCMAKE_FIND_ROOT_PATH={tmp_path}", "-DCMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY")
    command = ["cmake", "-S", ROOT, "-B", tmp_path, *hidden]
    message = subprocess.run(command, capture_output=True, text=True).stderr
    assert "libmlir-22-dev" in message.partition("apt-get install")[0]
