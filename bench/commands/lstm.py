"""Microseconds on LiteRT for a Keras LSTM as our loop, unrolled, and as TensorFlow's fused op."""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
import tf_keras

from bench.program import convert
from bench.runner import Runner
from bench.table import Table
from bench.timer import median_seconds

# Batch, steps, features and units.
SIZES = [(1, 20, 8, 16), (1, 50, 32, 64), (8, 50, 32, 64), (1, 100, 40, 256), (1, 1000, 40, 64)]


def save_lstm(keras: Any, size: tuple[int, ...], folder: Path) -> Any:
    """Returns TensorFlow's converter for the same model."""
    batch, steps, features, units = size
    sequence = keras.Input((steps, features), batch_size=batch)
    model = keras.Model(sequence, keras.layers.LSTM(units, return_sequences=True)(sequence))
    owner = tf.Module()
    owner.weights = model.variables
    traced = tf.function(lambda x: model(x)).get_concrete_function(tf.TensorSpec(sequence.shape))
    tf.saved_model.save(owner, folder, traced)
    return tf.lite.TFLiteConverter.from_concrete_functions([traced], owner)


def microseconds(files: list[Path]) -> list[int]:
    rng = np.random.default_rng(0)
    calls = [r.bind_by_position([rng.random(r.inputs[0]["shape"])]) for r in map(Runner, files)]
    return [round(1e6 * seconds) for seconds in median_seconds(calls, seconds=1)]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    names = "BATCH", "STEPS", "FEATURES", "UNITS"
    parser.add_argument("--size", type=int, nargs=4, metavar=names, action="append")


def run(args: argparse.Namespace) -> None:
    table = Table("Batch", "Steps", "Features", "Units", "Loop", "Unrolled", "Fused")
    saved, *files = (args.scratch / name for name in ("saved", "loop", "unrolled", "fused"))
    for size in args.size or SIZES:
        files[2].write_bytes(save_lstm(tf_keras, size, saved).convert())
        convert(args.program, saved, files[0])
        convert(args.program, saved, files[1], "--unroll")
        table.row(*size, *microseconds(files))
