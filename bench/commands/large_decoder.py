"""Peak memory for a random language model of 3.2 billion weights, which LiteRT-LM then runs.

It has the shapes of Llama 3.2 3B, and takes 13 GB of temporary files.
"""

import argparse
import json
import math
import struct
from pathlib import Path

import litert_lm
import numpy as np

from bench.table import Table
from bench.timer import MIB, measure
from tests.language.checkpoints import CONFIGS, add_tokenizer, shapes_of

SHAPES = {
    "vocab_size": 128_256,
    "hidden_size": 3072,
    "intermediate_size": 8192,
    "num_attention_heads": 24,
    "num_key_value_heads": 8,
    "max_position_embeddings": 8192,
}
BFLOAT_ONE = 0x3F80


def write_checkpoint(folder: Path, layers: int) -> int:
    """In bfloat16, from runs of one pool of random numbers. Returns its size."""
    config = CONFIGS["llama"] | SHAPES | {"num_hidden_layers": layers}
    (folder / "config.json").write_text(json.dumps(config))
    shapes = shapes_of(config)
    header, end = {}, 0
    for name, shape in shapes.items():
        span = [end, end := end + 2 * math.prod(shape)]
        header[name] = {"dtype": "BF16", "shape": shape, "data_offsets": span}
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    random, run = np.random.default_rng(0), 1 << 20
    pool = (random.standard_normal(16 * run, np.float32) / 64).view("<u2")[1::2].copy()
    with (folder / "model.safetensors").open("wb") as file:
        file.write(struct.pack("<Q", len(text)) + text)
        for shape in shapes.values():
            for left in range(math.prod(shape), 0, -run):
                start, count = random.integers(15 * run), min(left, run)
                ones = np.full(count, BFLOAT_ONE, "<u2") if len(shape) == 1 else None
                file.write((pool[start : start + count] if ones is None else ones).data)
    return end


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--layers", type=int, default=28)
    parser.add_argument("--quantize", default="dynamic")


def run(args: argparse.Namespace) -> None:
    size = write_checkpoint(args.scratch, args.layers)
    bundle = args.scratch / "model.litertlm"
    command = [args.program, "convert", add_tokenizer(args.scratch), "-o", bundle, "--json"]
    taken = measure([*command, "--quantize", args.quantize])
    (args.scratch / "model.safetensors").unlink()
    litert_lm.set_min_log_severity(litert_lm.LogSeverity.ERROR)
    with (
        litert_lm.Engine(str(bundle), backend=litert_lm.Backend.CPU(thread_count=1)) as engine,
        engine.create_conversation(max_output_tokens=4) as chat,
    ):
        chat.send_message("hello")
        decoded = chat.token_count - len(engine.tokenize("<s>hello"))
    Table("Checkpoint, MiB", "Bundle, MiB", "Seconds", "Peak, MiB", "KL", "Tokens decoded").row(
        size // MIB,
        bundle.stat().st_size // MIB,
        f"{taken.seconds:.0f}",
        taken.peak_mib,
        f"{json.loads(taken.output)['quantization']['kl_divergence']:.4f}",
        decoded,
    )
