"""No name can steer the terminal, or reorder what it shows."""

import json
import subprocess

import pytest
from harness import BUILD
from project import Project
from tflite_builder import Model

CONTROLS = "\x1b\x7f\x85\x9b\u061c\u200e\u200f\u2028\u202a\u202e\u2066\u2069"
NAME = f"é猫{CONTROLS}*/"


def named_model(path, op="ABS", name=NAME):
    model = Model()
    graph = model.graph(name)
    graph.output(
        name, graph.op(op, [graph.input(name, [1, 4])], graph.tensor([1, 4], name=name * 2))
    )
    model.save(path)
    return path


def shown(folder, *arguments):
    done = subprocess.run([BUILD / "graphkiln", *arguments], capture_output=True, cwd=folder)
    printed = (done.stdout + done.stderr).decode()
    assert not set(printed) & set(CONTROLS)
    return printed


@pytest.mark.parametrize("op", ["ABS", NAME], ids=["builtin", "custom"])
@pytest.mark.parametrize(
    "arguments",
    [
        ("convert", "-o", CONTROLS, "--stats", "--events"),
        ("convert", "-o", "out", "--json"),
        ("convert", "-o", "out", "--signature", "absent"),
        ("convert", "-o", "out", "--target", "gpu"),
        ("convert", "-o", "out", f"--{NAME}"),
        ("inspect", "--layers"),
        ("inspect", "--json"),
        ("run",),
        ("verify", "--against", "model"),
    ],
)
def test_a_command(tmp_path, op, arguments):
    named_model(tmp_path / "model", op)
    assert "é猫" in shown(tmp_path, arguments[0], "model", *arguments[1:])


def test_bytes_that_are_not_text(tmp_path):
    named_model(tmp_path / "model", name=b"a\x9b2J\xe2\x80")
    assert r"'a\x9b2J\xe2\x80'" in shown(tmp_path, "inspect", "model")


def test_json_keeps_the_name(tmp_path):
    named_model(tmp_path / "model")
    assert (
        json.loads(shown(tmp_path, "inspect", "model", "--json"))["signatures"][0]["name"] == NAME
    )


@pytest.mark.parametrize("flags", [(), ("--list",), ("--json", "--events")])
def test_a_build(tmp_path, flags):
    named_model(tmp_path / "model")
    failing = {"source": "model", "output": NAME * 2 + "b", "signature": "absent"}
    Project(tmp_path, {"source": "model", "output": NAME + "a"}, failing)
    assert r"\u202e" in shown(tmp_path, "build", "--no-cache", *flags)


def test_c_sources(tmp_path):
    named_model(tmp_path / "model")
    shown(tmp_path, "convert", "model", "-o", "out", "--target", "micro", "--emit-c", "c")
    sources = "".join(path.read_text() for path in (tmp_path / "c").iterdir())
    assert r"\342\200\256" in sources
    assert sources.replace("\n", "").isprintable()
    assert sources.isascii()
