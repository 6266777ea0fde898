"""litert-torch's interface, so that `import graphkiln.torch as litert_torch` moves a script.

As there, inputs are named `args_0`, `args_1` and by their keywords, and 64-bit inputs and outputs
become 32-bit unless `enable_x64` is set.
"""

from __future__ import annotations

import inspect
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.utils import _pytree as pytree

from graphkiln import _commands, _pytorch
from graphkiln._errors import UnsupportedError, UsageError
from graphkiln._export import DEFAULT_SIGNATURE
from graphkiln._options import ConvertOptions, StrPath
from graphkiln._pytorch.conversion import write_file
from graphkiln._pytorch.source import plain

__all__ = ["Converter", "Model", "convert", "load", "signature", "to_channel_last_io"]

_NARROW = {torch.int64: torch.int32, torch.float64: torch.float32}
# They choose how litert-torch works, and not what it makes.
_IGNORED = {"lightweight_conversion", "runtime_constant_folding", "use_v2"}


class Model:
    """A converted model, which can be called and saved."""

    def __init__(self, content: bytes, report: dict[str, Any] | None = None) -> None:
        self._content = content
        self._interpreter: Any = None
        #: What `graphkiln convert --json` prints. None for a model that was loaded.
        self.report = report

    def __call__(self, *args: Any, signature_name: str = DEFAULT_SIGNATURE, **kwargs: Any) -> Any:
        """Returns the only output, a tuple of several, or a dict of named ones."""
        inputs = {f"args_{index}": value for index, value in enumerate(args)} | kwargs
        outputs = self._run(signature_name, inputs)
        if not all(re.fullmatch(r"output_\d+", name) for name in outputs):
            return outputs
        ordered = tuple(outputs[f"output_{index}"] for index in range(len(outputs)))
        return ordered[0] if len(ordered) == 1 else ordered

    def _run(self, name: str, inputs: dict[str, Any]) -> dict[str, Any]:
        try:
            from ai_edge_litert.interpreter import Interpreter
        except ImportError:
            return _commands.run(self._content, inputs, signature=name)
        self._interpreter = self._interpreter or Interpreter(model_content=self._content)
        runner = self._interpreter.get_signature_runner(name)
        ports = runner.get_input_details()
        if ports.keys() != inputs.keys():
            raise UsageError(f"the model takes {sorted(ports)}, not {sorted(inputs)}")
        arrays = {k: x.detach().cpu() if torch.is_tensor(x) else x for k, x in inputs.items()}
        return dict(
            runner(**{k: np.asarray(x).astype(ports[k]["dtype"]) for k, x in arrays.items()})
        )

    def model_content(self) -> bytes:
        return self._content

    def export(self, path: StrPath) -> None:
        os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
        write_file(path, self._content)

    @classmethod
    def load(cls, path: StrPath) -> Model:
        return cls(Path(path).read_bytes())


class _WithPorts(torch.nn.Module):  # type: ignore[misc]
    """Takes and gives the types of the file, under its names."""

    def __init__(self, module: Any, example: Any, narrow: dict[Any, Any]) -> None:
        super().__init__()
        self.module, self.narrow = module, narrow
        self.types = [getattr(leaf, "dtype", None) for leaf in pytree.tree_leaves(example)]

    def narrowed(self, tree: Any) -> Any:
        def convert(x: Any) -> Any:
            return x.to(self.narrow[x.dtype]) if x.dtype in self.narrow else x

        return pytree.tree_map_only(torch.Tensor, convert, tree)

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        leaves, tree = pytree.tree_flatten((args, kwargs))
        pairs = zip(leaves, self.types, strict=True)
        wide = [leaf.to(own) if own in self.narrow else leaf for leaf, own in pairs]
        args, kwargs = pytree.tree_unflatten(wide, tree)
        return self.narrowed(plain(self.module(*args, **kwargs)))


class Converter:
    """Collects the signatures of one file."""

    def __init__(self) -> None:
        self._signatures: dict[str, tuple[Any, Any, Any]] = {}

    def signature(
        self,
        name: str,
        module: Any,
        sample_args: Sequence[Any] | None = None,
        sample_kwargs: dict[str, Any] | None = None,
        dynamic_shapes: Any = None,
    ) -> Converter:
        if name in self._signatures:
            raise UsageError(f"there is a signature {name!r} already")
        if not re.fullmatch(r"[^/\\:]+", name) or name == "model":
            raise UsageError(f"a signature cannot be named {name!r}")
        if sample_args is None and sample_kwargs is None:
            raise UsageError("a module needs sample_args or sample_kwargs")
        if not isinstance(sample_args or (), (tuple, list)):
            raise UsageError("sample_args must be a tuple")
        example = (tuple(sample_args or ()), dict(sample_kwargs or {}))
        self._signatures[name] = (module, example, dynamic_shapes)
        return self

    add_signature = signature

    def convert(
        self,
        module: Any = None,
        sample_args: Sequence[Any] | None = None,
        sample_kwargs: dict[str, Any] | None = None,
        *,
        dynamic_shapes: Any = None,
        strict_export: bool | str = False,
        enable_x64: bool = False,
        quant_config: Any = None,
        **options: Any,
    ) -> Model:
        """`options` are those of `graphkiln.convert`."""
        if module is not None:
            self.signature(DEFAULT_SIGNATURE, module, sample_args, sample_kwargs, dynamic_shapes)
        if not self._signatures:
            raise UsageError("there is no module to convert")
        # A module that PT2E has quantised holds its scales itself.
        if getattr(quant_config, "generative_recipe", None) is not None:
            raise UnsupportedError("quant_config has a recipe; give quantize='dynamic' or the like")
        options = {key: value for key, value in options.items() if key not in _IGNORED}
        if unknown := sorted(options.keys() - ConvertOptions.__annotations__.keys()):
            raise UnsupportedError(f"{unknown[0]} is not supported")
        sources = {}
        for name, (own, example, shapes) in self._signatures.items():
            wrapped = _WithPorts(own, example, {} if enable_x64 else _NARROW)
            shapes = shapes and _shapes_by_position(own, example, shapes)
            narrow_example = wrapped.narrowed(example)
            sources[name] = _pytorch.Source(wrapped, narrow_example, shapes, strict_export is True)
        conversion = _pytorch.convert(sources, None, options)
        return Model(conversion.model, conversion.report)


def _shapes_by_position(module: Any, example: Any, shapes: Any) -> Any:
    """For a `forward` of `*args` and `**kwargs`."""
    args, kwargs = example
    if isinstance(shapes, dict):
        names = list(inspect.signature(module.forward).parameters)[: len(args)]
        shapes = [shapes.get(name) for name in (*names, *kwargs)]
    parts = {"args": tuple(shapes[: len(args)])} if args else {}
    named = dict(zip(kwargs, shapes[len(args) :], strict=False))
    return parts | ({"kwargs": named} if kwargs else {})


def signature(name: str, module: Any, *args: Any, **kwargs: Any) -> Converter:
    return Converter().signature(name, module, *args, **kwargs)


def convert(*args: Any, **kwargs: Any) -> Model:
    """As `Converter.convert`."""
    return Converter().convert(*args, **kwargs)


load = Model.load


class _ChannelsLast(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, module: Any, args: Sequence[int], outputs: Sequence[int]) -> None:
        super().__init__()
        self.module, self.args, self.outputs = module, args, outputs

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        moved = (x.movedim(-1, 1) if i in self.args else x for i, x in enumerate(args))
        result = self.module(*moved, **kwargs)
        if not isinstance(result, (list, tuple)):
            return result.movedim(1, -1) if 0 in self.outputs else result
        return tuple(y.movedim(1, -1) if i in self.outputs else y for i, y in enumerate(result))


def to_channel_last_io(
    module: Any, args: Sequence[int] | None = None, outputs: Sequence[int] | None = None
) -> Any:
    """A module whose arguments and results at those positions have their channels last."""
    return _ChannelsLast(module, args or (), outputs or ())
