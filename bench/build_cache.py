#!/usr/bin/env python3
"""Builds the zoo in two variants twice, and shows what a changed weight or sample rebuilds."""

import argparse
import json
import shutil
import tempfile
from pathlib import Path

import numpy as np
import tensorflow as tf
from measure import add_program_flag, measure
from quantize_zoo import varied

CALIBRATED = "kws_dscnn"


def write_manifest(zoo: Path, folder: Path) -> None:
    """Float and dynamic range, but int8 for one model, which is a copy that may be changed."""
    shutil.copytree(zoo / CALIBRATED / "saved_model", folder / CALIBRATED)
    recorded = np.load(zoo / CALIBRATED / "io.npz")
    clip = next(recorded[key] for key in recorded if key.startswith("in"))
    np.savez(folder / "samples.npz", x=np.concatenate([varied(clip, i) for i in range(100)]))
    tables = []
    for case in sorted(zoo.iterdir()):
        source, variant = case.resolve() / "saved_model", 'quantize = "dynamic"'
        if case.name == CALIBRATED:
            source, variant = Path(CALIBRATED), 'quantize = "int8"\ncalibration = "samples.npz"'
        model = f"[[model]]\nsource = '{source}'\noutput = 'out/{case.name}"
        tables += [f"{model}.tflite'", f"{model}-quantized.tflite'\n{variant}"]
    (folder / "kiln.toml").write_text("\n".join(tables))


def change_one_sample(folder: Path) -> None:
    samples = np.load(folder / "samples.npz")["x"]
    samples[0] *= 0.5
    np.savez(folder / "samples.npz", x=samples)


def change_one_weight(folder: Path) -> None:
    """Only the checkpoint changes; saved_model.pb stays as it is."""
    prefix = str(folder / CALIBRATED / "variables/variables")
    reader = tf.train.load_checkpoint(prefix)
    tensors = {name: reader.get_tensor(name) for name in reader.get_variable_to_shape_map()}
    max(tensors.values(), key=np.size).flat[0] += 1
    tf.raw_ops.SaveV2(
        prefix=prefix,
        tensor_names=list(tensors),
        shape_and_slices=[""] * len(tensors),
        tensors=list(tensors.values()),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("zoo", type=Path, help="the folder that make_zoo.py wrote")
    add_program_flag(parser)
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)

        def build(label: str) -> None:
            flags = ["--json", f"--cache-dir={folder / 'cache'}"]
            run = measure([args.program, "build", folder / "kiln.toml", *flags])
            built = [
                m["output"] for m in json.loads(run.output)["models"] if m["status"] == "built"
            ]
            names = ", ".join(built) if 0 < len(built) < 5 else len(built)
            print(f"| {label} | {run.seconds:.3f} | {names} |")

        write_manifest(args.zoo, folder)
        print("| Build | Seconds | Built |\n|---|---|---|")
        build("First")
        build("Second")
        shutil.rmtree(folder / "out")
        build("Outputs deleted")
        change_one_sample(folder)
        build("One sample changed")
        change_one_weight(folder)
        build("One weight changed")


if __name__ == "__main__":
    main()
