"""Exports trained Hugging Face models to ONNX, with samples, for `hub` and `accuracy`.

Needs torch, onnxscript, timm, transformers and pillow, and for Whisper the program espeak-ng. Each
model gets FOLDER/NAME/model.onnx, calibration.npz and evaluation.npz. Images are seeded crops of
the photographs given, and text is the prose of Python's own help topics, which espeak-ng speaks.
"""

import argparse
import io
import pydoc_data.topics
import subprocess
import wave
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
PADDED_TOKENS = 64
# Each is 30 s long to the model.
CLIPS = 24
IMAGENET = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]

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


def paragraphs(least_words: int) -> list[str]:
    texts = pydoc_data.topics.topics.values()
    parts = {" ".join(part.split()) for text in texts for part in text.split("\n\n")}
    return sorted(part for part in parts if len(part.split()) > least_words)


def passages(name: str) -> Samples:
    prose = paragraphs(2 * TOKENS)[:SAMPLES]
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    return dict(tokenizer(prose, truncation=True, max_length=TOKENS, return_tensors="np"))


def sentences() -> list[str]:
    firsts = sorted({part.split(". ")[0] for part in paragraphs(TOKENS) if part[0].isupper()})
    return [firsts[i] for i in np.random.default_rng(0).permutation(len(firsts))[:SAMPLES]]


def padded_sentences(name: str, inputs: list[str]) -> Samples:
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    arrays = tokenizer(sentences(), truncation=True, padding="max_length", max_length=PADDED_TOKENS)
    return {key: np.array(arrays[key]) for key in inputs}


def spoken(sentence: str, voice: str, rate: int) -> NDArray[np.float32]:
    command = ["espeak-ng", "--stdout", "-v", voice]
    sound = subprocess.run(command, input=sentence.encode(), capture_output=True, check=True).stdout
    with wave.open(io.BytesIO(sound)) as clip:
        levels = np.frombuffer(clip.readframes(len(sound)), np.int16) / 32768
        times = np.arange(0, len(levels), clip.getframerate() / rate)
    return np.asarray(np.interp(times, np.arange(len(levels)), levels), np.float32)


def resnet18(photos: list[Path]) -> tuple[Any, Samples]:
    model = timm.create_model("resnet18.a1_in1k", pretrained=True)
    return model, {"image": crops(photos, *IMAGENET)}


def vit(photos: list[Path]) -> tuple[Any, Samples]:
    name = "google/vit-base-patch16-224"
    model = transformers.AutoModelForImageClassification.from_pretrained(name)
    samples = {"pixel_values": crops(photos, [0.5] * 3, [0.5] * 3)}
    return OneOutput(model, list(samples), "logits"), samples


def minilm(_: list[Path]) -> tuple[Any, Samples]:
    name = "sentence-transformers/all-MiniLM-L6-v2"
    inputs = ["input_ids", "token_type_ids", "attention_mask"]
    model = OneOutput(transformers.AutoModel.from_pretrained(name), inputs, "last_hidden_state")
    return model, padded_sentences(name, inputs)


def distilbert(_: list[Path]) -> tuple[Any, Samples]:
    name = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
    inputs = ["input_ids", "attention_mask"]
    model = transformers.AutoModelForSequenceClassification.from_pretrained(name)
    return OneOutput(model, inputs, "logits"), padded_sentences(name, inputs)


def dinov2(photos: list[Path]) -> tuple[Any, Samples]:
    model = transformers.AutoModel.from_pretrained("facebook/dinov2-small")
    samples = {"pixel_values": crops(photos, *IMAGENET)}
    return OneOutput(model, list(samples), "last_hidden_state"), samples


def whisper(_: list[Path]) -> tuple[Any, Samples]:
    name, voices = "openai/whisper-tiny", ["en-us", "en-gb+f3", "en-us+f2", "en-gb-scotland", "en"]
    extractor = transformers.AutoFeatureExtractor.from_pretrained(name)
    rate = extractor.sampling_rate
    clips = [spoken(s, voices[i % len(voices)], rate) for i, s in enumerate(sentences()[:CLIPS])]
    samples = dict(extractor(clips, sampling_rate=rate, return_tensors="np"))
    encoder = transformers.AutoModel.from_pretrained(name).get_encoder()
    return OneOutput(encoder, list(samples), "last_hidden_state"), samples


def distilgpt2(_: list[Path]) -> tuple[Any, Samples]:
    name = "distilbert/distilgpt2"
    model = transformers.AutoModelForCausalLM.from_pretrained(name, use_cache=False)
    return OneOutput(model, ["input_ids"], "logits"), {"input_ids": passages(name)["input_ids"]}


MODELS: dict[str, Callable[[list[Path]], tuple[Any, Samples]]] = {
    build.__name__: build
    for build in (resnet18, vit, minilm, distilbert, dinov2, whisper, distilgpt2)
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
    first = min(CALIBRATION_SAMPLES, len(next(iter(samples.values()))) * 2 // 3)
    for part, rows in (("calibration", slice(first)), ("evaluation", slice(first, None))):
        arrays: dict[str, Any] = {key: array[rows] for key, array in samples.items()}
        np.savez(folder / f"{part}.npz", **arrays)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path)
    parser.add_argument("--photos", type=Path, nargs="+", required=True)
    parser.add_argument("--only", choices=MODELS, nargs="+", default=list(MODELS))


def run(args: argparse.Namespace) -> None:
    for name in args.only:
        export(name, args.folder / name, sorted(args.photos))
