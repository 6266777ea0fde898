"""Holds the arena that a conversion reports against the real Micro interpreter."""

import numpy as np
from runtimes import Micro, needed_arena, read_model, runs_within


def whole_arena(report, bits=64):
    return report["memory"]["whole_arena_bytes"][f"{bits}-bit"]


def run_in_reported_arena(path, report, inputs):
    """Returns the outputs by name. The figure must suffice, and be at most 5% over."""
    figure, (signature,) = whole_arena(report), report["signatures"]
    assert runs_within(path, figure), f"{figure} is under {needed_arena(path, figure)}"
    assert not runs_within(path, int(figure / 1.05) // 16 * 16), f"{figure} is too much"
    micro = Micro(path, figure)
    outputs = micro.run([np.asarray(inputs[port["name"]]) for port in signature["inputs"]])
    assert report["memory"]["arena_bytes"] == micro.arena()[0]
    return dict(zip((port["name"] for port in signature["outputs"]), outputs, strict=True))


def has_plan(path):
    return any(entry.name == b"OfflineMemoryAllocation" for entry in read_model(path).metadata)
