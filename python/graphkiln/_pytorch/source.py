"""A module or an exported program, with the example that it is traced and checked on."""

from __future__ import annotations

import contextlib
import dataclasses
import gc
from collections.abc import Iterator, Mapping
from typing import Any

import torch
from torch.utils import _pytree as pytree

from graphkiln._errors import ModelError, UnsupportedError, UsageError


@contextlib.contextmanager
def without_collection() -> Iterator[None]:
    """Tracing makes many objects and frees few, so the collector would only cost time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def cause_of(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]


def plain(value: Any) -> Any:
    """In dicts and tuples, as an archive can hold no class that PyTorch was not told of."""
    if dataclasses.is_dataclass(value) and not isinstance(value, Mapping):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    return tuple(map(plain, value)) if isinstance(value, (list, tuple)) else value


@dataclasses.dataclass
class Source:
    model: Any
    #: None for a program that kept no example.
    example: tuple[tuple[Any, ...], dict[str, Any]] | None
    dynamic_shapes: Any = None
    strict: bool = False

    @classmethod
    def of(cls, model: Any, inputs: Any, dynamic_shapes: Any) -> Source:
        if isinstance(model, torch.jit.ScriptModule):
            raise UnsupportedError("this is TorchScript; give the module that it was made from")
        if isinstance(model, torch.nn.Module) and inputs is None:
            raise UsageError("a PyTorch module needs example_inputs")
        if not isinstance(model, torch.nn.Module) and dynamic_shapes is not None:
            raise UsageError("an ExportedProgram has its dynamic_shapes already")
        if inputs is None:
            return cls(model, model.example_inputs)
        if isinstance(inputs, Mapping):
            return cls(model, ((), dict(inputs)), dynamic_shapes)
        arguments = tuple(inputs) if isinstance(inputs, (list, tuple)) else (inputs,)
        return cls(model, (arguments, {}), dynamic_shapes)

    def copied_example(self) -> Any:
        """`forward` may write to its inputs, and export takes one tensor given twice for one."""
        return pytree.tree_map_only(torch.Tensor, lambda x: x.detach().clone(), self.example)

    def exported(self, has_lines: bool) -> Any:
        if not isinstance(self.model, torch.nn.Module):
            return self.model
        settings = torch.fx.config
        was_silent = getattr(settings, "do_not_emit_stack_traces", False)
        try:
            settings.do_not_emit_stack_traces = was_silent or not has_lines
            with self.model.register_forward_hook(lambda _module, _inputs, result: plain(result)):
                return torch.export.export(
                    self.model,
                    *self.copied_example(),
                    dynamic_shapes=self.dynamic_shapes,
                    strict=self.strict,
                )
        except Exception as error:
            cause = cause_of(error)
            raise UnsupportedError(f"torch.export cannot trace the model: {cause}") from error
        finally:
            settings.do_not_emit_stack_traces = was_silent

    def results(self) -> list[Any]:
        """The tensors and numbers that PyTorch gives for the example, in order."""
        module = self.model if isinstance(self.model, torch.nn.Module) else self.model.module()
        arguments, keywords = self.copied_example()
        try:
            with torch.no_grad():
                leaves = pytree.tree_leaves(plain(module(*arguments, **keywords)))
        except Exception as error:
            raise ModelError(f"PyTorch cannot run the example: {cause_of(error)}") from error
        return [leaf for leaf in leaves if isinstance(leaf, (torch.Tensor, int, float))]
