"""Writes arrays and iterables of samples as the files that the compiler streams."""

from __future__ import annotations

import os
import zipfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from graphkiln._errors import UsageError

#: Gives the names of a signature's inputs, in order. None stands for the default signature.
InputNames = Callable[[str | None], Sequence[str]]


def is_path(value: object) -> bool:
    return isinstance(value, (str, os.PathLike))


def save_arrays(path: Path, arrays: Mapping[str, Any], *, stack: bool = False) -> Path:
    """`numpy.savez` would take an array named `file` for its own argument."""
    import numpy as np

    with zipfile.ZipFile(path, "w") as archive:
        for name, value in arrays.items():
            try:
                array = np.asarray(value.detach().cpu() if hasattr(value, "detach") else value)
            except (TypeError, ValueError) as error:
                raise UsageError(f"the data for {name!r} is no array: {error}") from error
            if array.dtype == object:
                array = _as_strings(name, array)
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array[np.newaxis] if stack else array, allow_pickle=False)
    return path


def _as_strings(name: str, array: Any) -> Any:
    import numpy as np

    if not all(isinstance(item, (str, bytes)) for item in array.flat):
        raise UsageError(f"the data for {name!r} holds objects that are not numbers or strings")
    encoded = [item.encode() if isinstance(item, str) else item for item in array.flat]
    return np.array(encoded, dtype="S").reshape(array.shape)


def name_arrays(sample: Any, names: InputNames, signature: str | None = None) -> dict[str, Any]:
    """Takes a mapping, a list of arrays in the order of the inputs, or the only input."""
    if isinstance(sample, Mapping):
        return dict(sample)
    inputs = names(signature)
    arrays = list(sample) if isinstance(sample, (list, tuple)) else [sample]
    if len(inputs) == 1 and len(arrays) > 1 and not hasattr(arrays[0], "shape"):
        # Plain lists of numbers are one tensor.
        arrays = [arrays]
    if len(arrays) != len(inputs):
        raise UsageError(
            f"a sample has {len(arrays)} arrays, but the model's inputs are {list(inputs)}"
        )
    return dict(zip(inputs, arrays, strict=True))


def name_sample(sample: Any, names: InputNames) -> dict[str, Any]:
    if isinstance(sample, tuple) and len(sample) == 2 and isinstance(sample[0], str):
        signature, arrays = sample
        named = name_arrays(arrays, names, signature)
        return {f"{signature}/{name}": array for name, array in named.items()}
    return name_arrays(sample, names)


def as_files(data: Any, folder: Path, names: InputNames) -> list[str]:
    """The paths of a data set, which is written under `folder` unless it is in files already."""
    if is_path(data):
        return [os.fspath(data)]
    if isinstance(data, (list, tuple)) and data and all(map(is_path, data)):
        return [os.fspath(path) for path in data]
    folder.mkdir()
    if isinstance(data, Mapping):
        return [str(save_arrays(folder / "samples.npz", data))]
    if hasattr(data, "__array__"):
        return [str(save_arrays(folder / "samples.npz", name_arrays(data, names)))]
    count = 0
    for count, sample in enumerate(data() if callable(data) else data, start=1):
        save_arrays(folder / f"sample-{count - 1:08}.npz", name_sample(sample, names), stack=True)
    if count == 0:
        raise UsageError(f"the {folder.name} data holds no samples")
    return [str(folder)]
