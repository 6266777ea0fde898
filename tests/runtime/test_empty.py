"""Each op on a tensor that has no elements, with the 0 on each axis in turn."""

import harness
import pytest
from differential import evaluate
from isolated import RuntimeFailure, run_on
from runtime.empty_ops import USES

RUNTIMES = ["xnnpack", "builtin", "2.14"]
# The ops that the runtime fails on as they are.
GUARDED = """AVERAGE_POOL_2D BATCH_MATMUL CONV_2D CONV_3D CONV_3D_TRANSPOSE DEPTHWISE_CONV_2D
    DEPTH_TO_SPACE GATHER_ND LOG_SOFTMAX MAX_POOL_2D MIRROR_PAD REDUCE_MAX REDUCE_MIN
    RESIZE_BILINEAR REVERSE_SEQUENCE REVERSE_V2 SCATTER_ND SLICE SOFTMAX SPACE_TO_DEPTH TOPK_V2
    TRANSPOSE TRANSPOSE_CONV UNIQUE UNPACK UNSORTED_SEGMENT_SUM WHERE"""
AS_IT_IS = ["--no-optimize", "--no-verify"]
# These are guarded only where the data decides the size.
UNGUARDED_INPUTS = ("CONV", "POOL", "DEPTH", "TRANSPOSE")


def uses_of(op):
    return [use for use in USES if use.op == op]


def assert_gives(actual, expected, label):
    for name, array in expected.items():
        harness.assert_close(actual[name], array, atol=1e-3, label=f"{label}, {name}")


def assert_takes_nothing(use, kind, zero, folder, *flags):
    source = use.model(kind, zero).save(folder / "source.tflite")
    result = harness.convert(source, folder / "result.tflite", *AS_IT_IS, *flags)
    empty, full = (use.call(kind, zero, is_empty) for is_empty in (True, False))
    for runtime in RUNTIMES:
        label = f"{use}, {zero} = 0 ({kind}) on {runtime}"
        calls = run_on(runtime, result, [empty, full, empty])
        for outputs in calls[::2]:
            assert_gives(outputs, use.expected(zero), label)
        if runtime == "builtin" and calls[1]["y0"].size:
            assert_gives(calls[1], run_on(runtime, source, [full])[0], label)


@pytest.mark.parametrize("op", GUARDED.split())
def test_a_guarded_op(op, tmp_path):
    kinds = ["data"] if any(part in op for part in UNGUARDED_INPUTS) else ["data", "open"]
    for use in uses_of(op):
        for zero in use.zeros:
            for kind in kinds:
                assert_takes_nothing(use, kind, zero, tmp_path)


@pytest.mark.parametrize("op", GUARDED.split())
def test_the_runtime_needs_the_guard(op, tmp_path):
    with pytest.raises((RuntimeFailure, AssertionError), match=r"xnnpack|builtin|2\.14"):
        for use in uses_of(op):
            for zero in use.zeros:
                flags = "--disable-pass", "guard-empty-tensors"
                assert_takes_nothing(use, "data", zero, tmp_path, *flags)


@pytest.mark.parametrize("op", sorted({use.op for use in USES} - set(GUARDED.split())))
def test_an_op_that_needs_no_guard(op, tmp_path):
    use = next(use for use in USES if use.op == op)
    assert_takes_nothing(use, "open", use.zeros[0], tmp_path)


@pytest.mark.parametrize("op", sorted({use.op for use in USES}))
def test_the_evaluator(op, tmp_path):
    use = next(use for use in USES if use.op == op)
    for zero in use.zeros:
        source = use.model("open", zero).save(tmp_path / "source.tflite")
        actual = evaluate(source, use.call("open", zero, True), tmp_path)
        actual = {name.split(":")[-1]: array for name, array in actual.items()}
        assert_gives(actual, use.expected(zero), f"{use}, {zero} = 0")


def test_an_open_batch_costs_a_network_nothing(tmp_path):
    source = uses_of("MAX_POOL_2D")[0].model("open", "n").save(tmp_path / "source.tflite")
    result = harness.convert(source, tmp_path / "result.tflite")
    assert harness.op_counts(result) == {"MAX_POOL_2D": 1}
