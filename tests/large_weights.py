"""A chain of products whose weights must all be transposed, as ONNX and as a SavedModel."""

import multiprocessing
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper

Floats = NDArray[np.float32]
TOLERANCE = 1e-4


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

    def write(self, source: str, folder: Path) -> Path:
        # A process of its own gives TensorFlow's memory back.
        context = multiprocessing.get_context("spawn")
        writer = context.Process(target=WRITERS[source], args=(folder, self))
        writer.start()
        writer.join()
        return folder / "model"

    def error_of(self, call: Callable[[dict[str, Floats]], dict[str, Floats]]) -> float:
        """Against NumPy, and relative to the largest output."""
        x = np.random.default_rng(1).standard_normal((1, self.width), np.float32)
        (actual,) = call({"x0": x}).values()
        for weight in self.weights():
            x = np.tanh(x @ weight)
        return float(np.abs(actual - x).max() / np.abs(x).max())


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
