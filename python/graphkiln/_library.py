"""The C API, through ctypes, which releases the GIL during each call."""

from __future__ import annotations

import ctypes
import functools
import io
import json
import os
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from graphkiln import _errors

PROGRAM = Path(__file__).parent / "bin" / "graphkiln"
LIBRARY = Path(__file__).parent / "lib" / "libgraphkiln.so"

Progress = Callable[[str, int, int], object]

_ERRORS = {
    1: _errors.ModelError,
    2: _errors.UnsupportedError,
    3: _errors.CheckError,
    4: _errors.FileError,
    5: _errors.UsageError,
}
_OUT_OF_MEMORY = 7

_Pointer, _String, _Status = ctypes.c_void_p, ctypes.c_char_p, ctypes.c_int
_WarningCallback = ctypes.CFUNCTYPE(None, _Pointer, _String)
_ProgressCallback = ctypes.CFUNCTYPE(ctypes.c_int, _Pointer, _String, *[ctypes.c_int64] * 2)
_PROTOTYPES: dict[str, list[Any]] = {
    "version": [_String],
    "job_create": [_Pointer],
    "job_destroy": [None, _Pointer],
    "set_model_path": [_Status, _Pointer, _String],
    "set_model_bytes": [_Status, _Pointer, _String, ctypes.c_size_t],
    "add_model_file": [_Status, _Pointer, _String, _String, ctypes.c_size_t],
    "add_option": [_Status, _Pointer, _String, _String],
    "on_warning": [None, _Pointer, _WarningCallback, _Pointer],
    "on_progress": [None, _Pointer, _ProgressCallback, _Pointer],
    "cancel": [None, _Pointer],
    "error_message": [_String, _Pointer],
    "report": [_String, _Pointer],
    "result_size": [ctypes.c_uint64, _Pointer],
    "copy_result": [_Status, _Pointer, _Pointer, ctypes.c_size_t],
    **{name: [_Status, _Pointer] for name in ("convert", "inspect", "verify", "run", "benchmark")},
}


@functools.cache
def _load() -> ctypes.CDLL:
    library = ctypes.CDLL(str(LIBRARY))
    for name, (result, *arguments) in _PROTOTYPES.items():
        function = getattr(library, f"graphkiln_{name}")
        function.restype, function.argtypes = result, arguments
    return library


def _decode(text: bytes) -> str:
    return text.decode(errors="replace")


def _encode(text: str) -> bytes:
    if "\0" in text:
        raise _errors.UsageError(f"{text!r} holds a NUL character")
    return os.fsencode(text)


def version() -> str:
    return _decode(_load().graphkiln_version())


class Job:
    """A model, options, and the result of one command."""

    def __init__(self) -> None:
        self._handle = None
        self._library = _load()
        self._handle = self._library.graphkiln_job_create()
        if not self._handle:
            raise MemoryError

    def __del__(self) -> None:
        if self._handle:
            self._library.graphkiln_job_destroy(self._handle)

    def set_model_path(self, path: str) -> None:
        self._check(self._call("set_model_path", _encode(path)))

    def set_model_bytes(self, content: bytes) -> None:
        self._check(self._call("set_model_bytes", content, len(content)))

    def add_model_file(self, path: str, content: bytes) -> None:
        self._check(self._call("add_model_file", _encode(path), content, len(content)))

    def add_option(self, name: str, value: str) -> None:
        self._check(self._call("add_option", _encode(name), _encode(value)))

    def execute(
        self, command: str, progress: Progress | None = None, *, quiet: bool = False
    ) -> dict[str, Any]:
        """Runs a command, and returns its report."""
        messages: list[str] = []
        raised: list[BaseException] = []

        def on_progress(_: object, activity: bytes, done: int, total: int) -> bool:
            try:
                if progress and not raised:
                    progress(_decode(activity), done, total)
            except BaseException as error:
                raised.append(error)
            return bool(raised)

        # The job holds on to these, so they must live as long as it does.
        self._on_warning = _WarningCallback(lambda _, text: messages.append(_decode(text)))
        self._on_progress = _ProgressCallback(on_progress)
        self._call("on_warning", self._on_warning, None)
        if progress:
            self._call("on_progress", self._on_progress, None)
        status = self._call_interruptibly(command)
        if raised:
            raise raised[0]
        for message in [] if quiet else messages:
            _errors.warn(message)
        report = json.loads(self._call("report") or "{}")
        self._check(status, report or None)
        return dict(report)

    def result(self) -> bytes:
        # A `BytesIO` hands over its buffer without a copy.
        file = io.BytesIO(bytes(size := self._call("result_size")))
        with file.getbuffer() as view:
            self._check(self._call("copy_result", (ctypes.c_char * size).from_buffer(view), size))
        return file.getvalue()

    def _call(self, name: str, *arguments: object) -> Any:
        return getattr(self._library, f"graphkiln_{name}")(self._handle, *arguments)

    def _call_interruptibly(self, name: str) -> int:
        """Python sees a signal only while its own code runs, so another thread makes the call."""
        statuses: list[int] = []
        finished = threading.Event()

        def call() -> None:
            try:
                statuses.append(self._call(name))
            finally:
                finished.set()

        threading.Thread(target=call, name="graphkiln").start()
        try:
            # A signal that another thread took does not end the wait.
            while not finished.wait(0.1):
                pass
        except BaseException:
            self._call("cancel")
            finished.wait()
            raise
        return statuses[0]

    def _check(self, status: int, report: dict[str, Any] | None = None) -> None:
        if status == 0:
            return
        message = _decode(self._call("error_message"))
        if status == _OUT_OF_MEMORY:
            raise MemoryError(message)
        raise _ERRORS.get(status, _errors.Error)(message, report)
