"""Inputs for the fuzzer to start from: the models of the tests, and a few files of other kinds.

A folder of seeds has one folder for each target.
"""

import hashlib
import io
import json
import subprocess
import tarfile
import zipfile
from pathlib import Path

import numpy as np

MODEL = Path(__file__).with_name("model.pbtxt")
LARGEST = 64 << 10
TARGET_OF_SUFFIX = {
    ".pb": "graph-def",
    ".pbtxt": "graph-def",
    ".onnx": "onnx",
    ".jax": "jax",
    ".tflite": "tflite",
    ".zip": "archive",
    ".gz": "archive",
    ".tar": "archive",
}
MANIFEST = """version = 1
[defaults]
source = "model.pbtxt"
input-tensor = ["x=1,4,4,1"]
[[model]]
output = 'out\\a.tflite'
"""
MANIFEST_ENDINGS = [
    'runtime = "2.14"\nthreads = 1\nstats = true\nreport = ["r.json"]\ninput-tensor = false',
    'quantize = "int8"\ncalibration = "samples.npz"\nio-type = "uint8"\nmin-sqnr = 12.5',
    'target = "micro"\nmax-arena = "20k"\nemit-c = "c"\nc-name = "net"\n[[model]]\noutput = "b"',
    'quantized-input = "x=uint8,0.5,128"\noutput-tensor = "relu"\ndisable-pass = "optimize"',
    'quantize = "int16"\ncalibration = "samples.npz"\nsave-statistics = "s.json"\neffort = "high"',
]


def add(folder, target, content):
    if len(content) <= LARGEST:
        (folder / target).mkdir(parents=True, exist_ok=True)
        (folder / target / hashlib.sha1(content).hexdigest()).write_bytes(content)


def varint(number):
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + varint(number // 128)


def field(number, payload):
    return varint(number << 3 | 2) + varint(len(payload)) + payload


def companions(folder, paths):
    return b"".join(
        field(1000, field(1, bytes(path.relative_to(folder))) + field(2, path.read_bytes()))
        for path in paths
        if path.is_file()
    )


def with_companions(main, others):
    """One input of several files, as Fuzz.h describes it."""
    return main.read_bytes() + companions(main.parent, others)


def keep_models(arguments, folder):
    """Adds the models among the arguments of a command."""
    for path in (argument for argument in arguments if isinstance(argument, Path)):
        if (path / "saved_model.pb").is_file():
            content = with_companions(path / "saved_model.pb", sorted(path.glob("*/*")))
            add(folder, "saved-model", content)
            if any(file.stat().st_size for file in path.glob("variables/*.index")):
                add(folder, "checkpoint", content)
        elif path.suffix in TARGET_OF_SUFFIX and path.is_file() and path.stat().st_size <= LARGEST:
            weights = path.parent.glob("*.bin") if path.suffix == ".onnx" else []
            add(folder, TARGET_OF_SUFFIX[path.suffix], with_companions(path, weights))


def cones(nodes, results, reads, gives):
    """For each result, the nodes that it needs, in their order."""
    makers = {name: index for index, node in enumerate(nodes) for name in gives(node)}
    for result in results:
        needed, pending = set(), [result]
        while pending:
            index = makers.get(pending.pop())
            if index is not None and index not in needed:
                needed.add(index)
                pending += reads(nodes[index])
        yield result, [nodes[index] for index in sorted(needed)]


def parts_of_graph_def(content):
    from tensorflow.core.framework.graph_pb2 import GraphDef

    def reads(node):
        return [name.lstrip("^").split(":")[0] for name in node.input]

    graph = GraphDef.FromString(content)
    read = {name for node in graph.node for name in reads(node)}
    sinks = [node.name for node in graph.node if node.name not in read]
    for _, nodes in cones(graph.node, sinks, reads, lambda node: [node.name]):
        kind = frozenset((node.op, str(node.attr.get("T"))) for node in nodes)
        yield kind, GraphDef(node=nodes, library=graph.library).SerializeToString()


def parts_of_onnx(content):
    import onnx

    model = onnx.ModelProto.FromString(content)
    whole = onnx.GraphProto.FromString(model.graph.SerializeToString())
    outputs = {output.name: output for output in whole.output}
    for name, nodes in cones(whole.node, outputs, lambda n: n.input, lambda n: n.output):
        read = {name for node in nodes for name in node.input}
        inputs = [port for port in whole.input if port.name in read]
        weights = [weight for weight in whole.initializer if weight.name in read]
        model.graph.CopyFrom(onnx.helper.make_graph(nodes, "g", inputs, [outputs[name]], weights))
        kind = frozenset((node.op_type, *(a.name for a in node.attribute)) for node in nodes)
        yield kind, model.SerializeToString()


def split_models(folder):
    """A test's model holds many cases. One that holds a single case runs far more often."""
    from google.protobuf.message import DecodeError

    for target, parts_of in (("graph-def", parts_of_graph_def), ("onnx", parts_of_onnx)):
        parts = {}
        for path in sorted((folder / target).iterdir()):
            try:
                parts |= dict(parts_of(path.read_bytes()))
            except (DecodeError, TypeError):
                continue
            if path.stat().st_size > 4096:
                path.unlink()
        for content in parts.values():
            add(folder, target, content)


def written(write):
    buffer = io.BytesIO()
    write(buffer)
    return buffer.getvalue()


def array_files():
    x = np.random.default_rng(0).standard_normal((3, 4, 4, 1)).astype(np.float32)
    for array in (x, np.asfortranarray(x), x[0], *map(x.astype, (">f8", "f2", "u1", "?", "U2"))):
        yield written(lambda file, array=array: np.save(file, array))
    for save in (np.savez, np.savez_compressed):
        yield written(lambda file, save=save: save(file, x=x, y=np.arange(3)))
        yield written(lambda file, save=save: save(file, **{"in:x": x, "out:scores": x[:, 0]}))


def tables():
    rows = np.random.default_rng(0).standard_normal((3, 16)).round(1).astype(str).tolist()
    titled = [["", *"abcdefghijklmnop", "label"], *(["7", *row, '"cat"'] for row in rows)]
    for separator, lines in ((",", rows), (";", titled), ("\t", titled)):
        yield "\r\n".join(map(separator.join, lines)).encode()


def label_lists():
    names = dict(enumerate("abcdefgh"))
    for line in ("{1}", "{0}: {1}", '"{0}","{1}"'):
        yield "\n".join(line.format(*pair) for pair in names.items()).encode()
    for value in (list(names.values()), {"id2label": names}, {v: k for k, v in names.items()}):
        yield json.dumps(value).encode()


def archives():
    def write_zip(file, compression, is_large):
        with (
            zipfile.ZipFile(file, "w", compression) as archive,
            archive.open("a/model.pbtxt", "w", force_zip64=is_large) as member,
        ):
            member.write(MODEL.read_bytes())

    def write_tar(file, mode, form):
        with tarfile.open(fileobj=file, mode=mode, format=form) as archive:
            member = tarfile.TarInfo("long" * 30 + "/model.pbtxt")
            member.size = MODEL.stat().st_size
            archive.addfile(member, io.BytesIO(MODEL.read_bytes()))

    for compression in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        yield from (written(lambda f, c=compression, n=n: write_zip(f, c, n)) for n in (0, 1))
    for form in (tarfile.USTAR_FORMAT, tarfile.GNU_FORMAT, tarfile.PAX_FORMAT):
        for mode in ("w", "w:gz"):
            yield written(lambda file, mode=mode, form=form: write_tar(file, mode, form))[:4096]


def statistics(program, scratch):
    samples, saved = scratch / "samples.npy", scratch / "statistics.json"
    samples.write_bytes(next(array_files()))
    command = [program, "convert", MODEL, "-o", scratch / "model.tflite"]
    flags = ["--calibration", samples, "--save-statistics", saved]
    subprocess.run([*command, *flags], check=True, capture_output=True)
    return [saved.read_bytes(), saved.read_bytes() + b" "]


def complete(folder, program, scratch):
    """Turns what `keep_models` has kept into the seeds of every target."""
    import language_seeds
    import pt2_seeds

    split_models(folder)
    manifests = [(MANIFEST + ending).encode() for ending in MANIFEST_ENDINGS]
    for target, contents in {
        "numpy": array_files(),
        "table": tables(),
        "labels": label_lists(),
        "archive": archives(),
        "pt2": pt2_seeds.programs(),
        "manifest": [*manifests, MANIFEST.encode("utf-16")],
        "statistics": statistics(program, scratch),
        "decoder": [
            companions(each, sorted(each.iterdir())) for each in language_seeds.folders(scratch)
        ],
        "bundle": language_seeds.bundles(program, scratch),
    }.items():
        for content in contents:
            add(folder, target, content)
