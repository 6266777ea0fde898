"""Runs the program, and runs what it wrote on the real LiteRT interpreter."""

import collections
import os
import subprocess
from pathlib import Path

import ai_edge_litert
import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from fuzz.seeds import keep_models

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("GRAPHKILN_BUILD", ROOT / "build"))
CORPUS = Path(os.environ.get("GRAPHKILN_CORPUS", ROOT / "corpus"))
LITERT_LIBRARY = Path(ai_edge_litert.__file__).with_name("libLiteRt.so")
SEEDS = os.environ.get("GRAPHKILN_SEEDS")
IS_SANITIZED = "GRAPHKILN_SANITIZE:BOOL=ON" in (BUILD / "CMakeCache.txt").read_text()
OP_NAMES = {code: name for name, code in vars(schema.BuiltinOperator).items() if name.isupper()}
KERNELS = {
    "xnnpack": OpResolverType.AUTO,
    "builtin": OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES,
    "reference": OpResolverType.BUILTIN_REF,
}

needs_corpus = pytest.mark.skipif(not CORPUS.is_dir(), reason="GRAPHKILN_CORPUS is not set")
unsanitized = pytest.mark.skipif(IS_SANITIZED, reason="ASan takes memory of its own")


def graphkiln(*arguments, expect=0, **options):
    """Runs the program and checks its exit code, unless `expect` is None."""
    command = [BUILD / "graphkiln", *map(str, arguments)]
    done = subprocess.run(
        command, capture_output=True, text=True, errors="replace", timeout=300, **options
    )
    if SEEDS:
        keep_models(arguments, Path(SEEDS))
    assert expect in (None, done.returncode), f"exit {done.returncode}\n{done.stdout}{done.stderr}"
    return done


def start(*arguments):
    """Starts the program. It heeds Ctrl-C even if the tests run as a job that ignores it."""
    command = ["env", "--default-signal=INT", BUILD / "graphkiln", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def supported_ops(format_name):
    """For each op of a source format: its name, its note, and the file that lowers it."""
    rows = subprocess.check_output([BUILD / "graphkiln-opt", "--ops", format_name], text=True)
    return [row.split("\t") for row in rows.splitlines()]


def convert(model, result, *flags):
    graphkiln("convert", model, "-o", result, *flags)
    return Path(result)


def refusal(model, result, *flags):
    """Returns the message of a conversion that must fail and write nothing."""
    message = graphkiln("convert", model, "-o", result, *flags, expect=1).stderr
    assert not Path(result).exists()
    return message


def load(path, kernels="xnnpack"):
    return Interpreter(str(path), experimental_op_resolver_type=KERNELS[kernels], num_threads=1)


def call(interpreter, inputs, signature=None):
    """Calls a signature with named arrays, which are narrowed to the types that it takes."""
    runner = interpreter.get_signature_runner(signature)
    types = {name: detail["dtype"] for name, detail in runner.get_input_details().items()}
    arrays = {name: np.asarray(value) for name, value in inputs.items()}
    return runner(
        **{n: v if v.dtype.kind in "SO" else v.astype(types[n]) for n, v in arrays.items()}
    )


def run(path, inputs, signature=None, kernels="xnnpack"):
    return call(load(path, kernels), inputs, signature)


def read_model(path):
    return schema.ModelT.InitFromPackedBuf(bytearray(Path(path).read_bytes()), 0)


def op_counts(path):
    """Counts the ops of all subgraphs by name."""
    model = read_model(path)
    names = [
        code.customCode.decode()
        if code.customCode
        else OP_NAMES[max(code.builtinCode, code.deprecatedBuiltinCode)]
        for code in model.operatorCodes or []
    ]
    operators = (op for graph in model.subgraphs for op in graph.operators or [])
    return collections.Counter(names[op.opcodeIndex] for op in operators)


def assert_close(actual, expected, rtol=1e-4, atol=1e-5, label=""):
    """Floats agree to a tolerance, and everything else exactly."""
    actual, expected = np.asarray(actual), np.asarray(expected)
    assert actual.shape == expected.shape, f"{label}: shape {actual.shape}, not {expected.shape}"
    if expected.dtype.kind in "fc":
        np.testing.assert_allclose(actual, expected, rtol=rtol, atol=atol, err_msg=label)
    elif expected.dtype.kind in "SO":
        np.testing.assert_array_equal(actual.astype("S"), expected.astype("S"), err_msg=label)
    else:
        assert actual.dtype == expected.dtype, f"{label}: {actual.dtype}, not {expected.dtype}"
        np.testing.assert_array_equal(actual, expected, err_msg=label)
