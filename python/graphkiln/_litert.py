"""Finds the LiteRT that judges a file, without importing it."""

from __future__ import annotations

import functools
import os
from importlib import metadata

VARIABLE = "GRAPHKILN_LITERT"
# The releases whose library graphkiln is known to drive. Its functions change between releases.
_RELEASES = ("2.4.",)


@functools.cache
def _installed() -> str | None:
    try:
        package = metadata.distribution("ai-edge-litert")
    except metadata.PackageNotFoundError:
        return None
    library = str(package.locate_file("ai_edge_litert/libLiteRt.so"))
    return library if package.version.startswith(_RELEASES) and os.path.exists(library) else None


def default_library() -> str | None:
    """The installed library, unless the environment chooses."""
    return None if os.environ.get(VARIABLE) else _installed()


def environment() -> dict[str, str]:
    """For the native program."""
    library = default_library()
    return {**os.environ, VARIABLE: library} if library else dict(os.environ)
