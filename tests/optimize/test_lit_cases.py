"""FileCheck pins which ops come out of each lit case. Here LiteRT checks what they compute."""

import re
import subprocess

import numpy as np
import pytest
from harness import BUILD, ROOT, assert_close, call, graphkiln, load
from optimize.rewrites import optimizer_rewrites

CASES = sorted((ROOT / "tests/lit/optimize").glob("*.mlir"))
# What each dynamic size is. Every case is valid for it.
DYNAMIC_SIZE = 3


def test_every_rewrite_and_pass_has_its_cases():
    files = {path.stem.lower() for path in (ROOT / "src/optimize").rglob("*.cpp")}
    listed = (line.split()[0] for line in graphkiln("passes").stdout.splitlines())
    passes = {name for name in listed if name.replace("-", "") in files}
    assert passes | optimizer_rewrites() == {path.stem for path in CASES}


def emit(source, path, *steps):
    """Writes a model with a signature for each public function."""
    text = re.sub(
        r"(func\.func @(\w+).*) \{$", r'\1 attributes {lite.signature = "\2"} {', source, flags=re.M
    )
    command = [BUILD / "graphkiln-opt", *steps, "--separate-outputs", "--emit", path]
    subprocess.run(command, input=text, text=True, check=True)
    return path


def seeded_inputs(interpreter, name):
    rng = np.random.default_rng(0)
    inputs = {}
    for key, detail in interpreter.get_signature_runner(name).get_input_details().items():
        shape = [DYNAMIC_SIZE if size < 0 else size for size in detail["shape_signature"]]
        is_real = detail["dtype"] == np.float32
        inputs[key] = 2 * rng.standard_normal(shape) if is_real else rng.integers(0, 2, shape)
    return inputs


@pytest.mark.parametrize("case", CASES, ids=lambda path: path.stem)
def test_cases_keep_their_results(tmp_path, case):
    source = case.read_text()
    original = load(emit(source, tmp_path / "original.tflite"), "builtin")
    steps = sorted({case.stem, "optimize"})
    changed = [
        load(emit(source, tmp_path / f"{step}.tflite", f"--{step}"), "builtin") for step in steps
    ]
    assert original.get_signature_list()
    for name in original.get_signature_list():
        inputs = seeded_inputs(original, name)
        expected = call(original, inputs, name)
        for interpreter in changed:
            for key, actual in call(interpreter, inputs, name).items():
                assert_close(actual, expected[key], label=name)
