"""Random uses of each builtin op. Importing a family registers its generators."""

from . import control, elementwise, indexing, movement, network, recurrent
from .case import GENERATORS, Case

__all__ = [
    "GENERATORS",
    "Case",
    "control",
    "elementwise",
    "indexing",
    "movement",
    "network",
    "recurrent",
]
