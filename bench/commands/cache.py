"""Builds the zoo in two variants twice, and shows what a changed weight or sample rebuilds."""

import argparse
import json
import shutil
from pathlib import Path

import numpy as np
import tensorflow as tf

from bench.cases import (
    varied,
)
from bench.table import Table
from bench.timer import measure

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


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("zoo", type=Path, help="the folder that make-zoo wrote")


def run(args: argparse.Namespace) -> None:
    folder, table = args.scratch, Table("Build", "Seconds", "Built")

    def build(label: str) -> None:
        flags = ["--json", f"--cache-dir={folder / 'cache'}"]
        taken = measure([args.program, "build", folder / "kiln.toml", *flags])
        built = [m["output"] for m in json.loads(taken.output)["models"] if m["status"] == "built"]
        table.row(
            label, f"{taken.seconds:.3f}", ", ".join(built) if 0 < len(built) < 5 else len(built)
        )

    write_manifest(args.zoo, folder)
    build("First")
    build("Second")
    shutil.rmtree(folder / "out")
    build("Outputs deleted")
    change_one_sample(folder)
    build("One sample changed")
    change_one_weight(folder)
    build("One weight changed")
