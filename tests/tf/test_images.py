"""Resizing, cropping, colours and non-maximum suppression."""

import harness
import numpy as np
import pytest
import tensorflow as tf
from graphs import (
    check,
    covering,
    fixed,
    floats,
    ints,
    raw,
    written_ops,
)


@pytest.mark.parametrize("op", [raw.ResizeNearestNeighbor, raw.ResizeBilinear, raw.ResizeBicubic])
def test_resize(op):
    def variants(x, fed):
        return [
            op(images=x, size=size, align_corners=corners, half_pixel_centers=centres)
            for size in ([11, 3], [1, 14], [5, 7], fed)
            for corners, centres in [(False, False), (True, False), (False, True)]
        ]

    check(variants, floats(2, 5, 7, 3), fixed([4, 9]))


def test_resize_of_integers():
    def variants(x):
        return [tf.image.resize(x, [7, 3], method) for method in ("nearest", "bilinear")]

    check(variants, ints(1, 4, 5, 2, low=0, high=255, dtype=np.uint8))


def test_area_and_filtered_resize():
    def variants(x):
        kernels = [
            "lanczos1",
            "lanczos3",
            "lanczos5",
            "gaussian",
            "box",
            "triangle",
            "keyscubic",
            "mitchellcubic",
        ]
        moved = {"size": [5, 12], "scale": [0.43, 1.7], "translation": [0.6, -1.1]}
        return [
            [raw.ResizeArea(images=x, size=[4, 11], align_corners=c) for c in (False, True)],
            [raw.ScaleAndTranslate(images=x, kernel_type=kernel, **moved) for kernel in kernels],
            raw.ScaleAndTranslate(images=x, antialias=False, **moved),
            tf.image.resize(x, [3, 4], antialias=True),
        ]

    check(variants, floats(2, 9, 7, 2))


def test_crop_and_resize():
    def variants(x, boxes, which):
        return [
            tf.image.crop_and_resize(x, boxes, which, size, method, extrapolation_value=-7)
            for size in ([3, 4], [1, 2])
            for method in ("bilinear", "nearest")
        ]

    boxes = np.float32([[0, 0, 1, 1], *floats(4, 4, low=-0.2, high=1.2)])
    check(variants, floats(2, 6, 7, 3), fixed(boxes), [1, 0, 1, 1, 0])


def test_colors():
    def variants(x):
        return [
            tf.image.rgb_to_hsv(x),
            tf.image.hsv_to_rgb(x),
            tf.image.adjust_hue(x, -0.3),
            tf.image.adjust_saturation(x, 1.7),
            tf.image.adjust_contrast(x, 0.4),
        ]

    image = floats(2, 4, 5, 3, low=0, high=1)
    image[0, 0] = [[0, 0, 0], [1, 1, 1], [1, 1, 0], [0, 1, 1], [1, 0, 1]]
    check(variants, image)


@pytest.mark.parametrize("count", [0, 30])
def test_suppression(count):
    def variants(boxes, scores, threshold):
        common = {"boxes": boxes, "scores": scores, "max_output_size": 12}
        limited = {**common, "iou_threshold": 0.25, "score_threshold": 0.25}
        return [
            raw.NonMaxSuppression(**common),
            [raw.NonMaxSuppressionV2(**common, iou_threshold=t) for t in (0.0, 1.0, threshold)],
            tf.image.non_max_suppression(boxes, scores, 2**31 - 1),
            raw.NonMaxSuppressionV3(**limited),
            raw.NonMaxSuppressionV4(**limited, pad_to_max_output_size=True),
            raw.NonMaxSuppressionV5(**limited, soft_nms_sigma=0.0, pad_to_max_output_size=True),
            raw.NonMaxSuppressionV5(**limited, soft_nms_sigma=0.4),
        ]

    # Coarse grids make equal scores, and overlaps that equal the threshold.
    boxes = ints(count, 4, low=0, high=5).astype(np.float32)
    scores = ints(count, low=0, high=8).astype(np.float32) / 8
    check(variants, boxes, scores, 0.5, modes=["static", "batch"])


def test_suppression_with_overlaps():
    def suppress(overlaps, scores):
        return tf.image.non_max_suppression_overlaps(overlaps, scores, 5, 0.7, -1.0)

    check(suppress, floats(9, 9, low=0, high=1), floats(9))


@pytest.mark.parametrize("box_sets", [1, 3])
def test_combined_suppression(box_sets):
    def variants(boxes, scores):
        combined = tf.image.combined_non_max_suppression
        return [
            combined(boxes, scores, 4, 7, 0.2, 0.0),
            combined(boxes, scores, 20, 50, 0.3, 1.0, clip_boxes=False),
            combined(boxes, scores, 2, 50, pad_per_class=True),
        ]

    boxes = floats(2, 12, box_sets, 4, low=-0.1, high=1.1)
    check(variants, boxes, floats(2, 12, 3), modes=["static", "batch"])


@pytest.mark.parametrize("method", ["NEAREST", "BILINEAR"])
def test_projective_transforms(method):
    def variants(x, transforms):
        common = {"images": x, "output_shape": [6, 5], "interpolation": method}
        return [
            raw.ImageProjectiveTransformV2(**common, transforms=transforms[:1]),
            [
                raw.ImageProjectiveTransformV3(
                    **common, transforms=transforms, fill_value=-3.0, fill_mode=mode
                )
                for mode in ("CONSTANT", "REFLECT", "WRAP", "NEAREST")
            ],
        ]

    # The last one sends a column to infinity, and others to halves.
    transforms = np.float32(
        [floats(8) * [2, 2, 4, 2, 2, 4, 0.03, 0.03], [1, 0, -0.5, 0, 1, 0.5, -0.25, 0]]
    )
    check(variants, floats(2, 4, 7, 3), fixed(transforms), atol=1e-4)


def test_the_post_processing_of_a_frozen_detector(tmp_path):
    inputs = {"boxes": floats(1, 9, 4), "scores": floats(1, 9, 3, low=0, high=1)}
    with tf.Graph().as_default() as graph:
        for name, value in inputs.items():
            tf.compat.v1.placeholder(tf.float32, value.shape, name)
        tf.constant(floats(9, 4, low=0.2, high=0.6), name="anchors")
    frozen = graph.as_graph_def()
    node = frozen.node.add(name="y", op="TFLite_Detection_PostProcess", input=[*inputs, "anchors"])
    for key, value in {
        "max_detections": 3,
        "max_classes_per_detection": 1,
        "num_classes": 3,
    }.items():
        node.attr[key].i = value
    for key in (
        "y_scale",
        "x_scale",
        "h_scale",
        "w_scale",
        "nms_iou_threshold",
        "nms_score_threshold",
    ):
        node.attr[key].f = 5 if key.endswith("scale") else 0.4
    flags = []
    for index, shape in enumerate([(1, 3, 4), (1, 3), (1, 3), (1,)]):
        node.attr["_output_types"].list.type.append(tf.float32.as_datatype_enum)
        node.attr["_output_shapes"].list.shape.append(tf.TensorShape(shape).as_proto())
        flags += ["--output-tensor", f"y:{index}"]
    source = tmp_path / "frozen.pb"
    source.write_bytes(frozen.SerializeToString())
    written_ops.add(node.op)
    kept = harness.convert(source, tmp_path / "kept.tflite", *flags, "--allow-custom-ops")
    assert node.op.encode() in kept.read_bytes()
    actual = harness.run(harness.convert(source, tmp_path / "lowered.tflite", *flags), inputs)
    for name, expected in harness.run(kept, inputs).items():
        harness.assert_close(actual[name], expected)


@pytest.mark.parametrize("size", [(12, 7), (4, 13)])
def test_gradients_of_resizing(size):
    def gradients(x):
        old = tf.compat.v1.image.resize
        with tf.GradientTape(persistent=True) as tape:
            tape.watch(x)
            results = [tf.image.resize(x, size, m) for m in ("nearest", "bilinear", "bicubic")]
            results += [old(x, size, m, corners) for m in range(3) for corners in (False, True)]
            results += [tf.image.resize(x, size, "lanczos3", antialias=True)]
            losses = [tf.reduce_sum(tf.sin(result)) for result in results]
        return [tape.gradient(loss, x) for loss in losses]

    check(gradients, floats(2, 6, 5, 3), modes=["static", "batch"])


test_coverage = covering("nn/Resizing", "nn/Warping", "nn/Colors", "nn/Detection")
