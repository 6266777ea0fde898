#!/usr/bin/env python3
"""Prints src/import/tf/read/OpOutputs.inc from the op definitions of the installed TensorFlow."""

import collections
import textwrap
from typing import Any

import tensorflow as tf
from tensorflow.python.framework import op_def_registry

HEADER = """\
// Written by scripts/tf_op_outputs.py. The outputs of ops, as `name:attribute=default type*count
// attribute`, then the ops that have them. A sole output needs no name."""


def spell_output(definition: Any, output: Any) -> str:
    defaults = {attr.name: attr.default_value.type for attr in definition.attr}
    number = output.type or defaults.get(output.type_attr)
    return "".join(
        [
            output.name if len(definition.output_arg) > 1 else "",
            f":{output.type_attr}{output.type_list_attr}",
            f"={tf.as_dtype(number).name}" if number else "",
            f"*{output.number_attr}" if output.number_attr else "",
        ]
    )


def literal(words: str) -> str:
    lines = textwrap.wrap(words, 92, break_long_words=False, drop_whitespace=False) or [""]
    return "\n ".join(f'"{line}"' for line in lines)


def table() -> str:
    ops = collections.defaultdict(list)
    for name in sorted(dir(tf.raw_ops)):
        if definition := op_def_registry.get(name):
            spelled = (spell_output(definition, output) for output in definition.output_arg)
            ops[" ".join(spelled)].append(name)
    rows = [HEADER]
    for outputs, names in sorted(ops.items()):
        parts = literal(outputs), literal(" ".join(names))
        separator = " " if len("".join(parts)) < 95 else "\n "
        rows.append(f"{{{parts[0]},{separator}{parts[1]}}},")
    return "\n".join(rows) + "\n"


if __name__ == "__main__":
    print(table(), end="")
