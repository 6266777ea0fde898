#!/usr/bin/env python3
"""Latency of a Keras LSTM as our loop, unrolled, and as TensorFlow's fused op, in microseconds."""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import tensorflow as tf
import tf_keras
from ai_edge_litert.interpreter import Interpreter
from measure import add_program_flag

# Batch, steps, features and units.
SIZES = [(1, 20, 8, 16), (1, 50, 32, 64), (8, 50, 32, 64), (1, 100, 40, 256), (1, 1000, 40, 64)]
REPEATS = 50


def fastest_run(model: Path) -> float:
    interpreter = Interpreter(str(model), num_threads=1)
    interpreter.allocate_tensors()
    detail = interpreter.get_input_details()[0]
    sequence = np.random.default_rng(0).random(detail["shape"], np.float32)
    seconds = []
    for _ in range(REPEATS):
        interpreter.set_tensor(detail["index"], sequence)
        start = time.thread_time()
        interpreter.invoke()
        seconds.append(time.thread_time() - start)
    return min(seconds)


def convert_three_ways(program: Path, size: tuple[int, int, int, int], folder: Path) -> list[Path]:
    batch, steps, features, units = size
    sequence = tf_keras.Input((steps, features), batch_size=batch)
    model = tf_keras.Model(sequence, tf_keras.layers.LSTM(units, return_sequences=True)(sequence))
    owner = tf.Module()
    owner.weights = model.variables
    traced = tf.function(model).get_concrete_function(tf.TensorSpec(sequence.shape))
    tf.saved_model.save(owner, folder / "saved", traced)
    loop, unrolled, fused = (folder / f"{name}.tflite" for name in ("loop", "unrolled", "fused"))
    command: list[str | Path] = [program, "convert", folder / "saved", "-o"]
    subprocess.run([*command, loop], check=True, capture_output=True)
    subprocess.run([*command, unrolled, "--unroll"], check=True, capture_output=True)
    fused.write_bytes(tf.lite.TFLiteConverter.from_concrete_functions([traced], owner).convert())
    return [loop, unrolled, fused]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_program_flag(parser)
    program = parser.parse_args().program
    rows = ["| Batch | Steps | Features | Units | Loop | Unrolled | Fused |", "|---" * 7 + "|"]
    for size in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            models = convert_three_ways(program, size, Path(folder))
            cells = [*size, *(round(fastest_run(model) * 1e6) for model in models)]
        rows.append("| " + " | ".join(map(str, cells)) + " |")
    print("\n".join(rows))


if __name__ == "__main__":
    main()
