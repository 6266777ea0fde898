"""A damaged model is refused, or runs. It never crashes the program or keeps it busy for ever."""

import copy
import os
import re
import subprocess
import zlib

import numpy as np
import pytest
from differential import build, types_of
from harness import BUILD, IS_SANITIZED, graphkiln
from op_cases import GENERATORS
from tflite_builder import Model, options

MUTANTS = int(os.environ.get("GRAPHKILN_MUTANTS", "4"))
SEED = int(os.environ.get("GRAPHKILN_SEED", "0"))
NUMBERS = [0, 0, 1, 2, 3, 7, 33, -1, -2, -9, 2**31 - 1, -(2**31)]
REALS = [0, -1, 1e-38, 1e-9, 1e9, 3e38, np.inf, np.nan]
TYPE_COUNT = 23
# Bytes of the types that constants have, by their numbers in a file.
WIDTHS = {0: 4, 1: 2, 2: 4, 3: 1, 4: 8, 6: 1, 7: 2, 8: 8, 9: 1, 10: 8, 11: 16, 12: 8, 15: 4, 16: 2}
INDEX_TYPES = {2: np.int32, 4: np.int64}


class Mutator:
    """Damages one op of a model, but keeps constants as long as their shapes say. So the damage
    gets past the reader."""

    def __init__(self, model, rng):
        self.model, self.rng = model, rng
        self.graph = self.pick([graph for graph in model.table.subgraphs if graph.operators])
        self.op = self.pick(self.graph.operators)

    def pick(self, items):
        return items[self.rng.integers(len(items))]

    def tensor(self):
        indices = [index for index in [*self.op.inputs, *self.op.outputs] if index >= 0]
        return self.graph.tensors[self.pick(indices or [0])]

    def refill(self, tensor):
        buffer = self.model.table.buffers[tensor.buffer]
        size = np.prod(tensor.shape, dtype=object) * WIDTHS.get(tensor.type, 1)
        if buffer.data is not None and 0 <= size < 2**20:
            buffer.data = np.resize(buffer.data, size)

    def change_size(self):
        tensor = self.tensor()
        if tensor.shape:
            tensor.shape[self.rng.integers(len(tensor.shape))] = self.pick(NUMBERS)
            self.refill(tensor)

    def change_rank(self):
        tensor = self.tensor()
        shape = tensor.shape
        tensor.shape = self.pick([[], shape[1:], shape[:-1], [1, *shape], [*shape, 2], shape[::-1]])
        tensor.shapeSignature, tensor.hasRank = None, True
        self.refill(tensor)

    def change_type(self):
        """Of one tensor, or of all that are alike."""
        chosen, number = self.tensor(), int(self.rng.integers(TYPE_COUNT))
        alike = [tensor for tensor in self.graph.tensors if tensor.type == chosen.type]
        for tensor in self.pick([[chosen], alike]):
            tensor.type = number
            self.refill(tensor)

    def change_quantization(self):
        tensor = self.tensor()
        table = tensor.quantization
        if table is None or self.rng.random() < 0.3:
            tensor.quantization = copy.deepcopy(self.pick(self.graph.tensors).quantization)
        else:
            scales, zero_points = table.scale, table.zeroPoint
            table.scale, table.zeroPoint, table.quantizedDimension = self.pick(
                [
                    (np.full_like(scales, self.pick(REALS)), zero_points, table.quantizedDimension),
                    (scales, np.full_like(zero_points, self.pick(NUMBERS)), 0),
                    (np.resize(scales, 2), np.resize(zero_points, 2), self.pick(NUMBERS)),
                ]
            )

    def change_index(self):
        buffers = self.model.table.buffers
        views = [
            (buffers[tensor.buffer], INDEX_TYPES[tensor.type])
            for tensor in self.graph.tensors
            if tensor.type in INDEX_TYPES and np.size(buffers[tensor.buffer].data) >= 4
        ]
        if views:
            buffer, dtype = self.pick(views)
            buffer.data = buffer.data.copy()
            values = buffer.data[: buffer.data.size // dtype().itemsize * dtype().itemsize].view(
                dtype
            )
            values[self.rng.random(values.size) < 1.5 / max(values.size, 1)] = self.pick(NUMBERS)

    def change_operands(self):
        inputs = list(self.op.inputs)
        at, other = (
            self.rng.integers(len(inputs) + 1),
            int(self.rng.integers(len(self.graph.tensors))),
        )
        inputs[at : at + self.pick([0, 1, 1, 1, 99])] = self.pick([[], [-1], [other]])
        self.op.inputs = inputs

    def change_results(self):
        self.graph.tensors.append(copy.deepcopy(self.tensor()))
        self.graph.tensors[-1].buffer, extra = 0, len(self.graph.tensors) - 1
        self.op.outputs = self.pick([self.op.outputs[:-1], [*self.op.outputs, extra]])

    def change_option(self):
        table = self.op.builtinOptions
        fields = [name for name, value in vars(table or self).items() if np.isscalar(value)]
        if fields:
            name = self.pick(fields)
            value = getattr(table, name)
            setattr(table, name, not value if type(value) is bool else self.pick(NUMBERS))

    def mutate(self):
        self.pick([getattr(self, name) for name in dir(self) if name.startswith("change_")])()


def run_in_little_memory(*arguments):
    """A huge tensor may be valid. With little memory it is refused at once, not computed."""
    limit = (
        "export ASAN_OPTIONS=max_allocation_size_mb=1000" if IS_SANITIZED else "ulimit -v 1000000"
    )
    limited = ["sh", "-c", f'{limit} && exec "$@"', "sh", BUILD / "graphkiln"]
    command = [*limited, *arguments, "--threads", "1"]
    return subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=120)


def damaged(name, seed, folds):
    """Returns the bytes of a file, unless an option was given a value that it cannot store."""
    rng = np.random.default_rng([zlib.crc32(name.encode()), seed])
    model, _ = build(name, rng.choice(types_of(name)), 1, seed, folds=folds)
    for _ in range(rng.integers(1, 3)):
        Mutator(model, rng).mutate()
    try:
        return model.to_bytes()
    except TypeError:
        return None


@pytest.mark.parametrize("name", sorted(GENERATORS))
def test_damaged_op(name, tmp_path):
    for seed in range(SEED * MUTANTS, (SEED + 1) * MUTANTS):
        # Constant operands make a conversion run the kernel.
        converts = seed % 2 == 1
        if content := damaged(name, seed, folds=converts):
            path = tmp_path / f"{seed}.tflite"
            path.write_bytes(content)
            command = (
                ["convert", path, "-o", tmp_path / "out.tflite"] if converts else ["run", path]
            )
            done = run_in_little_memory(*command)
            assert done.returncode in (0, 1), f"{path}: exit {done.returncode} {done.stderr}"
            assert "internal error" not in done.stderr, path
            assert "fault of graphkiln" not in done.stderr, path


def test_values_that_four_bits_cannot_hold_are_not_computed(tmp_path):
    model = Model()
    graph = model.graph("serving_default")
    graph.output("y", graph.op("CAST", [np.float32([1, 100])], graph.tensor([2], "int4")))
    assert "values of int4" in refusal_to_run(model, tmp_path)


def calling_graph(model, callee, times):
    """A subgraph that hands its bool to `callee` several times in a row."""
    graph = model.graph()
    value = graph.input("x", [], "bool")
    table = options("If", thenSubgraphIndex=callee, elseSubgraphIndex=callee)
    for _ in range(times):
        value = graph.op("IF", [value, value], graph.tensor([], "bool"), table)
    graph.output("y", value)
    return graph


def refusal_to_run(model, tmp_path):
    return graphkiln("run", model.save(tmp_path / "model.tflite"), expect=1).stderr


def test_a_subgraph_that_calls_itself_is_refused(tmp_path):
    model = Model()
    calling_graph(model, callee=1, times=1)
    calling_graph(model, callee=1, times=1)
    assert re.search("nested more than|calls itself", refusal_to_run(model, tmp_path))


def test_a_loop_that_changes_nothing_is_refused(tmp_path):
    model = Model()
    main = model.graph()
    table = options("While", condSubgraphIndex=1, bodySubgraphIndex=1)
    main.output("y", main.op("WHILE", [np.True_], main.tensor([], "bool"), table))
    calling_graph(model, callee=None, times=0)
    assert "never end" in refusal_to_run(model, tmp_path)


def test_branches_that_multiply_without_end_are_refused(tmp_path):
    model, depth = Model(), 12
    for level in range(depth + 1):
        calling_graph(model, callee=level + 1, times=50 if level < depth else 0)
    assert "has not finished" in refusal_to_run(model, tmp_path)
