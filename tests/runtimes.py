"""Asks the real runtimes what they make of a file: XNNPACK's clusters, and Micro's arena."""

import contextlib
import faulthandler
import os
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import flatbuffers
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter
from numpy.typing import NDArray
from tflite_micro.python.tflite_micro import runtime as micro

Array = NDArray[Any]
# A cluster, known by its subgraph and by the tensors that go in and come out.
Cluster = tuple[int, list[int], list[int]]


def read_model(path: Path) -> Any:
    return schema.ModelT.InitFromPackedBuf(bytearray(path.read_bytes()), 0)


def with_first_subgraph(path: Path, index: int) -> bytes:
    """The interpreter shows only its first subgraph, so another has to take that place."""
    if index == 0:
        return path.read_bytes()
    model = read_model(path)
    model.subgraphs[0], model.subgraphs[index] = model.subgraphs[index], model.subgraphs[0]
    model.signatureDefs = []
    for graph in model.subgraphs:
        for op in graph.operators or []:
            for name, value in vars(op.builtinOptions).items() if op.builtinOptions else ():
                if name.endswith("SubgraphIndex") and value == index:
                    setattr(op.builtinOptions, name, 0)
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())


def xnnpack_clusters(path: Path) -> list[Cluster]:
    clusters = []
    for index in range(len(read_model(path).subgraphs)):
        interpreter = Interpreter(model_content=with_first_subgraph(path, index), num_threads=1)
        # A loop's body may not fit the shapes that it has alone, but is partitioned first.
        with contextlib.suppress(*([RuntimeError] if index else [])):
            interpreter.allocate_tensors()
        for op in interpreter._get_ops_details():
            if op["op_name"] == "DELEGATE":
                read, written = (sorted(op[side].tolist()) for side in ("inputs", "outputs"))
                clusters.append((index, read, written))
    return clusters


def predicted_clusters(path: Path, report: dict[str, Any]) -> list[Cluster]:
    def tensors(ops: Sequence[Any], side: str) -> set[int]:
        lists = (getattr(op, side) for op in ops)
        return {int(t) for listed in lists if listed is not None for t in listed if t >= 0}

    subgraphs = read_model(path).subgraphs
    clusters = []
    for cluster in report["partitions"]["clusters"]:
        graph, members = subgraphs[cluster["subgraph"]], set(cluster["ops"])
        inside = [graph.operators[i] for i in members]
        outside = [op for i, op in enumerate(graph.operators) if i not in members]
        written = tensors(inside, "outputs")
        needed = tensors(outside, "inputs") | tensors([graph], "outputs")
        read = tensors(inside, "inputs") - written
        clusters.append((cluster["subgraph"], sorted(read), sorted(written & needed)))
    return clusters


class Micro:
    """The interpreter of LiteRT for Microcontrollers, with its reference kernels."""

    def __init__(self, path: Path, arena_bytes: int = 8 << 20) -> None:
        self.interpreter = micro.Interpreter.from_file(str(path), arena_size=arena_bytes)
        self.output_count = len(read_model(path).subgraphs[0].outputs)

    def run(self, inputs: Sequence[Array]) -> list[Array]:
        for index, value in enumerate(inputs):
            self.interpreter.set_input(value, index)
        self.interpreter.invoke()
        return [self.interpreter.get_output(index) for index in range(self.output_count)]

    def arena(self) -> tuple[int, int]:
        """The bytes for tensors and scratch buffers, and those for the interpreter's records."""
        with tempfile.TemporaryFile() as log:
            stderr = os.dup(2)
            os.dup2(log.fileno(), 2)
            try:
                self.interpreter.print_allocations()
            finally:
                os.dup2(stderr, 2)
                os.close(stderr)
            log.seek(0)
            sizes = dict(re.findall(r"allocation (head|tail) (\d+)", log.read().decode()))
        return int(sizes["head"]), int(sizes["tail"])


def runs_within(path: Path, arena_bytes: int) -> bool:
    """In a child process, as too small an arena can kill the interpreter."""
    if child := os.fork():
        return os.waitpid(child, 0)[1] == 0
    try:
        faulthandler.disable()
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        Micro(path, arena_bytes)
        os._exit(0)
    finally:
        os._exit(1)


def needed_arena(path: Path, figure: int) -> int:
    """The least multiple of 16 in which the file loads, sought from `figure`."""
    step = -16 if runs_within(path, figure) else 16
    near = far = figure
    while runs_within(path, far := max(far + step, 16)) == (step < 0):
        near, step = far, 2 * step
    low, high = sorted((near, far))
    while high - low > 16:
        middle = (low + high) // 32 * 16
        low, high = (low, middle) if runs_within(path, middle) else (middle, high)
    return high
