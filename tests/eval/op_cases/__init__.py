"""Random uses of each builtin op. Importing a family registers its generators."""

from . import elementwise, indexing, movement, network, recurrent
from .case import GENERATORS, Case

__all__ = ["GENERATORS", "Case", "elementwise", "indexing", "movement", "network", "recurrent"]
