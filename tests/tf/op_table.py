"""The TensorFlow ops that convert, as the program lists them."""

import functools
import subprocess
from typing import NamedTuple

import harness


class Rule(NamedTuple):
    note: str
    #: Such as "nn/Pools". Empty for an op that is lowered outside the folder `lowerings`.
    file: str


@functools.cache
def rules_by_op():
    table = subprocess.check_output(
        [harness.BUILD / "graphkiln-opt", "--tensorflow-ops"], text=True
    )
    rows = (map(str.strip, row.strip("|").split("|")) for row in table.splitlines()[2:])
    return {
        op: Rule(note, path.partition("/lowerings/")[2].removesuffix(".cpp"))
        for op, note, path in rows
    }
