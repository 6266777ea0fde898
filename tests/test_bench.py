"""Runs some benchmarks on tiny inputs, for their results and not for their times."""

import subprocess
import sys

import numpy as np
import onnx
import pytest
from harness import BUILD, ROOT


def bench(*arguments, expect=0):
    """Returns the rows of the table, as dicts, and the last line."""
    command = [sys.executable, "-m", "bench", *arguments, "--program", BUILD / "graphkiln"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == expect, done.stdout + done.stderr
    lines = done.stdout.splitlines()
    headings, _, *rows = (line[2:-2].split(" | ") for line in lines if line.startswith("|"))
    return [dict(zip(headings, row, strict=True)) for row in rows], lines[-1]


@pytest.fixture
def cases(tmp_path):
    x = np.float32([[-1, 2]])
    for name, op, y in (("right", "Abs", abs(x)), ("wrong", "Abs", x), ("unknown", "Nothing", x)):
        graph = f"g (float[1, 2] x) => (float[1, 2] y) {{ y = {op}(x) }}"
        model = onnx.parser.parse_model('<ir_version: 8, opset_import: ["" : 17]>' + graph)
        (tmp_path / name).mkdir()
        onnx.save(model, tmp_path / name / "model.onnx")
        np.savez(tmp_path / name / "io.npz", **{"in:x": x, "out:y": y})
    return tmp_path


def test_score_tells_the_outcomes_apart(cases):
    rows, summary = bench("score", cases, "--at-least", "0", expect=1)
    assert [row["Outcome"] for row in rows] == ["refused", "wrong"]
    assert summary == "1/3 pass (33.3%), 1 refused, 1 wrong, 0 unrunnable, 0 crash"
    assert bench("score", cases, "--only", "right")[0] == []


def test_targets_compares_the_old_release_with_the_source(cases):
    rows, _ = bench("targets", "runtime", cases, "--modes", "float", expect=1)
    assert [row["Model"] for row in rows if row["Holds"] == "yes"] == ["right"]
    assert len(rows) == 3


def test_large_models_runs_what_it_converts():
    (row,), _ = bench("large-models", "onnx", "--layers", "2", "--width", "8")
    assert row["Matrices"] == "2"
    assert float(row["Error"]) < 1e-4
