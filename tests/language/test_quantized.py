"""Quantised decoders on LiteRT, against their float files."""

import json

import numpy as np
import pytest
from checkpoints import CONFIGS, TOKENS, Session, save, weights_of
from harness import graphkiln, load, refusal

SIZES = ("--context", 64, "--prefill", 8)
TEXT = TOKENS[:64]


def quantize(folder, *flags):
    """The report, and the logits of `TEXT`."""
    path = folder / "m.tflite"
    report = json.loads(graphkiln("convert", folder, "-o", path, *SIZES, *flags, "--json").stdout)
    assert report["check"]["done"]
    return report.get("quantization"), Session(load(path)).decode(TEXT).astype(np.float64)


def log_softmax(logits):
    return logits - np.logaddexp.reduce(logits, axis=-1, keepdims=True)


def divergence(wanted, got):
    p, q = log_softmax(wanted), log_softmax(got)
    return (np.exp(p) * (p - q)).sum(-1).mean()


def perplexity(logits):
    return np.exp(-log_softmax(logits)[np.arange(len(TEXT) - 1), TEXT[1:]].mean())


@pytest.mark.parametrize("name", ["llama", "llama-biases", "qwen3", "gemma3-capped", "phi3-long"])
@pytest.mark.parametrize(("mode", "most"), [("fp16", 1e-8), ("dynamic", 2e-3), ("int4", 0.1)])
def test_the_printed_figures_are_those_of_the_file(name, mode, most, tmp_path):
    folder = save(tmp_path, CONFIGS[name])
    np.save(tmp_path / "text.npy", TEXT)
    _, wanted = quantize(folder)
    report, got = quantize(folder, "--quantize", mode, "--evaluation", tmp_path / "text.npy")
    assert divergence(wanted, got) < most
    assert report["kl_divergence"] == pytest.approx(divergence(wanted, got), rel=0.3, abs=1e-6)
    assert report["float_perplexity"] == pytest.approx(perplexity(wanted), rel=1e-4)
    assert report["perplexity"] == pytest.approx(perplexity(got), rel=0.02)


def test_gptq_helps_on_text_that_it_never_saw(tmp_path):
    folder = save(tmp_path, CONFIGS["mistral"])
    _, wanted = quantize(folder)
    _, plain = quantize(folder, "--quantize", "int4", "--disable-method", "gptq")
    _, compensated = quantize(folder, "--quantize", "int4")
    assert divergence(wanted, compensated) < 0.85 * divergence(wanted, plain)


def test_loud_channels_are_moved_into_the_weights(tmp_path):
    weights = weights_of(CONFIGS["mistral"])
    for i in range(3):
        weights[f"model.layers.{i}.mlp.up_proj.weight"][0] *= 50
        weights[f"model.layers.{i}.mlp.down_proj.weight"][:, 0] /= 50
    folder = save(tmp_path, CONFIGS["mistral"], weights)
    _, wanted = quantize(folder)
    _, plain = quantize(folder, "--quantize", "dynamic", "--disable-method", "equalization")
    _, smoothed = quantize(folder, "--quantize", "dynamic")
    assert divergence(wanted, smoothed) < 0.3 * divergence(wanted, plain)


def test_the_sensitive_matrix_is_raised_unless_told_otherwise(tmp_path):
    weights = weights_of(CONFIGS["mistral"])
    weights["model.layers.1.self_attn.o_proj.weight"] *= 30
    folder = save(tmp_path, CONFIGS["mistral"], weights)

    def wider(*flags):
        layers = quantize(folder, "--quantize", "int4", *flags)[0]["layers"]
        return {each["name"]: each["precision"] for each in layers if each["precision"] != "int4"}

    raised = wider()
    assert raised["model.layers.1.self_attn.v_proj"] == "dynamic"
    assert len(raised) < 8
    assert not wider("--no-repair")
    chosen = wider("--layer-precision", "*proj=int4", "--layer-precision", "lm_head=float32")
    assert chosen.pop("lm_head") == "float32"
    assert set(chosen) <= {"model.embed_tokens"}


def test_the_file_is_the_same_on_any_number_of_threads(tmp_path):
    folder = save(tmp_path, CONFIGS["llama"] | {"hidden_size": 96, "intermediate_size": 320})
    files = set()
    for threads in (1, 3):
        quantize(folder, "--quantize", "int4", "--threads", threads)
        files.add((folder / "m.tflite").read_bytes())
    assert len(files) == 1


def test_token_ids_calibrate_with_any_padding(tmp_path):
    folder = save(tmp_path, CONFIGS["llama"])
    ids = np.random.RandomState(1).randint(48, size=(16, 30))
    kept = np.tile(np.arange(30) < 20, (16, 1))
    np.save(tmp_path / "cut.npy", ids[:, :20].astype(np.int32))
    np.save(tmp_path / "negative.npy", np.where(kept, ids, -100))
    np.savez(tmp_path / "masked.npz", input_ids=ids, attention_mask=kept.astype(int))
    files = set()
    for name in ("cut.npy", "negative.npy", "masked.npz"):
        report, _ = quantize(folder, "--quantize", "int4", "--calibration", tmp_path / name)
        # The model makes up the rest of the eight texts that it needs.
        assert report["calibration_tokens"] == 14 * 20 + 4 * 64
        assert report["measured_tokens"] == 2 * 20
        files.add((folder / "m.tflite").read_bytes())
    assert len(files) == 1


@pytest.mark.parametrize(
    ("ids", "words"),
    [([1, 48], "the token 48 is beyond"), ([1.0, 2.0], "takes token ids"), ([[1]], "no text")],
)
def test_bad_token_ids(ids, words, tmp_path):
    np.save(tmp_path / "ids.npy", ids)
    flags = ("--quantize", "int4", "--calibration", tmp_path / "ids.npy")
    assert words in refusal(save(tmp_path, CONFIGS["llama"]), tmp_path / "m.tflite", *flags)


def test_a_ruined_model_is_not_written(tmp_path):
    weights = weights_of(CONFIGS["mistral"])
    weights["lm_head.weight"] *= 300
    folder = save(tmp_path, CONFIGS["mistral"], weights)
    assert "KL divergence" in refusal(folder, tmp_path / "m.tflite", "--quantize", "int4", *SIZES)
