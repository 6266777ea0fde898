"""Seeded random ONNX graphs, converted and compared with ONNX Runtime on the real runtimes."""

from .case import Case
from .graph import Graph
from .judge import FAULTS, Judge

__all__ = ["FAULTS", "Case", "Graph", "Judge"]
