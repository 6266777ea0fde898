"""Seeds of the `pt2` target: each output of the tests' archives as a small program of its own."""

import io
import json
import re
import zipfile
from pathlib import Path

ARCHIVES = Path(__file__).parent.parent / "pytorch/archives"
LEAF = {"type": None, "context": None, "children_spec": []}


def names_in(value):
    return set(re.findall(r'"(?:as_name|name)": "(\w+)"', json.dumps(value)))


def part_of(program, output):
    """With only the nodes and declarations that the output needs."""
    module = program["graph_module"]
    graph, needed, nodes = module["graph"], names_in(output), []
    for node in reversed(graph["nodes"]):
        if needed & names_in(node["outputs"]):
            nodes.insert(0, node)
            needed |= names_in([[given["arg"] for given in node["inputs"]], node["outputs"]])
    needed |= names_in(graph["inputs"])
    declared = {name: value for name, value in graph["tensor_values"].items() if name in needed}
    call = module["module_call_graph"][0]["signature"] | {"out_spec": json.dumps([1, LEAF])}
    changes = {
        "graph": graph | {"nodes": nodes, "outputs": [output], "tensor_values": declared},
        "signature": module["signature"] | {"output_specs": [{"user_output": {"arg": output}}]},
        "module_call_graph": [{"signature": call}],
    }
    return program | {"graph_module": module | changes}


def zipped(members):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, member in members.items():
            archive.writestr(zipfile.ZipInfo(name), member)
    return content.getvalue()


def programs():
    for path in sorted(ARCHIVES.glob("*.pt2")):
        with zipfile.ZipFile(path) as archive:
            members = {name: archive.read(name) for name in archive.namelist()}
        yield zipped(members)
        name = next(name for name in members if "/models/" in name)
        program = json.loads(members[name])
        outputs = program["graph_module"]["graph"]["outputs"]
        if len(outputs) > 8 and ".core" not in path.name:
            for output in outputs:
                part = json.dumps(part_of(program, output), separators=",:")
                yield zipped(members | {name: part})
