"""Types and ops that Micro has no kernels for, in those that it has."""

import numpy as np
import onnx
import onnxruntime
import pytest
from flatbuffers import flexbuffers
from harness import assert_close, op_counts, read_model, refusal, run
from optimize.nets import Value
from runtime.arenas import run_in_reported_arena
from runtime.models import OpCollection, Sample, convert_with_report
from runtimes import Micro
from tflite_builder import Model, options, tensor_type

MICRO = "--target", "micro"


def typed_input(net, values, **quantization):
    name = f"x{len(net.inputs)}"
    net.inputs[name] = values
    index = net.graph.input(name, values.shape, values.dtype.name, **quantization)
    return Value(net, index, values.shape, values.dtype.name, quantization)


def on_micro(sample, *flags):
    """Returns the outputs, and the warnings as one text."""
    result, report = convert_with_report(sample.path, *MICRO, "--retype-inputs", *flags)
    ports = report["signatures"][0]["inputs"]
    inputs = {port["name"]: sample.inputs[port["name"]].astype(port["dtype"]) for port in ports}
    return run_in_reported_arena(result, report, inputs), "\n".join(report["warnings"])


@pytest.mark.parametrize(("given", "taken"), [("int64", "int32"), ("float16", "float32")])
def test_an_input_changes_its_type_only_when_asked(given, taken, tmp_path):
    model = Model()
    graph = model.graph("serving_default")
    graph.output("y", graph.op("CAST", [graph.input("x", [3], given)], graph.tensor([3])))
    error = refusal(model.save(tmp_path / "model.tflite"), tmp_path / "result.tflite", *MICRO)
    assert f"--retype-inputs makes it {taken}" in error


def test_uint8_ops_run_in_int8(tmp_path):
    names = "ADD MUL SUB AVERAGE_POOL_2D MAX_POOL_2D CONCATENATION FULLY_CONNECTED LOGISTIC MAXIMUM"
    names += " MEAN PAD RELU6 RESHAPE SLICE SOFTMAX TANH TRANSPOSE LESS ARG_MAX"
    ops = OpCollection(tmp_path, names.split(), "quint8")
    outputs, _ = on_micro(ops, "--no-optimize")
    assert sum(value.dtype == np.uint8 for value in outputs.values()) > 40
    ops.assert_matches(outputs)


@pytest.mark.parametrize("name", ["CONV_2D", "DEPTHWISE_CONV_2D"])
@pytest.mark.parametrize(("zero_point", "highest"), [(128, 255), (100, 227), (100, 255)])
def test_uint8_weights_lose_their_zero_point(name, zero_point, highest, tmp_path):
    def build(net):
        pixels = net.rng.integers(0, 256, (1, 6, 6, 4), np.uint8)
        x = typed_input(net, pixels, scale=0.01, zero_point=120)
        stored = net.rng.integers(0, highest + 1, (4 if name == "CONV_2D" else 1, 3, 3, 4))
        stored.flat[0] = highest
        weights = net.constant(stored, "uint8", scale=0.01, zero_point=zero_point)
        bias = net.constant([9000, -9000, 0, 500], "int32", scale=1e-4)
        table = options("Conv2D" if name == "CONV_2D" else "DepthwiseConv2D", strideH=1, strideW=1)
        y = net.value(x.shape, "uint8", scale=0.06, zero_point=130)
        return net.op(name, [x, weights, bias], y, table)

    sample = Sample(tmp_path, build)
    outputs, warnings = on_micro(sample)
    is_rounded = highest - zero_point > 127
    assert ("rounded again" in warnings) == is_rounded
    error = np.abs(np.int32(outputs["y0"]) - sample.outputs["y0"])
    assert error.max() <= 1
    assert error.mean() <= (0.3 if is_rounded else 0.02)


def test_raw_pixels_stay_uint8(tmp_path):
    def build(net):
        x = typed_input(net, net.rng.integers(0, 256, (1, 3, 6, 6), np.uint8))
        return (x.transpose(0, 2, 3, 1).cast("float32") / 255).conv()

    sample = Sample(tmp_path, build)
    outputs, warnings = on_micro(sample)
    assert_close(outputs["y0"], sample.outputs["y0"])
    assert not warnings


def test_float16_is_widened(tmp_path):
    def build(net):
        x = typed_input(net, net.rng.standard_normal((2, 8)).astype(np.float16))
        return x.transpose(1, 0).cast("float32").dense().cast("float16")

    sample = Sample(tmp_path, build)
    outputs, warnings = on_micro(sample)
    assert "'x0', 'y0' are float32 in the file" in warnings
    assert_close(outputs["y0"], np.float32(sample.outputs["y0"]), 1e-3)


def arg_max(x):
    table = options("ArgMax", outputType=tensor_type("int64"))
    return x.net.op("ARG_MAX", [x, np.int32(1)], x.net.value(x.shape[:1], "int64"), table)


def look_up(table, indices):
    shape = *indices.shape, *table.shape[1:]
    return table.op("GATHER", indices, shape=shape, table=options("Gather"))


def test_int64_is_narrowed(tmp_path):
    def build(net):
        ids = typed_input(net, np.int64([3, 0, 9]))
        best = arg_max(look_up(net.random(10, 4), ids))
        labels = net.constant([5, -(2**31) + 1, 2**31 - 1, 2**24 + 1], "int64")
        return [best + 1, look_up(labels, best), look_up(net.constant(range(10), "int64"), ids)]

    sample = Sample(tmp_path, build)
    outputs, warnings = on_micro(sample)
    assert "'x0', 'y0', 'y1', 'y2' are int32 in the file" in warnings
    assert "must stay within" not in warnings
    for name, value in outputs.items():
        assert value.tolist() == sample.outputs[name].tolist()


def test_int64_arithmetic_that_could_overflow_is_named(tmp_path):
    sample = Sample(tmp_path, lambda net: typed_input(net, np.int64([3, -8])) * 1000)
    outputs, warnings = on_micro(sample)
    assert "the result of MUL" in warnings
    assert outputs["y0"].tolist() == [3000, -8000]


@pytest.mark.parametrize("compute", [lambda x: x + 2**40, lambda x: x * 1000003, lambda x: x * x])
def test_numbers_that_need_int64_are_refused(compute, tmp_path):
    sample = Sample(tmp_path, lambda net: compute(typed_input(net, np.int64([3, -8]))))
    assert "no kernel for int64" in refusal(sample.path, tmp_path / "no.tflite", *MICRO)


def test_int64_that_micro_takes_stays(tmp_path):
    sample = Sample(tmp_path, lambda net: typed_input(net, np.int64([2**40, 1])).compare("LESS", 2))
    assert on_micro(sample)[0]["y0"].tolist() == [False, True]


def test_integers_move_as_floats(tmp_path):
    def build(net):
        x = typed_input(net, net.rng.integers(-(2**31), 2**31, (3, 4), np.int32))
        net.inputs["x0"][0, :2] = -(2**31), 2**31 - 1
        flags = x.compare("LESS", 0)
        return [x.transpose(1, 0), flags.transpose(1, 0), flags.cast("int32").reduce("SUM", [1])]

    sample = Sample(tmp_path, build)
    for name, value in on_micro(sample)[0].items():
        assert value.tolist() == sample.outputs[name].tolist()


def test_a_sum_that_floats_could_round_is_refused(tmp_path):
    sample = Sample(tmp_path, lambda net: typed_input(net, np.int32([1, 2])).reduce("SUM", [0]))
    assert "no kernel for int32" in refusal(sample.path, tmp_path / "no.tflite", *MICRO)


def spectrum(net, height, samples, length):
    x = net.input(5, height, samples)
    result = net.value([5, height, length // 2 + 1], "complex64")
    return net.op("RFFT2D", [x, [height, length]], result)


@pytest.mark.parametrize("sizes", [(1, 40, 32), (1, 400, 512), (1, 1024, 1024), (4, 128, 128)])
def test_spectra_are_products(sizes, tmp_path):
    def build(net):
        z = spectrum(net, *sizes).transpose(1, 0, 2)
        parts = ("COMPLEX_ABS", z), ("REAL", z), ("IMAG", z)
        return [net.op(name, [value], net.value(z.shape)) for name, value in parts]

    sample = Sample(tmp_path, build)
    for name, value in on_micro(sample)[0].items():
        assert_close(value, sample.outputs[name], atol=2e-4)
    assert (tmp_path / "result.tflite").stat().st_size < 32_000


def test_a_complex_output_is_refused(tmp_path):
    sample = Sample(tmp_path, lambda net: spectrum(net, 1, 32, 32))
    assert "'RFFT2D'" in refusal(sample.path, tmp_path / "no.tflite", *MICRO)


def circular_buffer(folder, is_variable, depth=4):
    model, grid = Model(), {"dtype": "int8", "scale": 1}
    graph = model.graph("serving_default")
    rows = graph.tensor([1, 3, 1, 4], state=is_variable, **grid)
    x = graph.input("x", [1, 1, 1, depth], **grid)
    graph.op("CIRCULAR_BUFFER", [x], rows, bytes(flexbuffers.Dumps({"cycles_max": 1})))
    reals = graph.op("DEQUANTIZE", [rows], graph.tensor([1, 3, 1, 4]))
    graph.output("y", graph.op("NEG", [reals], graph.tensor([1, 3, 1, 4])))
    return model.save(folder / "source.tflite")


@pytest.mark.parametrize("is_variable", [True, False])
def test_a_circular_buffer_keeps_its_rows(is_variable, tmp_path):
    source = circular_buffer(tmp_path, is_variable)
    result, report = convert_with_report(source, *MICRO, "--emit-c", tmp_path)
    assert "AddCircularBuffer" in (tmp_path / "model_ops.h").read_text()
    assert sum(tensor.isVariable for tensor in read_model(result).subgraphs[0].tensors) == 1
    run_in_reported_arena(result, report, {"x": np.zeros((1, 1, 1, 4), np.int8)})
    micro = Micro(result)
    seen = [micro.run([np.full((1, 1, 1, 4), i, np.int8)])[0][0, :, 0, 0] for i in range(1, 5)]
    assert np.negative(seen).tolist() == [[0, 0, 1], [0, 1, 2], [1, 2, 3], [2, 3, 4]]


def test_a_row_of_another_size_is_refused(tmp_path):
    source = circular_buffer(tmp_path, True, depth=2)
    assert "adds one row of int8" in refusal(source, tmp_path / "no.tflite", *MICRO)


@pytest.mark.parametrize("mode", [None, "fp16", "dynamic", "int8"])
def test_groups_are_separated_for_old_runtimes(mode, tmp_path):
    def build(net):
        return net.input(1, 6, 6, 48).conv(24, weights=net.random(24, 3, 3, 16))

    sample = Sample(tmp_path, build)
    np.savez(tmp_path / "x.npz", **sample.inputs)
    flags = ["--quantize", mode] if mode else []
    flags += ["--calibration", tmp_path / "x.npz"] * (mode == "int8")
    grouped, _ = convert_with_report(sample.path, *flags)
    assert op_counts(grouped)["CONV_2D"] == 1
    grouped = grouped.rename(tmp_path / "grouped.tflite")
    for source, own in (sample.path, flags), (grouped, []):
        result, report = convert_with_report(source, "--runtime", "2.5", *own)
        assert op_counts(result)["CONV_2D"] == 3
        assert [int(part) for part in report["min_runtime_version"].split(".")] <= [2, 5, 0]
        actual = run(result, sample.inputs)["y0"]
        assert_close(actual, sample.outputs["y0"], atol=0.15 if mode else 1e-5)


def test_trained_uint8_weights_with_a_zero_point(tmp_path):
    """As ONNX Runtime's quantiser makes them with `weight_type=QUInt8`."""
    rng = np.random.default_rng(0)
    model = onnx.parser.parse_model("""
        <ir_version: 8, opset_import: ["" : 17]>
        g (float[1, 3, 6, 6] x) => (float[1, 4, 4, 4] y)
        <float s = {0.02}, uint8 z = {120}, float t = {0.004}, uint8 u = {100}> {
            q = QuantizeLinear(x, s, z)
            a = DequantizeLinear(q, s, z)
            w = DequantizeLinear(stored, t, u)
            c = Conv(a, w)
            r = QuantizeLinear(c, s, z)
            y = DequantizeLinear(r, s, z)
        }""")
    stored = rng.integers(0, 256, (4, 3, 3, 3), np.uint8)
    model.graph.initializer.append(onnx.numpy_helper.from_array(stored, "stored"))
    onnx.save(model, source := tmp_path / "model.onnx")
    inputs = {"x": rng.uniform(-1, 1, (1, 3, 6, 6)).astype(np.float32)}
    (expected,) = onnxruntime.InferenceSession(source).run(None, inputs)
    result, report = convert_with_report(source, *MICRO)
    assert_close(run_in_reported_arena(result, report, inputs)["y"], expected, atol=0.021)


def test_a_variable_has_the_shape_of_what_it_is_given(tmp_path):
    model = Model()
    graph = model.graph("serving_default")
    handle = graph.op(
        "VAR_HANDLE", [], graph.tensor([], "resource"), options("VarHandle", sharedName="v")
    )
    graph.op("ASSIGN_VARIABLE", [handle, graph.input("x", [2, 3])], [])
    graph.output("y", graph.op("READ_VARIABLE", [handle], graph.tensor(None)))
    result, report = convert_with_report(model.save(tmp_path / "a.tflite"), *MICRO)
    x = np.arange(6, dtype=np.float32).reshape(2, 3)
    assert_close(run_in_reported_arena(result, report, {"x": x})["y"], x)


@pytest.mark.parametrize("index", [0, 2, -1])
def test_a_row_is_picked_at_a_computed_place(index, tmp_path):
    def build(net):
        begin = typed_input(net, np.int32([5, index]))
        table = options("StridedSlice", beginMask=1, endMask=1, shrinkAxisMask=2)
        x = net.input(2, 4, 3)
        return x.op("STRIDED_SLICE", begin, begin + 1, [1, 1], shape=[2, 3], table=table)

    sample = Sample(tmp_path, build)
    assert_close(on_micro(sample)[0]["y0"], sample.inputs["x1"][:, index])
