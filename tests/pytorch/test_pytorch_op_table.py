"""The table in docs/pytorch.md is current. To write it, run this file with PYTHONPATH=tests."""

import collections
from pathlib import Path

import harness

PAGE = harness.ROOT / "docs" / "pytorch.md"
HEADING = "| Family | Ops | Notes |\n|---|---|---|\n"


def current_page():
    groups = collections.defaultdict(list)
    for op, note, file in harness.supported_ops("pt2"):
        family = "".join(f" {c}" if c.isupper() else c for c in Path(file).stem).strip()
        groups[family.capitalize(), note].append(f"`{op}`")
    rows = (f"| {key[0]} | {', '.join(ops)} | {key[1]} |\n" for key, ops in sorted(groups.items()))
    return PAGE.read_text().partition(HEADING)[0] + HEADING + "".join(rows).replace("|  |", "| |")


def test_the_page_is_current():
    assert PAGE.read_text() == current_page()


if __name__ == "__main__":
    PAGE.write_text(current_page())
