"""Builds seeded SavedModels with reference inputs and outputs.

Writes OUT/<name>/saved_model/ and OUT/<name>/io.npz. The archive records
successive calls on one freshly loaded model. Its keys are `in:<input>` and
`out:<output>` for the first call, then `in1:`/`out1:`, `in2:`/`out2:`. A
signature other than serving_default is appended to the prefix, as in
`in1@embed:x`. Models with dynamic dimensions change shape between calls.
"""

import argparse
import dataclasses
import functools
import shutil
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import layers
from numpy.typing import NDArray

DEFAULT_SIGNATURE = "serving_default"
# Outputs of two calls must differ by this fraction of their norm.
MIN_RELATIVE_CHANGE = 0.05

Rng = np.random.Generator
Arrays = dict[str, NDArray[Any]]
# Draws the inputs for the given call number.
Sampler = Callable[[Rng, int], Arrays]


@dataclasses.dataclass(frozen=True)
class Case:
    """A model ready to be saved, and the way to feed it."""

    save: Callable[[str], None]
    sample: Sampler
    calls: int = 2


# Inputs and weights.


def normal(rng: Rng, *shape: int, scale: float = 1.0) -> NDArray[Any]:
    return (scale * rng.standard_normal(shape)).astype(np.float32)


def image(rng: Rng, size: int) -> NDArray[Any]:
    """Returns multi-scale noise in [-1, 1]; white noise would pool to a constant."""
    total = np.zeros((1, size, size, 3), np.float32)
    for cells in (1, 4, 16, size):
        noise = normal(rng, 1, cells, cells, 3, scale=0.35)
        total += noise.repeat(size // cells, axis=1).repeat(size // cells, axis=2)
    return np.tanh(total)


def gaussian_sampler(*shape: int) -> Sampler:
    return lambda rng, _: {"x": normal(rng, *shape)}


def image_sampler(size: int, pixel_range: bool = False) -> Sampler:
    if pixel_range:
        return lambda rng, _: {"x": (image(rng, size) + 1) * 127.5}
    return lambda rng, _: {"x": image(rng, size)}


def spec(*shape: int | None, dtype: tf.DType = tf.float32, name: str = "x") -> tf.TensorSpec:
    return tf.TensorSpec(shape, dtype, name)


def dense_weight(rng: Rng, inputs: int, outputs: int) -> tf.Variable:
    return tf.Variable(normal(rng, inputs, outputs, scale=inputs**-0.5))


def randomise_affine_weights(model: keras.Model, rng: Rng) -> None:
    """Replaces the ones and zeros that would hide a dropped scale or bias."""
    for weight in model.weights:
        if weight.name == "gamma":
            weight.assign(rng.uniform(0.5, 1.0, weight.shape).astype(np.float32))
        elif weight.name in ("beta", "bias"):
            weight.assign(weight + normal(rng, *weight.shape, scale=0.2))


def fit_batch_norm(model: keras.Model, rng: Rng, sample: Sampler) -> None:
    """Sets every moving mean and variance from one seeded batch."""
    norms = [x for x in model.layers if isinstance(x, layers.BatchNormalization)]
    if not norms:
        return
    for norm in norms:
        norm.momentum = 0.0
    model(np.concatenate([sample(rng, 0)["x"] for _ in range(8)]), training=True)


# The two ways of saving.


def keras_case(
    model: keras.Model,
    rng: Rng,
    input_spec: tf.TensorSpec,
    sample: Sampler,
    postprocess: Callable[[tf.Tensor], dict[str, tf.Tensor]] = lambda y: {"y": y},
) -> Case:
    """Exports through ExportArchive, the machinery behind `model.export`."""
    randomise_affine_weights(model, rng)
    fit_batch_norm(model, rng, sample)

    def save(path: str) -> None:
        archive = keras.export.ExportArchive()
        archive.track(model)
        archive.add_endpoint(
            DEFAULT_SIGNATURE, lambda x: postprocess(model(x, training=False)), [input_spec]
        )
        archive.write_out(path, verbose=False)

    return Case(save, sample)


def module_case(
    state: list[object],
    signatures: dict[str, tf.types.experimental.PolymorphicFunction],
    sample: Sampler,
    calls: int = 2,
) -> Case:
    module = tf.Module()
    module.state = state
    return Case(lambda path: tf.saved_model.save(module, path, signatures), sample, calls)


# Models.


def application(factory: Callable[..., keras.Model], rng: Rng, pixel_range: bool = False) -> Case:
    model = factory(weights=None, input_shape=(224, 224, 3), classifier_activation=None)
    return keras_case(model, rng, spec(1, 224, 224, 3), image_sampler(224, pixel_range))


def conv_bn_relu(
    x: keras.KerasTensor, filters: int, size: int = 3, stride: int = 1
) -> keras.KerasTensor:
    x = layers.Conv2D(filters, size, stride, padding="same")(x)
    return layers.ReLU()(layers.BatchNormalization()(x))


def unet(rng: Rng) -> Case:
    x = keras.Input((128, 128, 3))
    top = conv_bn_relu(x, 16)
    middle = conv_bn_relu(layers.MaxPooling2D()(top), 32)
    low = conv_bn_relu(layers.MaxPooling2D()(middle), 64)
    y = conv_bn_relu(layers.MaxPooling2D()(low), 64)
    y = layers.Conv2DTranspose(64, 3, 2, padding="same")(y)
    y = layers.ReLU()(layers.BatchNormalization()(y))
    y = conv_bn_relu(layers.Concatenate()([y, low]), 32)
    y = conv_bn_relu(layers.Concatenate()([layers.UpSampling2D()(y), middle]), 32)
    y = layers.UpSampling2D(interpolation="bilinear")(y)
    y = layers.Conv2D(4, 1)(conv_bn_relu(layers.Concatenate()([y, top]), 16))
    return keras_case(keras.Model(x, y), rng, spec(1, 128, 128, 3), image_sampler(128))


def log_mel(audio: tf.Tensor) -> tf.Tensor:
    spectrum = tf.abs(tf.signal.stft(audio, frame_length=480, frame_step=320, fft_length=512))
    mel = tf.signal.linear_to_mel_weight_matrix(40, 257, 16000, 20.0, 7600.0)
    return tf.math.log(tf.tensordot(spectrum, mel, 1) + 1e-6)[..., tf.newaxis]


def kws_dscnn(rng: Rng) -> Case:
    def sample(rng: Rng, _: int) -> Arrays:
        seconds = np.arange(16000, dtype=np.float32) / 16000
        tones = np.sin(2 * np.pi * rng.uniform(100, 4000, (3, 1)) * seconds).mean(axis=0)
        noise = normal(rng, 1, 16000, scale=rng.uniform(0.01, 0.2))
        return {"x": (0.5 * tones + noise).astype(np.float32)}

    x = keras.Input((16000,))
    y = conv_bn_relu(layers.Lambda(log_mel, output_shape=(49, 40, 1))(x), 64, size=5, stride=2)
    for _ in range(4):
        y = layers.DepthwiseConv2D(3, padding="same")(y)
        y = conv_bn_relu(layers.ReLU()(layers.BatchNormalization()(y)), 64, size=1)
    y = layers.Dense(12)(layers.GlobalAveragePooling2D()(y))
    return keras_case(keras.Model(x, y), rng, spec(1, 16000), sample)


def stacked_lstm(rng: Rng) -> Case:
    x = keras.Input((50, 32))
    y = layers.Dense(10)(layers.LSTM(64)(layers.LSTM(64, return_sequences=True)(x)))
    return keras_case(keras.Model(x, y), rng, spec(1, 50, 32), gaussian_sampler(1, 50, 32))


def bigru_masked(rng: Rng) -> Case:
    def sample(rng: Rng, call: int) -> Arrays:
        batch = 3 + 2 * call
        steps = normal(rng, batch, 20, 16)
        steps[np.arange(20) >= rng.integers(4, 20, (batch, 1))] = 0
        return {"x": steps}

    x = keras.Input((20, 16))
    y = layers.Dense(10)(layers.Bidirectional(layers.GRU(32))(layers.Masking()(x)))
    return keras_case(keras.Model(x, y), rng, spec(None, 20, 16), sample)


def conv_lstm(rng: Rng) -> Case:
    x = keras.Input((6, 16, 16, 3))
    y = layers.Conv2D(2, 1)(layers.ConvLSTM2D(8, 3, padding="same")(x))
    shape = (1, 6, 16, 16, 3)
    return keras_case(keras.Model(x, y), rng, spec(*shape), gaussian_sampler(*shape))


def bert_encoder(rng: Rng) -> Case:
    def sample(rng: Rng, call: int) -> Arrays:
        return {"x": rng.integers(0, 2000, (1, 24 + 13 * call), dtype=np.int32)}

    def position_ids(ids: tf.Tensor) -> tf.Tensor:
        return tf.range(tf.shape(ids)[1])[tf.newaxis]

    x = keras.Input((None,), dtype="int32")
    positions = layers.Lambda(position_ids, output_shape=(None,))(x)
    y = layers.Embedding(2000, 128)(x) + layers.Embedding(512, 128)(positions)
    y = layers.LayerNormalization()(y)
    for _ in range(4):
        y = layers.LayerNormalization()(y + layers.MultiHeadAttention(4, 32)(y, y))
        hidden = layers.Dense(512, activation="gelu")(y)
        y = layers.LayerNormalization()(y + layers.Dense(128)(hidden))
    return keras_case(keras.Model(x, y), rng, spec(1, None, dtype=tf.int32), sample)


def while_tensor_array(rng: Rng) -> Case:
    weight = dense_weight(rng, 16, 16)

    @tf.function(input_signature=[spec(12, 1, 16)])
    def serve(x: tf.Tensor) -> dict[str, tf.Tensor]:
        def body(i: tf.Tensor, state: tf.Tensor, history: tf.TensorArray) -> tuple[Any, ...]:
            state = tf.tanh(state @ weight + x[i])
            return i + 1, state, history.write(i, state)

        start = (0, tf.zeros((1, 16)), tf.TensorArray(tf.float32, size=12))
        _, state, history = tf.while_loop(lambda i, *_: i < 12, body, start)
        return {"last": state, "history": history.stack()}

    return module_case([weight], {DEFAULT_SIGNATURE: serve}, gaussian_sampler(12, 1, 16))


def cond(rng: Rng) -> Case:
    left, right = dense_weight(rng, 16, 8), dense_weight(rng, 16, 8)

    @tf.function(input_signature=[spec(1, 16)])
    def serve(x: tf.Tensor) -> dict[str, tf.Tensor]:
        positive = tf.reduce_sum(x) > 0
        return {"y": tf.cond(positive, lambda: tf.nn.relu(x @ left), lambda: tf.tanh(x @ right))}

    def sample_each_branch(rng: Rng, call: int) -> Arrays:
        return {"x": np.abs(normal(rng, 1, 16)) * (-1) ** call}

    return module_case([left, right], {DEFAULT_SIGNATURE: serve}, sample_each_branch)


def hash_table(rng: Rng) -> Case:
    words = [f"word{i}" for i in range(50)]
    ids = tf.range(1, 51, dtype=tf.int64)
    table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(words, ids), 0)
    embeddings = tf.Variable(normal(rng, 51, 8))

    @tf.function(input_signature=[spec(1, 6, dtype=tf.string)])
    def serve(x: tf.Tensor) -> dict[str, tf.Tensor]:
        return {"y": tf.nn.embedding_lookup(embeddings, table.lookup(x))}

    def sample(rng: Rng, _: int) -> Arrays:
        return {"x": np.array([[*rng.choice(words, 5), "unknown"]], dtype="S")}

    return module_case([table, embeddings], {DEFAULT_SIGNATURE: serve}, sample)


def streaming(rng: Rng) -> Case:
    weight = dense_weight(rng, 32, 4)
    window, count = tf.Variable(normal(rng, 4, 8)), tf.Variable(7.0)

    @tf.function(input_signature=[spec(1, 8)])
    def serve(x: tf.Tensor) -> dict[str, tf.Tensor]:
        window.assign(tf.concat([window[1:], x], axis=0))
        count.assign_add(1.0)
        return {"y": tf.reshape(window, (1, 32)) @ weight, "count": count.read_value()}

    state = [weight, window, count]
    return module_case(state, {DEFAULT_SIGNATURE: serve}, gaussian_sampler(1, 8), calls=3)


def two_signatures(rng: Rng) -> Case:
    shared, head = dense_weight(rng, 512, 512), dense_weight(rng, 512, 10)

    @tf.function(input_signature=[spec(1, 512)])
    def embed(x: tf.Tensor) -> dict[str, tf.Tensor]:
        return {"embedding": tf.math.l2_normalize(x @ shared, axis=-1)}

    @tf.function(input_signature=[spec(1, 512)])
    def classify(x: tf.Tensor) -> dict[str, tf.Tensor]:
        return {"y": tf.nn.relu(x @ shared) @ head}

    signatures = {DEFAULT_SIGNATURE: classify, "embed": embed}
    return module_case([shared, head], signatures, gaussian_sampler(1, 512))


def detector_nms(rng: Rng) -> Case:
    def detect(grid: tf.Tensor) -> dict[str, tf.Tensor]:
        centre, size, scores = tf.split(tf.sigmoid(tf.reshape(grid, (1, 64, 7))), [2, 2, 3], -1)
        boxes = tf.concat([centre - size / 4, centre + size / 4], -1)[:, :, tf.newaxis]
        found = tf.image.combined_non_max_suppression(boxes, scores, 5, 10, 0.5, 0.3)
        return dict(zip(("boxes", "scores", "classes", "count"), found, strict=True))

    x = keras.Input((64, 64, 3))
    y = conv_bn_relu(conv_bn_relu(conv_bn_relu(x, 16, stride=2), 32, stride=2), 32, stride=2)
    model = keras.Model(x, layers.Conv2D(7, 1)(y))
    return keras_case(model, rng, spec(1, 64, 64, 3), image_sampler(64), detect)


def qat(rng: Rng) -> Case:
    kernel, bias = (
        tf.Variable(normal(rng, 3, 3, 3, 8, scale=0.2)),
        tf.Variable(normal(rng, 8, scale=0.2)),
    )
    weight = dense_weight(rng, 512, 10)
    ranges = {
        name: (tf.Variable(low), tf.Variable(high))
        for name, low, high in [
            ("input", -1.0, 1.0),
            ("kernel", -0.7, 0.7),
            ("hidden", 0.0, 3.0),
            ("weight", -0.2, 0.2),
            ("logits", -3.0, 3.0),
        ]
    }

    def quantise(x: tf.Tensor, name: str) -> tf.Tensor:
        narrow = name in ("kernel", "weight")
        return tf.quantization.fake_quant_with_min_max_vars(x, *ranges[name], narrow_range=narrow)

    @tf.function(input_signature=[spec(1, 16, 16, 3)])
    def serve(x: tf.Tensor) -> dict[str, tf.Tensor]:
        y = tf.nn.conv2d(quantise(x, "input"), quantise(kernel, "kernel"), 2, "SAME")
        y = quantise(tf.nn.relu(tf.nn.bias_add(y, bias)), "hidden")
        return {"y": quantise(tf.reshape(y, (1, 512)) @ quantise(weight, "weight"), "logits")}

    state = [kernel, bias, weight, ranges]
    return module_case(state, {DEFAULT_SIGNATURE: serve}, image_sampler(16))


def rare_ops(rng: Rng) -> Case:
    weight = dense_weight(rng, 48, 16)

    @tf.function(input_signature=[spec(1, 16, 16, 3)])
    def serve(x: tf.Tensor) -> dict[str, tf.Tensor]:
        shifted = tf.roll(x, shift=[2, -3], axis=[1, 2])
        patches = tf.image.extract_patches(
            shifted, [1, 4, 4, 1], [1, 4, 4, 1], [1, 1, 1, 1], "VALID"
        )
        y = tf.math.erf(tf.reshape(patches, (16, 48)) @ weight)
        y = tf.math.softplus(tf.linalg.band_part(y, -1, 0))
        return {"y": tf.math.cumprod(y, axis=1)}

    return module_case([weight], {DEFAULT_SIGNATURE: serve}, image_sampler(16))


_apps = keras.applications
MODELS: dict[str, Callable[[Rng], Case]] = {
    "mobilenet_v2": functools.partial(application, _apps.MobileNetV2),
    "mobilenet_v3_small": functools.partial(application, _apps.MobileNetV3Small, pixel_range=True),
    "efficientnet_b0": functools.partial(application, _apps.EfficientNetB0, pixel_range=True),
    "resnet50": functools.partial(application, _apps.ResNet50),
    "convnext_tiny": functools.partial(application, _apps.ConvNeXtTiny, pixel_range=True),
    "densenet121": functools.partial(application, _apps.DenseNet121),
    "unet": unet,
    "kws_dscnn": kws_dscnn,
    "stacked_lstm": stacked_lstm,
    "bigru_masked": bigru_masked,
    "conv_lstm": conv_lstm,
    "bert_encoder": bert_encoder,
    "while_tensor_array": while_tensor_array,
    "cond": cond,
    "hash_table": hash_table,
    "streaming": streaming,
    "two_signatures": two_signatures,
    "detector_nms": detector_nms,
    "qat": qat,
    "rare_ops": rare_ops,
}


# Recording.


def relative_change(first: Arrays, second: Arrays) -> float:
    """Returns the largest relative distance between like-named outputs."""
    changes = []
    for name in first:
        size = min(first[name].size, second[name].size)
        a, b = first[name].ravel()[:size], second[name].ravel()[:size]
        distance, *lengths = (float(np.linalg.norm(each)) for each in (a - b, a, b))
        changes.append(distance / max(*lengths, 1e-30))
    return float(np.max(changes))


def record(path: Path, case: Case, rng: Rng) -> Arrays:
    """Reloads the model and runs each signature, checking that the input matters."""
    loaded = tf.saved_model.load(str(path))
    arrays: Arrays = {}
    for key, function in sorted(loaded.signatures.items()):
        results = []
        for call in range(case.calls):
            inputs = case.sample(rng, call)
            tensors = function(**{name: tf.constant(value) for name, value in inputs.items()})
            results.append({name: np.asarray(value) for name, value in tensors.items()})
            tag = f"{call or ''}{'' if key == DEFAULT_SIGNATURE else '@' + key}"
            arrays |= {f"in{tag}:{name}": value for name, value in inputs.items()}
            arrays |= {f"out{tag}:{name}": value for name, value in results[-1].items()}
        change = relative_change(results[0], results[1])
        print(
            f"{path.parent.name} {key}: outputs change by {change:.0%} between inputs", flush=True
        )
        assert change > MIN_RELATIVE_CHANGE, f"{path}: {key} barely depends on its input"
    return arrays


def write_model(name: str, directory: Path) -> None:
    seed = zlib.crc32(name.encode()) % 2**31
    keras.utils.clear_session()
    keras.utils.set_random_seed(seed)
    rng = np.random.default_rng(seed)
    case = MODELS[name](rng)
    path = directory / "saved_model"
    shutil.rmtree(path, ignore_errors=True)
    case.save(str(path))
    np.savez(directory / "io.npz", **record(path, case, rng))
    if name == "qat":  # Integer kernels may land one quantisation step away.
        (directory / "case.json").write_text('{"tolerance": 0.02}\n')


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("out", type=Path)
    parser.add_argument("names", nargs="*", metavar="name", help=", ".join(MODELS))


def run(args: argparse.Namespace) -> None:
    if unknown := sorted(set(args.names) - set(MODELS)):
        raise SystemExit(f"unknown models: {', '.join(unknown)}")
    for name in args.names or MODELS:
        write_model(name, args.out / name)
