"""The TensorFlow ops that convert, as the program lists them."""

import functools
from typing import NamedTuple

import harness


class Rule(NamedTuple):
    note: str
    #: Such as "nn/Pools". Empty for an op that is lowered outside the folder `lowerings`.
    file: str


@functools.cache
def rules_by_op():
    return {
        op: Rule(note, path.partition("/lowerings/")[2].removesuffix(".cpp"))
        for op, note, path in harness.supported_ops("saved_model")
    }
