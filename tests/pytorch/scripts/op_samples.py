"""Exports PyTorch's own operator samples, each operator as one program with its results."""

import random

import numpy as np
import torch
from torch.utils import _pytree as pytree

MOST_SAMPLES = 10


def name_of(op):
    return ".".join(filter(None, [op.name, op.variant_test_name]))


def operators():
    from torch.testing._internal.common_methods_invocations import op_db

    return {name_of(op): op for op in op_db if torch.float32 in op.supported_dtypes("cpu")}


class Samples(torch.nn.Module):
    """Calls an operator once for each sample. Output `s2_1` is the second result of the third."""

    def __init__(self, op, samples):
        super().__init__()
        self.call = lambda first, args, kwargs: op(first, *args, **kwargs)
        trees = [pytree.tree_flatten((s.input, s.args, s.kwargs)) for s in samples]
        self.trees = lambda: trees

    def inputs(self):
        leaves = [leaf for leaves, _ in self.trees() for leaf in leaves if torch.is_tensor(leaf)]
        return tuple(leaf.detach().clone(memory_format=torch.contiguous_format) for leaf in leaves)

    def forward(self, *x):
        given, outputs = iter(x), {}
        for number, (leaves, tree) in enumerate(self.trees()):
            leaves = [next(given) if torch.is_tensor(leaf) else leaf for leaf in leaves]
            results = pytree.tree_leaves(self.call(*pytree.tree_unflatten(leaves, tree)))
            outputs |= {f"s{number}_{i}": r for i, r in enumerate(results) if r is not None}
        return outputs


def as_array(value):
    if not torch.is_tensor(value):
        return np.asarray(value)
    wider = {torch.bfloat16: torch.float32, torch.complex32: torch.complex64}
    value = value.detach().to_dense().to(wider.get(value.dtype, value.dtype))
    return value.resolve_conj().resolve_neg().numpy()


def save(op, samples, path):
    """False if PyTorch cannot run, export or save them."""
    try:
        module = Samples(op, samples)
        arrays = {f"in:x_{i}": as_array(x) for i, x in enumerate(module.inputs())}
        arrays |= {f"out:{k}": as_array(y) for k, y in module(*module.inputs()).items()}
        torch.export.save(torch.export.export(module, module.inputs()), path)
    except Exception:
        path.unlink(missing_ok=True)
        return False
    np.savez(path.with_suffix(".npz"), **arrays)
    return True


def export(op, path):
    """Writes nothing if no sample exports."""
    torch.manual_seed(0)
    try:
        samples = list(op.sample_inputs("cpu", torch.float32))
    except Exception:
        return
    chosen = random.Random(0).sample(samples, min(len(samples), MOST_SAMPLES))
    if chosen and not save(op, chosen, path):
        chosen = [sample for sample in chosen if save(op, [sample], path)]
        if chosen:
            save(op, chosen, path)


def export_all(folder):
    folder.mkdir(parents=True, exist_ok=True)
    for name, op in operators().items():
        export(op, folder / f"{name}.pt2")
