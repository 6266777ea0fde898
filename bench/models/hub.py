"""Exports four trained Hugging Face models to ONNX, with samples, for `hub` and `accuracy`.

Needs torch, onnxscript, timm, transformers and pillow. Each model gets FOLDER/NAME/model.onnx,
calibration.npz and evaluation.npz. Images are seeded crops of the photographs given, and text is
the prose of Python's own help topics.
"""

import argparse
import pydoc_data.topics
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import timm
import torch
import transformers
from numpy.typing import NDArray
from PIL import Image

CALIBRATION_SAMPLES = 32
EVALUATION_SAMPLES = 64
SAMPLES = CALIBRATION_SAMPLES + EVALUATION_SAMPLES
TOKENS = 32

Samples = dict[str, NDArray[Any]]


class OneOutput(torch.nn.Module):  # type: ignore[misc]
    """Gives a transformers model positional inputs and a single tensor as its result."""

    def __init__(self, model: Any, inputs: list[str], field: str) -> None:
        super().__init__()
        self.model, self.inputs, self.field = model, inputs, field

    def forward(self, *tensors: Any) -> Any:
        return self.model(**dict(zip(self.inputs, tensors, strict=True)))[self.field]


def crops(photos: list[Path], mean: list[float], std: list[float]) -> NDArray[np.float32]:
    random = np.random.default_rng(0)
    images = []
    for index in range(SAMPLES):
        photo = Image.open(photos[index % len(photos)]).convert("RGB")
        side = int(min(photo.size) * random.uniform(0.5, 1))
        left, top = (int(random.integers(size - side + 1)) for size in photo.size)
        images.append(
            np.asarray(photo.crop((left, top, left + side, top + side)).resize((224, 224)))
        )
    pixels: NDArray[np.float32] = ((np.stack(images) / 255 - mean) / std).astype(np.float32)
    return np.ascontiguousarray(pixels.transpose(0, 3, 1, 2))


def passages(name: str) -> Samples:
    texts = pydoc_data.topics.topics.values()
    paragraphs = {" ".join(part.split()) for text in texts for part in text.split("\n\n")}
    prose = sorted(part for part in paragraphs if len(part.split()) > 2 * TOKENS)[:SAMPLES]
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    return dict(tokenizer(prose, truncation=True, max_length=TOKENS, return_tensors="np"))


def resnet18(photos: list[Path]) -> tuple[Any, Samples]:
    model = timm.create_model("resnet18.a1_in1k", pretrained=True)
    return model, {"image": crops(photos, [0.485, 0.456, 0.406], [0.229, 0.224, 0.225])}


def vit(photos: list[Path]) -> tuple[Any, Samples]:
    name = "google/vit-base-patch16-224"
    model = transformers.AutoModelForImageClassification.from_pretrained(name)
    samples = {"pixel_values": crops(photos, [0.5] * 3, [0.5] * 3)}
    return OneOutput(model, list(samples), "logits"), samples


def minilm(_: list[Path]) -> tuple[Any, Samples]:
    name = "sentence-transformers/all-MiniLM-L6-v2"
    model, samples = transformers.AutoModel.from_pretrained(name), passages(name)
    return OneOutput(model, list(samples), "last_hidden_state"), samples


def distilgpt2(_: list[Path]) -> tuple[Any, Samples]:
    name = "distilbert/distilgpt2"
    model = transformers.AutoModelForCausalLM.from_pretrained(name, use_cache=False)
    return OneOutput(model, ["input_ids"], "logits"), {"input_ids": passages(name)["input_ids"]}


MODELS: dict[str, Callable[[list[Path]], tuple[Any, Samples]]] = {
    build.__name__: build for build in (resnet18, vit, minilm, distilgpt2)
}


def export(name: str, folder: Path, photos: list[Path]) -> None:
    model, samples = MODELS[name](photos)
    folder.mkdir(parents=True, exist_ok=True)
    length = torch.export.Dim("sequence", max=512)
    torch.onnx.export(
        model.eval(),
        tuple(torch.from_numpy(array[:1]) for array in samples.values()),
        folder / "model.onnx",
        input_names=list(samples),
        output_names=["output"],
        dynamic_shapes=(({1: length},) * len(samples),) if name == "minilm" else None,
        verbose=False,
    )
    for part, rows in (
        ("calibration", slice(CALIBRATION_SAMPLES)),
        ("evaluation", slice(CALIBRATION_SAMPLES, None)),
    ):
        arrays: dict[str, Any] = {key: array[rows] for key, array in samples.items()}
        np.savez(folder / f"{part}.npz", **arrays)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path)
    parser.add_argument("--photos", type=Path, nargs="+", required=True)
    parser.add_argument("--only", choices=MODELS, nargs="+", default=list(MODELS))


def run(args: argparse.Namespace) -> None:
    for name in args.only:
        export(name, args.folder / name, sorted(args.photos))
