"""Runs the commands and scripts of the manual, and follows its links."""

import os
import re
import subprocess
import sys

import onnx
import pytest
from harness import BUILD, ROOT, convert
from samples import CALIBRATION, EVALUATION, FASHION

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]

FROZEN_GRAPH = """
node { name: "Mfcc" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
node { name: "labels_softmax" op: "Softmax" input: "Mfcc"
       attr { key: "T" value { type: DT_FLOAT } } }
"""
ONNX_MODEL = """
<ir_version: 8, opset_import: ["" : 17]>
example (float[batch, 1, 4, 4] image) => (float[batch, 2, 4, 4] y) {
    joined = Concat<axis = 1>(image, image)
    y = Relu(joined)
}
"""


def blocks_of(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)


def commands_of(page):
    """Shell blocks, and those Python blocks that are whole scripts."""
    scripts = (block for block in blocks_of(page, "python") if block.startswith("import"))
    return [["bash", "-e", "-c", block] for block in blocks_of(page, "sh")] + [
        [sys.executable, "-c", script] for script in scripts
    ]


def lay_out_examples(folder, page):
    """The files that the manual speaks of."""
    links = {"examples": ROOT / "examples", "include": ROOT / "include", "saved_model": FASHION}
    links |= {name: CALIBRATION for name in ("calibration.npz", "in.npz", "a.npz")}
    links |= {name: EVALUATION for name in ("evaluation.npz", "b.npz")}
    for name, target in links.items():
        (folder / name).symlink_to(target)
    convert(FASHION, folder / "model.tflite")
    (folder / "frozen.pb").write_text(FROZEN_GRAPH)
    model = onnx.parser.parse_model(ONNX_MODEL)
    model.graph.node[0].output[0] = model.graph.node[1].input[0] = "/head/Concat_output_0"
    onnx.save(model, folder / "model.onnx")
    for manifest in blocks_of(page, "toml"):
        (folder / "kiln.toml").write_text(manifest)


@pytest.mark.parametrize("page", list(filter(commands_of, PAGES)), ids=lambda page: page.name)
def test_the_commands_run(tmp_path, page):
    lay_out_examples(tmp_path, page)
    environment = os.environ | {
        "PATH": f"{BUILD}:{os.environ['PATH']}",
        "PYTHONPATH": str(BUILD / "python"),
        "GRAPHKILN_CACHE_DIR": str(tmp_path / "cache"),
    }
    for command in commands_of(page):
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, command[-1] + done.stderr


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    assert page == PAGES[0] or f"docs/{page.name}" in PAGES[0].read_text()
    for path, anchor in re.findall(r"\]\((?!https:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors_of(target), f"{path}#{anchor}"
