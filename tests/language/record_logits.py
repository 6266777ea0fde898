"""Writes `logits.npz` with PyTorch and transformers, which the tests themselves do not need."""

import tempfile
from pathlib import Path

import numpy as np
import torch
from checkpoints import CONFIGS, RECORDED, TOKENS, save
from transformers import AutoModelForCausalLM


def logits_of(config):
    with tempfile.TemporaryDirectory() as folder, torch.no_grad():
        model, loading = AutoModelForCausalLM.from_pretrained(
            save(folder, config), dtype=torch.float32, output_loading_info=True
        )
        assert not any(loading.values()), loading
        return model(torch.tensor(TOKENS)[None]).logits[0, RECORDED].numpy()


if __name__ == "__main__":
    recorded = {name: logits_of(config) for name, config in CONFIGS.items()}
    np.savez(Path(__file__).with_name("logits.npz"), **recorded)
