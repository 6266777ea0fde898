"""Writes exported programs to an archive, and decomposes the ops that graphkiln lacks."""

from __future__ import annotations

import functools
import io
import json
import re
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import torch

from graphkiln._errors import UnsupportedError
from graphkiln._export import DEFAULT_SIGNATURE
from graphkiln._pytorch.source import cause_of


def ops_of(program: Any) -> Iterator[Any]:
    graphs = (m.graph for m in program.graph_module.modules() if hasattr(m, "graph"))
    return (node.target for graph in graphs for node in graph.nodes if node.op == "call_function")


def tensors_of(program: Any) -> dict[str, Any]:
    both = {**program.state_dict, **program.constants}
    return {name: value for name, value in both.items() if torch.is_tensor(value)}


def _save_one(program: Any, file: Path | io.BytesIO) -> None:
    try:
        torch.export.save(program, file)
    except OSError:
        raise
    except Exception as error:
        raise UnsupportedError(f"PyTorch cannot save the program: {cause_of(error)}") from error


def save(programs: Mapping[str, Any], path: Path) -> None:
    """PyTorch's own archive of several programs would repeat the buffers that they share."""
    if list(programs) == [DEFAULT_SIGNATURE]:
        return _save_one(programs[DEFAULT_SIGNATURE], path)
    files: dict[int, str] = {}
    with zipfile.ZipFile(path, "w") as merged:
        merged.writestr("model/archive_format", "pt2")
        for name, program in programs.items():
            _save_one(program, saved := io.BytesIO())
            with zipfile.ZipFile(saved) as single:
                _merge(single, merged, name, tensors_of(program), files)


def _merge(
    single: zipfile.ZipFile,
    merged: zipfile.ZipFile,
    name: str,
    tensors: Mapping[str, Any],
    files: dict[int, str],
) -> None:
    """`files` has the file of each storage that is in `merged` already."""
    root = single.namelist()[0].partition("/")[0]
    merged.writestr(f"model/models/{name}.json", single.read(f"{root}/models/model.json"))
    for kind in ("weights", "constants"):
        config = json.loads(single.read(f"{root}/data/{kind}/model_{kind}_config.json"))
        for key, entry in config["config"].items():
            if entry["use_pickle"]:
                continue
            storage = tensors[key].untyped_storage().data_ptr()
            file = files.setdefault(storage, f"storage_{len(files)}")
            if (target := f"model/data/{kind}/{file}") not in merged.NameToInfo:
                merged.writestr(target, single.read(f"{root}/data/{kind}/{entry['path_name']}"))
            entry["path_name"] = file
        merged.writestr(f"model/data/{kind}/{name}_{kind}_config.json", json.dumps(config))


def refused_ops(error: UnsupportedError) -> list[str]:
    return re.findall(r"(?m)^\s*'([\w.]+)': \d+ node", str(error))


@functools.cache
def _default_decompositions() -> Any:
    return torch.export.default_decompositions().materialize()


def decompositions_for(names: Iterable[str]) -> dict[Any, Any]:
    """PyTorch's own, for those of the ops that have one. Random ones would stay random."""
    table: dict[Any, Any] = {}
    for name in names:
        op = functools.reduce(
            lambda owner, key: getattr(owner, key, None), name.split("."), torch.ops
        )
        if not isinstance(op, torch._ops.OpOverload) or is_random(op):
            continue
        for known in (_default_decompositions(), torch._decomp.decomposition_table):
            if op in known:
                table.setdefault(op, known[op])
        if op._can_decompose():
            table.setdefault(op, op.decompose)
    return table


def is_random(op: Any) -> bool:
    return torch.Tag.nondeterministic_seeded in getattr(op, "tags", ())
