#!/usr/bin/env python3
"""Converts the programs that record.py wrote, and compares each on LiteRT with what JAX computed.

It lists those that are refused or wrong, and exits with 1 if any is wrong.
"""

import argparse
import collections
import re
import tempfile
from pathlib import Path

import harness
from stablehlo.records import Records, assert_matches, describe


def judge(records, name, folder, flags):
    source, result = records.save(name, folder / "model.jax"), folder / "model.tflite"
    done = harness.graphkiln("convert", source, "-o", result, *flags, expect=None)
    if done.returncode != 0:
        return "refused" if done.returncode == 1 else "wrong", done.stderr or "a crash"
    try:
        assert_matches(result, records.calls(name))
    except (AssertionError, RuntimeError, ValueError) as error:
        return "wrong", str(error)
    return "right", ""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archive", type=Path)
    parser.add_argument("--only", default="", help="a pattern for names and programs")
    args, flags = parser.parse_known_args()
    records, verdicts = Records(args.archive), collections.Counter()
    with tempfile.TemporaryDirectory() as folder:
        for name in dict.fromkeys(records.names):
            if re.search(args.only, describe(name)):
                verdict, message = judge(records, name, Path(folder), flags)
                verdicts[verdict] += 1
                if message:
                    summary = " ".join(message.split())[:400]
                    print(f"{verdict}: {describe(name)[:150]}\n  {summary}", flush=True)
    print(dict(verdicts))
    return int(verdicts["wrong"] > 0)


if __name__ == "__main__":
    raise SystemExit(main())
