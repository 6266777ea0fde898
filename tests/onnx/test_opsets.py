"""The forms that ops had in older opsets, and the ops that are newer than the backend tests."""

import numpy as np
import onnx_graphs
import pytest
from onnx_graphs import Graph


def argument(g, since, name, value):
    """The operands and attributes for a parameter that became an input in opset `since`."""
    return ([value], {}) if g.opset >= since else ([], {name: value})


@pytest.mark.parametrize("opset", [7, 8, 9, 10, 11, 12, 13, 17, 18, 21, 24])
def test_parameters_as_attributes_or_inputs(opset, tmp_path):
    g = Graph(opset)
    x = g.input(2, 4, 1, 6)
    for op, since, name, value in [
        ("Squeeze", 13, "axes", [2]),
        ("Unsqueeze", 13, "axes", [5, 0]),
        ("ReduceSum", 13, "axes", [1, 3]),
        ("ReduceMean", 18, "axes", [3]),
        ("ReduceL2", 18, "axes", [0, 1]),
        ("ReduceLogSumExp", 18, "axes", [1]),
        ("Pad", 11, "pads", [0, 1, 0, 2, 0, 0, 3, 1]),
        ("Clip", 11, "min", -0.5),
        ("Dropout", 12, "ratio", 0.25),
    ]:
        operands, attributes = argument(g, since, name, value)
        g.op(op, x, *operands, **attributes)
    operands, attributes = argument(g, 13, "split", [1, 3])
    g.op("Split", x, *operands, outputs=2, axis=1, **attributes)
    if opset < 10:
        g.op("Slice", x, starts=[1, -4], ends=[2**63 - 1, -1], axes=[1, 3])
        g.op("TopK", x, outputs=2, k=3, axis=1)
    if opset < 11:
        g.op("Pad", x, pads=[0, 0, 1, 0, 0, 0, 0, 2], value=2.5)
        g.op("Pad", x, pads=[0, 0, 0, 3, 0, 0, 0, 2], mode="reflect")
        g.op("Clip", x, min=0.0, max=6.0)
        g.op("Clip", x, max=0.5)
    for op in ("Softmax", "LogSoftmax", "Hardmax"):
        for axis in (None, 0, 2, 3):
            g.op(op, x, axis=axis)
    g.op("Squeeze", x)
    g.op("ReduceMax", x, keepdims=0)
    g.op("BatchNormalization", x, *g.normal(3, 4), np.abs(g.normal(4)), epsilon=0.01)
    g.check(tmp_path)


@pytest.mark.parametrize("opset", [7, 9, 10, 11])
def test_older_resizing(opset, tmp_path):
    g = Graph(opset)
    x = g.input(1, 2, 5, 6)
    growing = [[1.0, 1.0, 2.0, 2.0], [1.0, 1.0, 1.5, 2.75]]
    for mode in ("nearest", "linear"):
        for scales in growing + [[1.0, 1.0, 0.6, 0.5], [1.0, 1.0, 0.7, 1.5]] * (opset >= 10):
            if opset == 7:
                g.op("Upsample", x, mode=mode, scales=scales)
            elif opset < 11:
                g.op("Upsample" if opset == 9 else "Resize", x, scales, mode=mode)
            else:
                g.op("Resize", x, np.float32([]), scales, mode=mode)
    if opset == 11:
        options = {
            "coordinate_transformation_mode": "tf_half_pixel_for_nn",
            "nearest_mode": "floor",
        }
        g.op("Resize", x, np.float32([]), np.float32([]), [1, 2, 8, 4], **options)
    g.check(tmp_path)


def test_batch_normalization_of_each_element(tmp_path):
    g = Graph(7)
    parameters = [*g.normal(3, 3, 4, 5), np.abs(g.normal(3, 4, 5))]
    g.op("BatchNormalization", g.input(2, 3, 4, 5), *parameters, spatial=0)
    g.check(tmp_path)


def test_ops_of_the_newest_opsets(tmp_path):
    """The installed ONNX Runtime lacks these, so NumPy gives what their definitions say."""
    g = Graph(29)
    a, b, history, kernel = (
        g.normal(2, 4, 6),
        g.normal(2, 4, 6),
        g.normal(2, 4, 4),
        g.normal(4, 1, 3),
    )
    matrices, groups = g.normal(3, 6, 5), g.random.integers(3, size=(4, 2))
    x, y, rows = g.feed(a), g.feed(b), g.feed(a[0])
    samples = np.concatenate([history, a], 2)
    convolved = sum(kernel[:, :, tap] * samples[..., 2 * tap : 2 * tap + 6] for tap in range(3))
    spectrum = np.fft.rfft(a, axis=1)
    pairs = g.feed(np.float32(np.stack([spectrum.real, spectrum.imag], -1)))
    blocks = a.reshape(1, 2, 2, 2, 3, 2).transpose(0, 1, 3, 5, 2, 4).reshape(1, 8, 2, 3)
    shifted = g.feed(np.int8([-100, -100, 100, 100])), g.feed(np.int8([2, 9, 8, -1]))
    output, state = g.op(
        "CausalConvWithState", x, kernel, None, g.feed(history), dilation=2, outputs=2
    )
    expected = {
        output: convolved,
        state: samples[..., 6:],
        g.op("CumProd", x, 2, reverse=1): np.cumprod(a[..., ::-1], 2)[..., ::-1],
        g.op("LogCumSumExp", x, axis=1): np.logaddexp.accumulate(a, 1),
        g.op("Log1p", g.op("Expm1", x)): a,
        g.op("BitCast", x, to=6): a.view(np.int32),
        g.op("BitShift", *shifted, direction="RIGHT"): np.int8([-25, -1, 0, 0]),
        g.op("SwiGLU", x, y, alpha=2.0): a / (1 + np.exp(-2 * a)) * b,
        g.op("GeGLU", x, y, approximate="tanh"): (
            a * (1 + np.tanh(np.sqrt(2 / np.pi) * (a + 0.044715 * a**3))) / 2 * b
        ),
        g.op("Gemm", x, matrices[0]): a @ matrices[0],
        g.op("GroupedMatMul", rows, matrices, g.feed(groups)): np.einsum(
            "mk,mskn->msn", a[0], matrices[groups]
        ),
        g.op("DFT", pairs, None, 1, inverse=1, onesided=1): a[..., None],
        g.op("HammingWindow", 5, periodic=0): np.hamming(5),
        g.op("SpaceToDepth", g.feed(a[None]), blocksize=2, mode="CRD"): blocks,
        g.op(
            "ScatterND", g.feed(np.float32([1, 2])), [[1], [1]], [3.0, 7.0], reduction="mean"
        ): np.float32([1, 4]),
    }
    onnx_graphs.assert_gives(onnx_graphs.convert(g.model(), tmp_path), g.inputs, expected)


def test_linear_attention(tmp_path):
    g = Graph(29)
    queries, keys, values = g.normal(3, 2, 5, 2, 3)
    decays, rates = -np.abs(g.normal(2, 5, 2)), g.normal(2, 5, 2) / 4
    state, steps = np.zeros((2, 2, 3, 3), np.float32), []
    for time in range(5):
        state = state * np.exp(decays[:, time, :, None, None])
        error = values[:, time] - np.einsum("bhk,bhkv->bhv", keys[:, time], state)
        state = state + np.einsum("bhk,bhv,bh->bhkv", keys[:, time], error, rates[:, time])
        steps.append(np.einsum("bhk,bhkv->bhv", queries[:, time], state).reshape(2, 6) / np.sqrt(3))
    packed = [g.feed(x.reshape(2, 5, 6)) for x in (queries, keys, values)]
    names = g.op(
        "LinearAttention",
        *packed,
        None,
        g.feed(decays),
        g.feed(rates),
        q_num_heads=2,
        kv_num_heads=2,
        outputs=2,
    )
    expected = dict(zip(names, [np.stack(steps, 1), state], strict=True))
    onnx_graphs.assert_gives(onnx_graphs.convert(g.model(), tmp_path), g.inputs, expected)


def test_attention_in_a_window_and_with_no_key_to_see(tmp_path):
    g = Graph(29)
    queries, keys, values = g.normal(3, 1, 2, 5, 4)
    mask = np.arange(5) > 1
    allowed = (np.tri(5) > np.tri(5, k=-3)) & mask
    weights = np.exp(queries @ keys.swapaxes(2, 3) / 2) * allowed
    expected = weights / np.maximum(weights.sum(-1, keepdims=True), 1e-30) @ values
    name = g.op(
        "Attention", *map(g.feed, (queries, keys, values, mask)), is_causal=1, left_window_size=2
    )
    onnx_graphs.assert_gives(onnx_graphs.convert(g.model(), tmp_path), g.inputs, {name: expected})


@pytest.mark.parametrize("opset", [0, 30])
def test_an_unknown_opset_is_refused(opset, tmp_path):
    g = Graph(opset)
    g.op("Relu", g.input(2))
    assert f"opset {opset}, and only 1 to 29" in onnx_graphs.refusal(g.model(), tmp_path)


def test_all_that_is_not_supported_is_listed(tmp_path):
    g = Graph()
    x = g.input(1, 1, 4, 4)
    g.op("MaxPool", x, kernel_shape=[2, 2], wraps_around=1)
    g.op("Relu", x, x)
    g.op("Mystery", g.op("Abs", g.op("Mystery", x)))
    message = onnx_graphs.refusal(g.model(), tmp_path)
    assert "attribute 'wraps_around' is not supported" in message
    assert "input 1 is not supported" in message
    assert "'Mystery': 2 nodes" in message
