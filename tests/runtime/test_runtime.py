"""`--runtime`. `bench targets` runs such files on the old release itself."""

import numpy as np
import pytest
from harness import assert_close, convert, graphkiln, op_counts, read_model, refusal, run
from isolated import run_on
from quantize.nets import Net, normal
from runtime.models import OpCollection, Sample, convert_with_report, stateless_ops
from tflite_builder import options


def release(spelling):
    return tuple(map(int, spelling.split(".")))


def gelu(net):
    return net.input(2, 8).op("GELU", table=options("Gelu"))


def broadcast_of_rank_five(net):
    return net.input(2, 1, 3, 1, 2) * net.input(1, 2, 1, 3, 1)


def hybrid_dense(net):
    weights = net.constant(np.arange(32).reshape(4, 8), "int8", scale=[0.1, 0.2, 0.3, 0.4])
    x = net.input(2, 8)
    net.inputs["x0"] = np.sign(net.inputs["x0"])  # A hybrid kernel rounds these without loss.
    return x.dense(weights=weights)


@pytest.mark.parametrize(
    ("build", "runtime", "rewrite"),
    [
        (gelu, "2.8", "spell-out-function"),
        (broadcast_of_rank_five, "2.14", "lower-rank"),
        (hybrid_dense, "2.14", "dequantize-weights"),
    ],
)
def test_newer_forms_are_rewritten(build, runtime, rewrite, tmp_path):
    sample = Sample(tmp_path, build)
    _, newest = convert_with_report(sample.path)
    assert release(newest["min_runtime_version"]) > release(f"{runtime}.0")
    result, report = convert_with_report(sample.path, "--runtime", runtime)
    assert release(report["min_runtime_version"]) <= release(f"{runtime}.0")
    assert rewrite in report["rewrites"]
    assert_close(run(result, sample.inputs)["y0"], sample.outputs["y0"])


def test_an_op_that_the_release_has_stays(tmp_path):
    result, _ = convert_with_report(Sample(tmp_path, gelu).path, "--runtime", "2.9")
    assert op_counts(result) == {"GELU": 1}


def test_a_missing_integer_kernel_runs_in_float(tmp_path):
    sample = Sample(tmp_path, lambda net: net.input(8).quantize().op("EXP").dequantize())
    result, report = convert_with_report(sample.path, "--runtime", "2.11")
    assert report["warnings"] == ["a quantised EXP runs in float, as it needs runtime 2.12.0"]
    assert {code.version for code in read_model(result).operatorCodes} <= {1, 2}
    assert_close(run(result, sample.inputs)["y0"], sample.outputs["y0"], atol=0.051)


def test_sixteen_bit_dense_layers_get_rows(tmp_path):
    """Releases before 2.19 read the result of such a layer as a matrix."""
    sample = Sample(tmp_path, lambda net: net.input(1, 7, 8).dense(6))
    np.savez(tmp_path / "data.npz", x0=np.stack([sample.inputs["x0"]] * 4))
    flags = "--quantize", "int16", "--calibration", tmp_path / "data.npz", "--runtime", "2.14"
    result, report = convert_with_report(sample.path, *flags)
    assert "dense-on-rows" in report["rewrites"]
    assert_close(run(result, sample.inputs)["y0"], sample.outputs["y0"], atol=0.1)


def test_quantised_ops_fit_release_2_14(tmp_path):
    ops = OpCollection(tmp_path, stateless_ops("qint8"), "qint8")
    result, report = convert_with_report(ops.path, "--runtime", "2.14", "--no-verify")
    assert release(report["min_runtime_version"]) <= (2, 14, 0)
    ops.assert_matches(run(result, ops.inputs, kernels="reference"))


def test_the_error_names_each_op_and_its_release(tmp_path):
    def build(net):
        x = net.input(4)
        return [x.op("ATAN2", x), x.op("CUMSUM", np.int32(0), table=options("Cumsum"))]

    message = refusal(Sample(tmp_path, build).path, tmp_path / "no.tflite", "--runtime", "2.3")
    assert "'ATAN2': 1 node" in message
    assert "it needs runtime 2.10.0" in message
    assert "'CUMSUM': 1 node" in message
    assert "it needs runtime 2.4.0" in message


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--runtime", "new"], "--runtime takes a release"),
        (["--runtime", "1.2"], "--runtime takes a release"),
        (["--target", "npu"], "cpu, gpu or micro"),
        (["--max-arena", "64k"], "--max-arena needs --target micro"),
        (["--target", "gpu", "--emit-c", "c"], "--emit-c needs --target micro"),
        (["--no-memory-plan"], "--no-memory-plan needs --target micro"),
        (["--target", "micro", "--c-name", "a"], "--c-name needs --emit-c"),
        (["--target", "micro", "--emit-c", "c", "--c-name", "a-b"], "--c-name takes a letter"),
        (["--target", "micro", "--max-arena", "much"], "--max-arena takes a size"),
    ],
)
def test_wrong_calls(flags, message, tmp_path):
    source = Sample(tmp_path, gelu).path
    done = graphkiln("convert", source, "-o", "no.tflite", *flags, expect=2, cwd=tmp_path)
    assert message in done.stderr


@pytest.mark.parametrize(("batch", "stride"), [(1, 1), (-1, 2)])
def test_a_deep_transposed_filter_is_cropped_apart_for_2_14(tmp_path, batch, stride):
    net, side = Net(), 3 * stride
    x = net.input("x", [batch, 3, 3, 3, 2])
    count = net.op(
        "SLICE",
        net.op("SHAPE", x, table="Shape", outType=2, dtype="int32"),
        [0],
        [1],
        dtype="int32",
    )
    shape = net.concat([count, [side, side, side, 2]], dtype="int32")
    strides = dict.fromkeys(("strideD", "strideH", "strideW"), stride)
    y = net.op("CONV_3D_TRANSPOSE", shape, net.weights(4, 1, 2, 2, 2), x, table="Conv3D", **strides)
    source, calls = net.returns(y=y).save(tmp_path), [[normal(0, 1, 3, 3, 3, 2)]]
    ((expected,),) = run_on("reference", source, calls)
    for flags, is_right in ([], False), (["--runtime", "2.14"], True):
        ((actual,),) = run_on("2.14", convert(source, tmp_path / "out", *flags), calls)
        assert np.allclose(actual, expected, atol=1e-5) == is_right
