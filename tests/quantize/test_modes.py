"""What each mode stores, and that LiteRT computes with it what the report says."""

import harness
import numpy as np
import pytest
from quantize.nets import RUNTIMES, Net, Quantized, classifier, normal, quantize, run_all, save

CALIBRATION, UNSEEN = {"x": normal(1, 60, 8, 8, 3)}, {"x": normal(2, 30, 8, 8, 3)}
IDS = {"ids": np.random.default_rng(0).integers(0, 100, (12, 5), dtype=np.int32)}


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return classifier().save(tmp_path_factory.mktemp("classifier"))


@pytest.mark.parametrize(
    ("flags", "dense_types", "least_sqnr", "largest_share"),
    [
        ("fp16", "float32 float32 float32 float32", 60, 0.55),
        ("dynamic", "float32 int8 float32 float32", 35, 0.38),
        ("int4", "float32 int4 float32 float32", 17, 0.28),
        ("int4 --block-size 0", "float32 int4 float32 float32", 16, 0.27),
        ("int8", "int8 int8 int32 int8", 28, 0.36),
        ("int8 --effort high", "int8 int8 int32 int8", 28, 0.36),
        ("int16", "int16 int8 int64 int16", 39, 0.37),
    ],
)
def test_mode(source, tmp_path, flags, dense_types, least_sqnr, largest_share):
    mode, *rest = flags.split()
    result = quantize(source, tmp_path, CALIBRATION, "--evaluation", UNSEEN, *rest, mode=mode)
    assert result.types("FULLY_CONNECTED")[0] == dense_types.split()
    assert len(result.content) < largest_share * source.stat().st_size
    assert result.float_ops == []
    for kernels in RUNTIMES:
        measured = result.sqnrs(UNSEEN, kernels=kernels)["y"]
        assert measured > least_sqnr
        assert result.report["outputs"][0]["sqnr_db"] == pytest.approx(measured, abs=1)


@pytest.mark.parametrize(("mode", "least_sqnr"), [("fp16", 60), ("dynamic", 35), ("int4", 16)])
def test_weights_alone_need_no_samples(source, tmp_path, mode, least_sqnr):
    assert Quantized(source, tmp_path, "--quantize", mode).least_sqnr(UNSEEN) > least_sqnr


@pytest.mark.parametrize("mode", ["int8", "int16"])
def test_layers_follow_the_specification(source, tmp_path, mode):
    result = quantize(source, tmp_path, CALIBRATION, mode=mode)
    buffers = harness.read_model(result.path).buffers
    for kind, axis in (("CONV_2D", 0), ("DEPTHWISE_CONV_2D", 3), ("FULLY_CONNECTED", 0)):
        for x, weights, bias, y in result.operands(kind):
            grid = weights.quantization
            assert (grid.quantizedDimension, len(grid.scale)) == (axis, weights.shape[axis])
            assert not grid.zeroPoint.any() and not bias.quantization.zeroPoint.any()
            assert buffers[weights.buffer].data.view(np.int8).min() >= -127
            product = grid.scale * x.quantization.scale
            np.testing.assert_allclose(bias.quantization.scale, product, rtol=1e-6)
            assert mode == "int8" or y.quantization.zeroPoint == [0]
    ((x, y),) = result.operands("MAX_POOL_2D")
    assert x.quantization.scale == y.quantization.scale


@pytest.mark.parametrize(
    ("flags", "input_type", "output_type"),
    [
        ("int8 --io-type int8", "int8", "int8"),
        ("int8 --io-type uint8", "uint8", "uint8"),
        ("int8 --io-type int16", "int16", "int16"),
        ("int16 --io-type int16", "int16", "int16"),
        ("int16 --io-type uint8", "uint8", "uint8"),
        ("int8 --input-type uint8", "uint8", "float32"),
        ("int8 --io-type int8 --input-type float32", "float32", "int8"),
    ],
)
def test_port_types(source, tmp_path, flags, input_type, output_type):
    mode, *rest = flags.split()
    result = quantize(source, tmp_path, CALIBRATION, *rest, mode=mode)
    interpreter = harness.load(result.path)
    assert interpreter.get_input_details()[0]["dtype"] == np.dtype(input_type)
    assert interpreter.get_output_details()[0]["dtype"] == np.dtype(output_type)
    assert result.least_sqnr(UNSEEN) > 28


def test_ports_of_an_integer_file_can_be_retyped(source, tmp_path):
    path = quantize(source, tmp_path, CALIBRATION).path
    expected = run_all(path, UNSEEN)["y"]
    for dtype in ("int8", "uint8", "float32"):
        path = Quantized(path, tmp_path, "--io-type", dtype).path
        assert harness.load(path).get_input_details()[0]["dtype"] == np.dtype(dtype)
        np.testing.assert_allclose(run_all(path, UNSEEN)["y"], expected, rtol=1e-6)
    assert "'x' cannot be int16" in harness.refusal(path, tmp_path / "no", "--io-type", "int16")
    assert "has no range" in harness.refusal(source, tmp_path / "no", "--io-type", "int8")


@pytest.mark.parametrize("flags", ["int8 --effort high", "int4", "int8 --min-sqnr 36"])
def test_threads_do_not_change_the_file(source, tmp_path, flags):
    mode, *rest = flags.split()
    one, three = (
        quantize(source, tmp_path, CALIBRATION, *rest, "--threads", n, mode=mode) for n in (1, 3)
    )
    assert one.content == three.content


def embedder():
    net = Net()
    ids = net.input("ids", [1, 5], "int32")
    return net.returns(y=net.op("GATHER", net.weights(100, 64), ids, table="Gather"))


@pytest.mark.parametrize(
    ("flags", "stored", "least_sqnr"),
    [("dynamic", "int8", 42), ("int4", "int4", 20), ("int4 --block-size 0", "int4", 18)],
)
def test_embeddings(tmp_path, flags, stored, least_sqnr):
    source = embedder().save(tmp_path)
    result = Quantized(source, tmp_path, "--no-repair", "--quantize", *flags.split())
    assert result.types("EMBEDDING_LOOKUP") == [["int32", stored, "float32"]]
    assert result.least_sqnr(IDS) > least_sqnr


@pytest.mark.parametrize("mode", ["int8", "int16"])
def test_embeddings_take_a_byte_each_beside_integer_activations(tmp_path, mode):
    result = quantize(embedder().save(tmp_path), tmp_path, IDS, mode=mode)
    assert len(result.content) < 100 * 64 + 3000
    assert result.least_sqnr(IDS) > 38


@pytest.mark.parametrize(("width", "stored"), [(33, "int8"), (34, "int4"), (96, "int4")])
def test_int4_rows_of_any_length(tmp_path, width, stored):
    net = Net()
    net.returns(y=net.dense(net.input("x", [1, 3, width]), width, 37))
    result = Quantized(net.save(tmp_path), tmp_path, "--quantize", "int4")
    assert result.types("FULLY_CONNECTED")[0][1] == stored
    assert result.least_sqnr({"x": normal(0, 5, 3, width)}) > 18


def test_fp16_keeps_weights_that_it_cannot_hold(tmp_path):
    net = Net()
    x = net.input("x", [1, 32])
    sizes = {"huge": np.float32(1e6), "tiny": np.float32(1e-8)}
    zeros = np.zeros(32, np.float32)
    net.returns(
        **{k: net.dense(x, 32, 32, net.weights(32, 32) * v, bias=zeros) for k, v in sizes.items()}
    )
    result = Quantized(net.save(tmp_path), tmp_path, "--quantize", "fp16")
    assert result.least_sqnr({"x": normal(0, 3, 32)}) > 100


@pytest.mark.parametrize("mode", ["dynamic", "int4", "int8"])
def test_shared_weights_are_stored_once(tmp_path, mode):
    net = Net()
    x, weights = net.input("x", [1, 128]), net.constant(net.weights(128, 128, fan_in=128))
    for _ in range(3):
        x = net.dense(x, 128, 128, weights, activation=1)
    result = quantize(
        net.returns(y=x).save(tmp_path),
        tmp_path,
        {"x": normal(0, 20, 128)},
        "--no-repair",
        mode=mode,
    )
    assert len(result.content) < (1.2 if mode == "int4" else 1.9) * 128 * 128


def test_dead_channels_keep_their_bias(tmp_path):
    net = Net()
    weights = net.weights(4, 8) * np.float32([[1], [0], [1e-12], [1e-30]])
    net.returns(y=net.dense(net.input("x", [1, 8]), 8, 4, weights, bias=np.float32([0, 3, -4, 5])))
    samples = {"x": normal(0, 40, 8)}
    assert quantize(net.save(tmp_path), tmp_path, samples).least_sqnr(samples) > 35


def test_a_dynamic_batch_stays_dynamic(tmp_path):
    net = Net()
    source = net.returns(y=net.dense(net.input("x", [-1, 8]), 8, 4)).save(tmp_path)
    result = quantize(source, tmp_path, {"x": normal(0, 40, 8)})
    batch = {"x": normal(0, 7, 8)}
    expected = harness.run(source, batch)["y"]
    harness.assert_close(harness.run(result.path, batch)["y"], expected, atol=0.1)


@pytest.mark.parametrize("mode", ["fp16", "dynamic", "int8", "int16"])
@pytest.mark.parametrize("release", [(2, 14), (2, 8)])
def test_an_old_runtime_gets_only_what_it_has(source, tmp_path, mode, release):
    flags = "--runtime", "{}.{}".format(*release)
    result = quantize(source, tmp_path, CALIBRATION, *flags, mode=mode)
    assert result.runtime <= (*release, 0)
    assert result.types("FULLY_CONNECTED")[0][1] == ("float32" if mode == "fp16" else "int8")
    assert result.least_sqnr(UNSEEN) > 28


def test_the_gpu_gets_float16_where_there_is_no_hybrid_kernel(tmp_path):
    net = Net()
    source = net.returns(y=net.depthwise(net.input("x", [1, 4, 4, 128]), 128)).save(tmp_path)
    result = Quantized(source, tmp_path, "--quantize", "dynamic", "--target", "gpu")
    assert {types[0] for types in result.types("DEQUANTIZE")} == {"float16"}
    assert result.least_sqnr({"x": normal(0, 2, 4, 4, 128)}) > 60


def test_micro_gets_one_scale_for_a_dense_layer(source, tmp_path):
    result = quantize(source, tmp_path, CALIBRATION, "--target", "micro")
    assert [len(op[1].quantization.scale) for op in result.operands("FULLY_CONNECTED")] == [1, 1]
    assert result.least_sqnr(UNSEEN) > 28


def test_micro_keeps_the_scales_of_uneven_rows(tmp_path):
    net = Net()
    weights = net.weights(4, 8) * np.float32([[20], [1], [1], [1]])
    source = net.returns(y=net.dense(net.input("x", [1, 8]), 8, 4, weights)).save(tmp_path)
    result = quantize(source, tmp_path, {"x": normal(0, 20, 8)}, "--target", "micro")
    assert len(result.operands("FULLY_CONNECTED")[0][1].quantization.scale) == 4


def test_micro_gets_no_hybrid_kernel(tmp_path):
    """The infinite bias keeps the layer from integers."""
    net = Net()
    bias = np.float32([-np.inf] + [0] * 63)
    net.returns(y=net.dense(net.input("x", [1, 64]), 64, 64, bias=bias))
    source, samples = net.save(tmp_path), {"x": normal(0, 10, 64)}
    for target, weights in (("cpu", "int8"), ("micro", "float32")):
        result = quantize(source, tmp_path, samples, "--target", target)
        assert result.types("FULLY_CONNECTED") == [["float32", weights, "float32", "float32"]]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--quantize int8", "needs --calibration"),
        ("--quantize int3", "int4"),
        ("--calibration DATA", "needs --quantize"),
        ("--save-statistics DATA", "needs --calibration"),
        ("--quantize dynamic --io-type int8", "need --quantize int8 or int16"),
        ("--quantize dynamic --integer-only", "needs --quantize int8 or int16"),
        ("--quantize dynamic --min-sqnr 20", "needs --calibration or --evaluation"),
        ("--quantize dynamic --target micro", "cannot run dynamic"),
        ("--quantize dynamic --block-size 32", "needs --quantize int4"),
        ("--quantize int4 --block-size 20", "multiple of 32"),
        ("--quantize int4 --runtime 2.14", "need runtime 2.18"),
        ("--quantize int4 --runtime 2.19 --block-size 32", "need runtime 2.20"),
        ("--quantize int8 --calibration DATA --max-drop 1", "needs --evaluation"),
        ("--quantize int8 --calibration DATA --disable-method magic", "'magic'"),
        ("--quantize int8 --calibration DATA --layer-precision stem", "PATTERN="),
        ("--quantize int8 --calibration DATA --layer-precision stam=int16", "no layer matches"),
        ("--quantize int8 --calibration DATA --image-mean 1,x", "numbers"),
    ],
)
def test_wrong_calls(source, tmp_path, flags, message):
    data = save(tmp_path / "data.npz", **UNSEEN)
    arguments = [data if word == "DATA" else word for word in flags.split()]
    done = harness.graphkiln("convert", source, "-o", tmp_path / "no", *arguments, expect=2)
    assert message in done.stderr
