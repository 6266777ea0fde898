"""Tiny Hugging Face folders with seeded weights, and a driver for the models made of them."""

import json
import struct
import zlib
from pathlib import Path

import numpy as np

VOCABULARY = 48
CONTEXT = 200
TOKENS = np.random.RandomState(0).randint(VOCABULARY, size=CONTEXT)
#: The positions whose logits `record_logits.py` keeps.
RECORDED = [21, 22, 23, 40, 63, 64, 65, 100, 127, 128, 129, 170, 198, 199]

SIZES = {
    "vocab_size": VOCABULARY,
    "hidden_size": 32,
    "intermediate_size": 64,
    "num_hidden_layers": 3,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 256,
    "bos_token_id": 1,
    "eos_token_id": 2,
    "pad_token_id": 0,
}
ORIGINAL = "original_max_position_embeddings"
LLAMA_3 = {"factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0, ORIGINAL: 128}
LONG_ROPE = {"type": "longrope", "short_factor": [1.0, 1.5, 3.0], "long_factor": [2.0, 4.0, 8.0]}
GEMMA = {"model_type": "gemma3_text", "head_dim": 16, "sliding_window": 9}
CONFIGS = {
    name: SIZES | settings
    for name, settings in {
        "llama": {"model_type": "llama", "tie_word_embeddings": True, "rope_theta": 1e5},
        "llama-biases": {
            "model_type": "llama",
            "attention_bias": True,
            "mlp_bias": True,
            "hidden_act": "gelu",
            "num_key_value_heads": None,
            "rope_scaling": {"type": "linear", "factor": 4.0},
        },
        "llama-3": {
            "model_type": "llama",
            "head_dim": 24,
            "num_key_value_heads": 1,
            "rope_parameters": {"rope_type": "llama3", "rope_theta": 500.0, **LLAMA_3},
        },
        "llama-dynamic": {
            "model_type": "llama",
            "rope_scaling": {"type": "dynamic", "factor": 2.0},
        },
        "mistral": {"model_type": "mistral", "sliding_window": 7, "rms_norm_eps": 0.05},
        "smollm3": {"model_type": "smollm3", "no_rope_layer_interval": 2},
        "qwen2": {
            "model_type": "qwen2",
            "use_sliding_window": True,
            "sliding_window": 12,
            "max_window_layers": 1,
        },
        "qwen2-yarn": {
            "model_type": "qwen2",
            "sliding_window": 12,
            "max_window_layers": 1,
            "rope_theta": 100.0,
            "rope_scaling": {"type": "yarn", "factor": 4.0, ORIGINAL: 64},
        },
        "qwen3": {"model_type": "qwen3", "head_dim": 16, "tie_word_embeddings": True},
        "gemma3": GEMMA
        | {
            "sliding_window_pattern": 2,
            "query_pre_attn_scalar": 10,
            "rope_local_base_freq": 100.0,
            "rope_scaling": {"rope_type": "linear", "factor": 8.0},
        },
        "gemma3-capped": GEMMA
        | {
            "final_logit_softcapping": 2.0,
            "layer_types": ["full_attention", "sliding_attention", "sliding_attention"],
            "rope_parameters": {
                "full_attention": {"rope_type": "default", "rope_theta": 5000.0},
                "sliding_attention": {"rope_type": "default", "rope_theta": 50.0},
            },
        },
        "phi3": {"model_type": "phi3", "sliding_window": 30},
        "phi3-long": {
            "model_type": "phi3",
            "partial_rotary_factor": 0.75,
            "max_position_embeddings": 4096,
            ORIGINAL: 256,
            "rope_scaling": LONG_ROPE,
        },
    }.items()
}


def shapes_of(config):
    """The shape of each tensor, by its name."""
    family, hidden, inner = config["model_type"], config["hidden_size"], config["intermediate_size"]
    heads = config["num_attention_heads"]
    size = config.get("head_dim", hidden // heads)
    queries, keys = heads * size, (config["num_key_value_heads"] or heads) * size
    if family == "phi3":
        attention, feed = {"qkv": queries + 2 * keys}, {"gate_up": 2 * inner}
    else:
        attention, feed = {"q": queries, "k": keys, "v": keys}, {"gate": inner, "up": inner}
    layer = {f"self_attn.{n}_proj.weight": (rows, hidden) for n, rows in attention.items()}
    layer |= {f"mlp.{n}_proj.weight": (rows, hidden) for n, rows in feed.items()}
    layer |= {"self_attn.o_proj.weight": (hidden, queries), "mlp.down_proj.weight": (hidden, inner)}
    for name, shape in list(layer.items()):
        is_biased = config.get("mlp_bias" if "mlp" in name else "attention_bias")
        if is_biased or (
            family == "qwen2" and name[:12] in ("self_attn." + n + "_" for n in "qkv")
        ):
            layer[name.replace("weight", "bias")] = shape[:1]
    norms = ["input", "post_attention"]
    norms += ["pre_feedforward", "post_feedforward"] * (family == "gemma3_text")
    layer |= {f"{name}_layernorm.weight": (hidden,) for name in norms}
    if family in ("qwen3", "gemma3_text"):
        layer |= {f"self_attn.{name}_norm.weight": (size,) for name in "qk"}
    table = (config["vocab_size"], hidden)
    shapes = {"model.embed_tokens.weight": table, "model.norm.weight": (hidden,)}
    for i in range(config["num_hidden_layers"]):
        shapes |= {f"model.layers.{i}.{name}": shape for name, shape in layer.items()}
    if not config.get("tie_word_embeddings", family in ("gemma3_text", "smollm3")):
        shapes["lm_head.weight"] = table
    return shapes


def weights_of(config):
    """Multiples of 1/256 up to 1, or of 1/64 up to 4, which every type of float holds exactly."""
    weights = {}
    for name, shape in shapes_of(config).items():
        draws = np.random.RandomState(zlib.crc32(name.encode())).standard_normal(shape)
        if "norm" in name:
            centre = 0 if config["model_type"] == "gemma3_text" else 1
            weights[name] = np.float32(np.round((centre + draws / 4) * 64) / 64)
        else:
            weights[name] = np.float32(
                np.round(np.clip(draws / shape[-1] ** 0.5, -1, 1) * 256) / 256
            )
    return weights


def safetensors(weights, dtype="F32"):
    header, parts, end = {"__metadata__": {"format": "pt"}}, [], 0
    for name, values in weights.items():
        if dtype == "BF16":
            parts.append((values.view("<u4") >> 16).astype("<u2").tobytes())
        else:
            parts.append(values.astype({"F32": "<f4", "F16": "<f2", "I8": "i1"}[dtype]).tobytes())
        span = [end, end := end + len(parts[-1])]
        header[name] = {"dtype": dtype, "shape": values.shape, "data_offsets": span}
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    return b"".join([struct.pack("<Q", len(text)), text, *parts])


def save(folder, config, weights=None, dtype="F32", shards=1):
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.json").write_text(json.dumps(config))
    weights = weights_of(config) if weights is None else weights
    places = {}
    for shard in range(shards):
        file = (
            f"model-{shard + 1:05}-of-{shards:05}.safetensors"
            if shards > 1
            else "model.safetensors"
        )
        own = dict(list(weights.items())[shard::shards])
        (folder / file).write_bytes(safetensors(own, dtype))
        places |= dict.fromkeys(own, file)
    if shards > 1:
        (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": places}))
    return folder


class Session:
    """Calls the signatures of an interpreter as LiteRT-LM does."""

    def __init__(self, interpreter, hidden=-2e38):
        self.runners = {
            k: interpreter.get_signature_runner(k) for k in interpreter.get_signature_list()
        }
        ports = self.runners["decode"].get_input_details()
        self.context = ports["mask"]["shape"][-1]
        self.caches = {k: np.zeros(v["shape"], np.float32) for k, v in ports.items() if "kv_" in k}
        self.position = 0
        self.hidden = hidden

    def call(self, signature, tokens, length):
        padding = (0, length - len(tokens))
        positions = self.position + np.arange(len(tokens))
        is_seen = np.pad(np.arange(self.context) <= positions[:, None], (padding, (0, 0)))
        outputs = self.runners[signature](
            tokens=np.pad(np.int32(tokens), padding)[None],
            input_pos=np.pad(np.int32(positions), padding),
            mask=np.where(is_seen, 0, self.hidden).astype(np.float32)[None, None],
            **self.caches,
        )
        self.caches = {name: outputs[name] for name in self.caches}
        self.position += len(tokens)
        return outputs

    def prefill(self, tokens, length):
        for start in range(0, len(tokens), length):
            self.call(f"prefill_{length}", tokens[start : start + length], length)

    def decode(self, tokens):
        return np.stack([self.call("decode", [token], 1)["logits"][0, 0] for token in tokens])


SPECIALS = ["<unk>", "<s>", "</s>", "<|end|>", "<|user|>", "<|bot|>"]


def add_tokenizer(folder, marks_first_word=False, **settings):
    """One token for each character."""
    words = [*SPECIALS, *"abcdefghijklmnopqrstuvwxyz \n.,:<>/▁0123456"]
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    start = {"SpecialToken": {"id": "<s>", "type_id": 0}}
    texts = [{"Sequence": {"id": name, "type_id": 0}} for name in "AB"]
    marker = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "first"}
    tokenizer = {
        "version": "1.0",
        "added_tokens": [
            {"id": i, "content": word, "special": True, **flags} for i, word in enumerate(SPECIALS)
        ],
        "pre_tokenizer": marker if marks_first_word else None,
        "post_processor": {
            "type": "TemplateProcessing",
            "single": [start, texts[0]],
            "pair": [start, *texts],
            "special_tokens": {"<s>": {"id": "<s>", "ids": [1], "tokens": ["<s>"]}},
        },
        "decoder": {"type": "Fuse"},
        "model": {
            "type": "BPE",
            "unk_token": "<unk>",
            "vocab": {word: i for i, word in enumerate(words)},
            "merges": [],
        },
    }
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    specials = {"bos_token": "<s>", "eos_token": {"content": "</s>"}}
    (folder / "tokenizer_config.json").write_text(json.dumps(specials | settings))
    return folder
