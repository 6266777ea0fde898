"""Files with --labels, in MediaPipe's own tasks."""

import harness
import numpy as np
import pytest
import tensorflow as tf
from apps.colours import (
    NAMES,
    SIDE,
    SIGNED,
    classifier,
    on_mediapipe,
    picture,
    save_labels,
    save_pictures,
    segmenter,
)
from models import save, spec
from test_stubs import post_processing

PICTURES = [picture(colour) for colour in range(3)]
# A square in each quarter, and the box that it fills: left, top, width, height.
QUARTERS = [(colour, top, left) for colour in range(3) for top in (0, 8) for left in (0, 8)]
SQUARES = [picture(*quarter, side=8) for quarter in QUARTERS]


def in_each_mode(source, folder, pictures, *flags, port="--io-type"):
    int8 = ["--quantize", "int8", "--calibration", save_pictures(folder / "photos", pictures)]
    flags = "--labels", save_labels(folder), *flags
    for index, mode in enumerate([[], int8, [*int8, port, "uint8"]]):
        done = harness.graphkiln("convert", source, "-o", folder / f"{index}.tflite", *flags, *mode)
        assert "MediaPipe" not in done.stderr
        yield folder / f"{index}.tflite"


def softmax(logits):
    return np.exp(logits) / np.exp(logits).sum()


@pytest.mark.parametrize("batch", [1, -1])
def test_a_classifier_names_the_colour_with_the_sources_score(tmp_path, batch):
    # Dim pictures do not span the input's range, which a uint8 input must all the same.
    dim = [pixels // 2 + 60 for pixels in PICTURES]
    files = in_each_mode(classifier(tmp_path, batch), tmp_path, dim * 4, *SIGNED)
    scores = [softmax(pixels.mean((0, 1)) / 127.5 - 1).max() for pixels in dim]
    for found in on_mediapipe("ImageClassifier", dim, *files):
        assert [name for name, _ in found] == NAMES
        assert [score for _, score in found] == pytest.approx(scores, abs=0.01)


def test_what_mediapipe_cannot_do_to_pixels_goes_into_the_file(tmp_path):
    mean, deviation = np.array([124, 116, 104]), np.array([58, 67, 77])
    flags = ["--image-mean", "124,116,104", "--image-scale", "1/58,1/67,1/77"]
    flags += ["--image-channels", "bgr", "--normalize-inside"]
    source = classifier(tmp_path)
    files = list(in_each_mode(source, tmp_path, PICTURES * 4, *flags))
    scores = [softmax((p.mean((0, 1))[::-1] - mean) / deviation).max() for p in PICTURES]
    for found in on_mediapipe("ImageClassifier", PICTURES, *files):
        assert [name for name, _ in found] == NAMES[::-1]
        assert [score for _, score in found] == pytest.approx(scores, abs=0.01)
    harness.graphkiln("verify", files[0], "--against", source, *flags)
    harness.graphkiln("verify", files[0], "--against", source, expect=1)


def test_a_segmenter_names_each_pixel(tmp_path):
    pixels = np.concatenate([PICTURES[0][:8], PICTURES[2][8:]])
    files = in_each_mode(segmenter(tmp_path), tmp_path, SQUARES, *SIGNED)
    for (found,) in on_mediapipe("ImageSegmenter", [pixels], *files):
        assert found == [["red"] * SIDE] * 8 + [["blue"] * SIDE] * 8


def scores_of_quarters(image):
    filters = np.zeros((8, 8, 3, 3), np.float32) + np.eye(3, dtype=np.float32) / 16
    return tf.reshape(tf.sigmoid(tf.nn.conv2d(image, filters, 8, "VALID")), [1, 4, 3])


CENTRES = np.array([[y, x] for y in (0.25, 0.75) for x in (0.25, 0.75)], np.float32)


def post_processed(regular):
    def detect(image):
        anchors = tf.constant(np.hstack([CENTRES, np.full_like(CENTRES, 0.5)]))
        scores = scores_of_quarters(image)
        offsets = tf.tile(scores[..., :1], [1, 1, 4]) * 1e-4
        # In the order of the Object Detection API's exports, whose names say nothing.
        boxes, classes, best, count = post_processing(regular, 1, 0.5)(offsets, scores, anchors)
        return {"output_0": count, "output_1": best, "output_2": classes, "output_3": boxes}

    return detect


def combined(image):
    boxes = np.hstack([CENTRES - 0.25, CENTRES + 0.25]).reshape(1, 4, 1, 4)
    found = tf.image.combined_non_max_suppression(boxes, scores_of_quarters(image), 4, 20, 0.5, 0.5)
    return dict(zip("abcd", found, strict=True))


@pytest.mark.parametrize("detect", [post_processed(False), post_processed(True), combined])
def test_a_detector_names_and_places_the_square(tmp_path, detect):
    source = save(tmp_path, tf.Module(), serving_default=(detect, spec(1, SIDE, SIDE, 3)))
    files = in_each_mode(source, tmp_path, SQUARES, *SIGNED, port="--input-type")
    for found in on_mediapipe("ObjectDetector", SQUARES, *files):
        for (colour, top, left), ((name, *box),) in zip(QUARTERS, found, strict=True):
            assert name == NAMES[colour] and box == pytest.approx([left, top, 8, 8], abs=1)
    labels = save_labels(tmp_path, ["background", *NAMES])
    assert "has 3 classes" in harness.refusal(source, tmp_path / "no", "--labels", labels)
