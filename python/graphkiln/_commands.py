"""The commands that take one model."""

from __future__ import annotations

import os
import sys
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, cast

from graphkiln import _litert, _samples
from graphkiln._errors import UsageError
from graphkiln._export import DEFAULT_SIGNATURE
from graphkiln._library import Progress
from graphkiln._options import (
    BenchmarkOptions,
    ConvertOptions,
    InspectOptions,
    Model,
    RunOptions,
    StrPath,
    TorchModel,
    VerifyOptions,
)
from graphkiln._request import Request, request

if TYPE_CHECKING:
    from typing import Unpack

    from numpy.typing import NDArray


@dataclass(frozen=True)
class Conversion:
    """`model` is the .tflite file, and `report` what `graphkiln convert --json` prints."""

    model: bytes = field(repr=False)
    report: dict[str, Any]


def convert(
    model: Model | TorchModel,
    output: StrPath | None = None,
    *,
    example_inputs: Any = None,
    dynamic_shapes: Any = None,
    progress: Progress | None = None,
    **options: Unpack[ConvertOptions],
) -> Conversion:
    """Converts `model`, and also writes the result to `output` if that is given.

    A PyTorch module needs `example_inputs`: a tensor, a tuple of arguments, or a dict of keyword
    arguments. `dynamic_shapes` is that of `torch.export.export`.

    `progress(activity, done, total)` is called from another thread. If it raises, the conversion
    stops and raises the same.
    """
    if _is_pytorch(model):
        from graphkiln import _pytorch

        source = _pytorch.Source.of(model, example_inputs, dynamic_shapes)
        return _pytorch.convert({DEFAULT_SIGNATURE: source}, output, dict(options), progress)
    if example_inputs is not None or dynamic_shapes is not None:
        raise UsageError("example_inputs and dynamic_shapes apply only to a PyTorch module")
    model = cast(Model, model)
    # The compiler checks this for what it reads itself, which of a Keras file is only an export.
    if output is not None and isinstance(model, (str, os.PathLike)) and _is_same(model, output):
        raise UsageError(f"the output {os.fspath(output)!r} is the model itself")
    with request(model, options) as asked:
        return convert_request(asked, {**options, "output": output}, progress)


def convert_request(
    asked: Request, options: dict[str, Any], progress: Progress | None = None
) -> Conversion:
    job = asked.job(_judged(with_data_in_files(asked, options)))
    report = job.execute("convert", progress)
    return Conversion(job.result(), report)


def with_data_in_files(asked: Request, options: dict[str, Any]) -> dict[str, Any]:
    result = dict(options)
    for name in ("calibration", "evaluation"):
        if options.get(name) is not None:
            result[name] = asked.data_files(name, options[name])
    if (given := options.get("statistics")) is not None:
        parts = given if isinstance(given, (list, tuple)) else [given]
        result["statistics"] = [asked.file_with(f"statistics-{i}", p) for i, p in enumerate(parts)]
    return result


def _judged(options: dict[str, Any]) -> dict[str, Any]:
    return {**options, "litert": options.get("litert") or _litert.default_library()}


def _is_pytorch(model: object) -> bool:
    torch = sys.modules.get("torch")
    return bool(torch and isinstance(model, (torch.nn.Module, torch.export.ExportedProgram)))


def _is_same(first: StrPath, second: StrPath) -> bool:
    return os.path.exists(first) and os.path.exists(second) and os.path.samefile(first, second)


def inspect(model: Model, **options: Unpack[InspectOptions]) -> dict[str, Any]:
    """Returns what `graphkiln inspect --json` prints."""
    with request(model, options) as asked:
        return asked.job(options).execute("inspect")


def benchmark(model: Model, **options: Unpack[BenchmarkOptions]) -> dict[str, Any]:
    """Times `model` on LiteRT, and returns what `graphkiln benchmark --json` prints."""
    with request(model, options) as asked:
        return asked.job(_judged(dict(options))).execute("benchmark")


def verify(
    model: Model,
    *,
    against: Model | None = None,
    data: StrPath | dict[str, Any] | None = None,
    progress: Progress | None = None,
    **options: Unpack[VerifyOptions],
) -> dict[str, Any]:
    """Compares `model` with its source, or with recorded `in:NAME` and `out:NAME` arrays.

    Returns what `graphkiln verify --json` prints. A mismatch raises `CheckError` with that report.
    """
    with request(model, options) as asked:
        if isinstance(data, dict):
            data = _samples.save_arrays(asked.folder / "data.npz", data)
        source = None if against is None else asked.model_path("against", against)
        job = asked.job(_judged({**options, "against": source, "data": data}))
        return job.execute("verify", progress)


def run(model: Model, inputs: Any = None, **options: Unpack[RunOptions]) -> dict[str, NDArray[Any]]:
    """Evaluates `model`, and returns its outputs by name.

    `inputs` is a mapping of names to arrays, a list of arrays in the order of the inputs, the
    only input, or the path of a NumPy file. Without it, the inputs are seeded.
    """
    import numpy as np

    with request(model, options) as asked:
        if inputs is not None and not _samples.is_path(inputs):
            arrays = _samples.name_arrays(inputs, asked.input_names)
            inputs = _samples.save_arrays(asked.folder / "inputs.npz", arrays)
        output = asked.folder / "outputs.npz"
        asked.job(_judged({**options, "data": inputs, "output": output})).execute("run")
        with np.load(output) as outputs:
            return dict(outputs)
