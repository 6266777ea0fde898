#!/usr/bin/env python3
"""Converts randomly damaged models, each under a 4 GiB cap on address space and 10 seconds.

Exits with 1 unless every conversion ends with 0 or 1. A model that does not is kept.
"""

import argparse
import collections
import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import add_program_flag
from score import load_case, source_flags

LARGEST_BYTES = 4 << 20
# Most of a larger file is weights, where damage changes nothing but numbers.
STRUCTURE_BYTES = 20_000
LIMITS = ["timeout", "--signal=KILL", "10", "prlimit", f"--as={4 << 30}"]
EXTREMES = [b"\xff\xff\xff\x7f", b"\xff\xff\xff\xff", bytes(4), b"\xff" * 9 + b"\x01", b"\x80"]


def files_of(model: Path) -> list[Path]:
    return sorted(path for path in (model, *model.rglob("*")) if path.is_file())


def damage(path: Path, rng: random.Random) -> None:
    content = bytearray(path.read_bytes())
    for _ in range(rng.choice([1, 1, 2, 4])):
        distance = rng.randrange(min(len(content), STRUCTURE_BYTES))
        at = rng.choice([distance, len(content) - 1 - distance])
        small, any_byte = bytes([rng.randrange(8)]), rng.randbytes(1)
        patch = rng.choice([small, small, any_byte, rng.choice(EXTREMES)])
        content[at : at + len(patch)] = patch
    path.write_bytes(content[: rng.randrange(len(content))] if rng.random() < 0.05 else content)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="+", type=Path, help="folders of cases, as for score.py")
    parser.add_argument("--count", type=int, default=400)
    parser.add_argument("--seed", type=int, default=0)
    add_program_flag(parser)
    args = parser.parse_args()

    groups = [
        [
            case
            for case in map(load_case, sorted(group.iterdir()))
            if case and sum(file.stat().st_size for file in files_of(case.model)) < LARGEST_BYTES
        ]
        for group in args.groups
    ]
    rng = random.Random(args.seed)
    outcomes: collections.Counter[str] = collections.Counter()
    for _ in range(args.count):
        case, folder = rng.choice(rng.choice(groups)), Path(tempfile.mkdtemp())
        model = folder / case.model.name
        for file in files_of(case.model):
            copy = folder / file.relative_to(case.model.parent)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)
        damage(rng.choice([file for file in files_of(model) if file.stat().st_size]), rng)
        command = [args.program, "convert", model, "-o", folder / "out", *source_flags(case)]
        done = subprocess.run([*LIMITS, *command], capture_output=True, check=False)
        if done.returncode in (0, 1) and b"internal error" not in done.stderr:
            outcomes["refused" if done.returncode else "converted"] += 1
            shutil.rmtree(folder)
        else:
            outcomes["failed"] += 1
            print(f"{case.name}: status {done.returncode}:", *command, flush=True)
    print(", ".join(f"{count} {outcome}" for outcome, count in sorted(outcomes.items())))
    return int("failed" in outcomes)


if __name__ == "__main__":
    sys.exit(main())
