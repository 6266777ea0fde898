#!/usr/bin/env python3
"""Converts PyTorch's own operator samples with `graphkiln.convert`, for `judge_ops.py`.

Needs torch, expecttest and the graphkiln package. Each operator that exports in float32 gets
FOLDER/NAME.pt2 and NAME.npz, which are kept, and then NAME.tflite or its refusal in NAME.txt.
"""

import argparse
import logging
import re
import warnings
from pathlib import Path

import graphkiln
import op_samples
import torch


def convert(path):
    result = path.with_suffix(".tflite")
    result.unlink(missing_ok=True)
    try:
        program = torch.export.load(path)
    except RuntimeError:
        # It calls an op that only running the operator registers.
        program = path
    try:
        graphkiln.convert(program, result)
    except graphkiln.Error as error:
        path.with_suffix(".txt").write_text(f"{type(error).__name__} {error}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", default="", help="regular expression on operators")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    logging.disable(logging.CRITICAL)
    if not args.folder.exists():
        op_samples.export_all(args.folder)
    for path in sorted(args.folder.glob("*.pt2")):
        if re.search(args.only, path.stem):
            convert(path)


if __name__ == "__main__":
    main()
