"""Convolutions, pooling and resizing, in the forms that the backend tests leave out."""

import itertools

import numpy as np
import onnx_graphs
import pytest
from onnx_graphs import Graph, both_shapes, combinations

SIZES = {1: (9,), 2: (7, 8), 3: (5, 4, 6)}
AUTO_PADS = ["VALID", "SAME_UPPER", "SAME_LOWER"]


def random_window(g, rank, dilates=True):
    """ONNX Runtime takes no dilation with `auto_pad`, and no pooling padded by a whole window."""
    kernel = g.random.integers(1, 4, rank)
    window = {"kernel_shape": kernel.tolist(), "strides": g.random.integers(1, 4, rank).tolist()}
    if g.random.random() < 0.3:
        return {**window, "auto_pad": str(g.random.choice(AUTO_PADS))}
    if dilates and rank < 3:
        window["dilations"] = g.random.integers(1, 3, rank).tolist()
    return {**window, "pads": g.random.integers(np.tile(kernel, 2)).tolist()}


@both_shapes
@pytest.mark.parametrize("rank", SIZES)
def test_convolutions(rank, dynamic, tmp_path):
    g = Graph(dynamic=dynamic)
    x = g.input(2, 4, *SIZES[rank], fixed=[1])
    for index in range(24):
        window, groups = random_window(g, rank), [1, 2, 4][index % 3]
        weights = g.normal(8, 4 // groups, *window["kernel_shape"])
        g.op("Conv", x, weights, g.normal(8) if index % 2 else None, group=groups, **window)
    g.check(tmp_path)


@both_shapes
@pytest.mark.parametrize("rank", SIZES)
def test_transposed_convolutions(rank, dynamic, tmp_path):
    g = Graph(dynamic=dynamic)
    x = g.input(2, 4, *SIZES[rank], fixed=[1])
    for index in range(24):
        window, groups = random_window(g, rank), [1, 1, 2, 4][index % 4]
        if "pads" in window:
            window["output_padding"] = g.random.integers(window["strides"]).tolist()
        weights = g.normal(4, 3, *window["kernel_shape"])
        bias = g.normal(3 * groups) if index % 3 else None
        g.op("ConvTranspose", x, weights, bias, group=groups, **window)
    g.check(tmp_path)


def test_transposed_convolutions_to_a_given_shape(tmp_path):
    g = Graph()
    x = g.input(1, 2, 4, 5)
    for options in combinations(
        output_shape=[[9, 11], [8, 10], [7, 8], [10, 12]], auto_pad=["NOTSET", *AUTO_PADS[1:]]
    ):
        g.op("ConvTranspose", x, g.normal(2, 3, 3, 3), strides=[2, 2], **options)
    g.check(tmp_path)


@both_shapes
@pytest.mark.parametrize("rank", SIZES)
def test_pooling(rank, dynamic, tmp_path):
    g = Graph(dynamic=dynamic)
    x = g.input(2, 3, *SIZES[rank])
    for index in range(24):
        window = random_window(g, rank)
        if "pads" in window:
            window["ceil_mode"] = index % 2
        elif window["auto_pad"] != "VALID":
            # ONNX Runtime would pad by a negative amount.
            window["strides"] = np.minimum(window["strides"], window["kernel_shape"]).tolist()
        g.op("MaxPool", x, **window)
        g.op("AveragePool", x, count_include_pad=0, **window)
        g.op("AveragePool", x, count_include_pad=1, **window)
        if index % 6 == 0:
            g.op("MaxPool", x, outputs=2, storage_order=index % 4 // 2, **window)
            g.op("LpPool", x, p=2 + index % 4 // 2, **window)
    g.check(tmp_path)


COORDINATES = [
    "half_pixel",
    "half_pixel_symmetric",
    "pytorch_half_pixel",
    "align_corners",
    "asymmetric",
]
METHODS = [
    *combinations(
        mode=["nearest"], nearest_mode=["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"]
    ),
    {"mode": "linear"},
    {"mode": "cubic"},
    {"mode": "cubic", "cubic_coeff_a": -0.5, "exclude_outside": 1},
]


@both_shapes
@pytest.mark.parametrize("coordinates", COORDINATES)
def test_resizing(coordinates, dynamic, tmp_path):
    g = Graph(dynamic=dynamic)
    x = g.input(1, 2, 6, 10)
    for method in METHODS:
        options = {**method, "coordinate_transformation_mode": coordinates}
        for scales in [(2, 3), (0.5, 0.5), (1.7, 0.65), (1, 2.5)]:
            g.op("Resize", x, None, [1.0, 1.0, *scales], **options)
        for sizes in [(12, 20), (9, 4), (1, 13), (14, 22)]:
            g.op("Resize", x, None, None, [1, 2, *sizes], **options)
    g.check(tmp_path)


def test_resizing_at_common_sizes(tmp_path):
    """Nearest positions that are whole in exact arithmetic may round either way in float32."""
    g = Graph()
    for length, size in itertools.product((7, 14, 26, 60, 65), (19, 46, 94, 224, 513)):
        x = g.input(1, 1, 1, length)
        for coordinates, rounding in [
            ("asymmetric", "floor"),
            ("half_pixel", "round_prefer_ceil"),
            ("align_corners", "round_prefer_ceil"),
        ]:
            options = {"coordinate_transformation_mode": coordinates, "nearest_mode": rounding}
            g.op("Resize", x, None, None, [1, 1, 1, size], **options)
    g.check(tmp_path)


def test_resizing_other_ranks_and_options(tmp_path):
    g = Graph()
    line, image, volume = g.input(2, 3, 7), g.input(1, 2, 8, 12), g.input(1, 2, 3, 4, 5)
    for mode in ("nearest", "linear"):
        g.op("Resize", line, None, [1.0, 1.0, 2.0], mode=mode)
        g.op("Resize", volume, None, [1.0, 1.0, 2.0, 1.5, 2.0], mode=mode)
        g.op("Resize", g.input(1, 4, 6, 3), None, [1.0, 2.0, 2.0, 1.0], mode=mode)
        for policy in ("not_larger", "not_smaller"):
            options = {"axes": [2, 3], "keep_aspect_ratio_policy": policy}
            g.op("Resize", image, None, None, [5, 5], mode=mode, **options)
        region = [0, 0, -0.2, 0.3, 1, 1, 0.9, 1.2]
        options = {
            "coordinate_transformation_mode": "tf_crop_and_resize",
            "extrapolation_value": 7.0,
        }
        g.op("Resize", image, region, None, [1, 2, 5, 6], mode=mode, **options)
    for mode in ("linear", "cubic"):
        g.op("Resize", image, None, None, [1, 2, 3, 7], mode=mode, antialias=1)
        g.op("Resize", image, None, None, [1, 2, 11, 5], mode=mode, antialias=1)
    pixels = g.feed(g.random.integers(256, size=(1, 2, 4, 4), dtype=np.uint8))
    g.op("Resize", pixels, None, [1.0, 1.0, 2.0, 2.0])
    g.check(tmp_path)


@both_shapes
def test_grid_sampling(dynamic, tmp_path):
    g = Graph(20, dynamic)
    x, grid = g.input(2, 3, 5, 6), g.input(2, 4, 7, 2, fixed=[3])
    for options in combinations(
        mode=["linear", "nearest", "cubic"],
        padding_mode=["zeros", "border", "reflection"],
        align_corners=[0, 1],
    ):
        g.op("GridSample", x, grid, **options)
    g.check(tmp_path)


@both_shapes
def test_regions(dynamic, tmp_path):
    g = Graph(16, dynamic)
    x = g.input(2, 3, 9, 11)
    corners = np.float32([[1, 2, 15, 13], [-3, 4.5, 7, 30], [6, 6, 6.5, 7], [40, 40, 50, 50]])
    owners = np.int64([1, 0, 1, 0])
    boxes, images = g.feed(corners, fixed=[1]), g.feed(owners)
    for options in combinations(
        mode=["avg", "max"],
        sampling_ratio=[0, 2],
        coordinate_transformation_mode=["half_pixel", "output_half_pixel"],
    ):
        sizes = {"output_height": 2, "output_width": 3}
        g.op("RoiAlign", x, boxes, images, spatial_scale=0.5, **sizes, **options)
    regions = g.feed(np.float32(np.column_stack([owners, corners])), fixed=[1])
    for scale in (0.5, 1.0):
        g.op("MaxRoiPool", x, regions, pooled_shape=[2, 3], spatial_scale=scale)
    g.check(tmp_path)


@both_shapes
def test_suppression(dynamic, tmp_path):
    g = Graph(dynamic=dynamic)
    boxes = g.feed(np.abs(g.normal(2, 30, 4)), fixed=[2])
    scores = g.input(2, 3, 30)
    for centred in (0, 1):
        for limits in [([4], [0.3], [0.5]), ([2**62], [0.1]), ([5], [0.5], [9.0]), ([3],)]:
            g.op("NonMaxSuppression", boxes, scores, *limits, center_point_box=centred)
    g.check(tmp_path)


def test_a_square_tensor_keeps_its_layout(tmp_path):
    g = Graph()
    x = g.op("Conv", g.input(4, 4, 4, 4), g.normal(4, 4, 3, 3), pads=[1] * 4)
    branches = [
        *(g.op("Softmax", x, axis=axis) for axis in range(4)),
        *(g.op("Mul", x, g.normal(*[4] + [1] * axis)) for axis in range(4)),
        *(g.op("Gather", x, [3, 1, 0, 2], axis=axis) for axis in range(4)),
        *(g.op("Sub", x, g.op("ReduceMax", x, [axis], keepdims=0)) for axis in range(4)),
        g.op("Transpose", x, perm=[0, 2, 3, 1]),
        g.op("Transpose", x, perm=[0, 3, 1, 2]),
        g.op("MatMul", x, g.normal(4, 4)),
        g.op("PRelu", x, g.normal(4, 1, 1)),
        g.op("PRelu", x, g.normal(4)),
        g.op("Pad", x, [0, 1, 0, -1, 0, -1, 0, 1]),
        g.op("Reshape", g.op("Flatten", x), [4, 4, 4, 4]),
        g.op("LayerNormalization", x, g.normal(4, 4), axis=2),
        g.op("InstanceNormalization", x, g.normal(4), g.normal(4)),
        g.op("Concat", *reversed(g.op("Split", x, outputs=2, axis=2, num_outputs=2)), axis=2),
    ]
    for branch in branches:
        g.op("Conv", branch, g.normal(4, 4, 1, 1))
    g.check(tmp_path, atol=1e-4)


def test_a_dilated_pool_with_auto_pad_is_refused(tmp_path):
    model = onnx_graphs.parse(
        """g (float[1, 1, 5] x) => (float[1, 1, 5] y) {
            y = MaxPool<kernel_shape = [2], dilations = [2], auto_pad = "SAME_UPPER">(x)
        }"""
    )
    assert "disagree" in onnx_graphs.refusal(model, tmp_path)


@both_shapes
def test_a_window_of_padding_alone(tmp_path, dynamic):
    g = Graph(dynamic=dynamic)
    x = g.input(2, 3, 8, 1)
    window = {"kernel_shape": [2, 2], "dilations": [2, 2], "pads": [1] * 4, "strides": [1, 2]}
    for kind in ("AveragePool", "MaxPool", "LpPool"):
        g.op(kind, g.op("Relu", x), **window)
    g.check(tmp_path)


def test_a_network_gives_a_slice_that_keeps_nothing(tmp_path):
    model = onnx_graphs.parse("""g (float[n,4,4,4] x, int32[m] ids)
        => (float[n,16,2,2] y, int32[k] some) {
        y = SpaceToDepth<blocksize = 2>(x)
        size = Shape(ids)
        two = Constant<value_ints = [2]>()
        first = Constant<value_ints = [0]>()
        last = Constant<value_ints = [-1]>()
        end = Sub(size, two)
        some = Slice(ids, last, end, first, two)
    }""")
    x = np.ones((1, 4, 4, 4), np.float32)
    onnx_graphs.check(model, tmp_path, {"x": x, "ids": np.int32([4, 5, 6])})
