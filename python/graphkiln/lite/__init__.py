"""Stands in for `tf.lite`: write `from graphkiln import lite` for `from tensorflow import lite`."""

import importlib

from graphkiln.lite._converter import TFLiteConverter
from graphkiln.lite._settings import OpsSet, Optimize, RepresentativeDataset, TargetSpec

__all__ = ["OpsSet", "Optimize", "RepresentativeDataset", "TFLiteConverter", "TargetSpec"]

_RUNTIMES = ("ai_edge_litert.interpreter", "tflite_runtime.interpreter", "tensorflow.lite")


def __getattr__(name: str) -> object:
    """Scripts often try the file that they made, so `Interpreter` is an installed runtime's."""
    if name != "Interpreter":
        raise AttributeError(f"module 'graphkiln.lite' has no attribute {name!r}")
    for runtime in _RUNTIMES:
        try:
            return importlib.import_module(runtime).Interpreter
        except ImportError:
            continue
    raise AttributeError("graphkiln.lite.Interpreter needs a runtime: pip install ai-edge-litert")
