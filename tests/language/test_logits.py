"""Float files against what transformers gave for the same checkpoints."""

import json
from pathlib import Path

import numpy as np
import pytest
from checkpoints import CONFIGS, CONTEXT, RECORDED, TOKENS, Session, save, weights_of
from harness import assert_close, convert, graphkiln, load, op_counts

LOGITS = np.load(Path(__file__).with_name("logits.npz"))
SIZES = ("--context", CONTEXT, "--prefill", 8)


def assert_matches(path, name, kernels="xnnpack", **options):
    """The prompt ends within a prefill call, and decoding goes on until the cache is full."""
    session = Session(load(path, kernels), **options)
    session.prefill(TOKENS[: RECORDED[0]], 8)
    logits = session.decode(TOKENS[RECORDED[0] :])
    assert_close(logits[np.subtract(RECORDED, RECORDED[0])], LOGITS[name], atol=1e-4)


@pytest.mark.parametrize("name", CONFIGS)
def test_logits_match_transformers(name, tmp_path):
    path = convert(save(tmp_path, CONFIGS[name]), tmp_path / "m.tflite", *SIZES)
    assert_matches(path, name)


@pytest.mark.parametrize("flags", [(), ("--no-optimize",)])
def test_on_the_builtin_kernels_and_with_a_mask_of_infinities(flags, tmp_path):
    path = convert(save(tmp_path, CONFIGS["gemma3"]), tmp_path / "m.tflite", *SIZES, *flags)
    assert ("IF" in op_counts(path)) == (not flags)
    assert_matches(path, "gemma3", "builtin", hidden=-np.inf)


@pytest.mark.parametrize("name", ["llama", "mistral"])
def test_padding_that_sticks_out_of_the_cache_harms_no_earlier_token(name, tmp_path):
    flags = ("--context", CONTEXT, "--prefill", 64, "--prefill", 150)
    session = Session(load(convert(save(tmp_path, CONFIGS[name]), tmp_path / "m.tflite", *flags)))
    session.prefill(TOKENS[:100], 64)
    assert_close(session.decode(TOKENS[100:101])[0], LOGITS[name][RECORDED.index(100)], atol=1e-4)
    session.prefill(TOKENS[101:170], 150)
    session.prefill(TOKENS[170:198], 64)
    assert_close(session.decode(TOKENS[198:]), LOGITS[name][-2:], atol=1e-4)


@pytest.mark.parametrize(("dtype", "shards"), [("BF16", 1), ("F16", 1), ("F32", 3)])
def test_types_and_shards_give_the_same_file(dtype, shards, tmp_path):
    plain = convert(save(tmp_path / "a", CONFIGS["phi3"]), tmp_path / "a.tflite")
    folder = save(tmp_path / "b", CONFIGS["phi3"], dtype=dtype, shards=shards)
    assert convert(folder, tmp_path / "b.tflite").read_bytes() == plain.read_bytes()


@pytest.mark.parametrize("prefix", ["language_model.model.", "model.language_model."])
def test_the_text_model_of_a_gemma_that_also_sees(prefix, tmp_path):
    text = CONFIGS["gemma3"]
    weights = {prefix + name.removeprefix("model."): w for name, w in weights_of(text).items()}
    weights["vision_tower.embeddings.weight"] = np.zeros(4, np.float32)
    config = {"model_type": "gemma3", "text_config": text, "mm_tokens_per_image": 4}
    assert_matches(
        convert(save(tmp_path, config, weights), tmp_path / "m.tflite", *SIZES), "gemma3"
    )


@pytest.mark.parametrize("saved", [["lm_head"], ["lm_head", "model.embed_tokens"]])
def test_a_tied_table_may_be_saved_under_either_name(saved, tmp_path):
    weights = weights_of(CONFIGS["llama"])
    weights |= dict.fromkeys(
        [f"{n}.weight" for n in saved], weights.pop("model.embed_tokens.weight")
    )
    path = convert(save(tmp_path, CONFIGS["llama"], weights), tmp_path / "m.tflite", *SIZES)
    assert_matches(path, "llama")


def test_signatures_share_weights_and_prefill_stops_at_the_last_cache(tmp_path):
    config = CONFIGS["llama"] | {"vocab_size": 20_000, "intermediate_size": 2048}
    flags = ("--prefill", 16, "--prefill", 4, "--json")
    done = graphkiln("convert", save(tmp_path, config), "-o", tmp_path / "m.tflite", *flags)
    report = json.loads(done.stdout)
    assert report["bytes"] < 1.05 * sum(w.nbytes for w in weights_of(config).values())
    assert report["ops"]["FULLY_CONNECTED"] == 2 * (2 * 7 + 2) + (3 * 7 + 1)
    assert report["check"]["done"]
    signatures = {signature["name"]: signature for signature in report["signatures"]}
    assert list(signatures) == ["prefill_4", "prefill_16", "decode"]
    caches = {f"kv_cache_k_{i}": [1, 2, 1024, 8] for i in range(3)}
    caches |= {f"kv_cache_v_{i}": [1, 2, 8, 1024] for i in range(3)}

    def shapes(signature, side):
        return {port["name"]: port["shape"] for port in signatures[signature][side]}

    steps = {"tokens": [1, 4], "input_pos": [4], "mask": [1, 1, 4, 1024]}
    assert shapes("prefill_4", "inputs") == steps | caches
    assert shapes("prefill_4", "outputs") == caches
    assert shapes("decode", "outputs") == caches | {"logits": [1, 1, 20_000]}
