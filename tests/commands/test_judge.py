"""LiteRT itself judges the bytes of a file, in a process of its own."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
from harness import LITERT_LIBRARY, graphkiln, refusal, run
from samples import CALIBRATION, EVALUATION, FASHION, INT8, compile_plugin
from small_models import accumulator, doubling_loop, perceptron, unary
from tflite_builder import Model, options

LITERT = ("--litert", LITERT_LIBRARY)


@pytest.fixture
def converted(tmp_path):
    def convert(model, *flags, **settings):
        source = model if isinstance(model, Path) else model.save(tmp_path / "source.tflite")
        result = tmp_path / "result.tflite"
        return json.loads(
            graphkiln("convert", source, "-o", result, "--json", *flags, **settings).stdout
        )

    return convert


def one_op(op, dtype, constant, shape, result, table=None):
    model = Model()
    graph = model.graph("serving_default")
    inputs = [graph.input("x", shape, dtype), *constant]
    graph.output("y", graph.op(op, inputs, graph.tensor(*result), table))
    return model


def positions():
    return one_op("WHERE", "bool", [], [-1], ([-1, 1], "int64"))


def words():
    return one_op("GATHER", "string", [[1, 0, 1]], [2], ([3], "string"), options("Gather"))


def square_of_a_transpose():
    """XNNPACK gets this wrong, unless `guard-xnnpack-folding` has put a copy between."""
    model = Model()
    graph = model.graph("serving_default")
    t = graph.op("TRANSPOSE", [graph.input("x", [3, 3, 3]), [1, 0, 2]], graph.tensor([3, 3, 3]))
    graph.output(
        "y", graph.op("BATCH_MATMUL", [t, t], graph.tensor([3, 3, 3]), options("BatchMatMul"))
    )
    return model


@pytest.mark.parametrize("make", [perceptron, accumulator, doubling_loop, positions, words])
def test_litert_judges_where_it_is_given(converted, make):
    check = converted(make(), *LITERT)["check"]
    assert (check["done"], check["runner"]) == (True, "litert")
    assert check["relative_error"] < 1e-5


def test_the_environment_names_the_library_and_none_switches_it_off(converted):
    environment = os.environ | {"GRAPHKILN_LITERT": str(LITERT_LIBRARY)}
    assert converted(unary(), env=environment)["check"]["runner"] == "litert"
    assert converted(unary(), "--litert", "none", env=environment)["check"]["runner"] == "evaluator"


def test_the_summary_says_who_judged_and_how_to_get_litert(tmp_path):
    command = ["convert", unary().save(tmp_path / "source.tflite"), "-o", tmp_path / "result"]
    assert "ran on LiteRT with XNNPACK and without\n" in graphkiln(*command, *LITERT).stdout
    assert "evaluator; for LiteRT itself, pip install ai-edge-litert" in graphkiln(*command).stdout


def test_the_judge_does_not_change_the_bytes(converted, tmp_path):
    converted(FASHION, *INT8, *LITERT)
    judged = (tmp_path / "result.tflite").read_bytes()
    converted(FASHION, *INT8, "--no-verify")
    assert (tmp_path / "result.tflite").read_bytes() == judged


def test_a_file_that_only_xnnpack_gets_wrong_is_not_written(converted, tmp_path):
    source = square_of_a_transpose().save(tmp_path / "source.tflite")
    flags = ("--no-optimize", "--disable-pass", "guard-xnnpack-folding")
    message = refusal(source, tmp_path / "result.tflite", *flags, *LITERT)
    assert "differs from the source in the output 'y', on LiteRT with XNNPACK" in message
    assert converted(source, *flags)["check"]["done"]
    verdict = graphkiln(
        "verify", tmp_path / "result.tflite", "--against", source, *LITERT, expect=1
    )
    assert "does not match on LiteRT with XNNPACK" in verdict.stderr
    assert converted(source, *LITERT)["check"]["done"]


def test_a_file_that_litert_cannot_load_is_not_written(tmp_path):
    model = Model()
    graph = model.graph("serving_default")
    graph.output("y", graph.op("RELU", [graph.input("x", [4])], graph.tensor([4]), version=99))
    message = refusal(model.save(tmp_path / "source.tflite"), tmp_path / "result.tflite", *LITERT)
    assert "cannot load the file" in message
    assert "version '99'" in message


@pytest.mark.parametrize("flags", [(), ("--io-type", "uint8"), ("--target", "gpu")])
def test_the_printed_error_is_that_of_the_file_on_litert(converted, tmp_path, flags):
    report = converted(FASHION, *INT8, "--evaluation", EVALUATION, *LITERT, *flags)
    quantized = (tmp_path / "result.tflite").rename(tmp_path / "int8.tflite")
    converted(FASHION)
    images = np.load(EVALUATION)["x"].reshape(-1, 1, 28, 28, 1)
    scale = report["signatures"][0]["outputs"][0].get("scale", 1)

    def outputs(path, kernels):
        return np.float64([run(path, {"image": x}, None, kernels)["probabilities"] for x in images])

    expected = outputs(tmp_path / "result.tflite", "builtin")
    noise = max(
        np.sum((scale * outputs(quantized, k) - expected) ** 2) for k in ("xnnpack", "builtin")
    )
    printed = report["quantization"]["outputs"][0]["sqnr_db"]
    assert printed == pytest.approx(10 * np.log10(np.sum(expected**2) / noise), abs=0.02)


def test_an_op_that_neither_can_run_leaves_the_file_unjudged(tmp_path):
    source = unary("MyOp").save(tmp_path / "source.tflite")
    summary = graphkiln("convert", source, "-o", tmp_path / "result.tflite", *LITERT).stdout
    assert "not done: graphkiln cannot evaluate 'MyOp'" in summary
    assert "\njudge " not in summary


def test_run_gives_what_litert_gives(tmp_path):
    path = positions().save(tmp_path / "model.tflite")
    masks = [np.array(mask, bool) for mask in ([0, 1, 1], [], [0], [1] * 5)]
    np.savez(tmp_path / "in.npz", **{f"in{i}:x": mask for i, mask in enumerate(masks)})
    done = graphkiln(
        "run", path, "--data", tmp_path / "in.npz", "-o", tmp_path / "out.npz", "--json", *LITERT
    )
    assert json.loads(done.stdout)["runner"] == "litert"
    for i, mask in enumerate(masks):
        np.testing.assert_array_equal(np.load(tmp_path / "out.npz")[f"out{i}:y"], np.argwhere(mask))


def test_verify_runs_a_file_on_litert_and_another_format_on_the_evaluator(converted, tmp_path):
    converted(FASHION)
    for model, runner in (tmp_path / "result.tflite", "litert"), (FASHION, "evaluator"):
        done = graphkiln(
            "verify", model, "--against", FASHION, "--data", CALIBRATION, "--json", *LITERT
        )
        assert json.loads(done.stdout)["runner"] == runner


def test_an_endless_loop_is_stopped_as_on_the_evaluator(tmp_path):
    path = doubling_loop().save(tmp_path / "model.tflite")
    np.save(tmp_path / "x.npy", np.float32([0]))
    done = graphkiln("run", path, "--data", tmp_path / "x.npy", *LITERT, expect=1)
    assert "it would never end" in done.stderr


@pytest.mark.parametrize(
    ("version", "body", "cause"),
    [
        ("2.0.0", "return 0", "its interface has the version '2.0.0'"),
        ("1.7.0", "return 0", "it has no function LiteRtCreateAccelerator"),
        ("1.7.0", "__builtin_trap()", "was ended by signal"),
    ],
)
def test_a_library_that_fails_is_named_and_harms_nothing(tmp_path, version, body, cause):
    (tmp_path / "mock.c").write_text(
        f'int LiteRtGetRuntimeAbiVersion(const char **v) {{ *v = "{version}"; return 0; }}\n'
        f"int LiteRtCreateEnvironment(void) {{ {body}; }}\n"
    )
    library = compile_plugin(tmp_path / "mock.c", tmp_path / "mock.so")
    source = unary().save(tmp_path / "source.tflite")
    assert cause in refusal(source, tmp_path / "result.tflite", "--litert", library)


def test_a_missing_library_is_an_error(tmp_path):
    source = unary().save(tmp_path / "source.tflite")
    assert "absent.so" in refusal(source, tmp_path / "result", "--litert", tmp_path / "absent.so")
