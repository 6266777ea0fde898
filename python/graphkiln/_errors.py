"""The exceptions, and the warning, that the package raises."""

from __future__ import annotations

import inspect
import warnings
from typing import Any


def _printable(message: str) -> str:
    """Names from a model or a manifest must not steer the terminal."""
    return "".join(c if c.isprintable() or c in "\n\t" else repr(c)[1:-1] for c in message)


class Error(Exception):
    """Any failure. `report` holds what had been measured by then, if anything."""

    def __init__(self, message: str, report: dict[str, Any] | None = None) -> None:
        super().__init__(_printable(message))
        self.report = report


class ModelError(Error):
    """A model or its data is damaged or inconsistent."""


class UnsupportedError(Error):
    """The model or a setting is valid, but graphkiln cannot honour it."""


class CheckError(Error):
    """The result missed a bound."""


class FileError(Error, OSError):
    """A file cannot be read or written."""


class UsageError(Error, ValueError):
    """An argument is wrong."""


class BuildError(Error):
    """Some models of a manifest failed. The others were built."""


class ModelWarning(UserWarning):
    """What the command line prints as `warning:`."""


def warn(message: str) -> None:
    """Warns at the line of the caller's own code."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] == "graphkiln":
        frame, level = frame.f_back, level + 1
    warnings.warn(_printable(message), ModelWarning, stacklevel=level)
