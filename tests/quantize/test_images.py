"""Folders of pictures, compared with what Pillow makes of them."""

import json
import shutil

import harness
import numpy as np
import pytest
from PIL import Image, ImageOps, PngImagePlugin
from quantize.nets import Net, quantize

HEIGHT, WIDTH = 6, 8
BILINEAR = Image.Resampling.BILINEAR


def photo(mode="RGB", size=(40, 18)):
    coarse = np.random.default_rng(0).integers(0, 256, (3, 4, 4), dtype=np.uint8)
    colours, alpha = (
        Image.fromarray(part).resize(size, BILINEAR) for part in (coarse[..., :3], coarse[..., 3])
    )
    picture = colours.convert(mode)
    if mode.endswith("A"):
        picture.putalpha(alpha)
    return picture


def reader(folder, shape):
    net, size = Net(), HEIGHT * WIDTH * min(n for n in shape[1:] if n > 0)
    x = net.op("RESHAPE", net.input("x", shape), [1, size])
    return net.returns(y=net.dense(x, size, 3)).save(folder)


def pixels_seen(folder, *flags, shape=(1, HEIGHT, WIDTH, 3)):
    """The statistics of one sample hold it whole, as the sums of the dense layer's inputs."""
    statistics = folder / "statistics.json"
    flags = "--calibration", folder / "photos", "--save-statistics", statistics, *flags
    harness.convert(reader(folder, shape), folder / "result", *flags)
    return np.float32(json.loads(statistics.read_text())["layers"][0]["sums"])


@pytest.fixture
def photos(tmp_path):
    (tmp_path / "photos").mkdir()
    return tmp_path / "photos"


def assert_pixels(actual, expected, scale=1):
    np.testing.assert_allclose(actual, np.float32(expected).ravel(), atol=1.01 * scale)


@pytest.mark.parametrize(
    ("name", "mode"),
    [("a.JPG", "RGB"), ("a.jpeg", "L"), ("a.jpg", "CMYK"), ("a.webp", "RGB"), ("a.jfif", "RGB")]
    + [("a.bmp", mode) for mode in ("RGB", "L", "P", "1")]
    + [("a.PNG", mode) for mode in ("RGB", "RGBA", "L", "LA", "P", "1")],
)
def test_kinds_of_file(photos, name, mode):
    photo(mode).save(photos / name, progressive=mode == "L")
    for stray in (".DS_Store", f"._{name}", "Thumbs.db", "labels.txt"):
        (photos / stray).write_text("not a picture")
    expected = Image.open(photos / name).convert("RGB").resize((WIDTH, HEIGHT), BILINEAR)
    assert_pixels(pixels_seen(photos.parent), expected)


def test_sixteen_bit_grey(photos):
    Image.fromarray(np.asarray(photo("L"), np.uint16) * 257).save(photos / "a.png")
    expected = photo("L").convert("RGB").resize((WIDTH, HEIGHT), BILINEAR)
    assert_pixels(pixels_seen(photos.parent), expected)


@pytest.mark.parametrize(
    ("name", "orientation"), [("a.jpg", n) for n in range(2, 9)] + [("a.png", 6), ("a.webp", 6)]
)
def test_exif_rotation(photos, name, orientation):
    exif = Image.Exif()
    exif[0x112] = orientation
    photo().save(photos / name, exif=exif)
    expected = ImageOps.exif_transpose(Image.open(photos / name)).resize((WIDTH, HEIGHT), BILINEAR)
    assert_pixels(pixels_seen(photos.parent), expected)


def test_fitting(photos):
    photo().save(photos / "a.png")
    cropped = ImageOps.fit(photo(), (WIDTH, HEIGHT), BILINEAR)
    assert_pixels(pixels_seen(photos.parent, "--image-resize", "crop"), cropped)
    framed = ImageOps.pad(photo(), (WIDTH, HEIGHT), BILINEAR, color=(114,) * 3)
    assert_pixels(pixels_seen(photos.parent, "--image-resize", "letterbox"), framed)


def test_values_and_layouts(photos):
    photo(size=(WIDTH, HEIGHT)).save(photos / "a.png")
    folder, rgb = photos.parent, np.float32(Image.open(photos / "a.png"))
    flags = "--image-channels", "bgr", "--image-mean", "10,20,30", "--image-scale", "1/255"
    assert_pixels(pixels_seen(folder, *flags), (rgb[..., ::-1] - [10, 20, 30]) / 255, scale=1e-6)
    assert_pixels(pixels_seen(folder, shape=(1, 3, HEIGHT, WIDTH)), rgb.transpose(2, 0, 1))
    grey = Image.open(photos / "a.png").convert("L")
    assert_pixels(pixels_seen(folder, shape=(1, HEIGHT, WIDTH, 1)), grey)
    assert_pixels(pixels_seen(folder, "--image-size", "6,8", shape=(1, -1, -1, 3)), rgb)


def test_subfolders_are_classes(photos):
    source = reader(photos.parent, (1, HEIGHT, WIDTH, 3))
    picture = photo(size=(WIDTH, HEIGHT))
    right = harness.run(source, {"x": np.float32([picture])})["y"].argmax()
    for label, count in ((right, 3), ((right + 1) % 3, 1)):
        (photos / str(label)).mkdir()
        for index in range(count):
            picture.save(photos / str(label) / f"{index}.png")
    result = quantize(source, photos.parent, photos, "--evaluation", photos)
    assert (result.report["float_top1"], result.report["top1"]) == (75, 75)
    assert "pixels of 0..255" in result.warnings


@pytest.mark.parametrize(
    "name", ["cut.jpg", "cut.png", "cut.webp", "cut.bmp", "empty.png", "text.jpg"]
)
def test_a_damaged_picture_is_named(photos, monkeypatch, name):
    monkeypatch.chdir(photos.parent)
    photo().save(photos / "good.png")
    photo().save(photos / name)
    content = {"cut": (photos / name).read_bytes()[:-60], "empty": b"", "text": b"<html>"}
    (photos / name).write_bytes(content[name.split(".")[0]])
    flags = "--quantize", "int8", "--calibration", "photos"
    assert name in harness.refusal(reader(photos.parent, (1, HEIGHT, WIDTH, 3)), "no", *flags)


def test_gamma_is_ignored(photos):
    chunks = PngImagePlugin.PngInfo()
    chunks.add(b"gAMA", (100_000).to_bytes(4, "big"))
    photo(size=(WIDTH, HEIGHT)).save(photos / "a.png", pnginfo=chunks)
    assert_pixels(pixels_seen(photos.parent), photo(size=(WIDTH, HEIGHT)), scale=0)


def test_linked_subfolders_are_followed_and_cycles_end(photos):
    (photos.parent / "elsewhere").mkdir()
    photo(size=(WIDTH, HEIGHT)).save(photos.parent / "elsewhere/a.png")
    (photos / "link").symlink_to("../elsewhere")
    (photos / "cycle").symlink_to(".")
    assert_pixels(pixels_seen(photos.parent), photo(size=(WIDTH, HEIGHT)), scale=0)


def test_files_that_are_not_read_are_counted(photos):
    photo().save(photos / "a.png")
    for name in "b.heic", "c.heic", "README.txt":
        (photos / name).write_text("?")
    result = quantize(reader(photos.parent, (1, HEIGHT, WIDTH, 3)), photos.parent, photos)
    assert "2 files of a kind that is not read: '.heic'" in result.warnings


@pytest.mark.parametrize("first", [False, True])
def test_byte_arrays_are_pixels(photos, first):
    rgb = np.asarray(photo(size=(WIDTH, HEIGHT)))
    order = (2, 0, 1) if first else (0, 1, 2)
    np.save(photos / "x.npy", rgb.transpose(order)[None])
    flags = "--image-channels", "bgr", "--image-mean", "10,20,30", "--image-scale", "1/255"
    shape = (1, *rgb.transpose(order).shape)
    expected = ((rgb[..., ::-1] - [10, 20, 30]) / 255).transpose(order)
    assert_pixels(pixels_seen(photos.parent, *flags, shape=shape), expected, scale=1e-6)
    result = quantize(reader(photos.parent, shape), photos.parent, photos)
    assert "pixels of 0..255" in result.warnings


@pytest.fixture
def classifier(photos):
    """A model, a picture and its class."""
    source = reader(photos.parent, (1, HEIGHT, WIDTH, 3))
    picture = photo(size=(WIDTH, HEIGHT))
    return source, picture, harness.run(source, {"x": np.float32([picture])})["y"].argmax()


@pytest.mark.parametrize("packed", [None, "zip", "gztar"])
def test_subfolders_named_with_words(photos, classifier, packed):
    source, picture, right = classifier
    for label, name in enumerate(["ant", "bee", "cat"]):
        (photos / name).mkdir()
        for index in range(3 if label == right else 1):
            picture.save(photos / name / f"{index}.png")
    data = shutil.make_archive(photos, packed, photos.parent, "photos") if packed else photos
    assert quantize(source, photos.parent, data, "--evaluation", data).report["top1"] == 60


def test_words_for_only_some_classes_are_no_labels(photos, classifier):
    source, picture, _ = classifier
    for name in "bee", "cat":
        (photos / name).mkdir()
        picture.save(photos / name / "a.png")
    flags = "--quantize", "int8", "--calibration", photos, "--evaluation", photos
    error = harness.refusal(source, photos.parent / "no", *flags, "--max-drop", "1")
    assert "2 subfolders, and the model 3 classes" in error


def test_labels_beside_the_pictures(photos, classifier):
    source, picture, right = classifier
    for name in "0123":
        picture.save(photos / f"{name}.png")
    np.save(photos / "labels.npy", [right, right, right, (right + 1) % 3])
    assert quantize(source, photos.parent, photos, "--evaluation", photos).report["top1"] == 75
    flags = "--quantize", "int8", "--calibration", photos, "--evaluation", photos
    (photos / "3.png").rename(photos / "10.png")
    assert "either order" in harness.refusal(source, photos.parent / "no", *flags)
    (photos / "10.png").unlink()
    assert "4 labels for 3 files" in harness.refusal(source, photos.parent / "no", *flags)
