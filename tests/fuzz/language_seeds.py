"""Folders and bundles of language models that are small enough to be seeds."""

import struct
import subprocess
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parent.parent / "language"))
from checkpoints import CONFIGS, add_tokenizer, save

SMALL = {"hidden_size": 32, "intermediate_size": 4, "num_hidden_layers": 1}
TEMPLATE = "{{ bos_token }}{% for m in messages %}{{ m.get('content').upper() }}<|end|>{% endfor %}"


def folders(scratch):
    for index, (name, config) in enumerate(CONFIGS.items()):
        layers = {"layer_types": ["sliding_attention"]} if "layer_types" in config else {}
        dtype = ("BF16", "F16")[index % 2]
        folder = save(
            scratch / name, config | SMALL | layers, dtype=dtype, shards=1 + index % 3 // 2
        )
        (folder / "generation_config.json").write_text('{"do_sample": true, "eos_token_id": [2]}')
        yield add_tokenizer(folder, chat_template=TEMPLATE)


def without_tokenizer(bundle):
    """It has the third block, which nothing reads and which makes a seed too long."""
    block = 16 << 10
    head = bundle[:block]
    for (word,) in struct.iter_unpack("<Q", head):
        if 2 * block < word <= len(bundle):
            moved = max(word - block, 2 * block)
            head = head.replace(struct.pack("<Q", word), struct.pack("<Q", moved))
    return head + bundle[block : 2 * block] + bundle[3 * block :]


def bundles(program, scratch):
    for name, flags in (("llama", []), ("qwen2", ["--quantize", "int4"])):
        config = CONFIGS[name] | SMALL | {"hidden_size": 8, "num_attention_heads": 2}
        folder, bundle = add_tokenizer(save(scratch / "bundled", config)), scratch / "m.litertlm"
        command = [program, "convert", folder, "-o", bundle, "--context", "8", *flags]
        subprocess.run(command, check=True, capture_output=True)
        yield without_tokenizer(bundle.read_bytes())
