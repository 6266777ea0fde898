"""A job together with the temporary files that its arguments need."""

from __future__ import annotations

import functools
import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from graphkiln import _export, _samples, _text
from graphkiln._errors import UsageError
from graphkiln._library import Job
from graphkiln._options import Model, SourceOptions, as_flags


class Request:
    def __init__(self, model: Model, options: Mapping[str, Any], folder: Path) -> None:
        self.folder = folder
        self.options = options
        self._model = self._exported(model, "model")

    def job(self, options: Mapping[str, Any]) -> Job:
        job = Job()
        if isinstance(self._model, str):
            job.set_model_path(self._model)
        elif isinstance(self._model, bytes):
            job.set_model_bytes(self._model)
        else:
            for path, content in self._model.items():
                job.add_model_file(path, bytes(content))
        for name, value in as_flags(options):
            job.add_option(name, value)
        return job

    def inputs(self, signature: str | None) -> Sequence[Mapping[str, Any]]:
        """None stands for the only signature, or the default one."""
        inputs = {each["name"]: list(each["inputs"]) for each in self.inspection["signatures"]}
        if signature is None and len(inputs) == 1:
            return next(iter(inputs.values()))
        if (key := signature or _export.DEFAULT_SIGNATURE) not in inputs:
            raise UsageError(f"name one of the model's signatures, {list(inputs)}, not {key!r}")
        return inputs[key]

    def input_names(self, signature: str | None) -> Sequence[str]:
        return [port["name"] for port in self.inputs(signature)]

    def data_files(self, name: str, data: Any) -> list[str]:
        if _text.is_language_model(self._model):
            return _text.as_files(data, self.folder / name, self._model)
        return _samples.as_files(data, self.folder / name, self.input_names)

    def file_with(self, name: str, content: Any) -> Any:
        """Bytes become a file. Anything else is taken for a path."""
        if not isinstance(content, (bytes, bytearray, memoryview)):
            return content
        (self.folder / name).write_bytes(content)
        return self.folder / name

    def model_path(self, name: str, model: Model) -> Any:
        exported = self._exported(model, name)
        if isinstance(exported, Mapping):
            raise UsageError(f"{name} takes a path or bytes")
        return self.file_with(name, exported)

    @functools.cached_property
    def inspection(self) -> dict[str, Any]:
        source = {k: v for k, v in self.options.items() if k in SourceOptions.__annotations__}
        return self.job(source).execute("inspect", quiet=True)

    def _exported(self, model: Model, name: str) -> str | bytes | Mapping[str, bytes]:
        if isinstance(model, (bytes, bytearray, memoryview)):
            return bytes(model)
        if isinstance(model, Mapping):
            return model
        if not isinstance(model, (str, os.PathLike)):
            raise UsageError(
                f"a model is a path or bytes, not {type(model).__name__}; "
                "graphkiln.lite.TFLiteConverter takes live TensorFlow models"
            )
        if not _export.is_keras_file(model):
            return os.fspath(model)
        _export.export_keras_model(_export.load_keras_file(model), self.folder / name)
        return str(self.folder / name)


@contextmanager
def request(model: Model, options: Mapping[str, Any]) -> Iterator[Request]:
    with tempfile.TemporaryDirectory(prefix="graphkiln-") as folder:
        yield Request(model, options, Path(folder))
