"""`TFLiteConverter`: where the model comes from, and the conversion itself."""

from __future__ import annotations

import functools
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from graphkiln import _export, _samples
from graphkiln._commands import convert_request
from graphkiln._errors import UsageError
from graphkiln._options import StrPath
from graphkiln._request import Request, request
from graphkiln.lite import _translation
from graphkiln.lite._settings import ConverterSettings

#: Writes a SavedModel into a folder, and returns the inputs of each signature in their order.
_Exporter = Callable[[Path], Mapping[str, Sequence[str]]]
_Shapes = Mapping[str, Sequence[int | None] | None]


class TFLiteConverter(ConverterSettings):
    """Takes the settings of `tf.lite.TFLiteConverter`, and two attributes of its own.

    `options` holds further keyword arguments of `graphkiln.convert`, such as `min_sqnr`.
    After `convert`, `report` holds what was measured.
    """

    def __init__(self, source: StrPath | _Exporter, source_options: Mapping[str, Any]) -> None:
        """Use one of the `from_` methods."""
        super().__init__()
        self.options: dict[str, Any] = {}
        self.report: dict[str, Any] | None = None
        self._source = source
        self._source_options = source_options
        self._known = {*vars(self), "_known"}

    @classmethod
    def from_saved_model(
        cls,
        saved_model_dir: StrPath,
        signature_keys: Iterable[str] | None = None,
        tags: Iterable[str] | None = None,
        *,
        signature_key: str | None = None,
        tag_set: Iterable[str] | None = None,
        input_arrays: Sequence[str] | None = None,
        input_shapes: _Shapes | None = None,
        output_arrays: Sequence[str] | None = None,
    ) -> TFLiteConverter:
        """The arguments that need their keyword are those of TensorFlow 1."""
        if _export.is_keras_file(saved_model_dir):
            return cls.from_keras_model(saved_model_dir)
        options = _tensor_options(input_arrays, input_shapes, output_arrays)
        options["signature"] = list(signature_keys or ()) or signature_key
        options["tags"] = sorted(tags or tag_set or ()) or None
        return cls(saved_model_dir, options)

    @classmethod
    def from_keras_model(cls, model: Any) -> TFLiteConverter:
        """Takes a model of Keras 2 or 3, or the path of a `.keras` or `.h5` file."""
        live = _export.load_keras_file(model) if _samples.is_path(model) else model
        key = _export.DEFAULT_SIGNATURE
        return cls(lambda folder: {key: _export.export_keras_model(live, folder)}, {})

    @classmethod
    def from_keras_model_file(
        cls, model_file: StrPath, *, input_shapes: _Shapes | None = None, custom_objects: Any = None
    ) -> TFLiteConverter:
        converter = cls.from_keras_model(_export.load_keras_file(model_file, custom_objects))
        converter.options["input_tensor"] = input_shapes
        return converter

    @classmethod
    def from_concrete_functions(
        cls, funcs: Sequence[Any], trackable_obj: Any = None
    ) -> TFLiteConverter:
        return cls(functools.partial(_export.export_functions, list(funcs), trackable_obj), {})

    @classmethod
    def from_frozen_graph(
        cls,
        graph_def_file: StrPath,
        input_arrays: Sequence[str],
        output_arrays: Sequence[str],
        input_shapes: _Shapes | None = None,
    ) -> TFLiteConverter:
        return cls(graph_def_file, _tensor_options(input_arrays, input_shapes, output_arrays))

    def get_input_arrays(self) -> list[str]:
        """The names of the inputs, for `quantized_input_stats`."""
        with self._request() as (_, input_names):
            return list(input_names(None))

    def convert(self) -> bytes:
        """Returns the .tflite file."""
        _translation.check_settings(vars(self), self._known)
        with self._request() as (asked, input_names):
            options = self._options(asked)
            if options.get("quantize") in ("int8", "int16") and "calibration" not in options:
                options["calibration"] = self._named_samples(input_names)
            conversion = convert_request(asked, options)
        self.report = conversion.report
        return conversion.model

    @contextmanager
    def _request(self) -> Iterator[tuple[Request, _samples.InputNames]]:
        options = {**self._source_options, **_translation.source_options(self), **self.options}
        if not callable(self._source):
            with request(self._source, options) as asked:
                yield asked, asked.input_names
            return
        with tempfile.TemporaryDirectory(prefix="graphkiln-") as folder:
            inputs = self._source(Path(folder))
            with request(folder, options) as asked:
                # A SavedModel does not keep the order in which a model takes its inputs.
                yield asked, functools.partial(_samples.inputs_of, inputs)

    def _options(self, asked: Request) -> dict[str, Any]:
        quantized_inputs = _translation.quantized_inputs(self)
        return {
            **asked.options,
            **_translation.target_options(self),
            **_translation.quantization_options(
                self, lambda: "QUANTIZE" in asked.inspection["ops"], bool(quantized_inputs)
            ),
            "quantized_input": quantized_inputs,
            **self.options,
        }

    def _named_samples(self, input_names: _samples.InputNames) -> Iterator[dict[str, Any]]:
        dataset = getattr(self.representative_dataset, "input_gen", self.representative_dataset)
        if dataset is None:
            raise UsageError("integer activations need a `representative_dataset`")
        for sample in dataset() if callable(dataset) else dataset:
            yield _samples.name_sample(sample, input_names)


def _tensor_options(
    inputs: Sequence[str] | None, shapes: _Shapes | None, outputs: Sequence[str] | None
) -> dict[str, Any]:
    return {
        "input_tensor": {**dict.fromkeys(inputs or ()), **(shapes or {})},
        "output_tensor": outputs,
    }
