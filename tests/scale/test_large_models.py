"""Smaller editions of the benchmarks of scale. They time nothing."""

import resource
import shutil
import subprocess

import long_chains
import pytest
from harness import BUILD, graphkiln, unsanitized
from isolated import run_on
from large_weights import TOLERANCE, WRITERS, Chain


def peak_bytes(source, chain, folder):
    """GNU time is the parent, because a child of Python starts with Python's own peak."""
    folder.mkdir()
    command = [BUILD / "graphkiln", "convert", chain.write(source, folder), "-o", folder / "out"]
    # As for a model that is too large to be checked by default.
    command.append("--no-verify")
    subprocess.run(["/usr/bin/time", "-f%M", "-o", folder / "peak", *command], check=True)
    assert chain.error_of(lambda x: run_on("builtin", folder / "out", [x])[0]) < TOLERANCE
    peak = int((folder / "peak").read_text()) * 1024
    shutil.rmtree(folder)
    return peak


@unsanitized
@pytest.mark.parametrize("source", WRITERS)
@pytest.mark.parametrize(("layers", "width"), [(48, 512), (1, 12_000)])
def test_weights_are_not_held_twice(tmp_path, source, layers, width):
    chain = Chain(layers, width)
    baseline = peak_bytes(source, Chain(layers, 16), tmp_path / "tiny")
    assert peak_bytes(source, chain, tmp_path / "large") - baseline < 1.3 * chain.weight_bytes()


@unsanitized
@pytest.mark.parametrize(("source", "kind", "make"), long_chains.CHAINS)
def test_nothing_recurses_by_the_depth_of_the_graph(tmp_path, source, kind, make):
    def limit_stack():
        resource.setrlimit(resource.RLIMIT_STACK, (256 << 10, 256 << 10))

    (tmp_path / "model").write_bytes(make(kind, 10_000))
    flags = "-o", tmp_path / "m", "--report", tmp_path / "report.json", "--verify"
    done = graphkiln("convert", tmp_path / "model", *flags, preexec_fn=limit_stack)
    assert "matches the source" in done.stdout
