"""How a manifest is read."""

import codecs
import json

import pytest
from harness import convert, graphkiln
from project import Project
from samples import dense_model

# A manifest of format version 1, which every later release must read.
VERSION_1 = r"""
version = 1

[defaults]
quantize = "fp16"
source = 'models\größe.tflite'

[[model]]
output = "out/half.tflite"

[[model]]
output = "out/full.tflite"
quantize = false
no-optimize = true
signature = ["serving_default"]
threads = 1
"""


@pytest.mark.parametrize(
    "content",
    [
        VERSION_1.encode(),
        codecs.BOM_UTF8 + VERSION_1.replace("\n", "\r\n").encode(),
        codecs.BOM_UTF16_LE + VERSION_1.replace("\n", "\r\n").encode("utf-16-le"),
        codecs.BOM_UTF16_BE + VERSION_1.encode("utf-16-be"),
    ],
    ids=["plain", "notepad", "utf-16-le", "utf-16-be"],
)
def test_defaults_and_paths_relative_to_the_manifest(tmp_path, content):
    (tmp_path / "models").mkdir()
    source = dense_model(tmp_path / "models/größe.tflite", width=64)
    (tmp_path / "kiln.toml").write_bytes(content)
    table = graphkiln("build", "../kiln.toml", "--no-cache", cwd=tmp_path / "models").stdout
    assert table.splitlines()[-1] == "2 built, 0 cached, 0 failed"
    for name, flags in {"half": ["--quantize=fp16"], "full": ["--no-optimize"]}.items():
        lone = convert(source, tmp_path / "lone.tflite", *flags)
        assert (tmp_path / f"out/{name}.tflite").read_bytes() == lone.read_bytes()


MODEL = '[[model]]\nsource = "a"\noutput = "b"\n'


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (MODEL + 'quantise = "int8"', ":4: unknown key 'quantise'; the nearest is 'quantize'"),
        (MODEL + "min_sqnr = 3", "the nearest is 'min-sqnr'"),
        ("[default]\n" + MODEL, ":1: unknown key 'default'; the nearest is 'defaults'"),
        ("version = 2\n" + MODEL, "manifests of version 1"),
        ("", "there is no [[model]]"),
        ('[[model]]\nsource = "a"', "no 'output'"),
        (MODEL * 2, ":4: an earlier model also writes 'b'"),
        (MODEL + '[[model]]\nsource = "b"\noutput = "c"', "both read and written"),
        (MODEL + 'unroll = "yes"', "takes true or false"),
        (MODEL + 'quantize = ["int8", "fp16"]', "one value"),
        (MODEL + 'calibration = "C:\\data\\x.npz"', "single quotes"),
        (MODEL + 'calibration = "data\\new.npz"', "single quotes"),
        (MODEL + "runtime = 2.20", "a version in quotes"),
        ("[=]\n" + MODEL, "kiln.toml:1: "),
        (MODEL + "порог = 3", "kiln.toml:4: "),
        (MODEL + "# ωραία \"для телефона\"\nc-name = 'é'\nsqnr = 3", ":6: unknown key 'sqnr'"),
        pytest.param("a." * 500_000 + "a = 1", ":1: the line has more than 1000 dots", id="deep"),
    ],
)
def test_a_mistake_is_named(tmp_path, content, words):
    (tmp_path / "kiln.toml").write_text(content)
    assert words in graphkiln("build", "--no-cache", expect=1, cwd=tmp_path).stderr


def test_one_bad_model_does_not_stop_the_rest(tmp_path):
    dense_model(tmp_path / "dense")
    project = Project(
        tmp_path,
        {"source": "absent", "output": "a"},
        {"source": "dense", "output": "b", "quantize": "int7"},
        {"source": "dense", "output": "c"},
    )
    models = project.build("--trace", tmp_path / "trace.json", expect=1)
    assert "does not exist" in models["a"]["error"]
    assert "int7" in models["b"]["error"]
    project.assert_as_lone_conversions("c")
    spans = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    results = {s["name"]: s["args"]["result"] for s in spans if s["args"]["phase"] == "model"}
    assert results == {"a": "failed", "b": "failed", "c": "ok"}
    assert project.statuses("--only", "c") == ["cached"]
