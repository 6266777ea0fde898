"""Graphs that are one long chain of nodes."""

from collections.abc import Callable

import onnx
from onnx import helper

FLOAT = 'attr { key: "T" value { type: DT_FLOAT } }'
# Each kind of chain repeats these ops.
TENSORFLOW_CHAINS = {
    "ops that stay": ["Tanh", "AddV2 x"],
    "ops that merge into one": ["AddV2 c", "Mul c"],
    "ops that vanish": ["Identity", "Neg", "Neg"],
    "folded constants": ["Tanh", "AddV2 c"],
}
ONNX_CHAINS = {
    "ops that stay": ["Tanh", "Add x"],
    "ops that merge into one": ["Add c", "Mul c"],
    "transposes that cancel": ["Transpose", "Tanh"],
    "reshapes that merge": ["Flatten", "Relu"],
    "branches": ["If"],
}


def graph_def(kind: str, count: int) -> bytes:
    steps, last = TENSORFLOW_CHAINS[kind], "c" if kind == "folded constants" else "x"
    lines = [
        'node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } }',
        '  attr { key: "shape" value { shape { dim { size: 2 } dim { size: 3 } } } } }',
        'node { name: "c" op: "Const" attr { key: "dtype" value { type: DT_FLOAT } }',
        '  attr { key: "value" value { tensor { dtype: DT_FLOAT float_val: 0.9999 } } } }',
    ]
    ending = [f"AddV2 {name}" for name in "xc"]
    for index, step in enumerate([steps[i % len(steps)] for i in range(count)] + ending):
        op, *others = step.split()
        inputs = " ".join(f'input: "{name}"' for name in (last, *others))
        last = f"n{index}"
        lines.append(f'node {{ name: "{last}" op: "{op}" {inputs} {FLOAT} }}')
    return "\n".join(lines).encode()


def onnx_node(step: str, operand: str, result: str) -> onnx.NodeProto:
    op, *others = step.split()
    if op != "If":
        return helper.make_node(op, [operand, *others], [result])
    outputs = [helper.make_empty_tensor_value_info(result + "'")]
    first, second = (
        helper.make_graph([helper.make_node(name, [operand], [result + "'"])], name, [], outputs)
        for name in ("Tanh", "Sin")
    )
    return helper.make_node("If", ["flag"], [result], then_branch=first, else_branch=second)


def onnx_model(kind: str, count: int) -> bytes:
    steps, names = ONNX_CHAINS[kind], ["x", *(f"n{index}" for index in range(count))]
    nodes = [onnx_node(steps[i % len(steps)], names[i], names[i + 1]) for i in range(count)]
    inputs = [
        helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, [2, 3]),
        helper.make_tensor_value_info("flag", onnx.TensorProto.BOOL, []),
    ]
    outputs = [helper.make_empty_tensor_value_info(names[-1])]
    constant = helper.make_tensor("c", onnx.TensorProto.FLOAT, [], [0.9999])
    graph = helper.make_graph(nodes, "chain", inputs, outputs, [constant])
    return bytes(helper.make_model(graph).SerializeToString())


CHAINS: list[tuple[str, str, Callable[[str, int], bytes]]] = [
    *(("GraphDef", kind, graph_def) for kind in TENSORFLOW_CHAINS),
    *(("ONNX", kind, onnx_model) for kind in ONNX_CHAINS),
]
