"""Turns the texts that a language model is calibrated or measured on into files of token ids."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from graphkiln._errors import UsageError
from graphkiln._samples import save_arrays

Files = str | bytes | Mapping[str, bytes]


def _file_of(model: Files, name: str) -> bytes | None:
    if isinstance(model, Mapping):
        return bytes(model[name]) if name in model else None
    if isinstance(model, bytes):
        return None
    path = Path(model).with_name(name) if Path(model).name == "config.json" else Path(model, name)
    return path.read_bytes() if path.is_file() else None


def is_language_model(model: Files) -> bool:
    if isinstance(model, bytes):
        return model.startswith(b"LITERTLM")
    if isinstance(model, str) and model.lower().endswith(".litertlm"):
        return True
    indexes = ("model.safetensors", "model.safetensors.index.json")
    if isinstance(model, Mapping):
        return any(name in model for name in indexes)
    return Path(model).name == "config.json" or any(Path(model, name).is_file() for name in indexes)


def _is_path(item: object) -> bool:
    """A mistyped path must not pass for a text."""
    if not isinstance(item, str):
        return isinstance(item, os.PathLike)
    return os.path.exists(item) or bool(re.fullmatch(r"\S*(/\S*|\.npy|\.npz|\.txt)", item))


def _encode(model: Files, texts: list[str]) -> list[list[int]]:
    try:
        from tokenizers import Tokenizer
    except ImportError as error:
        raise UsageError("text needs a tokeniser: pip install tokenizers") from error
    content = _file_of(model, "tokenizer.json")
    if content is None:
        raise UsageError("text needs the model's folder with its tokenizer.json; or give token ids")
    try:
        tokenizer = Tokenizer.from_str(content.decode("utf-8-sig"))
    except Exception as error:
        raise UsageError(f"tokenizer.json cannot be read: {error}") from error
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return [encoding.ids for encoding in tokenizer.encode_batch(texts)]


def _read_text(path: str) -> str:
    try:
        return Path(path).read_text(encoding="utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        raise UsageError(f"cannot read {path!r}: {error}") from error


def as_files(data: Any, folder: Path, model: Files) -> list[str]:
    """`data` is a text, a path, token ids, what a tokeniser returns, or an iterable of those."""
    data = data() if callable(data) else data
    is_one = isinstance(data, (str, os.PathLike, Mapping)) or hasattr(data, "__array__")
    items: list[Any] = [data] if is_one else list(data)
    if not items:
        raise UsageError(f"the {folder.name} data holds no samples")
    if isinstance(items[0], int):
        items = [items]
    paths, texts, arrays = [], [], []
    for item in items:
        if _is_path(item) and os.fspath(item).lower().endswith(".txt"):
            texts.append(_read_text(os.fspath(item)))
        elif _is_path(item):
            paths.append(os.fspath(item))
        elif isinstance(item, str):
            texts.append(item)
        else:
            arrays.append(item if isinstance(item, Mapping) else {"input_ids": item})
    arrays += [{"input_ids": ids} for ids in (_encode(model, texts) if texts else []) if ids]
    folder.mkdir()
    for index, named in enumerate(arrays):
        save_arrays(folder / f"text-{index:08}.npz", named)
    return [*paths, str(folder)]
