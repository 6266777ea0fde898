import numpy as np
from tflite_builder import options, tensor_type

from .case import Kind, generates


def subgraph(c, shape, counted=False):
    """Returns a new subgraph, its counter if it has one, and an input of the case's kind."""
    graph = c.graph.model.graph()
    counter = graph.input("count", [], "int32") if counted else None
    return graph, counter, graph.input("x", shape, c.kind.dtype, **c.kind.details)


def computed(c, graph, name, inputs, shape, table=None):
    return graph.op(name, inputs, graph.tensor(shape, c.kind.dtype, **c.kind.details), table)


@generates("IF")
def branch(c):
    shape, branches = c.shape(), []
    for name in ("ADD", "MUL"):
        graph, _, x = subgraph(c, shape)
        graph.output("y", computed(c, graph, name, [x, x], shape, options(name.title())))
        branches.append(graph.index)
    table = options("If", thenSubgraphIndex=branches[0], elseSubgraphIndex=branches[1])
    c.op([c.input([1], Kind("bool")), c.input(shape)], table)


@generates("WHILE")
def loop(c):
    """The carried tensor either keeps its size or doubles in each step."""
    size, grows = c.int(1, 5), c.flag()
    declared = [-1 if grows else size]
    condition, counter, _ = subgraph(c, declared, counted=True)
    is_below = condition.tensor([], "bool")
    condition.output("more", condition.op("LESS", [counter, np.int32(c.int(0, 4))], is_below))
    body, counter, x = subgraph(c, declared, counted=True)
    counted = body.op("ADD", [counter, np.int32(1)], body.tensor([], "int32"), options("Add"))
    body.output("count", counted)
    name = "Concatenation" if grows else "Add"
    body.output("x", computed(c, body, name.upper(), [x, x], declared, options(name)))
    table = options("While", condSubgraphIndex=condition.index, bodySubgraphIndex=body.index)
    c.op([c.feed(np.int32(0), Kind("int32")), c.input([size])], table, ["int32", c.kind])


def run_once(c):
    """Returns a subgraph that runs before the first call only."""
    graph = c.graph.model.graph()
    c.graph.op("CALL_ONCE", [], [], options("CallOnce", initSubgraphIndex=graph.index))
    return graph


@generates("CALL_ONCE", "VAR_HANDLE", "ASSIGN_VARIABLE", "READ_VARIABLE")
def variable(c):
    """Gives what a variable holds, and adds the input to it."""
    shape, initializer = c.shape(), run_once(c)
    table = options("VarHandle", container="", sharedName=f"v{initializer.index}")
    first, handle = (
        graph.op("VAR_HANDLE", [], graph.tensor([], "resource"), table)
        for graph in (initializer, c.graph)
    )
    start = initializer.constant(c.values(shape), **c.kind.details)
    initializer.op("ASSIGN_VARIABLE", [first, start], [])
    held = computed(c, c.graph, "READ_VARIABLE", [handle], shape)
    total = c.graph.op("ADD", [held, c.input(shape)], c.output(c.kind), options("Add"))
    c.graph.op("ASSIGN_VARIABLE", [handle, total], [])


@generates("HASHTABLE", "HASHTABLE_IMPORT", "HASHTABLE_FIND", "HASHTABLE_SIZE")
def table(c):
    """The case's type is that of the values. Some keys are missing, and one is there twice."""
    keys = Kind("int64" if c.word == "string" else "string")
    initializer = run_once(c)
    types = {"keyDtype": tensor_type(keys.word), "valueDtype": tensor_type(c.word)}
    fields = options("Hashtable", tableId=initializer.index, **types)
    first, handle = (
        graph.op("HASHTABLE", [], graph.tensor([1], "resource"), fields)
        for graph in (initializer, c.graph)
    )
    known, values = np.resize(c.values([3], keys), 4), c.values([4])
    initializer.op("HASHTABLE_IMPORT", [first, known, values], [])
    c.graph.op("HASHTABLE_FIND", [handle, c.values([2, 5], keys), c.values([1])], c.output(c.kind))
    c.graph.op("HASHTABLE_SIZE", [handle], c.output("int64"))


@generates("DENSIFY")
def densify(c):
    c.kind.zero_point = 0
    c.op([c.sparse([c.int(1, 4), c.int(1, 6)], c.kind)])
