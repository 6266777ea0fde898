"""Each feature through each interface, on an input and on one ten times as large.

The evaluator judges everywhere. Python is timed inside this process, and the others as whole ones.
Each time is the least of several.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import timeit
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from bench.models.scaled import JOBS, Job, cnn
from bench.table import Table
from bench.timer import measure

ROOT = Path(__file__).parents[2]
SIZES = 1, 10
Words = list[str | Path]
Call = Callable[[], object]


def process(*command: str | Path) -> Call:
    return partial(subprocess.run, command, check=True, capture_output=True)


def as_flags(options: Job) -> list[str]:
    return [
        f"--{name}" if value is True else f"--{name}={value}" for name, value in options.items()
    ]


class Interfaces:
    def __init__(self, program: Path, scratch: Path) -> None:
        self.program, self.scratch, self.c = program, scratch, scratch / "convert"
        build = program.resolve().parent
        link = f"-L{build}", f"-Wl,-rpath,{build}", "-lgraphkiln"
        process(
            "clang-22", f"-I{ROOT}/include", ROOT / "examples/c/convert.c", *link, "-o", self.c
        )()
        sys.path.insert(0, str(build / "python"))
        self.package: Any = __import__("graphkiln")

    def converting(self, job: Job) -> tuple[Words, list[Call]]:
        """The command, and a call through each interface."""
        source, output = job.pop("source"), self.scratch / "result"
        command: Words = [self.program, "convert", source, "-o", output, *as_flags(job)]
        keywords = {name.replace("-", "_"): value for name, value in job.items()}
        pairs = (str(word).replace("True", "true") for pair in job.items() for word in pair)
        entries = {"source": source, "output": output, **job}
        lines = (f"{name} = {json.dumps(value, default=str)}" for name, value in entries.items())
        (self.scratch / "kiln.toml").write_text("\n".join(["[[model]]", *lines]))
        return command, [
            process(*command),
            partial(self.package.convert, source, output, **keywords),
            process(self.c, source, output, *pairs),
            process(self.program, "build", self.scratch / "kiln.toml", "--no-cache"),
        ]

    def using(self, name: str, job: Job) -> tuple[Words, list[Call]]:
        """For a command that takes the converted file."""
        model, options = self.scratch / "model.tflite", {}
        process(self.program, "convert", job["source"], "-o", model)()
        if name == "verify":
            options = {"against": job["source"]}
        command: Words = [self.program, name, model, *as_flags(options)]
        return command, [process(*command), partial(getattr(self.package, name), model, **options)]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--only", default="", help="regular expression on the rows")
    parser.add_argument("--rounds", type=int, default=3)


def run(args: argparse.Namespace) -> None:
    os.environ["GRAPHKILN_LITERT"] = "none"
    warnings.simplefilter("ignore")
    interfaces = Interfaces(args.program, args.scratch)
    rows = {name: (make, interfaces.converting) for name, make in JOBS.items()}
    for name in "inspect", "run", "verify":
        rows[f"`{name}`, 8 blocks"] = (
            lambda f, size: cnn(f, 8 * size),
            partial(interfaces.using, name),
        )
    table = Table("Feature", "Command, ms", "Python", "C", "Manifest", "Growth", "Peak, MiB")
    for index, (name, (make, prepare)) in enumerate(rows.items()):
        if not re.search(args.only, name):
            continue
        times, peaks = [], []
        for size in SIZES:
            (folder := args.scratch / f"{index}-{size}").mkdir()
            command, calls = prepare(make(folder, size))
            peaks.append(measure(command).peak_mib)
            times.append([min(timeit.repeat(call, number=1, repeat=args.rounds)) for call in calls])
        cells = [
            f"{1e3 * small:.0f}, {1e3 * large:.0f}" for small, large in zip(*times, strict=True)
        ]
        growth = max(large / small for small, large in zip(*times, strict=True))
        table.row(name, *[*cells, "", ""][:4], f"{growth:.1f}", ", ".join(map(str, peaks)))
