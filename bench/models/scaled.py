"""A conversion for each feature, at a size and at any multiple of it."""

import json
import wave
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import tensorflow as tf
from PIL import Image
from skl2onnx import to_onnx
from sklearn.ensemble import RandomForestClassifier

from bench.models.layers import Graph
from tests.language.checkpoints import CONFIGS, add_tokenizer, save
from tests.long_chains import onnx_model
from tests.pytorch import pt2_files

#: The `source`, and flags by their long names.
Job = dict[str, Any]
RANDOM = np.random.default_rng(7)


def cnn(folder: Path, blocks: int, channels: int = 48, side: int = 40, classes: int = 0) -> Job:
    graph = Graph(1, 3, side, side)
    y = graph.conv("x", (channels, 3, 3, 3))
    for _ in range(blocks):
        branch = graph.conv(graph.conv(y, (channels, channels, 3, 3)), (channels, channels, 1, 1))
        y = graph.op("Tanh", graph.op("Sub", y, branch))
    if classes:
        y = graph.conv(graph.op("GlobalAveragePool", y), (classes, channels, 1, 1))
    graph.save(folder / "model.onnx", y)
    return {"source": folder / "model.onnx", "channels-last": True}


def with_arrays(job: Job, count: int, side: int = 40) -> Job:
    path = job["source"].with_name("x.npy")
    np.save(path, RANDOM.standard_normal((count, side, side, 3), np.float32))
    return job | {"quantize": "int8", "calibration": path}


def perceptron(folder: Path, layers: int, width: int) -> Job:
    graph, y = Graph(1, width), "x"
    for _ in range(layers):
        y = graph.op("Add", y, graph.op("Tanh", graph.op("MatMul", y, graph.random(width, width))))
    graph.save(folder / "model.onnx", y)
    return {"source": folder / "model.onnx"}


def saved(folder: Path, owner: Any, function: Callable[[Any], Any], spec: Any) -> Job:
    signature = tf.function(function, autograph=False).get_concrete_function(spec)
    tf.saved_model.save(owner, folder / "saved", signature)
    return {"source": folder / "saved"}


def saved_model(folder: Path, size: int) -> Job:
    owner = tf.Module()
    owner.filters = [
        tf.Variable(tf.random.normal((3, 3, 64, 64), 0, 0.05)) for _ in range(12 * size)
    ]

    def call(x: Any) -> Any:
        for weights in owner.filters:
            x = tf.tanh(x + tf.nn.conv2d(x, weights, 1, "SAME"))
        return x

    return saved(folder, owner, call, tf.TensorSpec([1, 28, 28, 64]))


def vocabulary(folder: Path, keys: Any) -> Job:
    owner = tf.Module()
    entries = tf.lookup.KeyValueTensorInitializer(keys, np.arange(len(keys)))
    owner.table = tf.lookup.StaticHashTable(entries, -1)
    return saved(
        folder, owner, lambda x: owner.table.lookup(x), tf.TensorSpec([8], owner.table.key_dtype)
    )


def pytorch(folder: Path, size: int) -> Job:
    names, nodes, weights = ["x"], [], {}
    for index in range(20 * size):
        weights[f"w{index}"] = RANDOM.standard_normal((256, 256), np.float32) / 16
        names += [f"p{index}", f"y{index}"]
        nodes.append(pt2_files.node(names[-2], "aten.mm.default", a=names[-3], b=f"w{index}"))
        nodes.append(pt2_files.node(names[-1], "aten.tanh.default", a=names[-2]))
    shapes = dict.fromkeys(names, pt2_files.declaration((32, 256)))
    members = pt2_files.program_members("model", shapes, ["x"], nodes, names[-1:], weights)
    return {"source": pt2_files.write_archive(folder / "model.pt2", members)}


def forest(folder: Path, size: int) -> Job:
    x = RANDOM.standard_normal((600, 12), np.float32)
    trees = RandomForestClassifier(40 * size, random_state=0).fit(x, RANDOM.integers(0, 3, 600))
    onnx.save(to_onnx(trees, x[:1], options={"zipmap": False}), folder / "model.onnx")
    return {"source": folder / "model.onnx"}


def decoder(folder: Path, layers: int) -> Job:
    sizes = {"hidden_size": 128, "intermediate_size": 384, "num_hidden_layers": layers}
    add_tokenizer(save(folder / "model", CONFIGS["llama"] | sizes))
    return {"source": folder / "model", "bundle": True, "context": 256}


def chain(folder: Path, ops: int) -> Job:
    (folder / "model.onnx").write_bytes(onnx_model("ops that stay", ops))
    return {"source": folder / "model.onnx"}


def photos(folder: Path, size: int) -> Job:
    (folder / "photos").mkdir()
    for index in range(20 * size):
        coarse = Image.fromarray(RANDOM.integers(0, 256, (12, 16, 3), np.uint8))
        coarse.resize((640, 480)).save(folder / f"photos/{index}.jpg")
    flags = {"quantize": "int8", "calibration": folder / "photos", "image-scale": "1/255"}
    return cnn(folder, 1) | flags


def sounds(folder: Path, size: int) -> Job:
    with wave.open(str(folder / "x.wav"), "wb") as file:
        file.setparams((1, 2, 16000, 0, "NONE", ""))
        file.writeframes(RANDOM.integers(-9000, 9000, 256_000 * size, np.int16).tobytes())
    return perceptron(folder, 2, 256) | {"quantize": "int8", "calibration": folder / "x.wav"}


def table(folder: Path, size: int) -> Job:
    np.savetxt(folder / "x.csv", RANDOM.standard_normal((2000 * size, 32)), "%.5f", ",")
    return perceptron(folder, 2, 32) | {"quantize": "int8", "calibration": folder / "x.csv"}


def labels(folder: Path, size: int) -> Job:
    (folder / "labels.json").write_text(json.dumps({i: f"kind {i}" for i in range(2000 * size)}))
    flags = {"labels": folder / "labels.json", "image-scale": "1/255"}
    return cnn(folder, 1, classes=2000 * size) | flags


def for_micro(folder: Path, size: int) -> Job:
    job = with_arrays(cnn(folder, 4 * size, 16, 24), 20, 24)
    return job | {"target": "micro", "emit-c": folder / "c"}


JOBS: dict[str, Callable[[Path, int], Job]] = {
    "ONNX, 8 blocks": lambda folder, size: cnn(folder, 8 * size),
    "SavedModel, 12 layers": saved_model,
    ".pt2, 20 layers": pytorch,
    "Forest, 40 trees": forest,
    "Vocabulary, 50,000 words": lambda folder, size: vocabulary(
        folder, [f"w{i}" for i in range(50_000 * size)]
    ),
    "Vocabulary, 50,000 int64": lambda folder, size: vocabulary(
        folder, RANDOM.permutation(50_000 * size) * 1009
    ),
    "`--optimize-for speed`, 8 blocks": lambda folder, size: (
        cnn(folder, 8 * size, 96) | {"optimize-for": "speed"}
    ),
    "`--target gpu`, 8 blocks": lambda folder, size: cnn(folder, 8 * size) | {"target": "gpu"},
    "`--target micro`, int8, 4 blocks": for_micro,
    "`fp16`, 4 layers": lambda folder, size: (
        perceptron(folder, 4 * size, 768) | {"quantize": "fp16"}
    ),
    "`dynamic`, 4 layers": lambda folder, size: (
        perceptron(folder, 4 * size, 768) | {"quantize": "dynamic"}
    ),
    "`int4`, 4 layers": lambda folder, size: (
        perceptron(folder, 4 * size, 768) | {"quantize": "int4"}
    ),
    "`int8`, 4 blocks": lambda folder, size: with_arrays(cnn(folder, 4 * size), 40),
    "`int16`, 4 blocks": lambda folder, size: (
        with_arrays(cnn(folder, 4 * size), 40) | {"quantize": "int16"}
    ),
    "`int8`, 100 arrays": lambda folder, size: with_arrays(cnn(folder, 4), 100 * size),
    "`int8`, 20 photos": photos,
    "`int8`, 16 s of sound": sounds,
    "`int8`, 2,000 rows of CSV": table,
    "Decoder, `dynamic`, 3 layers": lambda folder, size: (
        decoder(folder, 3 * size) | {"quantize": "dynamic"}
    ),
    "Decoder, `int4`, 3 layers": lambda folder, size: (
        decoder(folder, 3 * size) | {"quantize": "int4"}
    ),
    "`--labels`, 2,000 classes": labels,
    "`--report`, 4,000 ops": lambda folder, size: (
        chain(folder, 4000 * size) | {"report": folder / "page.html"}
    ),
}
