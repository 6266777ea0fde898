"""Turns Keras models and files into SavedModels."""

from __future__ import annotations

import functools
import importlib
import importlib.util
import os
from pathlib import Path
from typing import Any

from graphkiln._errors import ModelError, UnsupportedError, UsageError

DEFAULT_SIGNATURE = "serving_default"
_UNBUILT = "the model's input shapes are unknown; call it once first"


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


def export_keras_model(model: Any, folder: Path) -> None:
    """Writes the signature that TensorFlow's converter would."""
    import tensorflow as tf

    if isinstance(model, tf.__internal__.tracking.AutoTrackable) and hasattr(model, "save_spec"):
        if model.save_spec() is None:
            raise UsageError(_UNBUILT)
        tf.saved_model.save(model, str(folder))
        return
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
    archive.add_endpoint("serve", functools.partial(model.__call__, training=False), specs)
    try:
        archive.write_out(str(folder), verbose=False)
    except (TypeError, ValueError) as error:
        raise ModelError(
            f"Keras cannot trace the model on {specs}: {error}\nif it takes other inputs, "
            "export it with their input_signature, and convert that SavedModel"
        ) from error


def _keras_3_specs(model: Any) -> list[Any]:
    import tensorflow as tf

    def of_tensor(tensor: Any) -> Any:
        return tf.TensorSpec(tensor.shape, tensor.dtype, tensor.name)

    def of_shapes(shapes: Any, name: str | None) -> Any:
        if isinstance(shapes, dict):
            return {key: of_shapes(each, key) for key, each in shapes.items()}
        if all(size is None or isinstance(size, int) for size in shapes):
            return tf.TensorSpec((None, *shapes[1:]) if shapes else (), model.input_dtype, name)
        return [of_shapes(each, name and f"{name}_{i}") for i, each in enumerate(shapes)]

    if inputs := getattr(model, "inputs", None):
        # `input` keeps the nesting that the model was made with, but a Sequential may lack it.
        return [tf.nest.map_structure(of_tensor, model.input if len(inputs) > 1 else inputs[0])]
    # Of a subclass, Keras remembers the shapes of its first call, but not the types.
    built = getattr(model, "_build_shapes_dict", None)
    if not built:
        raise UsageError(_UNBUILT)
    return [
        of_shapes(shapes, None if key == "input_shape" else key.removesuffix("_shape"))
        for key, shapes in built.items()
    ]
