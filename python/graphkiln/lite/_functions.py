"""Turns concrete functions into a SavedModel, with the names that TensorFlow's converter gives."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import tensorflow as tf
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

from graphkiln._errors import UsageError
from graphkiln._export import DEFAULT_SIGNATURE


def would_be_frozen(functions: Sequence[Any], owner: Any) -> bool:
    """TensorFlow freezes a lone function that it cannot save, and names its tensors otherwise."""
    for function in functions:
        if not isinstance(function, tf.types.experimental.ConcreteFunction):
            raise UsageError(f"{function!r} is not a concrete function; call get_concrete_function")
    has_owner = owner is not None and not isinstance(owner, tf.types.experimental.Callable)
    return len(functions) == 1 and (not has_owner or _has_nested_outputs(functions[0]))


def export_functions(functions: Sequence[Any], owner: Any, folder: Path) -> None:
    keys = [DEFAULT_SIGNATURE] if len(functions) == 1 else [f.graph.name for f in functions]
    if len(set(keys)) != len(keys) or not keys:
        raise UsageError(f"the functions need distinct names, and have {keys}")
    # Owning only the variables keeps out whatever else of `owner` cannot be saved.
    root = tf.Module()
    try:
        root.captured = [variable for function in functions for variable in function.variables]
    except AssertionError as error:
        raise UsageError(
            "the function's variables are gone; keep the object that has them"
        ) from error
    captures = [tensor for function in functions for tensor in function.captured_inputs]
    if sum(tensor.dtype == tf.resource for tensor in captures) > len(root.captured):
        root.owner = owner
    is_frozen = would_be_frozen(functions, owner)
    saved = [
        _flattened(function) if is_frozen or _was_changed(function) else function
        for function in functions
    ]
    tf.saved_model.save(root, str(folder), signatures=dict(zip(keys, saved, strict=True)))
    if is_frozen:
        _name_as_frozen(folder / "saved_model.pb", functions[0])


def _arguments(function: Any) -> list[Any]:
    return list(function.inputs[: len(function.inputs) - len(function.captured_inputs)])


def _has_nested_outputs(function: Any) -> bool:
    outputs = function.structured_outputs
    values = outputs.values() if isinstance(outputs, Mapping) else outputs
    return tf.nest.is_nested(outputs) and any(map(tf.nest.is_nested, values))


def _was_changed(function: Any) -> bool:
    """Saving goes by the signature that it was traced with, which `set_shape` leaves alone."""
    specs = tf.nest.flatten(function.structured_input_signature, expand_composites=True)
    shapes = [spec.shape for spec in specs if isinstance(spec, tf.TensorSpec)]
    given = [argument.shape for argument in _arguments(function)]
    return _has_nested_outputs(function) or (
        bool(shapes) and list(map(str, shapes)) != list(map(str, given))
    )


def _output_keys(function: Any) -> list[str]:
    outputs = function.structured_outputs
    if isinstance(outputs, Mapping) and not _has_nested_outputs(function):
        return [key for key in sorted(outputs) if outputs[key] is not None]
    return [f"output_{index}" for index in range(len(_results(outputs)))]


def _results(outputs: Any) -> list[Any]:
    return [each for each in tf.nest.flatten(outputs) if each is not None]


def _flattened(function: Any) -> Any:
    def flat(*arguments: Any) -> Any:
        results = _results(function._call_flat(list(arguments), function.captured_inputs))
        is_named = _output_keys(function)[:1] != ["output_0"]
        return dict(zip(_output_keys(function), results, strict=True)) if is_named else results

    specs = [
        tf.TensorSpec(argument.shape, argument.dtype, _key_of(argument))
        for argument in _arguments(function)
    ]
    return tf.function(flat, autograph=False).get_concrete_function(*specs)


def _key_of(argument: Any) -> str:
    return re.sub(r"\W", "_", argument.op.name)


def _name_as_frozen(path: Path, function: Any) -> None:
    model = SavedModel.FromString(path.read_bytes())
    graph = model.meta_graphs[0].graph_def
    signature = model.meta_graphs[0].signature_def[DEFAULT_SIGNATURE]
    taken = {node.name for node in graph.node}
    renamed = {}
    for argument in _arguments(function):
        port = signature.inputs.get(_key_of(argument))
        if port is not None and argument.op.name not in taken:
            renamed[port.name.removesuffix(":0")] = port.name = argument.op.name
    for node in graph.node:
        node.name = renamed.get(node.name, node.name)
        node.input[:] = [renamed.get(name, name) for name in node.input]
    for key, result in zip(_output_keys(function), function.outputs, strict=False):
        port, name = signature.outputs[key], result.name.removesuffix(":0").replace(":", "_")
        if name not in taken | {*renamed.values()}:
            graph.node.add(name=name, op="Identity", input=[port.name]).attr["T"].type = port.dtype
            port.name = name
            taken.add(name)
    path.write_bytes(model.SerializeToString())
