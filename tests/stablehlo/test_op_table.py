"""The table of ops in docs/jax.md is current.

To write it: PYTHONPATH=tests python tests/stablehlo/test_op_table.py
"""

import collections
import re
from pathlib import Path

import harness

PAGE = harness.ROOT / "docs" / "jax.md"
HEAD = "| Kind | Ops | Notes |\n|---|---|---|\n"


def current_page():
    groups = collections.defaultdict(list)
    for op, note, file in harness.supported_ops("jax"):
        groups[re.sub(r"\B([A-Z])", r" \1", Path(file).stem).capitalize(), note].append(f"`{op}`")
    rows = [
        f"| {kind} | {', '.join(ops)} | {note} |\n".replace("|  |", "| |")
        for (kind, note), ops in sorted(groups.items())
    ]
    return PAGE.read_text().partition(HEAD)[0] + HEAD + "".join(rows)


def test_the_page_is_current():
    assert PAGE.read_text() == current_page()


if __name__ == "__main__":
    PAGE.write_text(current_page())
