"""Converts live PyTorch models. Only this package and `graphkiln.torch` import PyTorch."""

from graphkiln._pytorch.conversion import convert
from graphkiln._pytorch.source import Source

__all__ = ["Source", "convert"]
