"""Integer kernels that wrap or abort, and numbers that must not be rounded."""

import harness
import numpy as np
import onnx
import pytest
from isolated import RuntimeFailure, run_on
from quantize.nets import RELU, VALID, Net, Quantized, normal, quantize, run_all, save
from tflite_builder import options

KERNELS = ("xnnpack", "builtin")
LEVELS = np.linspace(0.3, 1, 10, dtype=np.float32)


def levels(*shape):
    """Samples that each hold one number throughout."""
    return {"x": np.stack([np.full(shape, level) for level in LEVELS])}


def from_onnx(folder, graph):
    onnx.save(
        onnx.parser.parse_model('<ir_version: 9, opset_import: ["": 19]>' + graph),
        path := folder / "model.onnx",
    )
    return path


def refusal(source, folder, samples, *flags):
    flags = "--quantize", "int8", "--calibration", save(folder / "data.npz", **samples), *flags
    return harness.refusal(source, folder / "refused.tflite", *flags)


def long_sum(kind, net, x):
    if kind == "dense":
        return net.dense(net.op("RESHAPE", x, [1, 90000]), 90000, 1, np.ones((1, 90000), "f"))
    if kind == "conv":
        return net.conv(x, 1, 2, weights=np.ones((2, 300, 300, 1), "f"), padding=VALID)
    if kind == "product":
        row = net.op("RESHAPE", x, [1, 1, 90000])
        return net.op("BATCH_MATMUL", row, row, table="BatchMatMul", adjY=True)
    if kind == "pool":
        return net.pool("AVERAGE_POOL_2D", x, 299)
    return net.op(kind, x, [1, 2], table="Reducer")


@pytest.mark.parametrize(
    ("kind", "mode"),
    [(kind, "int8") for kind in ("dense", "conv", "product", "MEAN")]
    + [(kind, "int16") for kind in ("MEAN", "SUM", "pool")]
    + [("dense", "dynamic")],
)
def test_long_sums_do_not_wrap(tmp_path, kind, mode):
    net = Net()
    source = net.returns(y=long_sum(kind, net, net.input("x", [1, 300, 300, 1]))).save(tmp_path)
    samples = levels(300, 300, 1)
    result = quantize(source, tmp_path, samples, "--disable-method", "ranges", mode=mode)
    assert result.least_sqnr({"x": samples["x"][:9]}) > 25
    assert bool(result.float_ops) == (kind not in ("dense", "conv"))


@pytest.mark.parametrize(
    ("kind", "mode", "side"),
    [(kind, "dynamic", 64) for kind in ("dense", "conv", "product")]
    + [("dense", "int4", side) for side in (64, 256, 320)],
)
def test_long_rows_of_one_sign_serve_float_inputs(tmp_path, kind, mode, side):
    net, length = Net(), side * side
    x, weights = net.input("x", [1, side, side, 1]), np.float32([[1], [2]]).repeat(length, 1)
    if kind == "conv":
        y = net.conv(x, 1, 2, weights=weights.reshape(2, side, side, 1), padding=VALID)
    elif kind == "dense":
        y = net.dense(net.op("RESHAPE", x, [1, length]), length, 2, weights)
    else:
        matrices = np.stack([weights.T, weights.T])
        y = net.op(
            "BATCH_MATMUL", net.op("RESHAPE", x, [1, 1, length]), matrices, table="BatchMatMul"
        )
    result = Quantized(net.returns(y=y).save(tmp_path), tmp_path, "--quantize", mode)
    assert result.least_sqnr({"x": np.abs(normal(1, 2, side, side, 1))}) > 30


@pytest.mark.parametrize(
    ("shape", "axes", "stays"),
    [
        ([1, 8000], [1], True),
        ([1, 16000], [1], False),
        ([1, 100, 100, 1], [1, 2], False),
        ([1, 100, 100, 2], [1, 2], True),
        ([1, -1, -1, 2], [1, 2], False),
        ([1, -1, -1, 256], [1, 2], True),
    ],
)
def test_an_int8_mean_is_bounded_by_its_sizes(tmp_path, shape, axes, stays):
    net = Net()
    source = net.returns(y=net.mean(net.input("x", shape), axes)).save(tmp_path)
    result = quantize(source, tmp_path, levels(*(2 if n < 0 else n for n in shape[1:])))
    assert result.types("MEAN")[0][0] == ("int8" if stays else "float32")


def integer_sum(kind):
    """An integer model, and an input on which its sum passes 2^31 and its result is 100."""
    net = Net()
    dtype, zero, top = ("int8", -128, 127) if kind == "dense" else ("int16", 0, 32767)
    x = net.input("x", [1, 300, 300, 1], dtype, scale=1 / (top - zero), zero_point=zero)
    if kind == "mean":
        y = net.graph.tensor([1, 1], dtype, scale=0.01)
        net.graph.op("MEAN", [x, [1, 2]], y, options("Reducer"))
    else:
        weights = net.constant(np.full((1, 90000), 127, np.int8), scale=1 / 127)
        bias = net.constant(np.int32([0]), scale=1 / 127 / (top - zero))
        y = net.graph.tensor([1, 1], dtype, scale=900)
        net.graph.op("FULLY_CONNECTED", [x, weights, bias], y, options("FullyConnected"))
    return net.returns(y=y), np.full((1, 300, 300, 1), top, dtype)


@pytest.mark.parametrize("kind", ["dense", "16-bit dense", "mean"])
def test_a_sum_of_an_integer_model_that_wraps_is_repaired(tmp_path, kind):
    net, x = integer_sum(kind)
    source = net.save(tmp_path)
    wrapped = run_on("builtin", source, [[x]])[0][0]
    assert abs(int(wrapped.item()) - 100) > 50
    flags = "--data", save(tmp_path / "x.npz", x=x), "-o", tmp_path / "y.npz"
    harness.graphkiln("run", source, *flags)
    assert abs(int(np.load(tmp_path / "y.npz")["y"].item()) - int(wrapped.item())) <= 1

    result = harness.convert(source, tmp_path / "repaired.tflite")
    for runtime in KERNELS:
        assert run_on(runtime, result, [[x]])[0][0].item() == 100
    assert "overflow" in harness.refusal(source, tmp_path / "refused.tflite", "--integer-only")


@pytest.mark.parametrize("kind", ["Add", "Sub", "Mul"])
def test_a_one_element_constant_adds_its_axes(tmp_path, kind):
    net = Net()
    x = net.input("x", [8, 4], "int8", scale=0.1)
    constant = net.constant(np.full((1, 1, 1), 3, np.int8), scale=1)
    inner, y = (net.graph.tensor([1, 8, 4], "int8", scale=0.2) for _ in range(2))
    net.graph.op(kind.upper(), [x, constant], inner, options(kind))
    source = net.returns(y=net.graph.op("ADD", [x, inner], y, options("Add"))).save(tmp_path)
    calls = [[np.full((8, 4), 4, np.int8)]]
    assert run_on("xnnpack", source, calls)[0][0].shape == (8, 4)
    result = harness.convert(source, tmp_path / "repaired.tflite")
    actual, expected = run_on("xnnpack", result, calls), run_on("builtin", source, calls)
    np.testing.assert_array_equal(actual[0][0], expected[0][0], strict=True)


def test_a_one_element_constant_adds_its_axes_to_floats_between_integers(tmp_path):
    net = Net()
    x = net.op("DEQUANTIZE", net.input("x", [8, 4], "int8", scale=0.1), shape=[8, 4])
    scaled = net.mul(x, np.full((1, 1, 1), 3, np.float32), shape=[1, 8, 4])
    y = net.graph.op("QUANTIZE", [scaled], net.graph.tensor([1, 8, 4], "int8", scale=0.2))
    source, calls = net.returns(y=y).save(tmp_path), [[np.full((8, 4), 4, np.int8)]]
    assert run_on("xnnpack", source, calls)[0][0].shape == (8, 4)
    actual = run_on("xnnpack", harness.convert(source, tmp_path / "repaired.tflite"), calls)
    np.testing.assert_array_equal(actual[0][0], np.full((1, 8, 4), 6, np.int8), strict=True)


@pytest.mark.parametrize(
    ("nodes", "extreme"),
    [
        ("c = Constant<value_float = 1e9>() p = Mul(m, c) h = Sub(x, p)", -128),
        ("c = Constant<value_float = 1e9>() p = Mul(m, c) h = Add(x, p)", 127),
        ("p = Mul(x, m) h = Gemm(p, w, masked)", -128),
        ("p = Sub(x, m) h = Log(p)", -128),
        ("p = Sub(x, m) h = Div(x, p)", 127),
    ],
)
def test_quantize_saturates(tmp_path, nodes, extreme):
    zero = -5 if extreme < 0 else 5
    source = from_onnx(
        tmp_path,
        f"""g (float[1,2] x, float[1,2] m) => (int8[1,2] y) <float s = {{0.1}}, int8 z = {{{zero}}},
        float[2,2] w = {{1, 0, 0, 1}}, float[2] masked = {{0, -1e9}}>
        {{ {nodes} y = QuantizeLinear(h, s, z) }}""",
    )
    calls = [[np.float32([[1, 1]]), np.float32([[0, 1]])]]
    flags = "--disable-pass", "saturate-quantize", "--no-verify"
    plain = harness.convert(source, tmp_path / "plain.tflite", *flags)
    result = harness.convert(source, tmp_path / "repaired.tflite")
    ordinary, wrapped = run_on("builtin", plain, calls)[0][0].ravel()
    assert wrapped != extreme
    for runtime in (*KERNELS, "2.14"):
        assert run_on(runtime, result, calls)[0][0].tolist() == [[ordinary, extreme]]


def test_the_judge_sees_what_only_the_builtin_kernels_get_wrong(tmp_path):
    source = from_onnx(
        tmp_path,
        """g (float[1,64] x) => (float[1,64] y) <float c = {1e12}, float s = {0.1}, int8 z = {5}>
        { h = Mul(x, c) q = QuantizeLinear(h, s, z) y = DequantizeLinear(q, s, z) }""",
    )
    library = harness.LITERT_LIBRARY
    flags = "--litert", library, "--disable-pass", "saturate-quantize"
    assert "without XNNPACK" in harness.refusal(source, tmp_path / "wrapping.tflite", *flags)
    harness.convert(source, tmp_path / "repaired.tflite", "--litert", library)


def test_requantising_saturates(tmp_path):
    net = Net()
    x = net.input("x", [1, 2], "int16", scale=1)
    y = net.graph.op("QUANTIZE", [x], net.graph.tensor([1, 2], "int16", scale=1e-5))
    source, calls = net.returns(y=y).save(tmp_path), [[np.int16([[-32768, 32767]])]]
    assert run_on("builtin", source, calls)[0][0].tolist() != [[-32768, 32767]]
    result = harness.convert(source, tmp_path / "repaired.tflite", "--no-verify")
    assert run_on("builtin", result, calls)[0][0].tolist() == [[-32768, 32767]]


@pytest.mark.parametrize(("width", "flags"), [(1001, ["--integer-only"]), (5000, [])])
def test_a_wide_softmax_runs_on_micro(tmp_path, width, flags):
    net = Net()
    source = net.returns(y=net.softmax(net.input("x", [1, width]))).save(tmp_path)
    flat, peaked = np.zeros((2, 1, width), np.float32)
    peaked[0, 7] = 8
    samples = {"x": np.concatenate([flat, peaked] * 5)}
    plain = quantize(source, tmp_path, samples, "--disable-pass", "delegate-in-float")
    with pytest.raises(RuntimeFailure, match="died"):
        run_on("micro", plain.path, [[flat]])
    result = quantize(source, tmp_path, samples, "--target", "micro", *flags)
    for x in (flat, peaked):
        expected = np.exp(x) / np.exp(x).sum()
        np.testing.assert_allclose(run_on("micro", result.path, [[x]])[0][0], expected, atol=0.01)


@pytest.mark.parametrize(("method", "mode"), [("nearest", "int8"), ("cubic", "int16")])
def test_positions_from_open_sizes_hold_at_other_sizes(tmp_path, method, mode):
    source = from_onnx(
        tmp_path,
        f"""g (float[1,1,2,w] x) => (float[1,1,2,v] y) <float[4] s = {{1, 1, 1, 1.5}}>
        {{ y = Resize<mode = "{method}">(x, "", s) }}""",
    )
    result = quantize(source, tmp_path, {"x": normal(1, 20, 1, 2, 40)}, mode=mode)
    result.source = harness.convert(source, tmp_path / "float.tflite")
    assert result.least_sqnr({"x": normal(2, 2, 1, 2, 700)}) > 28


def test_coordinates_are_not_rounded(tmp_path):
    source = from_onnx(
        tmp_path,
        "g (float[1,2,64,64] x, float[1,8,8,2] g) => (float[1,2,8,8] y) { y = GridSample(x, g) }",
    )
    samples = {"x": normal(1, 20, 2, 64, 64), "g": np.tanh(normal(2, 20, 8, 8, 2))}
    result = quantize(source, tmp_path, samples)
    result.source = harness.convert(source, tmp_path / "float.tflite")
    assert result.least_sqnr(samples) > 25
    assert "indices are computed from it" in refusal(source, tmp_path, samples, "--io-type", "int8")


def test_an_index_beside_scores_stays_whole(tmp_path):
    net = Net()
    x = net.input("x", [1, 1, 1000])
    index = net.op(
        "CAST", net.op("ARG_MAX", x, np.int32(2), table="ArgMax", outputType=2, dtype="int32")
    )
    y = net.concat([net.mul(index, np.float32(2)), net.op("SUM", x, [2], table="Reducer")])
    source = net.returns(y=y).save(tmp_path)
    peaks = np.arange(3, 1000, 50)
    samples = {"x": np.eye(1000, dtype=np.float32)[peaks, np.newaxis] * 500}
    actual = run_all(quantize(source, tmp_path, samples).path, samples)["y"]
    np.testing.assert_array_equal(actual[:, 0, 0], 2 * peaks)


@pytest.mark.parametrize("guard", ["ADD", "MAXIMUM", None])
@pytest.mark.parametrize("pole", ["DIV", "LOG"])
def test_a_quiet_row_is_not_rounded_into_a_pole(tmp_path, pole, guard):
    net = Net()
    x = net.input("x", [1, 16])
    size = net.op("SUM", net.op("ABS", x), [1], table="Reducer", keepDims=True)
    if guard:
        size = net.op(guard, size, np.float32(1e-6), table="Add" if guard == "ADD" else None)
    y = net.op("DIV", x, size, table="Div") if pole == "DIV" else net.op("LOG", size)
    source = net.returns(y=y).save(tmp_path)
    result = quantize(source, tmp_path, {"x": normal(1, 40, 16)})
    if pole == "LOG" and not guard:
        assert not result.float_ops
    else:
        assert result.least_sqnr({"x": normal(2, 4, 16) * 1e-4}) > 40


def test_an_infinity_that_quantisation_makes_is_refused(tmp_path):
    net = Net()
    y = net.op("DIV", np.float32([1]), net.input("x", [1, 256]), table="Div")
    source = net.returns(y=net.op("SIN", y)).save(tmp_path)
    message = refusal(source, tmp_path, {"x": normal(1, 40, 256)}, "--input-type", "int8")
    assert "other infinities or NaNs" in message


def test_a_filterbank_before_a_logarithm_keeps_its_quiet_bins(tmp_path):
    net = Net()
    power = net.op("SQUARE", net.input("x", [1, 64]))
    bands = net.dense(power, 64, 64, np.eye(64, dtype=np.float32), bias=np.full(64, 1e-9, "f"))
    source = net.returns(y=net.dense(net.op("LOG", bands), 64, 32, name="head")).save(tmp_path)
    result = Quantized(source, tmp_path, "--quantize", "dynamic")
    assert result.precisions["head"] == "dynamic"
    assert result.least_sqnr({"x": normal(1, 8, 64) * np.float32(np.logspace(0, -3, 64))}) > 30


@pytest.mark.parametrize("flags", [["dynamic"], ["int8"], ["int8", "--integer-only"]])
def test_raw_features_are_normalised_before_they_are_rounded(tmp_path, flags):
    net, sizes = Net(), np.float32(np.logspace(0, 2.5, 16))
    x = net.mul(net.add(net.input("x", [1, 16]), -sizes), 1 / sizes)
    source = net.returns(y=net.dense(net.dense(x, 16, 64, activation=RELU), 64, 4)).save(tmp_path)
    samples = {"x": (normal(1, 100, 16) + 1) * sizes}
    result = quantize(source, tmp_path, samples, *flags[1:], mode=flags[0])
    assert result.least_sqnr(samples) > 25
    assert "the small ones are lost" in refusal(source, tmp_path, samples, "--io-type", "int8")


def test_a_window_is_no_normalisation(tmp_path):
    net = Net()
    x = net.mul(net.input("x", [1, 64]), np.float32(np.hanning(64)))
    source = net.returns(y=net.dense(x, 64, 8)).save(tmp_path)
    result = quantize(source, tmp_path, {"x": normal(1, 40, 64)}, "--io-type", "int8")
    assert not result.float_ops


def test_an_epsilon_survives_samples_that_are_all_silent(tmp_path):
    source = from_onnx(
        tmp_path, "g (float[1,8] x) => (float[1,8] y) { y = LpNormalization<p = 1>(x) }"
    )
    result = quantize(source, tmp_path, {"x": np.zeros((10, 8), np.float32)}, "--no-repair")
    x = normal(1, 1, 8)
    np.testing.assert_allclose(run_all(result.path, {"x": x})["y"][0], x / np.abs(x).sum(), 1e-5)
