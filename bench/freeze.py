#!/usr/bin/env python3
"""Freezes each SavedModel of a group, and checks the graph in TensorFlow against its io.npz."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import tensorflow as tf
from measure import add_program_flag
from score import DEFAULT_TOLERANCE, Case, load_case, mismatch


def check_signature(program: Path, case: Case, signature: str, frozen: Path) -> str | None:
    """Returns what is wrong, if anything."""
    command = [str(program), "freeze", str(case.model), "-o", str(frozen), "--json"]
    command += ["--signature", signature]
    command += ["--tags", case.options["tags"]] if "tags" in case.options else []
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        return done.stderr.strip()
    report = json.loads(done.stdout)
    inputs, outputs = ({p["name"]: p["tensor"] for p in report[k]} for k in ("inputs", "outputs"))
    tolerance = case.options.get("tolerance", DEFAULT_TOLERANCE)
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        tf.import_graph_def(tf.compat.v1.GraphDef.FromString(frozen.read_bytes()), name="")
        if report["initializer"]:
            session.run(report["initializer"])
        for call in (call for call in case.calls if call.signature == signature):
            actual = session.run(outputs, {inputs[n]: value for n, value in call.inputs.items()})
            for name, expected in call.outputs.items():
                if why := mismatch(np.asarray(actual[name]), expected, tolerance):
                    return f"{name}: {why}"
    return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("group", type=Path, help="a folder of cases")
    add_program_flag(parser)
    args = parser.parse_args()

    cases = (load_case(folder) for folder in sorted(args.group.iterdir()))
    outcomes = []
    with tempfile.TemporaryDirectory() as scratch:
        for case in (case for case in cases if case and case.model.name == "saved_model"):
            for signature in sorted({call.signature for call in case.calls}):
                fault = check_signature(args.program, case, signature, Path(scratch, "frozen.pb"))
                print(f"{case.name} {signature}: {fault or 'pass'}", flush=True)
                outcomes.append(fault is None)
    print(f"{sum(outcomes)}/{len(outcomes)} signatures pass")
    return int(not outcomes or not all(outcomes))


if __name__ == "__main__":
    sys.exit(main())
