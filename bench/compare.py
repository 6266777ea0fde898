"""Compares what a file computes with what it should."""

from pathlib import Path

import numpy as np

from bench.cases import Case, Outcome
from bench.runner import Array, Arrays, Runner, in_child


def mismatch(actual: Array, expected: Array, tolerance: float) -> str | None:
    if actual.shape != expected.shape:
        return f"shape {actual.shape}, expected {expected.shape}"
    if expected.dtype.kind not in "fc":
        if expected.dtype.kind in "SO":
            actual, expected = actual.astype("S"), expected.astype("S")
        return None if np.array_equal(actual, expected) else "values differ"
    bound = tolerance * np.abs(expected[np.isfinite(expected)]).max(initial=0) + 1e-6
    if np.allclose(actual, expected, rtol=0, atol=bound, equal_nan=True):
        return None
    return f"error {np.abs(actual - expected).max():.3g}, allowed {bound:.3g}"


def sqnr(expected: list[Arrays], actual: list[Arrays], output: str) -> float:
    """In decibels. Anything but a float is right or wrong, with a power of 1 either way."""
    signal = noise = 0.0
    for wanted, got in ((e[output], a[output]) for e, a in zip(expected, actual, strict=True)):
        if wanted.dtype.kind == "f":
            power = float(np.square(wanted, dtype=np.float64).sum())
        else:
            power = wanted.size
        signal += power
        if wanted.shape != got.shape:
            noise += max(power, 1)
        elif wanted.dtype.kind == "f":
            noise += float(np.square(got - wanted, dtype=np.float64).sum())
        else:
            noise += float(np.sum(got != wanted))
    return float(10 * np.log10(signal / noise)) if noise else float("inf")


def compared_outputs(case: Case, result: Path) -> list[tuple[str, Array, Array]]:
    """Returns (name, actual, expected) for every output of every call."""
    if case.model.suffix == ".tflite":
        # The original, run by the same runtime, is the reference.
        first, files = case.calls[0], (result, case.model)
        new, old = (Runner(f, "builtin").call_by_position(first.inputs.values()) for f in files)
        return list(zip(first.outputs, new, old, strict=True))
    runner, rows = Runner(result), []
    for call in case.calls:
        if runner.signatures:
            actual = runner.call(call.inputs, call.signature)
        else:
            values = Runner(result, "builtin").call_by_position(call.inputs.values())
            actual = dict(zip(call.outputs, values, strict=True))
        rows += [(name, np.asarray(actual[name]), value) for name, value in call.outputs.items()]
    return rows


def judge(case: Case, result: Path) -> Outcome:
    try:
        rows = in_child(compared_outputs, case, result)
    except (RuntimeError, ValueError, KeyError) as error:
        return "unrunnable", f"{type(error).__name__}: {error}".splitlines()[0]
    for name, actual, expected in rows:
        if why := mismatch(actual, expected, case.tolerance):
            return "wrong", f"{name}: {why}"
    return "pass", ""
