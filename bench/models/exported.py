"""Saves torchvision's families and trained Hugging Face models as .pt2 files, for `torch-peers`.

Needs torch, torchvision, timm and transformers. Each FOLDER/NAME is a case for `score`, with
PyTorch's own results. With --peers it also gets model.onnx, litert-torch's file, and the processor
seconds that each route takes from the live module; that needs onnxscript, litert-torch and the
graphkiln package.
"""

import argparse
import gc
import inspect
import io
import json
import re
import resource
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torchvision

PEERS = ["onnx", "litert-torch", "graphkiln"]


class FirstOutput(torch.nn.Module):  # type: ignore[misc]
    """Gives a model with named inputs and a dict of results one tensor as its result."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, **inputs: Any) -> Any:
        result = self.model(**inputs)
        return next(iter(result.values())) if isinstance(result, dict) else result


@dataclass
class Subject:
    model: Any
    #: The inputs of each call. The first is the example, and a second has another length.
    calls: list[dict[str, Any]]


def tokens(length: int) -> dict[str, Any]:
    mask = (torch.arange(length) < length - 3).long()[None]
    return {"input_ids": torch.randint(1000, 20000, (1, length)), "attention_mask": mask}


def trained(kind: str, name: str, *calls: dict[str, Any], **settings: Any) -> Subject:
    import transformers

    model = getattr(transformers, f"AutoModel{kind}").from_pretrained(name, **settings)
    return Subject(model, list(calls))


def resnet18() -> Subject:
    import timm

    model = timm.create_model("resnet18.a1_in1k", pretrained=True)
    return Subject(model, [{"x": torch.randn(1, 3, 224, 224)}])


def pixels() -> dict[str, Any]:
    return {"pixel_values": torch.randn(1, 3, 224, 224)}


def with_prompt(inputs: dict[str, Any]) -> dict[str, Any]:
    return {**inputs, "decoder_input_ids": torch.randint(1000, 20000, (1, 16))}


def untrained(name: str, *shape: int, **settings: Any) -> Subject:
    """Batch norms first see some data, so that the signal neither dies nor explodes."""
    model = torchvision.models.get_model(name, **settings)
    x = torch.randn(1, 3, *(shape or (224, 224)))
    norms = [m for m in model.modules() if isinstance(m, torch.nn.modules.batchnorm._BatchNorm)]
    with torch.no_grad():
        for parameter in model.parameters():
            if not parameter.any():
                parameter.normal_(std=0.02)
        for norm in norms:
            norm.momentum = None
        if norms:
            model.train()(torch.cat([x, torch.randn_like(x)]))
    return Subject(model, [{next(iter(inspect.signature(model.forward).parameters)): x}])


CLASSIFIERS = """alexnet convnext_tiny densenet121 efficientnet_b0 efficientnet_v2_s maxvit_t
mnasnet0_5 mobilenet_v2 mobilenet_v3_small regnet_y_400mf resnet34 resnext50_32x4d
shufflenet_v2_x0_5 squeezenet1_1 swin_t swin_v2_t vgg11 vit_b_32 wide_resnet50_2"""
SEGMENTERS = "deeplabv3_mobilenet_v3_large fcn_resnet50 lraspp_mobilenet_v3_large"
SUBJECTS: dict[str, Callable[[], Subject]] = {
    "hub-resnet18": resnet18,
    "hub-vit": lambda: trained("ForImageClassification", "google/vit-base-patch16-224", pixels()),
    "hub-dinov2": lambda: trained("", "facebook/dinov2-small", pixels()),
    "hub-minilm": lambda: trained(
        "", "sentence-transformers/all-MiniLM-L6-v2", tokens(128), tokens(21)
    ),
    "hub-distilbert": lambda: trained(
        "ForSequenceClassification",
        "distilbert/distilbert-base-uncased-finetuned-sst-2-english",
        tokens(128),
    ),
    "hub-t5": lambda: trained(
        "ForSeq2SeqLM", "google-t5/t5-small", with_prompt(tokens(64)), use_cache=False
    ),
    "hub-whisper": lambda: trained(
        "ForSpeechSeq2Seq",
        "openai/whisper-tiny",
        with_prompt({"input_features": torch.randn(1, 80, 3000)}),
        use_cache=False,
    ),
    **{name: partial(untrained, name) for name in CLASSIFIERS.split()},
    "googlenet": partial(untrained, "googlenet", init_weights=False),
    "inception_v3": partial(untrained, "inception_v3", 299, 299, init_weights=False),
    **{n: partial(untrained, n, 128, 128, weights_backbone=None) for n in SEGMENTERS.split()},
    **{n: partial(untrained, n, 8, 64, 64) for n in ("r3d_18", "r2plus1d_18", "swin3d_t")},
    "s3d": partial(untrained, "s3d", 16, 224, 224),
    "mvit_v2_s": partial(untrained, "mvit_v2_s", 16, 224, 224),
}


def processor_seconds() -> float:
    both = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in both)


def route(peer: str, module: Any, example: Any, shapes: Any, folder: Path) -> Callable[[], object]:
    """Imports what the route needs, and returns the rest of its work."""
    if peer == "onnx":
        import onnxscript  # noqa: F401

        path = folder / "peers/model.onnx"
        return lambda: torch.onnx.export(
            module, (), path, kwargs=example, dynamic_shapes=shapes, verbose=False
        )
    if peer == "litert-torch":
        import litert_torch as converter
    else:
        import graphkiln.torch as converter
    path = folder / f"peers/{peer}.tflite"
    options = {"dynamic_shapes": shapes} | ({"threads": 1} if peer == "graphkiln" else {})
    return lambda: converter.convert(module, (), example, **options).export(str(path))


def export(subject: Subject, folder: Path, peers: list[str]) -> None:
    (folder / "peers").mkdir(parents=True, exist_ok=True)
    module, example = FirstOutput(subject.model).eval(), subject.calls[0]
    length = torch.export.Dim("length", max=512)
    shapes = {name: {1: length} for name in example} if len(subject.calls) > 1 else None
    if not (folder / "io.npz").exists():
        program = torch.export.export(module, (), example, dynamic_shapes=shapes)
        torch.export.save(program, folder / "model.pt2")
        arrays: dict[str, Any] = {}
        for tag, call in zip(("", "1"), subject.calls, strict=False):
            arrays |= {f"in{tag}:{name}": value.numpy() for name, value in call.items()}
            with torch.no_grad():
                arrays[f"out{tag}:output_0"] = module(**call).numpy()
        np.savez(folder / "io.npz", **arrays)
        (folder / "case.json").write_text(json.dumps({"dynamic": True}))
    for peer in peers:
        work = route(peer, module, example, shapes, folder)
        gc.collect()
        start = processor_seconds()
        try:
            work()
        except Exception as error:
            print(f"{folder.name}: {peer} fails: {str(error)[:200]}", flush=True)
        else:
            (folder / f"peers/{peer}.seconds").write_text(str(processor_seconds() - start))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", default="", help="regular expression on case names")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=[])


def run(args: argparse.Namespace) -> None:
    # Waiting threads would count as work, and a first export imports much.
    torch.set_num_threads(1)
    torch.export.save(torch.export.export(torch.nn.ReLU(), (torch.ones(2),)), io.BytesIO())
    for name, build in SUBJECTS.items():
        if re.search(args.only, name):
            torch.manual_seed(0)
            export(build(), args.folder / name, args.peers)
