"""Converts one-op files of every type, rank and weight format, and runs them on each runtime.

PYTHONPATH=tests:tests/eval python tests/tflite/sweep.py [--seed N] [--verbose] [OP_PATTERN]
"""

import argparse
import functools
import re
import tempfile
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np
from harness import graphkiln, op_counts, read_model
from isolated import RuntimeFailure, run_on
from op_cases import GENERATORS, Case
from op_cases.case import PLAIN, QUANTIZED, WEIGHT_FORMS
from tflite_builder import Model, tensor_type

# The flags of each target, and the runtimes that must then be right.
TARGETS = {
    "latest": ([], ["xnnpack", "builtin"]),
    "2.14": (["--runtime", "2.14"], ["2.14", "2.14-builtin"]),
    "micro": (["--target", "micro"], ["micro"]),
}
WORDS = [*PLAIN, "string", *QUANTIZED[:3]]
RANKS = [0, 5, 6, 7, 9]
FORMS = ["activation", "same type", *(f"to {word}" for word in PLAIN + QUANTIZED)]
# These change the operands that hold sizes, axes and indices.
PARAMETER_FORMS = ["int64 parameters", "int16 parameters", "computed parameters"]
# Other tests run these, whose cases are whole programs.
CONTROL = re.compile("IF|WHILE|CALL_ONCE|.*VAR.*|HASHTABLE(?!_LOOKUP).*")


class Use(NamedTuple):
    name: str
    word: str
    rank: int | None = None
    form: str | None = None


def change_parameters(model, feeds, form):
    """Returns whether the op has any."""
    graph = model.table.subgraphs[0]
    found = [
        (index, tensor)
        for index, tensor in enumerate(graph.tensors)
        if tensor.buffer and tensor.type == tensor_type("int32") and not tensor.quantization
    ]
    for index, tensor in found:
        values = model.table.buffers[tensor.buffer].data.view(np.int32).reshape(tensor.shape)
        word = form.split()[0]
        if word == "computed":
            feeds[f"parameter{index}"], tensor.buffer = values, 0
            graph.inputs.append(index)
        else:
            tensor.type = tensor_type(word)
            tensor.buffer = model.buffer(values.astype(word).tobytes())
    return bool(found)


def build(use, seed):
    """Returns the model and its inputs, or None if the op's generator has no such use."""
    model, feeds = Model(), {}
    rng = np.random.default_rng([zlib.crc32(repr(use).encode()), seed])
    case = Case(model.graph(), feeds, rng, use.name, use.word, use.rank, form=use.form)
    try:
        GENERATORS[use.name](case)
    except (ValueError, IndexError, TypeError, OverflowError):
        return None
    if use.form in PARAMETER_FORMS:
        case.has_form = change_parameters(model, feeds, use.form)
    ranks = [len(tensor.shape) for tensor in case.graph.table.tensors]
    has_rank = use.rank is None or use.rank == max(ranks) or use.rank == 0 == ranks[0]
    if not has_rank or (use.form and not case.has_form):
        return None
    return model, list(feeds.values())


def variants(use):
    yield from (use._replace(rank=rank) for rank in RANKS)
    yield from (use._replace(form=form) for form in FORMS + WEIGHT_FORMS.get(use.word, []))
    if use.word in ("float32", "qint8"):
        yield from (use._replace(form=form) for form in PARAMETER_FORMS)


def attempt(runtime, path, inputs):
    """Returns the outputs, or what went wrong."""
    try:
        return run_on(runtime, path, [inputs])[0]
    except RuntimeFailure as failure:
        return str(failure)


def difference(model, actual, expected):
    """Kernels round apart, and some quantise the floats that meet integer weights."""
    graph = model.table.subgraphs[0]
    is_rough = any(t.quantization or t.type == tensor_type("float16") for t in graph.tensors)
    for index, ours, theirs in zip(graph.outputs, actual, expected, strict=True):
        if ours.shape != theirs.shape and (ours.size, theirs.size) != (1, 1):
            return f"shape {ours.shape}, not {theirs.shape}"
        if theirs.dtype.kind in "fc":
            largest = np.abs(theirs[np.isfinite(theirs)]).max(initial=0)
            bound = (0.05 if is_rough else 3e-4) * largest + 1e-5
        elif graph.tensors[index].quantization:
            bound = 3 if theirs.itemsize == 1 else 300
        elif np.mean(ours.ravel() != theirs.ravel()) <= 0.02 * (is_rough and ours.dtype == bool):
            continue
        else:
            return "other values"
        ours, theirs = ours.astype(complex), theirs.astype(complex)
        if not np.allclose(ours, theirs, rtol=0, atol=bound, equal_nan=True):
            return f"off by {np.abs(ours - theirs).max():.3g}, not {bound:.3g}"
    return None


def evaluated(source, inputs):
    data, result = source.with_name("in.npz"), source.with_name("out.npz")
    np.savez(data, *inputs)
    flags = ["--data", data] if inputs else ["--samples", "1"]
    done = graphkiln("run", source, *flags, "-o", result, expect=None)
    return None if done.returncode else list(np.load(result).values())


def alike(first, second):
    """Whether two files have the same ops, on tensors that are stored alike."""
    forms = [
        sorted((t.type, bool(t.sparsity)) for t in read_model(path).subgraphs[0].tensors)
        for path in (first, second)
    ]
    return op_counts(first) == op_counts(second) and forms[0] == forms[1]


def judge(model, inputs, folder, targets=TARGETS):
    """Returns for each target `pass`, `refused: ...` or `fault: ...`, and whether the source runs.

    LiteRT says what the source computes. Where its kernel fails or reads an operand as something
    else, and so the op had to be rewritten, the evaluator does.
    """
    source, result = model.save(folder / "source.tflite"), folder / "result.tflite"
    outputs = attempt("builtin", source, inputs)
    runs = not isinstance(outputs, str)
    meant = functools.cache(lambda: evaluated(source, inputs))

    def fault_on(runtime):
        actual = attempt(runtime, result, inputs)
        if isinstance(actual, str):
            return actual
        why = difference(model, actual, outputs) if runs else "the source does not run"
        if why and not (runs and alike(result, source)) and (meant() or not runs):
            why = meant() and difference(model, actual, meant())
        return why and f"{runtime}: {why}"

    verdicts = {}
    for target in targets:
        if target != "latest" and any(x.dtype == np.uint16 for x in inputs):
            continue  # The Python interfaces of these runtimes cannot pass it.
        flags, runtimes = TARGETS[target]
        done = graphkiln("convert", source, "-o", result, "--no-verify", *flags, expect=None)
        if done.returncode:
            kind = "refused" if done.returncode == 1 else "fault"
            verdicts[target] = f"{kind}: {' '.join(done.stderr.split())}"
            continue
        faults = [why for runtime in runtimes if (why := fault_on(runtime))]
        verdicts[target] = f"fault: {'; '.join(faults)}" if faults else "pass"
    return verdicts, runs


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("pattern", nargs="?", default="")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--verbose", action="store_true", help="also list what is no fault")
    arguments = parser.parse_args()
    names = [n for n in sorted(GENERATORS) if re.match(arguments.pattern, n)]
    uses = [Use(name, word) for name in names if not CONTROL.fullmatch(name) for word in WORDS]
    faults = 0
    with tempfile.TemporaryDirectory() as folder:
        for use in uses:
            if not (built := build(use, arguments.seed)):
                continue
            verdicts, runs = judge(*built, Path(folder))
            if runs and use == Use(use.name, use.word):
                uses += variants(use)
            for target, verdict in verdicts.items():
                faults += verdict.startswith("fault")
                if arguments.verbose or verdict.startswith("fault"):
                    print(*use, "runs" if runs else "fails", target, verdict[:300], flush=True)
    return int(faults > 0)


if __name__ == "__main__":
    raise SystemExit(main())
