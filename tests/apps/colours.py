"""Models that tell red, green and blue apart, and pictures for them."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
from PIL import Image
from quantize.nets import Net

NAMES = ["red", "green", "blue"]
SIDE = 16
SIGNED = ["--image-mean", "127.5", "--image-scale", "1/127.5"]


def picture(colour, top=0, left=0, side=SIDE):
    """Dark, but for a square of one colour."""
    pixels = np.random.default_rng(colour + top + left).integers(0, 40, (SIDE, SIDE, 3), np.uint8)
    pixels[top : top + side, left : left + side, colour] += 215
    return pixels


def save_pictures(folder, pictures):
    folder.mkdir()
    for index, pixels in enumerate(pictures):
        Image.fromarray(pixels).save(folder / f"{index}.png")
    return folder


def save_labels(folder, names=NAMES):
    (folder / "labels.txt").write_text("".join(f"{name}\n" for name in names))
    return folder / "labels.txt"


def classifier(folder, batch=1):
    """Gives the softmax of each channel's mean."""
    net = Net()
    means = net.mean(net.input("pixels", [batch, SIDE, SIDE, 3]), [1, 2])
    logits = net.dense(means, 3, 3, np.eye(3, dtype=np.float32), bias=np.zeros(3, np.float32))
    return net.returns(probabilities=net.softmax(logits)).save(folder)


def segmenter(folder):
    net = Net()
    x = net.input("pixels", [1, SIDE, SIDE, 3])
    weights = np.eye(3, dtype=np.float32).reshape(3, 1, 1, 3)
    y = net.conv(x, 3, 3, weights=weights, bias=np.zeros(3, np.float32))
    return net.returns(masks=net.softmax(y)).save(folder)


def on_mediapipe(task, pictures, *models):
    """For each model, what is found in each picture."""
    path = Path(models[0]).with_name("pictures.npy")
    np.save(path, pictures)
    command = [sys.executable, Path(__file__).with_name("mediapipe_task.py"), task, path, *models]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr[-2000:]
    return json.loads(done.stdout)
