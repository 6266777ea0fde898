"""The TableGen records of the builtin ops, by their names in a file."""

import json
import os
import subprocess
from pathlib import Path

from harness import ROOT

LLVM = Path(os.environ.get("LLVM_ROOT", "/usr/lib/llvm-22"))


def _load():
    folder = ROOT / "src/lite/ops"
    records = {}
    for path in sorted(folder.glob("*.td")):
        command = [
            LLVM / "bin/llvm-tblgen",
            "--dump-json",
            "-I",
            folder,
            "-I",
            LLVM / "include",
            path,
        ]
        everything = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
        for name in everything["!instanceof"].get("Builtin", []):
            record = everything[name]
            record["options"] = [everything[option["def"]] for option in record["options"]]
            record["isPure"] = bool(record["traits"])
            records[record["builtinName"]] = record
    return records


RECORDS = _load()
