"""The archives of `scripts/make_archives.py`, and small ones written here without PyTorch."""

import json
import re
import zipfile
from pathlib import Path

import numpy as np

ARCHIVES = Path(__file__).with_name("archives")
FLOAT32, STRIDED = 7, 7
LEAF = {"type": None, "context": None, "children_spec": []}


def recorded_calls(path):
    """The signature, the inputs and PyTorch's outputs of each call, in order."""
    calls = {}
    for key, value in np.load(path).items():
        side, number, signature, name = re.match(r"(in|out)(\d*)@?(\w*):(.*)", key).groups()
        call = calls.setdefault((number, signature), (signature or None, {}, {}))
        call[1 if side == "in" else 2][name] = value
    return list(calls.values())


def members_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name.split("/", 1)[1]: archive.read(name) for name in archive.namelist()}


def write_archive(path, members):
    """Not compressed, as PyTorch writes it. What is not bytes becomes JSON."""
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in {"archive_format": b"pt2", **members}.items():
            text = content if isinstance(content, bytes) else json.dumps(content)
            archive.writestr(zipfile.ZipInfo(f"model/{name}"), text)
    return path


def declaration(shape, symbol="s0"):
    """Of float32. -1 is an open size, whose example was 2."""

    def size(number):
        expression = {"expr_str": f"Symbol('{symbol}', integer=True)", "hint": {"as_int": 2}}
        return {"as_expr": expression} if number < 0 else {"as_int": int(number)}

    examples = [abs(n) + (n < 0) for n in shape]
    strides = [np.prod(examples[axis + 1 :]) for axis in range(len(shape))]
    return {
        "dtype": FLOAT32,
        "layout": STRIDED,
        "sizes": list(map(size, shape)),
        "strides": list(map(size, strides)),
        "storage_offset": size(0),
    }


def tensor(name):
    return {"as_tensor": {"name": name}}


def node(name, target, **arguments):
    """A string is the name of a tensor."""
    inputs = [
        {"name": key, "arg": tensor(value) if isinstance(value, str) else value}
        for key, value in arguments.items()
    ]
    return {"target": f"torch.ops.{target}", "inputs": inputs, "outputs": [tensor(name)]}


def tree(kind, children, keys=None):
    return {"type": f"builtins.{kind}", "context": json.dumps(keys), "children_spec": children}


def program_members(name, declarations, inputs, nodes, outputs, weights):
    """The files of one program, whose `forward` returns a dict."""
    arguments = tree("tuple", [tree("tuple", [LEAF] * len(inputs)), tree("dict", [], [])])
    call = {
        "in_spec": json.dumps([1, arguments]),
        "out_spec": json.dumps([1, tree("dict", [LEAF] * len(outputs), outputs)]),
        "forward_arg_names": inputs,
    }
    stored = {key: declaration(value.shape) for key, value in weights.items()}
    specs = [{"parameter": {"arg": {"name": key}, "parameter_name": key}} for key in weights]
    module = {
        "graph": {
            "inputs": list(map(tensor, [*weights, *inputs])),
            "outputs": list(map(tensor, outputs)),
            "nodes": nodes,
            "tensor_values": stored | declarations,
        },
        "signature": {
            "input_specs": specs + [{"user_input": {"arg": tensor(key)}} for key in inputs],
            "output_specs": [{"user_output": {"arg": tensor(key)}} for key in outputs],
        },
        "module_call_graph": [{"signature": call}],
    }
    config = {
        key: {"path_name": key, "use_pickle": False, "tensor_meta": meta}
        for key, meta in stored.items()
    }
    return {
        f"models/{name}.json": {
            "graph_module": module,
            "range_constraints": {},
            "schema_version": {"major": 8, "minor": 20},
        },
        f"data/weights/{name}_weights_config.json": {"config": config},
        f"data/constants/{name}_constants_config.json": {"config": {}},
        **{f"data/weights/{key}": value.tobytes() for key, value in weights.items()},
    }


def save_nets(folder, nets, weights):
    """The nets of the interface tests. Each input has an open size of its own."""
    targets = {"dense": "aten.mm", "odd": "local.odd", "rare": "local.rare"}
    members = {}
    for key, net in nets.items():
        nodes = []
        for name, line in net.nodes.items():
            op, *operands = line.split()
            operands += ["weights"] * (op == "dense")
            target = targets.get(op, f"aten.{op}")
            nodes.append(node(name, f"{target}.default", **dict(zip("ab", operands, strict=False))))
        shapes = net.trace(net.inputs, lambda _name, _op, first, *_: first)
        declarations = {name: declaration(shape, name) for name, shape in shapes.items()}
        name = "model" if key == "serving_default" else key
        parts = (declarations, list(net.inputs), nodes, net.outputs, {"weights": weights})
        members |= program_members(name, *parts)
    return write_archive(folder / "model.pt2", members)
