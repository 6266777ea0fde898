"""Turns live TensorFlow and Keras objects, and Keras files, into SavedModels.

This is the only module that imports TensorFlow.
"""

from __future__ import annotations

import importlib
import importlib.util
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from graphkiln._errors import ModelError, UnsupportedError, UsageError

DEFAULT_SIGNATURE = "serving_default"


def is_keras_file(path: str | os.PathLike[str]) -> bool:
    """Whether `path` is a Keras file that the installed packages can export."""
    file = Path(path)
    return (
        file.suffix.lower() in (".keras", ".h5", ".hdf5")
        and file.is_file()
        and all(map(importlib.util.find_spec, ("keras", "tensorflow")))
    )


def load_keras_file(path: str | os.PathLike[str], custom_objects: Any = None) -> Any:
    """Tries Keras 3, then Keras 2, whose older files Keras 3 often cannot read."""
    failures = []
    for package in filter(importlib.util.find_spec, ("keras", "tf_keras")):
        try:
            models = importlib.import_module(package).models
            return models.load_model(os.fspath(path), custom_objects=custom_objects, compile=False)
        except Exception as error:
            failures.append(error)
    if not failures:
        raise UnsupportedError(f"{os.fspath(path)!r} is a Keras file, and Keras is not installed")
    raise ModelError(f"Keras cannot load {os.fspath(path)!r}: {failures[0]}") from failures[0]


def export_keras_model(model: Any, folder: Path) -> list[str]:
    """Writes the signature that TensorFlow's converter would. Returns its inputs, in order."""
    import tensorflow as tf

    if isinstance(model, tf.__internal__.tracking.AutoTrackable) and hasattr(model, "save_spec"):
        return _export_keras_2(model, folder)
    if not hasattr(model, "export"):
        raise UsageError(f"{type(model).__name__} is not a Keras model")
    import keras

    if keras.backend.backend() != "tensorflow":
        raise UnsupportedError(
            f"this Keras runs on {keras.backend.backend()}; set KERAS_BACKEND=tensorflow"
        )
    specs = _keras_3_specs(model)
    archive = keras.export.ExportArchive()
    archive.track(model)
    archive.add_endpoint("serve", lambda *inputs: model(*inputs, training=False), specs)
    archive.write_out(str(folder), verbose=False)
    return [spec.name for spec in tf.nest.flatten(specs)]


def _keras_3_specs(model: Any) -> list[Any]:
    import tensorflow as tf

    def describe(tensor: Any) -> Any:
        return tf.TensorSpec(tensor.shape, tensor.dtype, tensor.name)

    if inputs := getattr(model, "inputs", None):
        # `input` keeps the nesting that the model was made with, but a Sequential may lack it.
        return [tf.nest.map_structure(describe, model.input if len(inputs) > 1 else inputs[0])]
    shapes = getattr(model, "_build_shapes_dict", None)
    if not shapes:
        raise UsageError("the model's input shapes are unknown; call it once first")
    return [
        tf.TensorSpec((None, *shape[1:]), model.input_dtype, name.removesuffix("_shape"))
        for name, shape in shapes.items()
    ]


def _export_keras_2(model: Any, folder: Path) -> list[str]:
    import tensorflow as tf

    if model.save_spec() is None:
        raise UsageError("the model's input shapes are unknown; call it once first")
    tf.saved_model.save(model, str(folder))
    return list(model.input_names or [spec.name for spec in tf.nest.flatten(model.save_spec()[0])])


def export_functions(functions: Sequence[Any], owner: Any, folder: Path) -> dict[str, list[str]]:
    """Writes a signature for each concrete function. Returns the inputs of each, in order."""
    import tensorflow as tf

    for function in functions:
        if not isinstance(function, tf.types.experimental.ConcreteFunction):
            raise UsageError(f"{function!r} is not a concrete function; call get_concrete_function")
    keys = [DEFAULT_SIGNATURE] if len(functions) == 1 else [f.graph.name for f in functions]
    if len(set(keys)) != len(keys) or not keys:
        raise UsageError(f"the functions need distinct names, and have {keys}")
    # Owning only the variables keeps out whatever else of `owner` cannot be saved.
    root = tf.Module()
    root.captured = [variable for function in functions for variable in function.variables]
    captures = [tensor for function in functions for tensor in function.captured_inputs]
    if sum(tensor.dtype == tf.resource for tensor in captures) > len(root.captured):
        root.owner = owner
    tf.saved_model.save(root, str(folder), signatures=dict(zip(keys, functions, strict=True)))
    return {key: _argument_names(f) for key, f in zip(keys, functions, strict=True)}


def _argument_names(function: Any) -> list[str]:
    count = len(function.inputs) - len(function.captured_inputs)
    arguments = [tensor.op for tensor in function.inputs[:count]]
    return [argument.get_attr("_user_specified_name").decode() for argument in arguments]
