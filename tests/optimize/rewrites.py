"""The names of the optimiser's parts, as the program lists them."""

import re

from harness import graphkiln


def optimizer_rewrites():
    pattern = r"^(\S+) .* of the group (?:recognize|simplify|fuse)"
    return set(re.findall(pattern, graphkiln("passes").stdout, re.MULTILINE))
