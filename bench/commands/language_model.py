"""A Hugging Face language model as a bundle, beside litert-torch's and ai-edge-quantizer's.

Run it with a Python that has those two, transformers and litert-lm-api. Seconds are of the
processor. The KL divergence is from transformers in float, with the file decoding on LiteRT. Speeds
are LiteRT-LM's on one thread, the best of several turns, after prompts of several lengths.
"""

import argparse
import json
import resource
import sys
import time
from pathlib import Path
from pydoc_data.topics import topics
from typing import Any

import litert_lm
import numpy as np
import torch
from ai_edge_litert.interpreter import Interpreter
from transformers import AutoModelForCausalLM, AutoTokenizer

from bench.program import convert
from bench.runner import Array
from bench.table import Table
from bench.timer import measure
from tests.language.checkpoints import Session

ROOT = Path(__file__).parent.parent.parent
MODES = {8: "dynamic", 4: "int4"}
DECODED = 24


def cost_of(*command: str | Path) -> list[float]:
    """Processor seconds, and the peak in MiB."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    peak = measure(command).peak_mib
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return [after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, peak]


def kept_cost(record: Path, *command: str | Path) -> list[float]:
    if not record.exists():
        record.write_text(json.dumps(cost_of(*command)))
    return list(json.loads(record.read_text()))


def log_softmax(logits: Array) -> Array:
    return np.asarray(torch.log_softmax(torch.tensor(logits), -1), np.float64)


def divergence(model: Path, tokens: list[int], wanted: Array) -> float:
    got = log_softmax(Session(Interpreter(str(model), num_threads=1)).decode(tokens))
    return float((np.exp(wanted) * (wanted - got)).sum(-1).mean())


def rates(engine: Any, length: int) -> tuple[float, float]:
    """Tokens a second of prefill and of decoding. Any model goes on with such a prompt."""
    prompt = engine.detokenize(engine.tokenize(" one two" * length)[: length - 2])
    with engine.create_session(apply_prompt_template=False, max_output_tokens=DECODED) as session:
        start = time.process_time()
        session.run_prefill([prompt])
        middle = time.process_time()
        reply = session.run_decode().texts[0]
        end = time.process_time()
    return length / (middle - start), len(engine.tokenize(reply)) / (end - middle)


def speeds(bundles: list[Path], lengths: list[int], turns: int) -> Array:
    """By bundle and length: prefill, and decoding."""
    backend = litert_lm.Backend.CPU(thread_count=1)
    engines = [litert_lm.Engine(str(b), backend=backend, cache_dir=":nocache") for b in bundles]
    taken = [[[rates(e, length) for e in engines] for length in lengths] for _ in range(turns)]
    return np.asarray(np.max(taken, axis=0).swapaxes(0, 1))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, help="such as SmolLM2-135M-Instruct's")
    parser.add_argument("--theirs", type=Path, help="keeps the peer's files and measurements")
    parser.add_argument("--ours", type=Path, help="keeps graphkiln's")
    parser.add_argument("--text", type=Path, help="default: a chapter of Python's reference")
    parser.add_argument("--tokens", type=int, default=512, help="of the text, for the divergence")
    parser.add_argument("--prompts", type=int, nargs="+", default=[128, 384, 896])
    parser.add_argument("--turns", type=int, default=5)


def run(args: argparse.Namespace) -> None:
    litert_lm.set_min_log_severity(litert_lm.LogSeverity.ERROR)
    tokenizer = AutoTokenizer.from_pretrained(args.folder)
    text = args.text.read_text() if args.text else topics["execmodel"]
    tokens = tokenizer(text).input_ids[: args.tokens]
    with torch.no_grad():
        source = AutoModelForCausalLM.from_pretrained(args.folder, dtype=torch.float32)
        wanted = log_softmax(source(torch.tensor([tokens])).logits[0].numpy())
    del source
    ours, theirs = args.ours or args.scratch / "ours", args.theirs or args.scratch / "theirs"
    for folder in (ours, theirs):
        folder.mkdir(exist_ok=True)
    after = ", ".join(map(str, args.prompts))
    table = Table("Route", "Seconds", "MiB", "MB", "KL", f"Prefill of {after}", "Decoding after")
    for bits, mode in MODES.items():
        bundles = [folder / f"{bits}.litertlm" for folder in (ours, theirs)]
        commands: list[list[str | Path]] = [
            [args.program, "convert", args.folder, "-o", bundles[0], "--quantize", mode],
            [sys.executable, ROOT / "bench/peers/export_hf.py", args.folder, theirs, str(bits)],
        ]
        costs = [
            kept_cost(b.with_suffix(".json"), *c) for b, c in zip(bundles, commands, strict=True)
        ]
        convert(args.program, bundles[0], bundles[0].with_suffix(".tflite"), "--no-verify")
        names = [f"graphkiln, {mode}", f"The peer, {bits} bits"]
        for name, bundle, cost, speed in zip(
            names, bundles, costs, speeds(bundles, args.prompts, args.turns), strict=True
        ):
            kl = divergence(bundle.with_suffix(".tflite"), tokens, wanted)
            size = bundle.stat().st_size / 1e6
            both = (", ".join(f"{rate:.0f}" for rate in column) for column in speed.T)
            table.row(name, f"{cost[0]:.1f}", cost[1], f"{size:.1f}", f"{kl:.3f}", *both)
