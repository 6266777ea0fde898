"""Small .tflite files that several tests start from."""

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from tflite_builder import Model, options

RANDOM = np.random.default_rng(0)
WEIGHTS = [RANDOM.standard_normal(shape, np.float32) for shape in [(8, 4), (8, 8), (3, 8)]]


def unary(op="RELU", shape=(1, 4), dtype="float32", table=None, **details):
    """y = op(x)"""
    model = Model()
    graph = model.graph("serving_default")
    x = graph.input("x", shape, dtype, **details)
    graph.output("y", graph.op(op, [x], graph.tensor(shape, dtype, name="y", **details), table))
    return model


def perceptron(weights=WEIGHTS, batch=1):
    """Layers `dense0`, `dense1` and so on, each followed by a TANH."""
    model = Model()
    graph = model.graph("serving_default")
    value = graph.input("x", [batch, weights[0].shape[1]])
    for i, matrix in enumerate(weights):
        dense, tanh = (
            graph.tensor([batch, len(matrix)], name=f"{n}{i}") for n in ("dense", "tanh")
        )
        graph.op("FULLY_CONNECTED", [value, matrix, None], dense, options("FullyConnected"))
        value = graph.op("TANH", [dense], tanh)
    graph.output("y", value)
    return model


def perceive(x, weights=WEIGHTS):
    for matrix in weights:
        x = np.tanh(x @ matrix.T)
    return x


def accumulator():
    """`add` adds x to a variable that starts at 1 and gives the sum; `peek` gives it times k."""
    model = Model()
    add, peek, init = model.graph("add"), model.graph("peek"), model.graph()

    def handle(graph):
        if graph is not init:
            graph.op("CALL_ONCE", [], [], options("CallOnce", initSubgraphIndex=init.index))
        table = options("VarHandle", container="", sharedName="total")
        return graph.op("VAR_HANDLE", [], graph.tensor([], "resource"), table)

    init.op("ASSIGN_VARIABLE", [handle(init), np.float32([1, 1])], [])
    variable = handle(add)
    before = add.op("READ_VARIABLE", [variable], add.tensor([2]))
    total = add.op("ADD", [before, add.input("x", [2])], add.tensor([2]), options("Add"))
    add.op("ASSIGN_VARIABLE", [variable, total], [])
    add.output("total", total)
    now = peek.op("READ_VARIABLE", [handle(peek)], peek.tensor([2]))
    peek.output("y", peek.op("MUL", [now, peek.input("k", [])], peek.tensor([2]), options("Mul")))
    return model


def doubling_loop():
    """Doubles x until its first element has passed 10."""
    model = Model()
    main, condition, body = model.graph("serving_default"), model.graph(), model.graph()
    table = options("While", condSubgraphIndex=1, bodySubgraphIndex=2)
    main.output("y", main.op("WHILE", [main.input("x", [1])], main.tensor([1]), table))
    size = condition.op("ABS", [condition.input("v", [1])], condition.tensor([1]))
    condition.output("go", condition.op("LESS", [size, [10.0]], condition.tensor([1], "bool")))
    body.output(
        "v", body.op("MUL", [body.input("v", [1]), [2.0]], body.tensor([1]), options("Mul"))
    )
    return model


def sparse_matrix(graph):
    index = graph.constant(np.float32([1, 2, 3, 4, 5]))
    rows, columns = schema.DimensionMetadataT(), schema.DimensionMetadataT()
    rows.denseSize, columns.format = 4, schema.DimensionType.SPARSE_CSR
    columns.arraySegmentsType = columns.arrayIndicesType = schema.SparseIndexVector.Int32Vector
    columns.arraySegments, columns.arrayIndices = schema.Int32VectorT(), schema.Int32VectorT()
    columns.arraySegments.values, columns.arrayIndices.values = [0, 2, 2, 3, 5], [0, 63, 7, 1, 2]
    tensor = graph.table.tensors[index]
    tensor.shape, tensor.sparsity = [4, 64], schema.SparsityParametersT()
    tensor.sparsity.traversalOrder, tensor.sparsity.dimMetadata = [0, 1], [rows, columns]
    return index


def densified_matrix(graph):
    return graph.op("DENSIFY", [sparse_matrix(graph)], graph.tensor([4, 64]))
