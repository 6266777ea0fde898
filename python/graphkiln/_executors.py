"""Work that any `concurrent.futures` executor can spread over processes or machines."""

from __future__ import annotations

import json
import os
import subprocess
import uuid
from collections.abc import Iterable, Mapping
from concurrent.futures import Executor, Future
from pathlib import Path
from typing import TYPE_CHECKING, Any

from graphkiln import _errors, _litert
from graphkiln._commands import with_data_in_files
from graphkiln._library import PROGRAM
from graphkiln._options import BuildOptions, ConvertOptions, Data, Model, StrPath, as_flags
from graphkiln._request import request

if TYPE_CHECKING:
    from typing import Unpack

_USAGE_EXIT = 2
_SWITCHES = ("list", "no-cache", "stats")


def build(
    manifest: StrPath = "kiln.toml",
    *,
    executor: Executor | None = None,
    **options: Unpack[BuildOptions],
) -> dict[str, Any]:
    """Builds every model of a manifest, and returns what `graphkiln build --json` prints.

    With an executor, each model is one task, and its workers must see the same files by the same
    paths. If any model fails, `BuildError` is raised with that report after the rest are built.
    """
    path = os.path.abspath(manifest)
    if executor is None:
        report = _run_build(path, options)
    else:
        report = _build_on(executor, path, dict(options))
    for model in report["models"]:
        for message in model.get("report", {}).get("warnings", []):
            _errors.warn(f"{model['output']}: {message}")
    failures = [
        f"{model['output']}: {model['error']}" for model in report["models"] if "error" in model
    ]
    if failures:
        raise _errors.BuildError("\n".join(failures), report)
    return report


def _build_on(executor: Executor, manifest: str, options: dict[str, Any]) -> dict[str, Any]:
    if options.get("trace"):
        raise _errors.UsageError("a trace cannot be taken across an executor")
    if options.get("cache_dir"):
        options["cache_dir"] = os.path.abspath(options["cache_dir"])
    models = _run_build(manifest, {**options, "list": True})["models"]
    # Dask would answer a call that it has seen before without looking at the files again.
    attempt = uuid.uuid4().hex
    futures = [
        executor.submit(_build_one, manifest, {**options, "only": model["output"]}, attempt)
        for model in models
    ]
    try:
        return {"models": [_outcome(*pair) for pair in zip(models, futures, strict=True)]}
    finally:
        for future in futures:
            future.cancel()


def _build_one(manifest: str, options: Mapping[str, Any], _attempt: str) -> dict[str, Any]:
    return dict(_run_build(manifest, options)["models"][0])


def _outcome(model: dict[str, Any], future: Future[dict[str, Any]]) -> dict[str, Any]:
    try:
        return future.result()
    except _errors.UsageError:
        raise
    except Exception as error:
        return {**model, "status": "failed", "seconds": 0, "error": str(error) or repr(error)}


def _run_build(manifest: str, options: Mapping[str, Any]) -> dict[str, Any]:
    flags = [f"--{k}" if k in _SWITCHES else f"--{k}={v}" for k, v in as_flags(options)]
    command = [str(PROGRAM), "build", manifest, "--json", *flags]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=_litert.environment()
    ) as process:
        try:
            printed, complaint = process.communicate()
        except BaseException:
            # It stops its own workers, which killing it would not give it time for.
            process.terminate()
            process.communicate()
            raise
    if printed:
        return dict(json.loads(printed))
    message = complaint.decode(errors="replace").strip().removeprefix("error: ")
    kind = _errors.UsageError if process.returncode == _USAGE_EXIT else _errors.BuildError
    raise kind(message or f"the build ended with status {process.returncode}")


def calibrate(
    model: Model,
    shards: Iterable[Data],
    *,
    executor: Executor | None = None,
    **options: Unpack[ConvertOptions],
) -> bytes:
    """Collects statistics from each shard of data, and returns them merged, for `statistics=`.

    Give the options that choose the source and the target as the conversion will have them.
    """
    if isinstance(model, (str, os.PathLike)):
        model = os.path.abspath(model)
    tasks: list[dict[str, Any]] = [
        {**options, "calibration": os.path.abspath(s) if isinstance(s, (str, os.PathLike)) else s}
        for s in shards
    ]
    if not tasks:
        raise _errors.UsageError("there are no shards to calibrate on")
    spread = executor.map if executor else map
    parts = list(spread(_statistics, [model] * len(tasks), tasks))
    return _statistics(model, {**options, "statistics": parts})


def _statistics(model: Model, options: dict[str, Any]) -> bytes:
    with request(model, options) as asked:
        saved = Path(asked.folder, "saved-statistics")
        files = with_data_in_files(asked, options)
        asked.job({**files, "save_statistics": saved, "no_verify": True}).execute("convert")
        return saved.read_bytes()
