"""Exports small seeded PyTorch models with both of its exporters, as cases for `score`.

Needs torch, torchvision, onnxscript, onnxruntime and transformers. The expected values are ONNX
Runtime's. A dynamic case has a second call with other sizes.
"""

import argparse
import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import torch
import torch.nn.functional as F
import torchvision
import transformers
from torch import nn

Shape = tuple[int | str, ...]
SIZES = [
    {"batch": 2, "time": 12, "height": 32, "width": 48, "samples": 2048},
    {"batch": 3, "time": 19, "height": 56, "width": 40, "samples": 3072},
]


class Lambda(nn.Module):  # type: ignore[misc]
    """Calls `function(self, *inputs)`, with `parts` as attributes of `self`."""

    def __init__(self, function: Callable[..., Any], **parts: Any) -> None:
        super().__init__()
        self.function = function
        for name, part in parts.items():
            setattr(self, name, part)

    def forward(self, *inputs: Any) -> Any:
        return self.function(self, *inputs)


@dataclass
class Case:
    model: Any
    shapes: list[Shape]
    # By position: makes an input from its shape, where normal noise will not do.
    makers: dict[int, Callable[[list[int]], Any]] = field(default_factory=dict)

    def inputs(self, sizes: dict[str, int]) -> tuple[Any, ...]:
        shapes = [[sizes[s] if isinstance(s, str) else s for s in shape] for shape in self.shapes]
        return tuple(self.makers.get(i, torch.randn)(shape) for i, shape in enumerate(shapes))


def tokens(shape: list[int]) -> Any:
    return torch.randint(3, 100, shape)


def kept_tokens(shape: list[int]) -> Any:
    return (torch.arange(shape[1]) < shape[1] - 3 * torch.arange(shape[0])[:, None]).long()


def block(inputs: int, outputs: int, norm: Any = nn.BatchNorm2d, stride: int = 1) -> Any:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, stride, 1), norm(outputs), nn.SiLU())


def unet() -> Case:
    def forward(m: Any, x: Any) -> Any:
        top = m.top(x)
        middle = m.middle(F.max_pool2d(top, 2))
        bottom = m.bottom(F.avg_pool2d(middle, 2, ceil_mode=True))
        bottom = F.interpolate(bottom, size=middle.shape[2:], mode="bilinear", align_corners=True)
        return m.head(torch.cat([top, m.up(torch.cat([middle, bottom], 1))], 1)).softmax(1)

    model = Lambda(
        forward,
        top=block(3, 8),
        middle=block(8, 16, lambda channels: nn.GroupNorm(4, channels)),
        bottom=block(16, 16, nn.InstanceNorm2d),
        up=nn.ConvTranspose2d(32, 8, 4, 2, 1),
        head=nn.Conv2d(16, 3, 1),
    )
    return Case(model, [("batch", 3, "height", "width")])


def anchor_free_head() -> Case:
    def forward(m: Any, x: Any) -> Any:
        fine = m.fine(torch.cat([x[..., i::2, j::2] for i in (0, 1) for j in (0, 1)], 1))
        coarse = m.coarse(fine)
        coarse = m.mix(torch.cat([coarse, F.max_pool2d(coarse, 5, 1, 2)], 1))
        levels = [fine + F.interpolate(coarse, scale_factor=2), coarse]
        rows = torch.cat([m.head(level).flatten(2) for level in levels], 2)
        centres = [
            torch.stack(torch.meshgrid(*map(torch.arange, level.shape[2:]), indexing="ij"))
            for level in levels
        ]
        anchors = torch.cat([centre.flatten(1) for centre in centres], 1) + 0.5
        bins, scores = rows.split([16, 5], 1)
        bins = bins.view(x.shape[0], 4, 4, -1).transpose(1, 2).softmax(1)
        before, after = m.expectation(bins)[:, 0].chunk(2, 1)
        return torch.cat([anchors - before, anchors + after, scores.sigmoid()], 1)

    model = Lambda(
        forward,
        fine=block(12, 8),
        coarse=block(8, 8, stride=2),
        mix=block(16, 8),
        head=nn.Conv2d(8, 21, 1),
        expectation=nn.Conv2d(4, 1, 1, bias=False),
    )
    return Case(model, [("batch", 3, "height", "width")])


def detection_filter() -> Case:
    def forward(m: Any, x: Any) -> Any:
        features = m.stem(x)
        rows = features[0].flatten(1).T.clone()
        rows[:, :2] = rows[:, :2].sigmoid() * 20
        rows[:, 2:4] = rows[:, :2] + rows[:, 2:4].exp() * 5
        rows = rows[rows[:, 4].topk(40).indices]
        rows = rows[rows[:, 5] > rows[:, 5].mean()]
        boxes = rows[torchvision.ops.nms(rows[:, :4], rows[:, 4], 0.8), :4]
        regions = torch.cat([torch.zeros_like(boxes[:, :1]), boxes], 1)
        return boxes, torchvision.ops.roi_align(features, regions, 3, 0.5, 2)

    return Case(Lambda(forward, stem=nn.Conv2d(3, 6, 3, 2)), [(1, 3, "height", "width")])


def super_resolution() -> Case:
    layers = [nn.ReflectionPad2d(1), nn.Conv2d(3, 12, 3), nn.PReLU(12), nn.PixelShuffle(2)]
    body = nn.Sequential(nn.PixelUnshuffle(2), nn.Conv2d(12, 3, 1), *layers)
    model = Lambda(
        lambda m, x: m.body(x) + F.interpolate(x[..., ::2, ::2], scale_factor=2, mode="bicubic"),
        body=body,
    )
    return Case(model, [("batch", 3, "height", "width")])


def spatial_transformer() -> Case:
    def forward(m: Any, x: Any) -> Any:
        theta = m.dense(F.adaptive_avg_pool2d(x, 1).flatten(1)).view(-1, 2, 3)
        grid = F.affine_grid(theta, x.shape, align_corners=False)
        return F.normalize(F.grid_sample(x, grid, align_corners=False), dim=1, eps=0.1)

    return Case(Lambda(forward, dense=nn.Linear(3, 6)), [("batch", 3, 16, 16)])


def volumes() -> Case:
    layers = [nn.Conv3d(2, 4, 3, padding=1), nn.BatchNorm3d(4), nn.ReLU(), nn.MaxPool3d(2)]
    model = nn.Sequential(*layers, nn.ConvTranspose3d(4, 2, 2, 2), nn.Upsample(scale_factor=2))
    return Case(model, [("batch", 2, 6, 8, 8)])


def recurrent(layer: Any) -> Case:
    model = Lambda(
        lambda m, x: m.head(m.layer(m.table(x))[0]).log_softmax(-1),
        table=nn.Embedding(100, 8),
        layer=layer(8, 12, 2, batch_first=True, bidirectional=True),
        head=nn.Linear(24, 5),
    )
    return Case(model, [("batch", "time")], {0: tokens})


def streaming_lstm() -> Case:
    def forward(m: Any, x: Any, hidden: Any, cell: Any) -> Any:
        y, (hidden, cell) = m.layer(x, (hidden, cell))
        return y, hidden, cell

    return Case(Lambda(forward, layer=nn.LSTM(8, 16, 2)), [(1, 1, 8), (2, 1, 16), (2, 1, 16)])


def masked_encoder() -> Case:
    layer = nn.TransformerEncoderLayer(16, 4, 32, batch_first=True, activation="gelu")
    model = Lambda(
        lambda m, x, kept: m.encoder(x, src_key_padding_mask=kept == 0),
        encoder=nn.TransformerEncoder(layer, 2, enable_nested_tensor=False),
    )
    return Case(model, [("batch", "time", 16), ("batch", "time")], {1: kept_tokens})


def spectrogram_classifier() -> Case:
    def forward(m: Any, x: Any) -> Any:
        bins = torch.stft(x, 256, 128, window=m.window, return_complex=False)
        features = m.body((bins.square().sum(-1) + 1e-3).log())
        return torch.cat([features.mean(2), features.std(2)], 1)

    body = [nn.Conv1d(129, 16, 3, padding=2, dilation=2), nn.BatchNorm1d(16), nn.GLU(1)]
    model = Lambda(
        forward,
        window=nn.Buffer(torch.hann_window(256)),
        body=nn.Sequential(*body, nn.Conv1d(8, 8, 5, groups=8), nn.MaxPool1d(2)),
    )
    return Case(model, [("batch", "samples")])


def vocoder() -> Case:
    layers = [nn.Conv1d(8, 16, 7, padding=3, padding_mode="reflect"), nn.LeakyReLU(0.1)]
    layers += [nn.ConvTranspose1d(16, 8, 8, 4, 2), nn.ELU(), nn.ConvTranspose1d(8, 1, 4, 2, 1)]
    return Case(nn.Sequential(*layers, nn.Tanh()), [("batch", 8, "time")])


def vision(name: str, side: int = 64, **options: Any) -> Case:
    model = Lambda(
        lambda m, x: y["out"] if isinstance(y := m.net(x), dict) else y,
        net=torchvision.models.get_model(name, num_classes=10, **options),
    )
    return Case(model, [("batch", 3, side, side)])


def swin() -> Case:
    model = torchvision.models.SwinTransformer([4, 4], 16, [2, 2], [2, 4], [4, 4], num_classes=10)
    return Case(model, [("batch", 3, 64, 64)])


def language(kind: str, **options: Any) -> Case:
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4}
    config = transformers.AutoConfig.for_model(
        kind, vocab_size=100, use_cache=False, pad_token_id=0, **sizes, **options
    )
    loader = transformers.AutoModelForTextEncoding if kind == "t5" else transformers.AutoModel
    model = Lambda(
        lambda m, ids, kept: m.net(input_ids=ids, attention_mask=kept)[0],
        net=loader.from_config(config),
    )
    return Case(model, [("batch", "time")] * 2, {0: tokens, 1: kept_tokens})


def wav2vec2() -> Case:
    config = transformers.Wav2Vec2Config(
        hidden_size=32,
        num_hidden_layers=1,
        num_attention_heads=4,
        intermediate_size=64,
        conv_dim=[16] * 7,
        num_conv_pos_embeddings=8,
    )
    model = Lambda(lambda m, x: m.net(x)[0], net=transformers.Wav2Vec2Model(config))
    return Case(model, [("batch", "samples")])


OWN = [unet, anchor_free_head, detection_filter, super_resolution, spatial_transformer, volumes]
OWN += [streaming_lstm, masked_encoder, spectrogram_classifier, vocoder, swin, wav2vec2]
CASES: dict[str, Callable[[], Case]] = {
    **{build.__name__: build for build in OWN},
    "lstm": lambda: recurrent(nn.LSTM),
    "gru": lambda: recurrent(nn.GRU),
    "shufflenet": lambda: vision("shufflenet_v2_x0_5"),
    "mobilenet": lambda: vision("mobilenet_v3_small"),
    "segmenter": lambda: vision("lraspp_mobilenet_v3_large", weights_backbone=None),
    "bert": lambda: language("bert", intermediate_size=64),
    "deberta": lambda: language("deberta-v2", intermediate_size=64, relative_attention=True),
    "llama": lambda: language("llama", intermediate_size=64, num_key_value_heads=2),
    "t5": lambda: language("t5", d_ff=64, d_kv=8),
}


def export(case: Case, folder: Path, dynamo: bool) -> None:
    names = [f"input{index}" for index in range(len(case.shapes))]
    axes = [{i: s for i, s in enumerate(shape) if isinstance(s, str)} for shape in case.shapes]
    dynamic: dict[str, Any] = {"dynamic_axes": dict(zip(names, axes, strict=True))}
    if dynamo:
        dims = tuple(dict.fromkeys(named, torch.export.Dim.AUTO) for named in axes)
        dynamic = {"dynamic_shapes": (dims,) if isinstance(case.model, Lambda) else dims}
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / "model.onnx"
    options = {"input_names": names, "dynamo": dynamo, "verbose": False, **dynamic}
    torch.onnx.export(case.model.eval(), case.inputs(SIZES[0]), path, **options)

    session = onnxruntime.InferenceSession(path)
    outputs = [output.name for output in session.get_outputs()]
    arrays: dict[str, Any] = {}
    for tag, sizes in zip(("", "1"), SIZES, strict=True):
        inputs = {name: x.numpy() for name, x in zip(names, case.inputs(sizes), strict=True)}
        try:
            results = session.run(outputs, inputs)
        except Exception:
            # The exporter fixed a size, so the model takes only the first call.
            if tag:
                break
            raise
        arrays |= {f"in{tag}:{name}": value for name, value in inputs.items()}
        arrays |= {f"out{tag}:{name}": y for name, y in zip(outputs, results, strict=True)}
    np.savez(folder / "io.npz", **arrays)
    (folder / "case.json").write_text(json.dumps({"dynamic": True}))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", default="", help="regular expression on case names")


def run(args: argparse.Namespace) -> None:
    for exporter in ("torchscript", "dynamo"):
        for name, build in CASES.items():
            if not re.search(args.only, f"{name}-{exporter}"):
                continue
            torch.manual_seed(0)
            try:
                export(build(), args.folder / f"{name}-{exporter}", exporter == "dynamo")
            except Exception as error:
                print(f"not exported: {name}-{exporter}: {str(error)[:200]}", flush=True)
