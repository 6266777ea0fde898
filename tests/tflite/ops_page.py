"""Writes docs/ops.md from the op records: PYTHONPATH=tests:tests/eval python ops_page.py"""

import re

from harness import OP_NAMES, ROOT
from op_records import RECORDS

PATH = ROOT / "docs/ops.md"
# Numbers in the schema that no runtime has a kernel for, and the one for all custom ops.
RESERVED = {"CALL", "CONCAT_EMBEDDINGS", "CUSTOM", "DELEGATE", "PLACEHOLDER_FOR_GREATER_OP_CODES"}
CARRIED = sorted(set(OP_NAMES.values()) - set(RECORDS) - RESERVED)
RULES = {
    "FloatOnly": "",
    "Free": "own",
    "Shared": "shared",
    "Weighted": "weights",
    "Fixed": "fixed",
    "InputsOnly": "inputs",
    "Special": "special",
}
INTRODUCTION = """\
# Builtin ops

graphkiln reads, evaluates and writes these LiteRT ops. The page is generated from the records in
`src/lite/ops` by `PYTHONPATH=tests:tests/eval python tests/tflite/ops_page.py`.

- **Types** are what LiteRT's kernel takes for the main operand. `q` marks a quantised type.
- **Rank** is the highest that the kernel takes; with `b`, only where its operands broadcast.
- In brackets is what only the latest release takes besides. A `.tflite` source may keep it.
- **Scales** says how `--quantize` ties them: each tensor has its `own`; operands and results have
  one that is `shared`; the op has `weights` and a bias; the result's is `fixed` by the kernel; only
  the `inputs` have any; or the op is a `special` case. Without an entry, the op stays in float.
- **Versions** gives the first runtime release that has each version of the op. A file gets the
  lowest version that its types and options allow.

| Op | Types | Rank | Scales | Versions |
|---|---|---|---|---|
"""


def row(name, record):
    found = re.findall(r'\{([1-9]\d*), "([\d.]+)"', record["extraClassDefinition"])
    versions = ", ".join(
        f"{v}: {release}" for v, release in sorted({int(v): r for v, r in found}.items())
    )
    limits = [(record["maxRank"], ""), (record["maxBroadcastRank"], " b")]
    rank = ", ".join(f"{limit}{mark}" for limit, mark in limits if limit)
    rank += f" ({record['laterRank']})" if record["laterRank"] else ""
    later = [word for word in record["laterTypes"].split() if word not in record["types"].split()]
    types = record["types"] + (f" ({' '.join(later)})" if later else "")
    return f"| {name} | {types} | {rank} | {RULES[record['quantization']]} | {versions} |\n"


def render():
    carried = ", ".join(f"`{name}`" for name in CARRIED if name != "STABLEHLO_COMPOSITE")
    return (
        INTRODUCTION
        + "".join(row(name, record) for name, record in sorted(RECORDS.items()))
        + "\n## Carried through\n\n"
        + "`STABLEHLO_COMPOSITE` keeps its name and attributes, and is evaluated by its subgraph.\n"
        + "These pass from one `.tflite` file to the next with their options, and are neither\n"
        + f"evaluated nor rewritten:\n\n{carried}.\n"
    )


if __name__ == "__main__":
    PATH.write_text(render())
