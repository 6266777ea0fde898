"""The `graphkiln` command: the native program, after exporting any Keras file that is named."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from graphkiln import _export, _litert
from graphkiln._errors import Error
from graphkiln._library import PROGRAM


def _split_flag(argument: str) -> tuple[str, str]:
    flag, equals, value = argument.partition("=")
    return (flag + equals, value) if flag.startswith("--") else ("", argument)


def _keras_files(arguments: list[str]) -> list[int]:
    """The positions of Keras files, but for an output, which must not be replaced by a folder."""
    outputs = ("-o", "--output", "--output=", "--output_file", "--output_file=")
    return [
        position
        for position, (flag, value) in enumerate(map(_split_flag, arguments))
        if _export.is_keras_file(value) and (flag or arguments[position - 1]) not in outputs
    ]


def main() -> int:
    arguments = [str(PROGRAM), *sys.argv[1:]]
    os.environ.update(_litert.environment())
    positions = _keras_files(arguments)
    if not positions:
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        os.execv(PROGRAM, arguments)
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    with tempfile.TemporaryDirectory(prefix="graphkiln-") as scratch:
        try:
            for position in positions:
                flag, path = _split_flag(arguments[position])
                if sum(Path(_split_flag(other)[1]) == Path(path) for other in arguments) > 1:
                    print(f"error: the output {path!r} is the model itself", file=sys.stderr)
                    return 2
                folder = Path(scratch, str(position))
                _export.export_keras_model(_export.load_keras_file(path), folder)
                arguments[position] = f"{flag}{folder}"
        except Error as error:
            print(f"error: {error}", file=sys.stderr)
            return 1
        return subprocess.run(arguments, check=False).returncode


if __name__ == "__main__":
    sys.exit(main())
