"""A file that is accepted for a runtime loads and is right there. `sweep.py` tries every use."""

import numpy as np
import pytest
from harness import graphkiln, op_counts
from op_cases import GENERATORS
from sweep import CONTROL, TARGETS, WORDS, Use, attempt, build, difference, judge, variants

SAMPLES = 2


def first_built(use, is_wanted=lambda model: True):
    for seed in range(50):
        if (built := build(use, seed)) and is_wanted(built[0]):
            return built
    raise AssertionError(f"no case of {use}")


@pytest.mark.parametrize("name", [n for n in sorted(GENERATORS) if not CONTROL.fullmatch(n)])
def test_a_sample_of_uses(name, tmp_path):
    rng = np.random.default_rng(list(name.encode()))
    uses = [Use(name, word) for word in WORDS]
    uses += [variant for word in ("float32", "qint8") for variant in variants(Use(name, word))]
    judged = 0
    for index in rng.permutation(len(uses)):
        built = build(uses[index], 0)
        source = built and built[0].save(tmp_path / "source.tflite")
        if not built or isinstance(attempt("builtin", source, built[1]), str):
            continue
        verdicts, _ = judge(*built, tmp_path)
        assert not any(v.startswith("fault") for v in verdicts.values()), (uses[index], verdicts)
        if (judged := judged + 1) == SAMPLES:
            break
    assert judged > 0


def has_several_scales(model):
    tensors = model.table.subgraphs[0].tensors
    return any(t.quantization and len(t.quantization.scale) > 1 for t in tensors)


def has_one_value(model):
    return len(model.table.subgraphs[0].tensors[0].shape) == 0


def has_relu(model):
    return model.table.subgraphs[0].operators[0].builtinOptions.fusedActivationFunction == 1


@pytest.mark.parametrize(
    ("use", "is_wanted", "target", "runtime"),
    [
        (Use("MAXIMUM", "float32", 6), bool, "2.14", "2.14-builtin"),
        (Use("LESS", "int32", 5), bool, "2.14", "2.14-builtin"),
        (Use("LESS", "int32", 9), bool, "latest", "builtin"),
        (Use("SLICE", "qint8", 7), bool, "2.14", "2.14-builtin"),
        (Use("TANH", "float16"), bool, "2.14", "2.14"),
        (Use("SUB", "float16"), bool, "latest", "builtin"),
        (Use("MEAN", "qint8", 7), bool, "latest", "xnnpack"),
        (Use("PAD", "float32", None, "int16 parameters"), bool, "2.14", "2.14"),
        (Use("CONCATENATION", "float32", None, "activation"), bool, "latest", "builtin"),
        (Use("SPARSE_TO_DENSE", "float32"), has_one_value, "2.14", "2.14"),
        (Use("CONV_2D", "float32", None, "qint4 channels"), bool, "2.14", "2.14"),
        (Use("FULLY_CONNECTED", "float32", None, "qint8 blocks"), bool, "latest", "xnnpack"),
        (Use("FULLY_CONNECTED", "float32", None, "float32 sparse"), bool, "2.14", "2.14"),
        (Use("TRANSPOSE_CONV", "qint8", None, "qint4 channels"), bool, "latest", "builtin"),
        (Use("BATCH_MATMUL", "qint16", None, "qint8"), bool, "2.14", "2.14"),
        (
            Use("BATCH_MATMUL", "float32", None, "qint8 channels"),
            has_several_scales,
            "2.14",
            "2.14",
        ),
    ],
    ids=lambda value: " ".join(map(str, filter(None, value))) if isinstance(value, Use) else "",
)
def test_what_a_runtime_fails_on_is_repaired(use, is_wanted, target, runtime, tmp_path):
    model, inputs = first_built(use, is_wanted)
    assert judge(model, inputs, tmp_path, [target])[0] == {target: "pass"}
    before, after = (
        attempt(runtime, tmp_path / f"{n}.tflite", inputs) for n in ("source", "result")
    )
    assert isinstance(before, str) or difference(model, before, after)


def test_micro_gets_the_activation_of_an_integer_sum_apart(tmp_path):
    model, inputs = first_built(Use("ADD", "int32", 3, "activation"), has_relu)
    assert judge(model, inputs, tmp_path, ["micro"])[0] == {"micro": "pass"}
    assert op_counts(tmp_path / "result.tflite")["MAXIMUM"] == 1
    flags = *TARGETS["micro"][0], "--disable-pass", "separate-activation"
    done = graphkiln("convert", tmp_path / "source.tflite", "-o", tmp_path / "no", *flags, expect=1)
    assert "cannot fuse its activation" in done.stderr


@pytest.mark.parametrize(
    "use",
    [Use("MAXIMUM", "float32", 6), Use("TANH", "float16"), Use("STRIDED_SLICE", "qint8", 6)],
    ids=lambda use: use.name,
)
def test_what_the_latest_release_runs_stays_and_names_it(use, tmp_path):
    assert judge(*first_built(use), tmp_path, ["latest"])[0] == {"latest": "pass"}
    assert op_counts(tmp_path / "result.tflite").total() == 1
    assert "2.23.0 or later" in graphkiln("inspect", tmp_path / "result.tflite").stdout


def test_an_op_that_no_runtime_has_is_refused(tmp_path):
    verdict = judge(*first_built(Use("SIN", "int32")), tmp_path, ["latest"])[0]["latest"]
    assert verdict.startswith("refused")
    assert "no kernel for int32" in verdict
