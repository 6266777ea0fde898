"""The open sizes that a file stores, at which LiteRT prepares it before any resize."""

import json

import harness
import numpy as np
import pytest
from quantize.nets import VALID, Net, normal, save


def filtered(net, size=5):
    x = net.conv(net.input("x", [-1, -1, -1, 3]), 3, 4, size, padding=VALID)
    return net.conv(net.pool("MAX_POOL_2D", x, 2), 4, 4, padding=VALID)


def flattened(net):
    x = net.conv(net.input("x", [1, -1, -1, 1]), 1, 2, padding=VALID)
    return net.dense(net.op("RESHAPE", x, [1, 26 * 26 * 2]), 26 * 26 * 2, 3)


def framed(net):
    x = net.op("RESHAPE", net.input("x", [-1, -1]), [1, 1, -1, 1])
    return net.conv(x, 1, 2, weights=net.weights(2, 1, 400, 1), padding=VALID)


def blocks(net):
    x = net.input("x", [-1, -1, -1, 3])
    return net.op("SPACE_TO_DEPTH", x, table="SpaceToDepth", blockSize=6)


def open_channels(net):
    return net.conv(net.input("x", [-1, -1, -1, -1]), 4, 5, size=5, padding=VALID)


def padded(net):
    return net.conv(net.input("x", [-1, -1, -1, 3]), 3, 4)


@pytest.mark.parametrize(
    ("build", "sizes"),
    [
        (filtered, [1, 10, 10, 3]),
        (flattened, [1, 28, 28, 1]),
        (framed, [1, 400]),
        (blocks, [1, 6, 6, 3]),
        (open_channels, [1, 5, 5, 4]),
        (padded, [1, 1, 1, 3]),
    ],
)
def test_the_smallest_sizes_that_work_are_stored(tmp_path, build, sizes):
    net = Net()
    source, result = net.returns(y=build(net)).save(tmp_path), tmp_path / "out.tflite"
    done = harness.graphkiln("convert", source, "-o", result, "--json")
    assert json.loads(done.stdout)["check"]["done"]
    for kernels in "xnnpack", "builtin":
        interpreter = harness.load(result, kernels)
        (stated,) = interpreter.get_output_details()
        interpreter.allocate_tensors()
        (port,) = interpreter.get_input_details()
        assert list(port["shape"]) == sizes and -1 in port["shape_signature"]
        interpreter.invoke()
        assert interpreter.get_tensor(stated["index"]).shape == tuple(stated["shape"])
    assert json.loads(harness.graphkiln("run", result, "--json").stdout)["samples"] == 1


def test_a_quantised_file_stores_them_too_and_still_takes_others(tmp_path):
    net = Net()
    source, x = net.returns(y=filtered(net)).save(tmp_path), normal(0, 16, 20, 24, 3)
    flags = "--quantize", "int8", "--calibration", save(tmp_path / "x.npz", x=x)
    result = harness.convert(source, tmp_path / "out.tflite", *flags)
    harness.load(result).allocate_tensors()
    assert np.shape(harness.run(result, {"x": x[:2]})["y"]) == (2, 6, 8, 4)
