"""Functions with `experimental_implements`, compared with the file that TensorFlow converts."""

import harness
import numpy as np
import pytest
import tensorflow as tf
from graphs import floats
from models import check_saved, save, spec


def post_processing(regular, per_box, threshold):
    settings = {
        "max_detections": "i: 6",
        "max_classes_per_detection": f"i: {per_box}",
        "num_classes": "i: 3",
        "use_regular_nms": f"b: {str(regular).lower()}",
        "nms_score_threshold": f"f: {threshold}",
        "nms_iou_threshold": "f: 0.3",
        **{f"{axis}_scale": f"f: {4 + index}" for index, axis in enumerate("yxhw")},
    }
    attrs = " ".join(f'attr {{ key: "{k}" value {{ {v} }} }}' for k, v in settings.items())

    @tf.function(experimental_implements=f'name: "TFLite_Detection_PostProcess" {attrs}')
    def stub(boxes, scores, anchors):
        return [tf.constant(0.0, name=name) for name in ("boxes", "classes", "scores", "count")]

    return stub


@pytest.mark.parametrize(("regular", "per_box"), [(False, 1), (False, 2), (True, 1)])
def test_detection_post_processing(tmp_path, regular, per_box):
    stub, anchors = post_processing(regular, per_box, 0.75), floats(20, 4, low=0.3, high=0.7)

    def detect(boxes, scores):
        return dict(zip("abcd", stub(boxes, scores, tf.constant(anchors)), strict=True))

    saved = save(tmp_path, tf.Module(), serving_default=(detect, spec(1, 20, 4), spec(1, 20, 4)))
    converter = tf.lite.TFLiteConverter.from_saved_model(str(saved))
    converter.allow_custom_ops = True
    theirs = tmp_path / "theirs.tflite"
    theirs.write_bytes(converter.convert())
    ours = harness.convert(saved, tmp_path / "ours.tflite")
    few = floats(1, 20, 4, low=0, high=0.7)
    few[0, 3, 2] = 0.75
    for scores in (floats(1, 20, 4, low=0, high=1), few, few * 0):
        inputs = {"boxes": floats(1, 20, 4, seed=1), "scores": scores}
        expected, actual = harness.run(theirs, inputs), harness.run(ours, inputs)
        harness.assert_close(actual["d"], expected["d"])
        # The runtime's op leaves the other places as they were.
        used = int(expected["d"][0]) * per_box
        for name in "abc":
            assert actual[name].shape == expected[name].shape
            harness.assert_close(actual[name][:, :used], expected[name][:, :used])


@pytest.mark.parametrize(
    ("implements", "body"),
    [
        ("Mine", tf.zeros_like),
        ('name: "Mine" attr { key: "tfl_fusable_op" value { b: true } }', tf.identity),
    ],
    ids=["constant", "fusable"],
)
def test_other_stubs_are_custom_ops(tmp_path, implements, body):
    stub = tf.function(lambda x: body(x), experimental_implements=implements)
    saved = save(tmp_path, tf.Module(), run=(lambda x: {"y": stub(x)}, spec(2)))
    result = tmp_path / "model.tflite"
    assert "Mine" in harness.refusal(saved, result)
    harness.convert(saved, result, "--allow-custom-ops")
    assert b"Mine" in result.read_bytes()


def test_a_function_with_a_real_body_is_inlined(tmp_path):
    square = tf.function(lambda x: x * x, experimental_implements="Mine")
    saved = save(tmp_path, tf.Module(), run=(lambda x: {"y": square(x)}, spec(2)))
    check_saved(saved, ("run", {"x": np.float32([2, 3])}))
