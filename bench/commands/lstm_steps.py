"""Microseconds on LiteRT for a Keras LSTM that returns its sequence, and for one ten times as long.

A loop that copies the whole sequence at every step has a ratio far above 10.
"""

import argparse

import keras
import tf_keras

from bench.commands.lstm import microseconds, save_lstm
from bench.program import convert
from bench.table import Table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--steps", type=int, default=300, help="of the shorter sequence")
    parser.add_argument("--features", type=int, default=40)
    parser.add_argument("--units", type=int, default=64)


def run(args: argparse.Namespace) -> None:
    files = {steps: args.scratch / f"{steps}.tflite" for steps in (args.steps, 10 * args.steps)}
    table = Table("Keras", *(f"{steps:,} steps" for steps in files), "Ratio")
    for release, package in ((2, tf_keras), (3, keras)):
        for steps, file in files.items():
            save_lstm(package, (1, steps, args.features, args.units), args.scratch / "saved")
            convert(args.program, args.scratch / "saved", file)
        short, long = microseconds(list(files.values()))
        table.row(release, short, long, f"{long / short:.1f}")
