"""Exports, converts, and compares the result with what PyTorch computes."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from torch.utils import _pytree as pytree

from graphkiln import _commands, _errors
from graphkiln._commands import Conversion
from graphkiln._library import Progress
from graphkiln._options import StrPath
from graphkiln._pytorch import programs as archives
from graphkiln._pytorch.source import Source, without_collection
from graphkiln._request import request

# With only these, the file takes and gives what the module does, and nothing else is written.
_PLAIN = {
    *("litert", "threads", "verify", "stats", "target", "runtime"),
    *("unroll", "optimize_for", "no_optimize", "disable_pass"),
}
# With these, there may be no whole program to compare.
_PARTIAL = {"output_tensor", "allow_custom_ops", "no_verify"}
_GENERATORS = {"rand", "rand_like", "randn", "randn_like", "randperm"}
_TOLERANCE = 1e-3
# PyTorch rounds every step to 16 bits, and the file computes in float32.
_SQNR_OF_16_BITS = 20


def convert(
    sources: Mapping[str, Source],
    output: StrPath | None,
    options: dict[str, Any],
    progress: Progress | None = None,
) -> Conversion:
    with without_collection():
        try:
            return _convert(sources, output, options, progress, has_lines=False)
        except _errors.UnsupportedError as refusal:
            is_live = any(isinstance(each.model, torch.nn.Module) for each in sources.values())
            if not is_live or not archives.refused_ops(refusal):
                raise
        # Recording source lines takes a quarter of an export, and only a refusal needs them.
        return _convert(sources, output, options, progress, has_lines=True)


def _convert(
    sources: Mapping[str, Source],
    output: StrPath | None,
    options: dict[str, Any],
    progress: Progress | None,
    has_lines: bool,
) -> Conversion:
    with tempfile.TemporaryDirectory(prefix="graphkiln-") as folder:
        exported = {name: source.exported(has_lines) for name, source in sources.items()}
        attempt = _Attempt(sources, exported, Path(folder, "model.pt2"), options, progress)
        programs, is_decomposed = exported, False
        table: dict[Any, Any] = {}
        while True:
            archives.save(programs, attempt.archive)
            try:
                return attempt.convert(output)
            except _errors.UnsupportedError as refusal:
                names = archives.refused_ops(refusal)
                wider = {**archives.decompositions_for(names), **table}
                # Even without a table, decomposing takes the writes in place out of a program.
                writes = not is_decomposed and any("_." in name for name in names)
                is_training = "in training mode" in str(refusal)
                if is_training or (len(wider) == len(table) and not writes):
                    raise _without_hint(refusal) from None
                table, is_decomposed = wider, True
                try:
                    programs = {k: p.run_decompositions(dict(table)) for k, p in exported.items()}
                except Exception as error:
                    raise _without_hint(refusal) from error


def _without_hint(refusal: _errors.UnsupportedError) -> _errors.UnsupportedError:
    """The hint is to do what has just been tried."""
    lines = (line for line in str(refusal).splitlines() if "run_decompositions" not in line)
    return _errors.UnsupportedError("\n".join(lines), refusal.report)


class _Attempt:
    def __init__(
        self,
        sources: Mapping[str, Source],
        programs: Mapping[str, Any],
        archive: Path,
        options: dict[str, Any],
        progress: Progress | None,
    ) -> None:
        self.sources, self.programs, self.archive = sources, programs, archive
        self.options, self.progress = options, progress
        self.ops = {op for program in programs.values() for op in archives.ops_of(program)}

    def convert(self, output: StrPath | None) -> Conversion:
        """Writes nothing unless the comparison holds."""
        given = {k for k, v in self.options.items() if v is not None and v is not False}
        if given & _PARTIAL or self.options.get("verify") is False or not self._is_comparable():
            return self._converted(output)
        if not given <= _PLAIN:
            # The conversion's own check then ties the file to the archive.
            with request(self.archive, {"plugin": self.options.get("plugin")}) as whole:
                verdict = self._compare(self.archive, whole.inspection["signatures"])
            conversion = self._converted(output)
        else:
            is_enough = "verify" not in given and self._is_example_enough()
            conversion = self._converted(None, no_verify=is_enough)
            verdict = self._compare(conversion.model, conversion.report["signatures"])
            if is_enough:
                conversion.report["check"]["reason"] = "the file was compared with PyTorch instead"
            if output is not None:
                write_file(output, conversion.model)
        conversion.report["pytorch"] = verdict
        return conversion

    def _converted(self, output: StrPath | None, **changes: Any) -> Conversion:
        options = {**self.options, **changes}
        return _commands.convert(self.archive, output, progress=self.progress, **options)

    def _is_example_enough(self) -> bool:
        """Whether seeded inputs could show no more: there is one path, and the example varies."""
        leaves = pytree.tree_leaves([source.example for source in self.sources.values()])
        return (
            all(torch.is_tensor(x) and x.numel() > 1 for x in leaves)
            and all(bool((x != x.flatten()[0]).any()) for x in leaves)
            and not any(program.range_constraints for program in self.programs.values())
            and not {str(op) for op in self.ops} & {"cond", "while_loop"}
        )

    def _is_comparable(self) -> bool:
        if any(source.example is None for source in self.sources.values()):
            _errors.warn("the file is not compared with PyTorch: give example_inputs")
        elif any(
            str(op).split(".")[-2] in _GENERATORS for op in self.ops if archives.is_random(op)
        ):
            _errors.warn("the file is not compared with PyTorch: the model draws random numbers")
        else:
            return True
        return False

    def _compare(self, model: Path | bytes, signatures: list[dict[str, Any]]) -> dict[str, Any]:
        data, types = self._recorded(signatures)
        bounds: dict[str, Any] = {"tolerance": _TOLERANCE}
        if any("quantize" in str(op) for op in self.ops):
            bounds = {}
        elif types & {torch.float16, torch.bfloat16}:
            bounds = {"min_sqnr": _SQNR_OF_16_BITS}
        bounds |= {key: self.options.get(key) for key in ("litert", "threads", "plugin")}
        try:
            return _commands.verify(model, data=data, **bounds)
        except _errors.CheckError as error:
            unset = sorted(str(op) for op in self.ops if "empty" in str(op))
            hint = f"\nit may read memory that {unset[0]} left unset" if unset else ""
            message = f"the result differs from PyTorch's on the example: {error}{hint}"
            raise _errors.CheckError(message, error.report) from None

    def _recorded(self, signatures: list[dict[str, Any]]) -> tuple[dict[str, Any], set[Any]]:
        """A call of each signature for `verify`, or two with state, and PyTorch's types."""
        state = [
            (tensor, tensor.clone())
            for program in self.programs.values()
            for tensor in archives.tensors_of(program).values()
            if not isinstance(tensor, torch.nn.Parameter)
        ]
        data: dict[str, Any] = {}

        def record(side: str, signature: dict[str, Any], values: list[Any], call: str) -> None:
            for port, value in zip(signature[f"{side}puts"], values, strict=False):
                data[f"{side}{call}@{signature['name']}:{port['name']}"] = _array(value)

        def changed() -> list[tuple[Any, Any]]:
            return [(tensor, before) for tensor, before in state if not torch.equal(tensor, before)]

        try:
            for call in ("", "1"):
                for signature in signatures if not call or changed() else ():
                    source = self.sources[signature["name"]]
                    specs = self.programs[signature["name"]].graph_signature.input_specs
                    given = [spec for spec in specs if spec.kind.name == "USER_INPUT"]
                    leaves = zip(pytree.tree_leaves(source.example), given, strict=False)
                    inputs = [leaf for leaf, spec in leaves if not hasattr(spec.arg, "value")]
                    record("in", signature, inputs, call)
                    record("out", signature, source.results(), call)
        finally:
            for tensor, before in changed():
                tensor.detach().copy_(before)
        graphs = (m.graph for p in self.programs.values() for m in p.graph_module.modules())
        examples = (node.meta.get("val") for graph in graphs for node in graph.nodes)
        return data, {getattr(value, "dtype", None) for value in examples}


def _array(value: Any) -> Any:
    """In the type that the file has."""
    tensor = torch.as_tensor(value).detach().cpu().resolve_conj().resolve_neg()
    is_narrowed = tensor.dtype in (torch.bfloat16, torch.float64)
    # It may be a buffer, which the next call changes.
    return (tensor.float() if is_narrowed else tensor.clone()).numpy()


def write_file(path: StrPath, content: bytes) -> None:
    """Whole, or not at all."""
    target = Path(os.path.realpath(path))
    staged = target.with_name(f".{target.name}.{os.getpid()}")
    try:
        if target.exists() and not target.is_file():
            target.write_bytes(content)
        else:
            staged.write_bytes(content)
            staged.replace(target)
    except OSError as error:
        staged.unlink(missing_ok=True)
        raise _errors.FileError(f"cannot write {os.fspath(path)!r}: {error.strerror}") from error
