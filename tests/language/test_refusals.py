"""What cannot be converted is named, and nothing is written."""

import json
import struct
import zipfile

import numpy as np
import onnx
import pytest
from checkpoints import CONFIGS, add_tokenizer, safetensors, save, weights_of
from harness import convert, graphkiln, refusal

LLAMA = CONFIGS["llama"]
DOWN = "model.layers.1.mlp.down_proj.weight"


@pytest.mark.parametrize(
    ("base", "settings", "words"),
    [
        ("llama", {"model_type": "mixtral"}, "architecture 'mixtral'"),
        ("llama", {"architectures": ["LlamaForSequenceClassification"]}, "SequenceClassification"),
        ("llama", {"hidden_act": "relu2"}, "'relu2'"),
        ("llama", {"residual_multiplier": 0.2}, "'residual_multiplier'"),
        ("llama", {"output_multiplier": 0.5}, "'output_multiplier'"),
        ("llama", {"beta": 2}, "'beta'"),
        ("llama", {"rope_interleaved": True}, "'rope_interleaved'"),
        ("llama", {"sliding_window": 16}, "'sliding_window'"),
        ("llama", {"partial_rotary_factor": 0.5}, "'partial_rotary_factor'"),
        ("llama", {"rope_scaling": {"rope_type": "mrope"}}, "'mrope'"),
        ("llama", {"rope_scaling": {"type": "linear", "factor": 2, "shift": 1}}, "'shift'"),
        ("llama", {"rope_scaling": {"type": "linear"}}, "'factor' is missing"),
        ("llama", {"quantization_config": {"bits": 4}}, "'quantization_config'"),
        ("llama", {"num_key_value_heads": 3}, "4 heads cannot share 3"),
        ("llama", {"hidden_size": "32"}, "'hidden_size' must be"),
        ("llama", {"num_hidden_layers": 10**9}, "'num_hidden_layers' must be"),
        ("llama", {"num_hidden_layers": 2}, "no use: 'model.layers.2."),
        ("llama", {"tie_word_embeddings": False}, "lacks the tensor 'lm_head.weight'"),
        ("mistral", {"tie_word_embeddings": True}, "'tie_word_embeddings' is true"),
        ("mistral", {"layer_types": ["full_attention"] * 3}, "'layer_types'"),
        ("qwen3", {"layer_types": ["linear_attention"] * 3}, "'linear_attention'"),
        ("gemma3", {"attn_logit_softcapping": 50}, "'attn_logit_softcapping'"),
        ("gemma3", {"use_bidirectional_attention": True}, "'use_bidirectional_attention'"),
    ],
)
def test_a_setting_is_named(base, settings, words, tmp_path):
    folder = save(tmp_path, CONFIGS[base] | settings, weights_of(CONFIGS[base]))
    assert words in refusal(folder, tmp_path / "m.tflite")


def test_notes_in_the_configuration_change_nothing(tmp_path):
    notes = {"unsloth_fixed": True, "torch_dtype": "bfloat16", "_name_or_path": "/home/a/secret"}
    folder = save(tmp_path, LLAMA | notes | {"rope_interleaved": False, "attention_dropout": 0.1})
    config = folder / "config.json"
    config.write_bytes(b"\xef\xbb\xbf" + config.read_bytes())
    assert b"secret" not in convert(config, tmp_path / "m.tflite").read_bytes()


@pytest.mark.parametrize("name", ["phi3-long", "llama-dynamic"])
def test_a_context_ends_where_the_frequencies_change(name, tmp_path):
    folder = save(tmp_path, CONFIGS[name])
    assert "give --context 256" in refusal(folder, tmp_path / "m.tflite", "--context", 257)
    done = graphkiln("convert", folder, "-o", tmp_path / "m.tflite", "--json")
    assert json.loads(done.stdout)["language_model"]["context"] == 256


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda w: w.pop(DOWN), f"lacks the tensor '{DOWN}'"),
        (lambda w: w.update({DOWN: w[DOWN].T}), "[64,32], but 'config.json' calls for [32,64]"),
        (lambda w: w[DOWN].fill(np.nan), f"'{DOWN}' holds a NaN"),
        (lambda w: w[DOWN].fill(-1e30), "a huge number"),
        (lambda w: w.update(extra=np.zeros(1)), "no use: 'extra'"),
    ],
)
def test_a_tensor_is_named(change, words, tmp_path):
    change(weights := weights_of(LLAMA))
    assert words in refusal(save(tmp_path, LLAMA, weights), tmp_path / "m.tflite")


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda content: content[:-100], "cut short: the tensor"),
        (lambda content: content[:100], "cut short within its header"),
        (lambda content: b"", "cut short"),
        (lambda content: b"\xff" * 8 + content[8:], "not a safetensors file"),
        (lambda content: struct.pack("<Q", 9000) + b"[" * 9000, "nests too deep"),
        (lambda content: b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
        (lambda content: safetensors(weights_of(LLAMA)), "is also in"),
        (None, "does not exist"),
    ],
)
def test_a_shard_is_named(damage, words, tmp_path):
    shard = save(tmp_path, LLAMA, shards=2) / "model-00002-of-00002.safetensors"
    shard.write_bytes(damage(shard.read_bytes())) if damage else shard.unlink()
    message = refusal(tmp_path, tmp_path / "m.tflite")
    assert shard.name in message
    assert words in message


def test_other_forms_of_weights(tmp_path):
    assert "'I8'" in refusal(save(tmp_path, LLAMA, dtype="I8"), tmp_path / "m.tflite")
    assert "name the folder" in refusal(tmp_path / "model.safetensors", tmp_path / "m.tflite")
    (tmp_path / "model.safetensors").rename(tmp_path / "pytorch_model.bin")
    assert "save_pretrained" in refusal(tmp_path, tmp_path / "m.tflite")
    index = {"weight_map": {"a": "../model.safetensors"}}
    (tmp_path / "model.safetensors.index.json").write_text(json.dumps(index))
    assert "outside its folder" in refusal(tmp_path, tmp_path / "m.tflite")
    (tmp_path / "adapter_config.json").write_text("{}")
    assert "merge it" in refusal(tmp_path, tmp_path / "m.tflite")


def test_a_bundle_needs_a_tokeniser_that_fits(tmp_path):
    folder = save(tmp_path, LLAMA | {"vocab_size": 40})
    assert "tokenizer.json" in refusal(folder, tmp_path / "m.litertlm")
    assert "48 tokens, but the model only 40" in refusal(
        add_tokenizer(folder), tmp_path / "m.litertlm"
    )


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (("--context", 8, "--prefill", 9), "longer than the context"),
        (("--signature", "decode"), "fixed signatures"),
        (("--target", "gpu"), "--target gpu"),
        (("--quantize", "int8", "--calibration", "a.npy"), "float activations"),
        (("--quantize", "int4", "--layer-precision", "*conv*=dynamic"), "matches no matrix"),
    ],
)
def test_flags_that_do_not_apply(flags, words, tmp_path):
    done = graphkiln(
        "convert", save(tmp_path, LLAMA), "-o", tmp_path / "m.tflite", *flags, expect=2
    )
    assert words in done.stderr


def test_another_model_is_still_found_beside_a_configuration_and_makes_no_bundle(tmp_path):
    graph = "g (float[2] x) => (float[2] y) { y = Abs(x) }"
    model = onnx.parser.parse_model('<ir_version: 8, opset_import: ["" : 17]>' + graph)
    with zipfile.ZipFile(tmp_path / "m.zip", "w") as archive:
        archive.writestr("config.json", json.dumps(LLAMA))
        archive.writestr("model.onnx", model.SerializeToString())
    command = ("convert", tmp_path / "m.zip", "-o")
    graphkiln(*command, tmp_path / "m.tflite")
    assert "a bundle can be" in graphkiln(*command, tmp_path / "m.litertlm", expect=2).stderr
    assert (
        "--context" in graphkiln(*command, tmp_path / "m.tflite", "--context", 8, expect=2).stderr
    )
