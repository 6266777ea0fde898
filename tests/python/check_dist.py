"""The wheels of `make dist`, on glibc 2.28. `make check-dist` runs this."""

import subprocess
import zipfile

import harness
import numpy as np
import pytest
from harness import ROOT
from samples import CALIBRATION, FASHION, INT8

#: conda-forge's name for the processor, its loader, and what runs that here.
SYSTEMS = {
    "x86_64": ("linux-64", "ld-linux-x86-64.so.2", []),
    "aarch64": ("linux-aarch64", "ld-linux-aarch64.so.1", ["qemu-aarch64"]),
}
RUNTIMES = {"x86_64": ["libstdcxx-ng=9", "libgcc-ng=9"], "aarch64": ["libstdcxx", "libgcc"]}


def check(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("processor", SYSTEMS)
def test_a_wheel_converts_and_quantises_the_example(tmp_path, processor):
    platform, loader, emulator = SYSTEMS[processor]
    (wheel,) = ROOT.glob(f"dist/*manylinux_2_28_{processor}.whl")
    assert wheel.stat().st_size < 25e6
    zipfile.ZipFile(wheel).extractall(tmp_path)
    program, old = tmp_path / "graphkiln/bin/graphkiln", tmp_path / "old"
    program.chmod(0o755)
    packages = f"sysroot_{platform}=2.28", *RUNTIMES[processor], "libzlib"
    create = "micromamba", "create", "--yes", "--channel", "conda-forge", "--platform", platform
    check(*create, "--no-deps", "--prefix", old, *packages)
    (system,) = old.glob("*/sysroot/lib64")
    # Every symbol is looked up at once, and in nothing of this machine's.
    start = [*emulator, system / loader, "--inhibit-cache", "--library-path", f"{system}:{old}/lib"]
    bound = {"env": {"LD_BIND_NOW": "1", "PATH": "/usr/bin"}}
    for binary in program, tmp_path / "graphkiln/lib/libgraphkiln.so":
        found = [
            line for line in check(*start, "--list", binary, **bound).splitlines() if "=>" in line
        ]
        assert found and all(str(tmp_path) in line for line in found)

    image = {"image": np.load(CALIBRATION)["x"][:1]}
    expected = harness.run(harness.convert(FASHION, tmp_path / "here"), image)["probabilities"]
    for flags, tolerance in ([], 1e-5), (INT8, 0.03):
        check(*start, program, "convert", FASHION, "-o", tmp_path / "result", *flags, **bound)
        actual = harness.run(tmp_path / "result", image)["probabilities"]
        np.testing.assert_allclose(actual, expected, atol=tolerance)
