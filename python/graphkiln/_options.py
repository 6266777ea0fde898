"""Keyword arguments, which are the command line's flags with `_` for `-`."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal, Protocol, TypedDict

from graphkiln._errors import UsageError

StrPath = str | os.PathLike[str]
#: A path; a file's content; or the files of a SavedModel by their relative paths.
Model = StrPath | bytes | bytearray | memoryview | Mapping[str, bytes]
#: Paths; arrays with samples stacked on axis 0; or an iterable of samples, or a function for one.
Data = StrPath | Mapping[str, Any] | Iterable[Any] | Callable[[], Iterable[Any]]
Names = str | Sequence[str]
Target = Literal["cpu", "gpu", "micro"]
IoType = Literal["float32", "int8", "uint8", "int16"]


class TorchModel(Protocol):
    """A `torch.nn.Module` or a `torch.export.ExportedProgram`."""

    def named_buffers(self) -> Iterator[tuple[str, Any]]: ...


class SourceOptions(TypedDict, total=False):
    signature: Names | None
    tags: Names | None
    input_tensor: Names | Mapping[str, Sequence[int | None] | None] | None
    output_tensor: Names | None
    tf_interface: bool
    dim: Names | Mapping[str, int] | None
    channels_last: bool
    context: int | None
    prefill: int | Sequence[int] | None
    unroll: bool
    allow_custom_ops: bool
    allow_flex: bool
    plugin: StrPath | Sequence[StrPath] | None


class _ImageOptions(TypedDict, total=False):
    image_resize: Literal["stretch", "crop", "letterbox"] | None
    image_size: Sequence[int] | None
    image_mean: float | Sequence[float] | None
    image_scale: float | Sequence[float] | None
    image_channels: Literal["rgb", "bgr"] | None
    normalize_inside: bool


class ConvertOptions(SourceOptions, _ImageOptions, total=False):
    quantized_input: Names | Mapping[str, tuple[str, float, int]] | None
    quantize: Literal["fp16", "dynamic", "int4", "int8", "int16"] | None
    calibration: Data | None
    evaluation: Data | None
    io_type: IoType | None
    input_type: IoType | None
    output_type: IoType | None
    integer_only: bool
    no_repair: bool
    min_sqnr: float | None
    max_drop: float | None
    layer_precision: Names | Mapping[str, str] | None
    effort: Literal["normal", "high"] | None
    block_size: int | None
    disable_method: Names | None
    save_statistics: StrPath | None
    statistics: StrPath | bytes | Sequence[StrPath | bytes] | None
    labels: StrPath | None
    boxes: Literal["yxyx", "xyxy", "yxyx-pixels", "xyxy-pixels"] | None
    target: Target | None
    runtime: str | None
    max_arena: int | str | None
    emit_c: StrPath | None
    c_name: str | None
    memory_plan: bool
    retype_inputs: bool
    no_memory_plan: bool
    report: StrPath | Sequence[StrPath] | None
    verify: bool | None
    no_verify: bool
    litert: StrPath | None
    no_optimize: bool
    optimize_for: Literal["size", "speed"] | None
    bundle: bool
    disable_pass: Names | None
    threads: int | None
    stats: bool


class InspectOptions(SourceOptions, total=False):
    target: Target | None
    report: StrPath | Sequence[StrPath] | None


class _CallOptions(SourceOptions, total=False):
    batch_size: int | None
    samples: int | None
    seed: int | None
    litert: StrPath | None
    time_limit: int | None
    threads: int | None


class RunOptions(_CallOptions, total=False):
    dequantize: bool


class VerifyOptions(_CallOptions, _ImageOptions, total=False):
    tolerance: float | None
    min_sqnr: float | None
    min_top1: float | None


class BenchmarkOptions(_CallOptions, total=False):
    data: StrPath | None
    seconds: float | None
    report: StrPath | Sequence[StrPath] | None


class BuildOptions(TypedDict, total=False):
    only: Names | None
    no_cache: bool
    stats: bool
    jobs: int | None
    memory_limit: int | str | None
    time_limit: float | None
    worker_uses: int | None
    cache_dir: StrPath | None
    cache_limit: int | str | None
    trace: StrPath | None


# These take a list as one value with commas. The others repeat.
_COMMA_SEPARATED = {"tags", "image_size", "image_mean", "image_scale"}


def as_flags(options: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """The name and value of each flag. None and False leave a flag out."""
    for name, value in options.items():
        flag = name.replace("_", "-")
        if name == "verify" and value is False:
            yield "no-verify", "true"
        elif name == "runtime" and isinstance(value, float):
            raise UsageError("runtime takes a string, since 2.20 and 2.2 are one number")
        elif value is None or value is False:
            continue
        elif isinstance(value, Mapping):
            for key, item in value.items():
                yield flag, key if item is None else f"{key}={_spell(item)}"
        elif _is_list(value) and name not in _COMMA_SEPARATED:
            yield from ((flag, _spell(item)) for item in value)
        else:
            yield flag, _spell(value)


def _is_list(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, (str, bytes))


def _spell(value: Any) -> str:
    if value is True:
        return "true"
    if isinstance(value, (bytes, os.PathLike)):
        return os.fsdecode(value)
    if _is_list(value):
        return ",".join("-1" if item is None else _spell(item) for item in value)
    # NumPy's types, such as `numpy.int8`, are classes.
    return value.__name__ if isinstance(value, type) else str(value)
