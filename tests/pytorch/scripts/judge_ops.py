#!/usr/bin/env python3
"""Runs on LiteRT what `sweep_ops.py` converted, and compares it with PyTorch's own results.

An operator passes if all its samples do. Exits with 1 if any is wrong.
"""

import argparse
import collections
import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter

# PyTorch does not say what these give.
UNSPECIFIED = re.compile(rb'"torch\.ops\.aten\.(rand|randn|randperm|(new_)?empty)(_\w+)?\.')


def differs(actual, expected):
    if actual.shape != expected.shape:
        return f"shape {actual.shape}, not {expected.shape}"
    if expected.dtype.kind not in "fc":
        return not np.array_equal(actual, expected) and "values"
    scale = np.abs(expected[np.isfinite(expected)]).max(initial=0)
    close = np.isclose(actual, expected, rtol=1e-3, atol=1e-4 * scale + 1e-5, equal_nan=True)
    return not close.all() and f"{actual[~close][0]}, not {expected[~close][0]}"


def is_unspecified(path):
    with zipfile.ZipFile(path) as archive:
        graphs = [archive.read(name) for name in archive.namelist() if "/models/" in name]
    return bool(UNSPECIFIED.search(graphs[0]))


def compare(path):
    arrays = np.load(path.with_suffix(".npz"))
    runner = Interpreter(str(path.with_suffix(".tflite"))).get_signature_runner()
    ports = runner.get_input_details()
    actual = runner(**{n: arrays[f"in:{n}"].astype(port["dtype"]) for n, port in ports.items()})
    for key in (key for key in arrays if key.startswith("out:")):
        why = differs(actual[key[4:]], arrays[key])
        if why and not why.startswith("shape") and is_unspecified(path):
            return "unspecified"
        if why:
            return f"wrong {key[4:]}: {why}"
    return "pass"


def judge(path):
    """In a child, as a file may kill the runtime."""
    if not path.with_suffix(".tflite").exists():
        return "refused " + " ".join(path.with_suffix(".txt").read_text().split())[:200]
    reader, writer = os.pipe()
    if os.fork() == 0:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        try:
            os.write(writer, compare(path).encode())
        except Exception as error:
            os.write(writer, f"wrong {error!r}"[:200].encode())
        os._exit(0)
    os.close(writer)
    with os.fdopen(reader) as answer:
        os.wait()
        return answer.read() or "wrong, it crashes LiteRT"


def convert_alone(program, path):
    path.with_suffix(".tflite").unlink(missing_ok=True)
    command = [program, "convert", path, "-o", path.with_suffix(".tflite")]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    path.with_suffix(".txt").write_text(f"exit {done.returncode} {done.stderr}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", default="", help="regular expression on operators")
    parser.add_argument("--program", help="first converts the archives with this, without Python")
    args = parser.parse_args()
    counts = collections.Counter()
    for path in sorted(p for p in args.folder.glob("*.pt2") if re.search(args.only, p.stem)):
        if args.program:
            convert_alone(args.program, path)
        verdict = judge(path)
        counts[re.match(r"\w+", verdict)[0]] += 1
        if verdict != "pass":
            print(f"{path.stem}: {verdict}", flush=True)
    print(f"{counts.total()} operators: {dict(counts)}; {counts['pass'] / counts.total():.1%} pass")
    return int(counts["wrong"] > 0)


if __name__ == "__main__":
    sys.exit(main())
