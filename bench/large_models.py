#!/usr/bin/env python3
"""Peak memory of converting 3.2 GB of weights from ONNX and from a SavedModel, as a Markdown table.

The model is a chain of products, whose weights must all be transposed. LiteRT runs each result,
and its output is compared with NumPy's.
"""

import argparse
import multiprocessing
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from measure import Measurement, add_program_flag, measure
from numpy.typing import NDArray

import onnx
from onnx import helper

Floats = NDArray[np.float32]
TOLERANCE = 1e-4
TINY_WIDTH = 16


@dataclass(frozen=True)
class Chain:
    layers: int
    width: int

    def weight_bytes(self) -> int:
        return 4 * self.layers * self.width**2

    def weights(self) -> Iterator[Floats]:
        values = np.random.default_rng(0).standard_normal((self.width, self.width), np.float32)
        values /= self.width**0.5
        return (np.roll(values, index) for index in range(self.layers))


def write_onnx(folder: Path, chain: Chain) -> None:
    element, width = onnx.TensorProto.FLOAT, chain.width
    weights, nodes = [], []
    with (folder / "weights.bin").open("wb") as file:
        for index, values in enumerate(chain.weights()):
            weight = onnx.TensorProto(name=f"w{index}", data_type=element, dims=values.shape)
            weight.data_location = onnx.TensorProto.EXTERNAL
            weight.external_data.add(key="location", value="weights.bin")
            weight.external_data.add(key="offset", value=str(file.tell()))
            weights.append(weight)
            values.tofile(file)
            nodes.append(helper.make_node("MatMul", [f"x{index}", weight.name], [f"y{index}"]))
            nodes.append(helper.make_node("Tanh", [f"y{index}"], [f"x{index + 1}"]))
    x, y = (helper.make_tensor_value_info(f"x{i}", element, [1, width]) for i in (0, chain.layers))
    graph = helper.make_graph(nodes, "chain", [x], [y], weights)
    (folder / "model").write_bytes(helper.make_model(graph).SerializeToString())


def write_saved_model(folder: Path, chain: Chain) -> None:
    import tensorflow as tf

    module = tf.Module()
    module.weights = [tf.Variable(values) for values in chain.weights()]

    @tf.function(input_signature=[tf.TensorSpec([1, chain.width])])
    def serve(x0: tf.Tensor) -> tf.Tensor:
        for weight in module.weights:
            x0 = tf.tanh(x0 @ weight)
        return x0

    tf.saved_model.save(module, folder / "model", serve)


WRITERS = {"onnx": write_onnx, "saved_model": write_saved_model}


def error_on_litert(result: Path, chain: Chain) -> float:
    kernels = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    runner = Interpreter(str(result), experimental_op_resolver_type=kernels).get_signature_runner()
    x = np.random.default_rng(1).standard_normal((1, chain.width), np.float32)
    (actual,) = runner(x0=x).values()
    for weight in chain.weights():
        x = np.tanh(x @ weight)
    return float(np.abs(actual - x).max() / np.abs(x).max())


def convert(program: Path, source: str, chain: Chain) -> tuple[Measurement, float]:
    """Also returns the largest error, relative to the largest output."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        # A process of its own gives TensorFlow's memory back.
        writer = multiprocessing.get_context("spawn").Process(
            target=WRITERS[source], args=(folder, chain)
        )
        writer.start()
        writer.join()
        # The check of a tiny model would raise the baseline. A large one is not checked by default.
        flags = ["--no-verify"] if chain.width == TINY_WIDTH else []
        run = measure([program, "convert", folder / "model", "-o", folder / "out", *flags])
        return run, error_on_litert(folder / "out", chain)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="*", default=list(WRITERS))
    parser.add_argument("--layers", type=int, default=48)
    parser.add_argument("--width", type=int, default=4096)
    add_program_flag(parser)
    args = parser.parse_args()

    chain = Chain(args.layers, args.width)
    size, errors = chain.weight_bytes(), []
    print("| Source | Matrices | GB | Seconds | Peak / weights | Above a tiny model | Error |")
    print("|---" * 7 + "|")
    for source in args.sources:
        run, error = convert(args.program, source, chain)
        tiny, _ = convert(args.program, source, Chain(chain.layers, TINY_WIDTH))
        errors.append(error)
        print(
            f"| {source} | {chain.layers} | {size / 1e9:.2f} | {run.seconds:.1f} "
            f"| {run.peak_bytes / size:.2f} | {(run.peak_bytes - tiny.peak_bytes) / size:.2f} "
            f"| {error:.0e} |",
            flush=True,
        )
    return int(not max(errors) < TOLERANCE)


if __name__ == "__main__":
    sys.exit(main())
