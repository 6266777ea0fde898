"""Seeded layers of the kinds that have several forms, as small ONNX models."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

Rng = np.random.Generator
MOST_PRODUCTS = 4e8


class Graph:
    def __init__(self, *shape: int) -> None:
        self.shape = shape
        self.nodes: list[onnx.NodeProto] = []
        self.weights: list[TensorProto] = []
        self.rng = np.random.default_rng(0)

    def constant(self, values: Any) -> str:
        self.weights.append(numpy_helper.from_array(values, f"w{len(self.weights)}"))
        return str(self.weights[-1].name)

    def random(self, *shape: int) -> str:
        """Keeps the size of a layer's values, as tiny ones would be slow."""
        spread = np.float32(4.9 / np.sqrt(np.prod(shape[1:])))
        return self.constant((self.rng.random(shape, np.float32) - 0.5) * spread)

    def op(self, name: str, *inputs: str, **attributes: Any) -> str:
        result = f"t{len(self.nodes)}"
        self.nodes.append(helper.make_node(name, inputs, [result], **attributes))
        return result

    def conv(self, x: str, weights: tuple[int, ...], dilation: int = 1, **attributes: Any) -> str:
        """With padding and a ReLU."""
        pads = [dilation * (taps // 2) for taps in weights[2:]] * 2
        operands = x, self.random(*weights), self.random(weights[0])
        y = self.op("Conv", *operands, pads=pads, dilations=[dilation] * 2, **attributes)
        return self.op("Relu", y)

    def save(self, path: Path, *results: str) -> None:
        x = helper.make_tensor_value_info("x", TensorProto.FLOAT, self.shape)
        rank = [None] * len(self.shape)
        ys = [helper.make_tensor_value_info(y, TensorProto.FLOAT, rank) for y in results]
        graph = helper.make_graph(self.nodes, "layer", [x], ys, self.weights)
        onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)]), path)


@dataclass
class Layer:
    description: str
    graph: Graph
    results: list[str]
    products: float = 0
    in_int8: bool = False
    kind: str = field(init=False)


def pick(rng: Rng, *choices: int) -> int:
    return int(rng.choice(choices))


def image(rng: Rng, channels: int, largest: int = 130) -> tuple[Graph, int]:
    side = int(np.exp(rng.uniform(np.log(6), np.log(largest))))
    batch = pick(rng, 1, 1, 1, 1, 3)
    return Graph(batch, channels, side, side), batch * side * side


def convolution(rng: Rng) -> Layer:
    """Three in a row where that fits, so that as in a network only the weights are cold."""
    inputs = pick(rng, 3, 16, 24, 32, 48, 64, 64, 96, 128, 128, 192, 256, 256, 384, 512)
    outputs = pick(rng, inputs, inputs, inputs, 2 * inputs, max(inputs // 2, 16), 3)
    taps, dilation = pick(rng, 3, 3, 3, 3, 3, 3, 5, 1), pick(rng, 1, 1, 1, 1, 1, 2)
    groups = pick(rng, 1, 1, 1, 1, 1, 1, 4) if inputs % 16 == outputs % 16 == 0 else 1
    graph, pixels = image(rng, inputs)
    y, weights = "x", (outputs, inputs // groups, taps, taps)
    products = float(pixels * np.prod(weights))
    for _ in range(0 if products > MOST_PRODUCTS else 3 if inputs == outputs else 1):
        y = graph.conv(y, weights, dilation, group=groups)
    return Layer(f"{weights}, dilation {dilation}", graph, [y], products)


def depthwise(rng: Rng) -> Layer:
    channels = pick(rng, 8, 24, 40, 96, 192, 384)
    taps, stride = pick(rng, 3, 5, 7, 7, 9, 13), pick(rng, 1, 1, 2)
    outputs = channels * (pick(rng, 1, 2, 4) if taps < 7 else 1)
    graph, pixels = image(rng, channels, 64)
    y = graph.conv("x", (outputs, 1, taps, taps), group=channels, strides=[stride] * 2)
    products = 30.0 * pixels * outputs * taps**2
    return Layer(
        f"{outputs} channels, {taps} taps, stride {stride}",
        graph,
        [y],
        products,
        rng.random() < 0.25,
    )


def transposed(rng: Rng) -> Layer:
    inputs, outputs = pick(rng, 16, 32, 64, 128, 256), pick(rng, 3, 16, 32, 64, 128)
    taps = pick(rng, 2, 3, 4)
    graph, pixels = image(rng, inputs, 64)
    weights = graph.random(inputs, outputs, taps, taps), graph.random(outputs)
    edges = {2: [0] * 4, 3: [0, 0, 1, 1], 4: [1] * 4}[taps]
    y = graph.op("ConvTranspose", "x", *weights, strides=[2, 2], pads=edges)
    products = 3.0 * pixels * inputs * outputs * taps**2
    return Layer(f"{outputs} channels, {taps} taps", graph, [y], products, rng.random() < 0.3)


def resize(rng: Rng) -> Layer:
    graph, _ = image(rng, pick(rng, 3, 8, 16, 32, 64, 128), 80)
    factor = pick(rng, 2, 2, 4)
    scales = graph.constant(np.array([1, 1, factor, factor], np.float32))
    modes = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
    y = graph.op("Resize", graph.op("Abs", "x"), "", scales, **modes)
    products = 20.0 * float(np.prod(graph.shape)) * factor**2
    return Layer(f"by {factor}", graph, [graph.op("Neg", y)], products)


def siblings(rng: Rng) -> Layer:
    inputs, taps = pick(rng, 32, 64, 128, 256), pick(rng, 1, 3)
    graph, pixels = image(rng, inputs, 64)
    widths = [pick(rng, 1, 2, 4, 6, 12, 20, 48) for _ in range(pick(rng, 2, 3))]
    ys = [graph.conv("x", (width, inputs, taps, taps)) for width in widths]
    return Layer(f"{widths}, {taps} taps", graph, ys, 96.0 * pixels * inputs * taps**2)


def crop(rng: Rng) -> Layer:
    channels = pick(rng, 16, 32, 64)
    graph, pixels = image(rng, channels, 64)
    side = graph.shape[2]
    kept = int(rng.integers(1, side))
    bounds = [[(side - kept) // 2] * 2, [(side + kept) // 2] * 2, [2, 3]]
    y = graph.conv(graph.conv("x", (channels, channels, 3, 3)), (channels, channels, 1, 1))
    y = graph.op("Slice", y, *(graph.constant(np.array(each)) for each in bounds))
    return Layer(f"to {kept}", graph, [y], 10.0 * pixels * channels**2)


def attention(rng: Rng) -> Layer:
    tokens, depth = int(rng.integers(8, 260)), pick(rng, 16, 32, 64, 128)
    graph = Graph(pick(rng, 1, 4, 12), tokens, depth)
    x = graph.op("Sigmoid", "x")
    part = pick(rng, 0, 1, 2)
    y = x if part == 0 else graph.op("MatMul", x, graph.op("Transpose", x, perm=[0, 2, 1]))
    y = y if part == 1 else graph.op("Softmax", y)
    description = ["softmax", "product", "both"][part]
    return Layer(description, graph, [y], 0, rng.random() < 0.75)


def stem(rng: Rng) -> Layer:
    patch, channels = pick(rng, 2, 4, 8, 16), pick(rng, 32, 96, 192, 384)
    side = patch * int(rng.integers(4, 40))
    graph = Graph(1, 3, side, side)
    y = graph.op("Conv", "x", graph.random(channels, 3, patch, patch), strides=[patch] * 2)
    return Layer(f"patches of {patch}", graph, [y], 9.0 * side**2 * channels, rng.random() < 0.25)


def pointwise(rng: Rng) -> Layer:
    graph, _ = image(rng, pick(rng, 16, 48, 128), 64)
    name = ["HardSwish", "Abs", "AveragePool"][pick(rng, 0, 1, 2)]
    window = {"kernel_shape": [2, 2], "strides": [2, 2]} if name == "AveragePool" else {}
    y = graph.op(name, graph.op("Tanh", "x"), **window)
    return Layer(name, graph, [graph.op("Tanh", y)], 0, in_int8=True)


KINDS: dict[Callable[[Rng], Layer], int] = {
    convolution: 10,
    depthwise: 2,
    transposed: 2,
    resize: 1,
    siblings: 1,
    crop: 1,
    attention: 2,
    stem: 1,
    pointwise: 1,
}


def sweep(seed: int, rounds: int) -> Iterator[Layer]:
    rng = np.random.default_rng(seed)
    for make, count in KINDS.items():
        for _ in range(count * rounds):
            while (layer := make(rng)).products > MOST_PRODUCTS:
                pass
            layer.kind = make.__name__
            yield layer


def vgg16(path: Path) -> None:
    """Its features alone."""
    graph, y, inputs = Graph(1, 3, 224, 224), "x", 3
    for channels, count in (64, 2), (128, 2), (256, 3), (512, 3), (512, 3):
        for _ in range(count):
            y, inputs = graph.conv(y, (channels, inputs, 3, 3)), channels
        y = graph.op("MaxPool", y, kernel_shape=[2, 2], strides=[2, 2])
    graph.save(path, y)


def unet(path: Path) -> None:
    """64 to 512 channels on 128x128 pixels, with transposed convolutions on the way up."""
    graph, y, inputs, skips = Graph(1, 3, 128, 128), "x", 3, []

    def block(y: str, inputs: int, channels: int) -> str:
        return graph.conv(graph.conv(y, (channels, inputs, 3, 3)), (channels, channels, 3, 3))

    for channels in 64, 128, 256:
        skips.append(block(y, inputs, channels))
        y, inputs = graph.op("MaxPool", skips[-1], kernel_shape=[2, 2], strides=[2, 2]), channels
    y = block(y, 256, 512)
    for channels in 256, 128, 64:
        y = graph.op("ConvTranspose", y, graph.random(2 * channels, channels, 2, 2), strides=[2, 2])
        y = block(graph.op("Concat", y, skips.pop(), axis=1), 2 * channels, channels)
    graph.save(path, graph.conv(y, (2, 64, 1, 1)))


NETWORKS = {"vgg16": vgg16, "unet": unet}
