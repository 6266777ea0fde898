"""Whole models of the corpus against LiteRT's reference kernels."""

import numpy as np
import pytest
from differential import apart, assert_within_steps, evaluate, run_by_position
from harness import CORPUS, assert_close, load, needs_corpus, op_counts, read_model, schema

FILES = sorted(
    path
    for group in ("tflite", "mlperf-tiny", "imagenet")
    for path in CORPUS.glob(f"{group}/*/*.tflite")
)
# An ADD of blockwise tensors.
UNRUNNABLE = {"litert-blockwise-quantized"}
# Blockwise weights have no reference kernel.
DEFAULT_KERNELS = {"litert-qwen-fc-blockwise-quantized"}
# Of an output's largest magnitude.
TOLERANCE = 1e-4


def seeded(detail, rng):
    values = rng.random(detail["shape"])
    if detail["quantization"][0]:
        limits = np.iinfo(detail["dtype"])
        values = limits.min + values * (limits.max - limits.min)
    return values.astype(detail["dtype"])


def inputs_for(path):
    """The recorded inputs or else seeded ones, by name and in order."""
    details, recorded = load(path, "builtin").get_input_details(), path.with_name("io.npz")
    if path.name == "model.tflite" and recorded.exists():
        arrays = [array for key, array in np.load(recorded).items() if key.startswith("in:")]
    else:
        rng = np.random.default_rng(0)
        arrays = [seeded(detail, rng) for detail in details]
    ports = [
        port for entry in (read_model(path).signatureDefs or [])[:1] for port in entry.inputs or []
    ]
    keys = {port.tensorIndex: port.name.decode() for port in ports}
    names = [keys.get(d["index"], d["name"] or f"input_{i}") for i, d in enumerate(details)]
    return dict(zip(names, arrays, strict=True))


@needs_corpus
@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_model_matches_the_reference_kernels(path, tmp_path):
    if not all(hasattr(schema.BuiltinOperator, name) for name in op_counts(path)):
        pytest.skip("it has custom ops")
    if path.parent.name in UNRUNNABLE:
        pytest.skip("LiteRT cannot run it")
    kernels = "builtin" if path.parent.name in DEFAULT_KERNELS else "reference"
    inputs = inputs_for(path)
    expected = apart(run_by_position, path, list(inputs.values()), kernels)
    actual = evaluate(path, {f"in:{key}": array for key, array in inputs.items()}, tmp_path)
    for (name, ours), (theirs, is_quantized) in zip(actual.items(), expected, strict=True):
        if is_quantized and theirs.dtype.kind in "iu":
            assert_within_steps(ours, theirs, 1, name)
        else:
            is_float = theirs.dtype.kind == "f"
            peak = np.abs(theirs[np.isfinite(theirs)]).max(initial=0) if is_float else 0
            assert_close(ours, theirs, rtol=0, atol=TOLERANCE * peak, label=name)
