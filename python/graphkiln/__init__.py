"""Compiles TensorFlow, PyTorch, ONNX and .tflite models to optimised, quantised .tflite files."""

from graphkiln._commands import Conversion, benchmark, convert, inspect, run, verify
from graphkiln._errors import (
    BuildError,
    CheckError,
    Error,
    FileError,
    ModelError,
    ModelWarning,
    UnsupportedError,
    UsageError,
)
from graphkiln._executors import build, calibrate
from graphkiln._library import version as _version

__all__ = [
    "BuildError",
    "CheckError",
    "Conversion",
    "Error",
    "FileError",
    "ModelError",
    "ModelWarning",
    "UnsupportedError",
    "UsageError",
    "benchmark",
    "build",
    "calibrate",
    "convert",
    "inspect",
    "run",
    "verify",
]


def __getattr__(name: str) -> object:
    # These are left until they are asked for, so that the `graphkiln` command starts at once.
    if name == "__version__":
        return _version()
    if name in ("lite", "torch"):
        import importlib

        return importlib.import_module(f"graphkiln.{name}")
    raise AttributeError(f"module 'graphkiln' has no attribute {name!r}")
