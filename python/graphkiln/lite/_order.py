"""Finds the inputs that TensorFlow's converter would give the arrays of a list to."""

from __future__ import annotations

import importlib.util
from collections.abc import Mapping, Sequence
from typing import Any

from graphkiln._errors import UsageError, warn

#: An input, as `inspect` describes it.
Port = Mapping[str, Any]


def _fits(array: Any, port: Port) -> bool:
    import numpy as np

    value, sizes = np.asarray(array), port["shape"]
    if (value.dtype.kind == "f") != port["dtype"].startswith("float"):
        return False
    return sizes is None or (
        len(sizes) == value.ndim
        and all(size in (-1, given) for size, given in zip(sizes[1:], value.shape[1:], strict=True))
    )


def _tensorflows_order(ports: Sequence[Port]) -> list[Port]:
    """It sorts the inputs of a signature by the fingerprints of their keys."""
    if not importlib.util.find_spec("tensorflow"):
        names = [port["name"] for port in ports]
        raise UsageError(f"a list does not tell the inputs {names} apart; yield dicts of them")
    import tensorflow as tf

    def fingerprint(port: Port) -> int:
        return int.from_bytes(tf.fingerprint([port["name"]]).numpy().tobytes(), "little")

    return sorted(ports, key=fingerprint)


def inputs_for(arrays: Sequence[Any], ports: Sequence[Port]) -> list[str]:
    """Shapes and types decide where they can. TensorFlow would fail on any other order then."""
    own = [port["name"] for port in ports]
    if len(arrays) != len(ports) or len(ports) == 1:
        return own
    fitting = [[port["name"] for port in ports if _fits(array, port)] for array in arrays]
    only = [names[0] for names in fitting if len(names) == 1]
    if len(set(only)) == len(ports):
        return only
    theirs = [port["name"] for port in _tensorflows_order(ports)]
    if not all(name in names for name, names in zip(theirs, fitting, strict=True)):
        return own
    if theirs != own:
        warn(
            f"a list of samples goes to the inputs {theirs}, as in TensorFlow, "
            f"although the model takes {own}; yield dicts to say which is which"
        )
    return theirs
