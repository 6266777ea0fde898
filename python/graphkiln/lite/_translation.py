"""Turns a converter's settings into the options of `graphkiln.convert`."""

from __future__ import annotations

import dataclasses
import enum
import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from graphkiln._errors import UnsupportedError, UsageError, warn
from graphkiln.lite._settings import (
    HARMLESS,
    REFUSED,
    ConverterSettings,
    OpsSet,
    Optimize,
    TargetSpec,
)

_Enum = TypeVar("_Enum", bound=enum.Enum)
_INT8 = OpsSet.TFLITE_BUILTINS_INT8
_INT16 = OpsSet.EXPERIMENTAL_TFLITE_BUILTINS_ACTIVATIONS_INT16_WEIGHTS_INT8


def _members(kind: type[_Enum], given: Any, setting: str) -> set[_Enum]:
    """Takes TensorFlow's members too, and their names, alone or in a collection."""
    items = [given] if isinstance(given, (enum.Enum, str)) else given or []
    try:
        return {kind(getattr(item, "value", item)) for item in items}
    except ValueError as error:
        raise UsageError(f"{setting}: {error}") from None


def _type_name(dtype: Any) -> str:
    return str(getattr(dtype, "name", None) or getattr(dtype, "__name__", dtype))


def check_settings(settings: Mapping[str, Any], known: Iterable[str]) -> None:
    for name in settings.keys() - {*known, *HARMLESS}:
        if name not in REFUSED:
            warn(f"{name} is no setting of the converter, and is ignored as TensorFlow ignores it")
        elif settings[name]:
            raise UnsupportedError(f"graphkiln cannot honour {name}: {REFUSED[name]}")


def source_options(converter: ConverterSettings) -> dict[str, Any]:
    spec = converter.target_spec
    check_settings(vars(spec), (field.name for field in dataclasses.fields(TargetSpec)))
    ops = _supported_ops(converter)
    if OpsSet.EXPERIMENTAL_STABLEHLO_OPS in ops:
        raise UnsupportedError("graphkiln writes builtin ops, not StableHLO")
    return {
        "tf_interface": True,
        "allow_custom_ops": bool(converter.allow_custom_ops),
        "allow_flex": OpsSet.SELECT_TF_OPS in ops,
    }


def _supported_ops(converter: ConverterSettings) -> set[OpsSet]:
    return _members(OpsSet, converter.target_spec.supported_ops, "supported_ops")


def target_options(converter: ConverterSettings) -> dict[str, Any]:
    given = converter.target_spec.experimental_supported_backends
    backends = {str(name).upper() for name in given or ()}
    if backends - {"CPU", "GPU"}:
        raise UnsupportedError(f"the backends are CPU and GPU, not {sorted(backends)}")
    return {"target": "gpu"} if "GPU" in backends else {}


def quantization_options(
    converter: ConverterSettings, has_trained_ranges: Callable[[], bool], inputs_have_scales: bool
) -> dict[str, Any]:
    optimizations = _members(Optimize, converter.optimizations, "optimizations")
    if Optimize.EXPERIMENTAL_SPARSITY in optimizations:
        raise UnsupportedError("graphkiln does not make sparse tensors; drop EXPERIMENTAL_SPARSITY")
    types = set(map(_type_name, converter.target_spec.supported_types or ()))
    if types - {"float32", "float16", "int8", "uint8"}:
        raise UnsupportedError(f"supported_types may be int8 or float16, not {sorted(types)}")
    ops = {_INT8} if types == {"int8"} else _supported_ops(converter)
    if ops == {_INT8} and types - {"int8", "uint8"}:
        raise UsageError("TFLITE_BUILTINS_INT8 allows only int8 among the supported_types")
    has_data = converter.representative_dataset is not None
    has_bytes = not types or bool(types & {"int8", "uint8"})

    options = _interface_options(converter)
    if inputs_have_scales:
        del options["input_type"]
    integer_only = not ops & {OpsSet.TFLITE_BUILTINS, OpsSet.SELECT_TF_OPS}
    if optimizations and has_data and (has_bytes or _INT16 in ops):
        options["quantize"] = "int16" if _INT16 in ops else "int8"
        options["integer_only"] = integer_only
        _check_bias_type(converter, options["quantize"])
        return options
    if has_data:
        warn("representative_dataset is not used: the settings ask for no integer activations")
    needs_integers = _INT8 in ops or _INT16 in ops or bool(options)
    if needs_integers and not has_trained_ranges():
        raise UsageError(
            "integer ops, inputs or outputs need `optimizations = [Optimize.DEFAULT]` and a "
            "`representative_dataset`, or a quantisation-aware model"
        )
    if integer_only and ops:
        options["integer_only"] = True
    elif optimizations and "float16" in types and not has_bytes:
        options["quantize"] = "fp16"
    elif optimizations and has_bytes and not has_trained_ranges():
        options["quantize"] = "dynamic"
    return options


def _interface_options(converter: ConverterSettings) -> dict[str, Any]:
    """In TensorFlow 1, `inference_type` stands for a type that is not set. Version 2 lacks it."""
    fallback = converter.inference_type
    # Version 1 wants those statistics for an integer type, so they give its scripts away.
    if not converter._is_version_1 and not converter.quantized_input_stats:
        if _type_name(fallback) != "float32":
            warn(
                "inference_type is ignored, as TensorFlow 2 ignores it; "
                "set inference_input_type and inference_output_type"
            )
        fallback = "float32"
    options: dict[str, Any] = {}
    for side in ("input", "output"):
        dtype = getattr(converter, f"inference_{side}_type") or fallback
        name = _type_name(dtype)
        if name not in ("float32", "int8", "uint8", "int16"):
            raise UsageError(f"inference_{side}_type is float32, int8, uint8 or int16, not {name}")
        if name != "float32":
            options[f"{side}_type"] = name
    return options


def _check_bias_type(converter: ConverterSettings, mode: str) -> None:
    asked = converter._experimental_full_integer_quantization_bias_type
    written = "int64" if mode == "int16" else "int32"
    if asked and _type_name(asked) != written:
        raise UnsupportedError(f"the biases of an {mode} model are {written}")


def quantized_inputs(converter: ConverterSettings) -> dict[str, tuple[str, float, int]]:
    """TensorFlow 1 gives an integer input's meaning as real = (q - mean) / deviation."""
    dtype = _interface_options(converter).get("input_type")
    if not dtype:
        return {}
    inputs = {}
    for name, (mean, deviation) in (converter.quantized_input_stats or {}).items():
        if not deviation > 0:
            raise UsageError(f"the standard deviation of {name!r} must be above 0")
        zero_point = math.floor(mean + 0.5)
        if mean != zero_point:
            warn(f"the mean of {name!r} is rounded to a zero point of {zero_point}")
        inputs[name] = (dtype, 1 / deviation, zero_point)
    return inputs
