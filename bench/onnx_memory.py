#!/usr/bin/env python3
"""Peak memory of converting an ONNX model with external weights: 3.2 GB of them by default."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from measure import Measurement, measure

import onnx
from onnx import helper

HERE = Path(__file__).parent


def write_model(folder: Path, layers: int, width: int, dtype: str) -> None:
    """A chain of products, whose weights must all be transposed."""
    element = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    values = np.random.default_rng(0).standard_normal((width, width), np.float32) / width**0.5
    weights, nodes = [], []
    with (folder / "weights.bin").open("wb") as file:
        for index in range(layers):
            weight = onnx.TensorProto(name=f"w{index}", data_type=element, dims=[width, width])
            weight.data_location = onnx.TensorProto.EXTERNAL
            weight.external_data.add(key="location", value="weights.bin")
            weight.external_data.add(key="offset", value=str(file.tell()))
            weights.append(weight)
            np.roll(values, index).astype(dtype).tofile(file)
            nodes.append(helper.make_node("MatMul", [f"x{index}", weight.name], [f"y{index}"]))
            nodes.append(helper.make_node("Tanh", [f"y{index}"], [f"x{index + 1}"]))
    x, y = (helper.make_tensor_value_info(f"x{i}", element, [1, width]) for i in (0, layers))
    graph = helper.make_graph(nodes, "chain", [x], [y], weights)
    (folder / "model.onnx").write_bytes(helper.make_model(graph).SerializeToString())


def convert(args: argparse.Namespace, width: int) -> tuple[Measurement, int]:
    """Also returns the size of the weights."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_model(folder, args.layers, width, args.dtype)
        command = [args.program, "convert", folder / "model.onnx", "-o", folder / "model.tflite"]
        # Only small models are checked by default, and the check holds two copies.
        return measure([*command, "--no-verify"]), (folder / "weights.bin").stat().st_size


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--layers", type=int, default=48)
    parser.add_argument("--width", type=int, default=4096)
    parser.add_argument("--dtype", choices=["float32", "float16"], default="float32")
    parser.add_argument("--program", type=Path, default=HERE.parent / "build/graphkiln")
    args = parser.parse_args()
    (run, size), (tiny, _) = convert(args, args.width), convert(args, 16)
    print(
        f"{size / 1e9:.2f} GB of weights in {run.seconds:.1f} s, with a peak of "
        f"{run.peak_bytes / size:.2f} times their size, or "
        f"{(run.peak_bytes - tiny.peak_bytes) / size:.2f} times above that of a tiny model"
    )


if __name__ == "__main__":
    main()
