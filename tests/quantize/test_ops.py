"""Every op that has an integer kernel, as one output each of a single model."""

import numpy as np
import pytest
from quantize.nets import RELU, RUNTIMES, SAME, VALID, Net, normal, quantize, run_all

SAMPLES = {
    "x": normal(1, 40, 4, 4, 8),
    "other": normal(2, 40, 4, 4, 8) * 2 + 1,
    "positive": np.float32(np.random.default_rng(3).uniform(1, 4, (40, 4, 4, 8))),
}
PADDING = [[0, 0], [1, 1], [1, 0], [0, 0]]
INT8_ONLY = {"ELU", "GELU", "HARD_SWISH", "L2_NORMALIZATION", "LOG_SOFTMAX", "PRELU", "RELU_0_TO_1"}
INT8_ONLY |= {"RELU_N1_TO_1", "SQUARED_DIFFERENCE", "SPACE_TO_DEPTH", "DEPTH_TO_SPACE", "TILE"}


def all_ops():
    net = Net()
    x, other, positive = (net.input(name, [1, 4, 4, 8]) for name in SAMPLES)
    op, size = net.op, [6, 7]
    unary = "ABS ELU EXP HARD_SWISH LOGISTIC NEG RELU RELU6 RELU_0_TO_1 RELU_N1_TO_1 SQUARE TANH"
    results = {kind: op(kind, x) for kind in (*unary.split(), "LOG_SOFTMAX")}
    results |= {kind: op(kind, positive) for kind in ("LOG", "RSQRT")}
    results |= {k: op(k, x, other) for k in ("MAXIMUM", "MINIMUM", "SQUARED_DIFFERENCE", "ADD_N")}
    for kind in ("MEAN", "SUM", "REDUCE_MAX", "REDUCE_MIN"):
        results[kind] = op(kind, x, [3], table="Reducer")
    transposed = [1, 8, 8, 6], net.weights(6, 3, 3, 8), x
    strides = {"table": "TransposeConv", "strideW": 2, "strideH": 2, "padding": SAME}
    return net.returns(
        **results,
        add=net.add(x, other, fusedActivationFunction=RELU),
        add_constant=net.add(x, net.weights(8)),
        sub=op("SUB", other, x, table="Sub"),
        mul=net.mul(x, other),
        swish=net.mul(other, op("LOGISTIC", other)),
        div_constant=op("DIV", x, np.float32([3]), table="Div"),
        gelu=op("GELU", x, table="Gelu"),
        leaky_relu=op("LEAKY_RELU", x, table="LeakyRelu", alpha=0.1),
        prelu=op("PRELU", x, net.weights(1, 1, 8)),
        softmax=net.softmax(x),
        l2_normalization=op("L2_NORMALIZATION", x, table="L2Norm"),
        batch_matmul=op("BATCH_MATMUL", x, other, table="BatchMatMul", adjY=True),
        strided_conv=net.conv(x, 8, 5, stride=2),
        dilated_conv=net.conv(x, 8, 5, size=2, dilationWFactor=2, padding=VALID),
        grouped_conv=net.conv(x, 4, 6),
        depthwise=net.depthwise(x, 8, multiplier=2),
        transpose_conv=op("TRANSPOSE_CONV", *transposed, **strides),
        biased_transpose_conv=op("TRANSPOSE_CONV", *transposed, net.weights(6), **strides),
        dense=op("FULLY_CONNECTED", x, net.weights(3, 32), None, table="FullyConnected"),
        one_channel=net.dense(x, 8, 1),
        average_pool=net.pool("AVERAGE_POOL_2D", x, 2),
        global_pool=net.pool("AVERAGE_POOL_2D", x, 4),
        max_pool=net.pool("MAX_POOL_2D", x, 2),
        concatenation=net.concat([x, other, net.weights(1, 4, 4, 2)]),
        pack=op("PACK", x, other, table="Pack", valuesCount=2, axis=1),
        pad=op("PAD", positive, PADDING),
        pad_value=op("PADV2", x, PADDING, np.float32(7)),
        mirror_pad=op("MIRROR_PAD", x, PADDING, table="MirrorPad"),
        bilinear=op("RESIZE_BILINEAR", x, size, table="ResizeBilinear", halfPixelCenters=True),
        nearest=op("RESIZE_NEAREST_NEIGHBOR", x, size, table="ResizeNearestNeighbor"),
        transpose=op("TRANSPOSE", x, [0, 3, 1, 2]),
        slice=op("SLICE", x, [0, 1, 0, 2], [1, 2, 4, 3]),
        gather=op("GATHER", x, [3, 0, 0], table="Gather", axis=2),
        tile=op("TILE", x, [1, 2, 1, 2]),
        reverse=op("REVERSE_V2", x, [2]),
        space_to_depth=op("SPACE_TO_DEPTH", x, table="SpaceToDepth", blockSize=2),
        depth_to_space=op("DEPTH_TO_SPACE", x, table="DepthToSpace", blockSize=2),
        select=op("SELECT_V2", np.arange(8) % 3 == 0, x, other),
    )


@pytest.mark.parametrize(("mode", "least_sqnr"), [("int8", 25), ("int16", 38)])
def test_every_integer_kernel(tmp_path, mode, least_sqnr):
    flags = "--evaluation", SAMPLES, "--io-type", mode
    result = quantize(all_ops().save(tmp_path), tmp_path, SAMPLES, *flags, mode=mode)
    assert set(result.float_ops) <= (INT8_ONLY if mode == "int16" else set())
    printed = {output["name"]: output["sqnr_db"] for output in result.report["outputs"]}
    for kernels in RUNTIMES:
        measured = result.sqnrs(SAMPLES, kernels=kernels)
        assert {name: db for name, db in measured.items() if db < least_sqnr} == {}
        # The report assumes that these round twice. Some of the runtime's kernels round once.
        for name in ("MEAN", "SUM"):
            measured[name] = min(measured[name], printed[name])
        assert measured == pytest.approx(printed, abs=1)


@pytest.mark.parametrize("mode", ["dynamic", "int4"])
def test_every_layer_with_smaller_weights(tmp_path, mode):
    net = Net()
    x = net.input("x", [1, 4, 4, 128])
    strides = {"table": "TransposeConv", "strideW": 2, "strideH": 2}
    volume = net.op("RESHAPE", x, [1, 2, 2, 4, 128])
    steps = dict.fromkeys(("strideD", "strideW", "strideH"), 1)
    net.returns(
        conv=net.conv(x, 128, 7),
        pointwise=net.conv(x, 128, 9, size=1),
        one_channel=net.conv(x, 128, 1),
        grouped=net.conv(x, 32, 8),
        depthwise=net.depthwise(x, 128),
        transposed=net.op("TRANSPOSE_CONV", [1, 8, 8, 2], net.weights(2, 3, 3, 128), x, **strides),
        product=net.op("BATCH_MATMUL", x, net.weights(4, 128, 8), table="BatchMatMul"),
        stacked=net.op("BATCH_MATMUL", x, net.weights(2, 4, 128, 8), table="BatchMatMul"),
        conv_3d=net.op("CONV_3D", volume, net.weights(2, 2, 2, 128, 2), table="Conv3D", **steps),
    )
    source, samples = net.save(tmp_path), {"x": normal(0, 6, 4, 4, 128)}
    result = quantize(source, tmp_path, samples, "--evaluation", samples, mode=mode)
    assert len(result.content) < 0.33 * source.stat().st_size
    printed = {output["name"]: output["sqnr_db"] for output in result.report["outputs"]}
    for kernels in RUNTIMES:
        measured = result.sqnrs(samples, kernels=kernels)
        assert min(measured.values()) > (35 if mode == "dynamic" else 16)
        assert measured == pytest.approx(printed, abs=1)


def test_decisions_are_made_in_float(tmp_path):
    net = Net()
    x, other = net.input("x", [1, 64]), net.input("other", [1, 64])
    source = net.returns(y=net.op("GREATER", x, other, dtype="bool")).save(tmp_path)
    samples = {"x": normal(0, 20, 64), "other": normal(0, 20, 64) + normal(1, 20, 64) / 1000}
    result = quantize(source, tmp_path, samples)
    np.testing.assert_array_equal(run_all(result.path, samples)["y"], run_all(source, samples)["y"])


@pytest.mark.parametrize("depth", [-1e4, -1e9, np.finfo(np.float32).min])
def test_an_attention_mask_does_not_swamp_the_scores(tmp_path, depth):
    net = Net()
    scores, hidden = net.input("scores", [1, 4, 8]), net.input("hidden", [1, 1, 8])
    net.returns(y=net.softmax(net.add(scores, net.mul(hidden, np.float32(depth)))))
    lengths = np.arange(30).reshape(30, 1, 1) % 7 + 2
    samples = {"scores": normal(0, 30, 4, 8) * 2, "hidden": np.float32(np.arange(8) >= lengths)}
    result = quantize(net.save(tmp_path), tmp_path, samples)
    assert result.float_ops == []
    assert result.least_sqnr(samples) > 27


def test_small_variances_are_not_rounded_to_zero(tmp_path):
    net = Net()
    x = net.input("x", [1, 16, 32])
    variance = net.mean(net.op("SQUARED_DIFFERENCE", x, net.mean(x, [2], True)), [2], True)
    net.returns(y=net.mul(x, net.op("RSQRT", net.add(variance, np.float32(1e-6)))))
    samples = {"x": normal(0, 20, 16, 32) * np.float32([[1]] * 15 + [[8]])}
    result = quantize(net.save(tmp_path), tmp_path, samples)
    assert result.float_ops == ["SQUARED_DIFFERENCE", "MEAN", "ADD", "RSQRT"]
    assert result.least_sqnr(samples) > 22
