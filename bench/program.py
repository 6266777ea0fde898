"""Runs graphkiln for its report."""

import json
from pathlib import Path
from typing import Any

from bench.timer import measure


def report_of(program: Path, *arguments: str | Path) -> Any:
    return json.loads(measure([program, *arguments, "--json"]).output)


def convert(program: Path, source: Path, result: Path | str, *flags: str | Path) -> Any:
    return report_of(program, "convert", source, "-o", result, *flags)
