"""docs/onnx-ops.md is current. To write it: PYTHONPATH=tests python tests/onnx/test_op_table.py"""

import harness

PAGE = harness.ROOT / "docs" / "onnx-ops.md"
HEAD = """# Supported ONNX ops

These {count} ops convert. One with an attribute or an input that is not implemented is refused by
name, as is one on a type for which LiteRT has no kernel (mostly uint64). [onnx.md](onnx.md) has the
limits that hold for all ops. The table comes from `graphkiln-opt --ops onnx`.

"""


def current_page():
    rows = [
        f"| {op} | {note} |".replace("|  |", "| |") for op, note, _ in harness.supported_ops("onnx")
    ]
    return HEAD.format(count=len(rows)) + "\n".join(["| Op | Notes |", "|---|---|", *rows, ""])


def test_the_page_is_current():
    assert PAGE.read_text() == current_page()


if __name__ == "__main__":
    PAGE.write_text(current_page())
