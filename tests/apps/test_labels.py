"""Lists of labels as people save them, and what --labels says of a model."""

import json
import zipfile

import harness
import numpy as np
import pytest
from apps.colours import NAMES, SIDE, SIGNED, classifier, save_labels, save_pictures
from quantize.nets import Net, perceptron


def converted(source, folder, *flags, labels=None):
    result = folder / "out.tflite"
    flags = "--labels", labels or save_labels(folder), "--json", *flags
    report = json.loads(harness.graphkiln("convert", source, "-o", result, *flags).stdout)
    shown = json.loads(harness.graphkiln("inspect", result, "--json").stdout)
    assert shown["app_metadata"] == report["app_metadata"]
    return report["app_metadata"], " ".join(report["warnings"])


@pytest.mark.parametrize(
    ("content", "names"),
    [
        ("red\ngreen\nblue", NAMES),
        ("\ufeffred\r\ngreen\r\nblue\r\n\r\n", NAMES),
        ("red\rgreen\rblue\r", NAMES),
        ("\n red \n\n\tgreen\nblue\n", NAMES),
        ("red\n\nblue\n", ["red", "???", "blue"]),
        ("red, green, blue\n", NAMES),
        (
            '"red, dark"\n"the ""green"""\nbleu clair é',
            ["red, dark", 'the "green"', "bleu clair é"],
        ),
        ("0 red\n1 green\n2 blue\n", NAMES),
        ("1: red\n2: green\n3: blue\n", NAMES),
        ("2,blue\n0,red\n1,green\n", NAMES),
        ('"0","red"\n"1","green"\n"2","blue"\n', NAMES),
        ("0.0;red;\n1.0;green;\n;;\n2.0;blue;\n", NAMES),
        ("0  red\n2  blue\n", ["red", "???", "blue"]),
        ("1 green\n2 blue\n", ["???", "green", "blue"]),
        ("0\n1\n2\n", ["0", "1", "2"]),
        ("0 km/h\n2 km/h\n5 km/h\n", ["0 km/h", "2 km/h", "5 km/h"]),
        ("[PAD]\n[UNK]\n[CLS]\n", ["[PAD]", "[UNK]", "[CLS]"]),
        ('["red", "green", "blue"]', NAMES),
        ('{"blue": 2, "green": 1, "red": 0}', NAMES),
        ('{"0": ["n1", "red"], "1": ["n2", "green"], "2": ["n3", "blue"]}', NAMES),
        ('{"id2label": {"0": "red", "2": "blue", "1": "green"}, "size": 16}', NAMES),
    ],
)
def test_a_list_as_people_save_it(tmp_path, content, names):
    (tmp_path / "list").write_bytes(content.encode())
    metadata, _ = converted(classifier(tmp_path), tmp_path, *SIGNED, labels=tmp_path / "list")
    assert metadata["outputs"] == [{"name": "probabilities", "labels": names}]
    with zipfile.ZipFile(tmp_path / "out.tflite") as archive:
        assert archive.read("labels.txt").decode().split("\n") == [*names, ""]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"red\ngreen\n", "2 labels, from 'red' to 'green', but output 'probabilities' has 3"),
        (b"name\nred\ngreen\nblue\n", "is its first line a heading"),
        (b"\n\n", "names no classes"),
        ("red\ngreen\nblue".encode("utf-16"), "not UTF-8"),
        ("rouge\nvert\nbleu foncé".encode("cp1252"), "not UTF-8"),
        (b'{"0": "red", "1": 5.5}', "neither a list"),
        (b'{"red": 0, "green": 0}', "class 0 has two names"),
        (b'{"red": 0, "green": 9000000000000}', "wide gaps"),
        (b'["red", "gr\\neen", "blue"]', "several lines"),
    ],
)
def test_a_bad_list_is_refused(tmp_path, content, message):
    (tmp_path / "list").write_bytes(content)
    flags = "--labels", tmp_path / "list"
    assert message in harness.refusal(classifier(tmp_path), tmp_path / "no", *flags)


def test_the_image_flags_become_the_normalisation(tmp_path):
    metadata, warnings = converted(classifier(tmp_path), tmp_path, *SIGNED)
    assert metadata["name"] == "ImageClassifier" and warnings == ""
    assert metadata["inputs"] == [{"name": "image", "mean": [127.5], "std": [127.5]}]
    summary = harness.graphkiln("inspect", tmp_path / "out.tflite").stdout
    assert "'image' is (pixel - 127.5) / 127.5" in summary
    assert "'probabilities' has 3 labels: 'red', 'green', 'blue'" in summary

    flags = "--image-mean", "1,2,3", "--image-scale", "1/4"
    metadata, warnings = converted(tmp_path / "float.tflite", tmp_path, *flags)
    assert metadata["inputs"] == [{"name": "image", "mean": [1, 2, 3], "std": [4, 4, 4]}]
    assert "add --normalize-inside" in warnings
    assert "pixels of 0..255" in converted(tmp_path / "float.tflite", tmp_path)[1]


def test_a_later_conversion_keeps_the_metadata_or_replaces_it(tmp_path):
    metadata, _ = converted(classifier(tmp_path), tmp_path, *SIGNED)
    again = harness.convert(tmp_path / "out.tflite", tmp_path / "again", "--quantize", "fp16")
    kept = json.loads(harness.graphkiln("inspect", again, "--json").stdout)
    assert kept["app_metadata"] == metadata
    metadata, warnings = converted(again, tmp_path, *SIGNED, labels=save_labels(tmp_path, "xyz"))
    assert metadata["outputs"][0]["labels"] == [*"xyz"] and "replaces" in warnings


def test_damaged_metadata_is_only_listed(tmp_path):
    converted(classifier(tmp_path), tmp_path, *SIGNED)
    content = (tmp_path / "out.tflite").read_bytes()
    start = content.index(b"M001") - 4
    (tmp_path / "bad").write_bytes(content[:start] + b"\xff\xff\xff\x7f" + content[start + 4 :])
    summary = harness.graphkiln("inspect", tmp_path / "bad").stdout
    assert "TFLITE_METADATA" in summary and "for apps" not in summary


def test_a_model_without_an_image_gets_its_labels_alone(tmp_path):
    labels = save_labels(tmp_path, "abcd")
    metadata, warnings = converted(perceptron().save(tmp_path), tmp_path, labels=labels)
    assert (metadata["name"], metadata["inputs"], warnings) == ("Classifier", [{"name": "x"}], "")


def reshaped(folder, *shapes):
    net = Net()
    x = net.op("RESHAPE", net.input("x", [1, SIDE, SIDE, 3]), [-1])
    parts = (net.op("RESHAPE", net.op("SLICE", x, [0], [int(np.prod(s))]), s) for s in shapes)
    return net.returns(**{f"y{i}": part for i, part in enumerate(parts)}).save(folder)


@pytest.mark.parametrize(
    ("shapes", "task", "labelled"),
    [
        ([[1, 9], [1, 3]], "ImageClassifier", 1),
        ([[1, 1, 1, 3]], "ImageClassifier", 0),
        ([[1, 4, 4, 3]], "ImageSegmenter", 0),
        ([[1, 20, 4], [1, 20, 3]], "ObjectDetector", 1),
        ([[1, 7, 20]], "ObjectDetector", 0),
        ([[1, 20, 8]], "ObjectDetector", 0),
    ],
)
def test_the_outputs_tell_the_task(tmp_path, shapes, task, labelled):
    source = reshaped(tmp_path, *shapes)
    metadata, _ = converted(source, tmp_path, *SIGNED)
    assert metadata["name"] == task
    assert [i for i, port in enumerate(metadata["outputs"]) if "labels" in port] == [labelled]
    labels = save_labels(tmp_path, "ab")
    assert "has 3 classes" in harness.refusal(source, tmp_path / "no", "--labels", labels)


def test_a_mask_of_classes_is_counted_by_its_choice(tmp_path):
    net = Net()
    x = net.input("x", [1, SIDE, SIDE, 3])
    mask = net.op("ARG_MAX", x, np.int32(3), table="ArgMax", outputType=2, dtype="int32")
    source = net.returns(mask=mask).save(tmp_path)
    assert converted(source, tmp_path, *SIGNED)[0]["outputs"][0]["labels"] == NAMES
    labels = save_labels(tmp_path, "ab")
    assert "has 3 classes" in harness.refusal(source, tmp_path / "no", "--labels", labels)


def test_a_detector_whose_classes_cannot_be_found_is_refused(tmp_path):
    source = reshaped(tmp_path, [1, 5, 4], [1, 5], [1, 5], [1])
    flags = "--labels", save_labels(tmp_path)
    assert "which of the outputs" in harness.refusal(source, tmp_path / "no", *flags)


def test_bytes_that_an_app_would_misread_are_refused(tmp_path):
    source, labels = classifier(tmp_path), ["--labels", save_labels(tmp_path)]
    photos = save_pictures(
        tmp_path / "photos", np.uint8(np.random.default_rng(0).random((8, 4, 4, 3)) * 255)
    )
    flags = "--quantize", "int8", "--calibration", photos, "--io-type", "uint8"
    message = harness.refusal(source, tmp_path / "no", *labels, *flags, "--image-mean", "1,2,3")
    assert "add --normalize-inside" in message
    flags = "--quantized-input", "pixels=uint8,0.5,0"
    message = harness.refusal(source, tmp_path / "no", *labels, *flags, *SIGNED)
    assert "takes them as 0.5 * (pixel - 0)" in message
    metadata, warnings = converted(source, tmp_path, *flags)
    assert metadata["inputs"] == [{"name": "image", "mean": [0], "std": [2]}] and warnings == ""


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--labels", "L", "--image-channels", "bgr"], "cannot say that a model takes BGR"),
        (["--labels", "L", "--boxes", "xyxy"], "--boxes is for"),
        (["--boxes", "xyxy"], "--boxes needs --labels"),
        (["--normalize-inside"], "needs --image-mean"),
        (["--image-mean", "1"], "needs --quantize, --labels or --normalize-inside"),
    ],
)
def test_flags_that_make_no_sense_are_refused(tmp_path, flags, message):
    flags = [save_labels(tmp_path) if flag == "L" else flag for flag in flags]
    done = harness.graphkiln(
        "convert", classifier(tmp_path), "-o", tmp_path / "no", *flags, expect=2
    )
    assert message in done.stderr
