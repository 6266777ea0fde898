"""Runs one of MediaPipe's tasks on pictures, in a process of its own, and prints what it finds.

usage: mediapipe_task.py TASK PICTURES.npy MODEL...
"""

import errno
import json
import sys

import numpy as np
import pyseccomp

# MediaPipe reports its use to Google, which a test must not.
offline = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
offline.add_rule(pyseccomp.ERRNO(errno.EACCES), "socket")
offline.load()

import mediapipe as mp  # noqa: E402


def classify(task, image):
    best = task.classify(image).classifications[0].categories[0]
    return [best.category_name, best.score]


def detect(task, image):
    boxes = ((each.categories[0], each.bounding_box) for each in task.detect(image).detections)
    return [[c.category_name, b.origin_x, b.origin_y, b.width, b.height] for c, b in boxes]


def segment(task, image):
    scores = np.stack([np.squeeze(m.numpy_view()) for m in task.segment(image).confidence_masks])
    return np.array(task.labels)[scores.argmax(0)].tolist()


USES = {"ImageClassifier": classify, "ObjectDetector": detect, "ImageSegmenter": segment}

if __name__ == "__main__":
    name, pictures, *models = sys.argv[1:]
    images = [mp.Image(mp.ImageFormat.SRGB, picture) for picture in np.load(pictures)]
    found = []
    for model in models:
        with getattr(mp.tasks.vision, name).create_from_model_path(model) as task:
            found.append([USES[name](task, image) for image in images])
    print(json.dumps(found))
