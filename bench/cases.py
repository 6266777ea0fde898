"""Folders with a model and its recorded inputs and outputs. `score --help` gives their layout."""

import argparse
import json
import re
import subprocess
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from bench.runner import Array, Arrays

MODEL_NAMES = ("saved_model", "model.pb", "model.pbtxt", "model.onnx", "model.pt2", "model.tflite")
# Largest error allowed, as a fraction of the output's largest magnitude.
DEFAULT_TOLERANCE = 3e-4
TIMEOUT_S = 120

Outcome = tuple[str, str]


@dataclass
class Call:
    signature: str
    inputs: Arrays = field(default_factory=dict)
    outputs: Arrays = field(default_factory=dict)


@dataclass
class Case:
    model: Path
    calls: list[Call]
    options: dict[str, Any]

    @property
    def name(self) -> str:
        return self.model.parent.name

    @property
    def tolerance(self) -> float:
        return float(self.options.get("tolerance", DEFAULT_TOLERANCE))


def load_case(folder: Path) -> Case | None:
    model = next((folder / n for n in MODEL_NAMES if (folder / n).exists()), None)
    if model is None or not (folder / "io.npz").exists():
        return None
    calls: dict[str, Call] = {}
    for key, value in np.load(folder / "io.npz").items():
        prefix, name = key.split(":", 1)
        tag = re.sub("^(in|out)", "", prefix)
        call = calls.setdefault(tag, Call(tag.partition("@")[2] or "serving_default"))
        (call.inputs if prefix.startswith("in") else call.outputs)[name] = value
    settings = folder / "case.json"
    options = json.loads(settings.read_text()) if settings.exists() else {}
    return Case(model, list(calls.values()), options)


def add_case_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("groups", nargs="+", type=Path, help="folders of cases, such as the zoo")
    parser.add_argument("--only", default="", help="regular expression on case names")


def chosen_cases(args: argparse.Namespace) -> Iterator[Case]:
    folders = sorted(f for g in args.groups for f in g.iterdir() if re.search(args.only, f.name))
    cases = filter(None, map(load_case, folders))
    yield next(cases, None) or sys.exit("no cases found")
    yield from cases


def varied(value: Array, step: int) -> Array:
    """Another sample, from a recorded one."""
    shifted = value.ndim > 1 and value.dtype.kind == "f"
    return np.roll(value, 7 * step, axis=1) if shifted else value


def source_flags(case: Case) -> list[str]:
    """Returns what a user would have to say about this kind of model."""
    if case.model.name == "saved_model":
        flags = ["--tags", case.options["tags"]] if "tags" in case.options else []
        for signature in sorted({call.signature for call in case.calls}):
            flags += ["--signature", signature]
        return flags
    flags = []
    if case.model.suffix != ".tflite" and not case.options.get("dynamic"):
        for name, value in case.calls[0].inputs.items():
            flags += ["--input-tensor", f"{name}={','.join(map(str, value.shape))}"]
    if case.model.suffix in (".pb", ".pbtxt"):
        for name in case.calls[0].outputs:
            flags += ["--output-tensor", name]
    return flags


def failure_to_convert(converter: Sequence[str | Path], case: Case, result: Path) -> Outcome | None:
    """Returns None when a file was written."""
    command = [*converter, "convert", str(case.model), "-o", str(result), *source_flags(case)]
    try:
        done = subprocess.run(command, capture_output=True, timeout=TIMEOUT_S, check=False)
    except subprocess.TimeoutExpired:
        return "crash", f"no answer in {TIMEOUT_S} s"
    lines = done.stderr.decode(errors="replace").strip().splitlines() or [""]
    message = next((line for line in lines if "error" in line), lines[-1])
    if done.returncode == 1 and message and not result.exists():
        return "refused", message
    if done.returncode != 0 or not result.exists():
        return "crash", f"exit {done.returncode}: {message}"
    return None
