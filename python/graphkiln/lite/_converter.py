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
from graphkiln.lite import _order, _translation
from graphkiln.lite._settings import ConverterSettings

#: Writes a SavedModel into a folder.
_Exporter = Callable[[Path], None]
_Shapes = Mapping[str, Sequence[int | None] | None]


class TFLiteConverter(ConverterSettings):
    """Takes the settings of `tf.lite.TFLiteConverter`, and two attributes of its own.

    `options` holds further keyword arguments of `graphkiln.convert`, such as `min_sqnr`.
    After `convert`, `report` holds what was measured.
    """

    def __init__(
        self,
        source: StrPath | _Exporter,
        source_options: Mapping[str, Any],
        *,
        is_version_1: bool = False,
        is_frozen: bool = False,
    ) -> None:
        """Use one of the `from_` methods."""
        super().__init__(is_version_1)
        self.options: dict[str, Any] = {}
        self.report: dict[str, Any] | None = None
        self._source = source
        self._source_options = source_options
        #: Whether TensorFlow would keep the order of the inputs, and not sort them.
        self._is_frozen = is_frozen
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
        is_version_1 = any((signature_key, tag_set, input_arrays, input_shapes, output_arrays))
        return cls(
            saved_model_dir, options, is_version_1=is_version_1, is_frozen=bool(input_arrays)
        )

    @classmethod
    def from_keras_model(cls, model: Any) -> TFLiteConverter:
        """Takes a model of Keras 2 or 3, or the path of a `.keras` or `.h5` file."""
        live = _export.load_keras_file(model) if _samples.is_path(model) else model
        return cls(functools.partial(_export.export_keras_model, live), {})

    @classmethod
    def from_keras_model_file(
        cls, model_file: StrPath, *, input_shapes: _Shapes | None = None, custom_objects: Any = None
    ) -> TFLiteConverter:
        model = _export.load_keras_file(model_file, custom_objects)
        export = functools.partial(_export.export_keras_model, model)
        return cls(export, {"input_tensor": input_shapes}, is_version_1=True, is_frozen=True)

    @classmethod
    def from_concrete_functions(
        cls, funcs: Sequence[Any], trackable_obj: Any = None
    ) -> TFLiteConverter:
        from graphkiln.lite import _functions

        functions = list(funcs)
        export = functools.partial(_functions.export_functions, functions, trackable_obj)
        return cls(export, {}, is_frozen=_functions.would_be_frozen(functions, trackable_obj))

    @classmethod
    def from_frozen_graph(
        cls,
        graph_def_file: StrPath,
        input_arrays: Sequence[str],
        output_arrays: Sequence[str],
        input_shapes: _Shapes | None = None,
    ) -> TFLiteConverter:
        options = _tensor_options(input_arrays, input_shapes, output_arrays)
        return cls(graph_def_file, options, is_version_1=True, is_frozen=True)

    def get_input_arrays(self) -> list[str]:
        """The names of the inputs, for `quantized_input_stats`."""
        with self._request() as asked:
            return list(asked.input_names(None))

    def convert(self) -> bytes:
        """Returns the .tflite file."""
        _translation.check_settings(vars(self), self._known)
        with self._request() as asked:
            options = self._options(asked)
            if options.get("quantize") in ("int8", "int16") and "calibration" not in options:
                options["calibration"] = self._named_samples(asked)
            conversion = convert_request(asked, options)
        self.report = conversion.report
        return conversion.model

    @contextmanager
    def _request(self) -> Iterator[Request]:
        options = {**self._source_options, **_translation.source_options(self), **self.options}
        with tempfile.TemporaryDirectory(prefix="graphkiln-") as folder:
            if callable(self._source):
                self._source(Path(folder))
            with request(folder if callable(self._source) else self._source, options) as asked:
                yield asked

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

    def _named_samples(self, asked: Request) -> Iterator[dict[str, Any]]:
        dataset = getattr(self.representative_dataset, "input_gen", self.representative_dataset)
        if dataset is None:
            raise UsageError("integer activations need a `representative_dataset`")
        order: list[str] = []
        for sample in dataset() if callable(dataset) else dataset:
            if isinstance(sample, list) and len(sample) > 1 and not self._is_frozen:
                order[:] = order or _order.inputs_for(sample, asked.inputs(None))
                yield _samples.name_arrays(sample, lambda _: order)
            else:
                yield _samples.name_sample(sample, asked.input_names)


def _tensor_options(
    inputs: Sequence[str] | None, shapes: _Shapes | None, outputs: Sequence[str] | None
) -> dict[str, Any]:
    return {
        "input_tensor": {**dict.fromkeys(inputs or ()), **(shapes or {})},
        "output_tensor": outputs,
    }
