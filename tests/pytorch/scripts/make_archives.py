#!/usr/bin/env python3
"""Writes the archives of the tests, with PyTorch's own results. Needs torch and torchvision."""

import copy
import io
import json
import sys
import warnings
import zipfile
from pathlib import Path

import numpy as np
import torch
from op_cases import FAMILIES, Expressions, operands
from op_samples import as_array
from program_cases import CASES, Case, Function, of_x
from torch.export.pt2_archive._package import package_pt2
from torch.utils import _pytree as pytree

FOLDER = Path(__file__).parent.parent / "archives"
# These also get a twin in Core ATen.
DECOMPOSED = ["elementwise", "movement", "reductions", "images"]
DECOMPOSED += ["views", "state", "changed_input", "open_sizes", "transformer"]


def without_metadata(value):
    """It holds stack traces, with the paths of the exporting machine."""
    if isinstance(value, dict):
        return {k: {} if k == "metadata" else without_metadata(v) for k, v in value.items()}
    return list(map(without_metadata, value)) if isinstance(value, list) else value


def write_small(save, name):
    saved = io.BytesIO()
    save(saved)
    with zipfile.ZipFile(saved) as source, zipfile.ZipFile(FOLDER / name, "w") as archive:
        for path in source.namelist():
            content = source.read(path)
            if "/models/" in path:
                content = json.dumps(without_metadata(json.loads(content)), separators=",:")
            if "sample_inputs" not in path and "serialization_id" not in path:
                archive.writestr(zipfile.ZipInfo(path), content, zipfile.ZIP_DEFLATED, 9)


def exported(case):
    example = copy.deepcopy(case.calls[0])
    module = copy.deepcopy(case.module).eval()
    return torch.export.export(module, (), example, dynamic_shapes=case.dynamic_shapes)


def named_tensors(tree):
    return {
        "_".join(str(getattr(key, "key", None) or key.idx) for key in path): as_array(leaf)
        for path, leaf in pytree.tree_leaves_with_path(tree)
        if torch.is_tensor(leaf)
    }


def recorded(case, tag=""):
    module, arrays = copy.deepcopy(case.module).eval(), {}
    for number, call in enumerate(case.calls):
        arrays |= {f"in{number}{tag}:{k}": x for k, x in named_tensors(call).items()}
        results = module(**copy.deepcopy(call))
        if not isinstance(results, dict):
            results = {f"output_{i}": y for i, y in enumerate(pytree.tree_leaves(results))}
        arrays |= {f"out{number}{tag}:{k}": y.copy() for k, y in named_tensors(results).items()}
    return arrays


def write_case(name, case):
    program = exported(case)
    write_small(lambda file: torch.export.save(program, file), f"{name}.pt2")
    np.savez_compressed(FOLDER / f"{name}.npz", **recorded(case))
    if name in DECOMPOSED:
        core = program.run_decompositions()
        write_small(lambda file: torch.export.save(core, file), f"{name}.core.pt2")


def write_signatures():
    layer = torch.nn.Linear(32, 32, bias=False)
    cases = {
        "encode": of_x(Function(lambda m, x: m.layer(x).relu(), layer=layer), (2, 32)),
        "score": of_x(Function(lambda m, x: m.layer(x).sum(1), layer=layer), (3, 32)),
    }
    programs = {name: exported(case) for name, case in cases.items()}
    write_small(lambda file: package_pt2(file, exported_programs=programs), "signatures.pt2")
    arrays = {k: v for name, case in cases.items() for k, v in recorded(case, f"@{name}").items()}
    np.savez_compressed(FOLDER / "signatures.npz", **arrays)


def main():
    warnings.simplefilter("ignore")
    FOLDER.mkdir(exist_ok=True)
    families = {n: lambda t=t: Case(Expressions(t), [operands()]) for n, t in FAMILIES.items()}
    for name, build in {**families, **CASES, "signatures": None}.items():
        if name in sys.argv[1:] or len(sys.argv) == 1:
            torch.manual_seed(0)
            write_case(name, build()) if build else write_signatures()


if __name__ == "__main__":
    main()
