"""docs/tensorflow-ops.md is current, and no file of lowerings lacks tests.

To write the page's tables: PYTHONPATH=tests python tests/tf/test_op_table.py
"""

import collections
import itertools
from pathlib import Path

import harness
from op_table import rules_by_op

PAGE = harness.ROOT / "docs/tensorflow-ops.md"
HEADING = "## Ops with limits\n"


def current_page():
    groups = collections.defaultdict(list)
    for op, rule in rules_by_op().items():
        groups[rule.note].append(op)
    lines = [HEADING, "| Ops | Limits |", "|---|---|"]
    lines += [f"| {', '.join(ops)} | {note} |" for note, ops in groups.items() if note]
    lines += ["", "## Other ops", "", "| | Ops |", "|---|---|"]
    for letter, ops in itertools.groupby(groups[""], key=lambda op: op[0]):
        lines.append(f"| {letter} | {', '.join(ops)} |")
    return PAGE.read_text().split(HEADING)[0] + "\n".join(lines) + "\n"


def test_the_page_is_current():
    assert PAGE.read_text() == current_page()


def test_each_file_of_lowerings_is_named_by_a_coverage_test():
    tests = "".join(path.read_text() for path in Path(__file__).parent.glob("test_*.py"))
    claimed = "".join(part.split(")")[0] for part in tests.split("= covering(")[1:])
    files = {rule.file for rule in rules_by_op().values()} - {""}
    assert files
    assert [file for file in files if f'"{file}"' not in claimed] == []


if __name__ == "__main__":
    PAGE.write_text(current_page())
