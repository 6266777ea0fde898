"""Reading a bundle, and converting one anew."""

import json
import struct

import pytest
from checkpoints import CONFIGS, add_tokenizer, save
from harness import convert, graphkiln, op_counts, refusal

SIZES = ("--context", 40, "--prefill", 8)


def folder_of(tmp_path, name="qwen2"):
    return add_tokenizer(save(tmp_path / "model", CONFIGS[name]), chat_template="a<|end|>")


def inspect(path):
    return json.loads(graphkiln("inspect", path, "--json").stdout)


def test_inspect_reads_a_bundle(tmp_path):
    folder = folder_of(tmp_path)
    (folder / "generation_config.json").write_text('{"eos_token_id": [7, 9000]}')
    (folder / "chat_template.jinja").write_text("its own file<|end|>")
    path = convert(folder, tmp_path / "m.litertlm", *SIZES)
    bare = convert(folder, tmp_path / "m.tflite", *SIZES).read_bytes()
    assert path.read_bytes().index(bare) % (16 << 10) == 0
    report = inspect(path)
    assert (report["source_format"], report["bytes"]) == ("litertlm", path.stat().st_size)
    assert [each["name"] for each in report["signatures"]] == ["prefill_8", "decode"]
    bundle = report["bundle"]
    assert [each["kind"] for each in bundle["sections"]] == ["chat", "tokenizer", "decoder"]
    assert (bundle["stop_tokens"], bundle["max_tokens"]) == ([2, 3, 7], 40)
    assert "its own file" in bundle["chat_template"]


@pytest.mark.parametrize(
    ("name", "mode"), [("qwen2", "int4"), ("gemma3-capped", "dynamic"), ("phi3", "fp16")]
)
def test_a_float_bundle_quantises_as_its_folder_does(name, mode, tmp_path):
    folder = folder_of(tmp_path, name)
    plain = convert(folder, tmp_path / "float.litertlm", *SIZES)
    direct = convert(folder, tmp_path / "a.litertlm", *SIZES, "--quantize", mode)
    again = convert(plain, tmp_path / "b.litertlm", "--quantize", mode)
    assert again.read_bytes() == direct.read_bytes()


def test_a_quantised_bundle_takes_fewer_bits_and_another_context(tmp_path):
    first = convert(
        folder_of(tmp_path, "llama"), tmp_path / "a.litertlm", *SIZES, "--quantize", "dynamic"
    )
    report = inspect(convert(first, tmp_path / "b.litertlm", "--quantize", "int4", "--context", 64))
    assert report["bundle"]["max_tokens"] == 64
    assert report["signatures"][0]["inputs"][2]["shape"] == [1, 1, 8, 64]
    assert op_counts(convert(first, tmp_path / "bare.tflite"))["FULLY_CONNECTED"] == 38


def test_another_exporters_bundle_is_quantised_as_a_tflite_file_is(tmp_path):
    path = convert(folder_of(tmp_path), tmp_path / "a.litertlm", *SIZES)
    path.write_bytes(path.read_bytes().replace(b"decoder_config", b"something_else"))
    before = inspect(path)["bundle"]["sections"]
    after = inspect(convert(path, tmp_path / "b.litertlm", "--quantize", "dynamic"))["bundle"][
        "sections"
    ]
    assert after[:2] == before[:2]
    assert after[2]["bytes"] < 0.8 * before[2]["bytes"]
    done = graphkiln("convert", path, "-o", tmp_path / "b.litertlm", "--quantize", "int4", "--json")
    assert 0.005 < json.loads(done.stdout)["quantization"]["kl_divergence"] < 0.3
    done = graphkiln("convert", path, "-o", tmp_path / "c.litertlm", "--context", 9, expect=2)
    assert "a bundle that graphkiln made" in done.stderr


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda content: content[:-10], "cut short, within its section 'decoder'"),
        (lambda content: content[:40], "cut short"),
        (lambda content: content[:8] + struct.pack("<I", 2) + content[12:], "version 2"),
        (lambda content: content[:32] + b"\xff" * 4 + content[36:], "header is damaged"),
        (lambda content: content.replace(b"prefill_decode", b"prefill_decodx"), "no model that"),
    ],
)
def test_a_damaged_bundle_is_named(damage, words, tmp_path):
    path = convert(folder_of(tmp_path), tmp_path / "a.litertlm", *SIZES)
    path.write_bytes(damage(path.read_bytes()))
    assert words in refusal(path, tmp_path / "b.litertlm")


def test_a_manifest_tells_a_bundle_from_a_bare_model(tmp_path):
    folder_of(tmp_path)
    models = [f'[[model]]\nsource = "model"\noutput = "m.{end}"' for end in ("tflite", "litertlm")]
    (tmp_path / "kiln.toml").write_text("\n".join(["version = 1", *models]))
    graphkiln("build", tmp_path / "kiln.toml", "--cache-dir", tmp_path / "cache")
    assert (tmp_path / "m.tflite").read_bytes()[4:8] == b"TFL3"
    assert (tmp_path / "m.litertlm").read_bytes()[:8] == b"LITERTLM"
