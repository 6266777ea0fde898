"""Past each stated limit there is a refusal that names it, in little memory."""

import resource

import numpy as np
import onnx_graphs
import pytest
from fuzz.seeds import field
from harness import IS_SANITIZED, graphkiln
from tensorflow.core.framework.graph_pb2 import GraphDef
from tflite_builder import Model, options

FLOAT = 1


def refusal(path, *flags, command="convert"):
    def limit_memory():
        if not IS_SANITIZED:
            resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))

    result = path.with_name("result")
    flags = "-o", result, "--threads", 1, *flags
    message = graphkiln(command, path, *flags, expect=1, preexec_fn=limit_memory).stderr
    assert not result.exists()
    assert len(message) < 500
    return message


def saved(folder, content):
    (folder / "model").write_bytes(content)
    return folder / "model"


def onnx_text(folder, text):
    return onnx_graphs.saved(onnx_graphs.parse(text), folder)


def graph_def(shape=(2,)):
    graph = GraphDef()
    x = graph.node.add(name="x", op="Placeholder")
    x.attr["dtype"].type = FLOAT
    for size in shape:
        x.attr["shape"].shape.dim.add(size=size)
    return graph


def relu_of_shape(folder, source, shape):
    if source == "onnx":
        return onnx_text(folder, f"g (float{shape} x) => (y) {{ y = Relu(x) }}")
    if source == "graph_def":
        graph = graph_def(shape)
        graph.node.add(name="y", op="Relu", input=["x"])
        return saved(folder, graph.SerializeToString())
    model = Model()
    graph = model.graph("serving_default")
    graph.output("y", graph.op("RELU", [graph.input("x", shape)], graph.tensor(shape)))
    return model.save(folder / "model")


@pytest.mark.parametrize("source", ["onnx", "graph_def", "tflite"])
def test_rank_and_elements(tmp_path, source):
    assert "rank 33 is over the limit of 32" in refusal(relu_of_shape(tmp_path, source, [1] * 33))
    for shape in ([2**20, 2**20, 2], [2**30, 0, 2**30]):
        assert f"limit of {2**40} elements" in refusal(relu_of_shape(tmp_path, source, shape))


@pytest.mark.parametrize("source", ["onnx", "graph_def"])
def test_the_size_of_an_axis(tmp_path, source):
    assert f"over the limit of {2**31 - 1}" in refusal(relu_of_shape(tmp_path, source, [2**31]))


def test_the_bytes_of_a_tensor(tmp_path):
    model = onnx_text(
        tmp_path,
        """g () => (y) <int64[2] shape = {100000, 100000}> { y = ConstantOfShape(shape) }""",
    )
    assert "over the limit of 17.2 GB" in refusal(model, command="run")


def test_the_nodes_of_a_file(tmp_path):
    count, onnx_version = 2_000_001, b"\x08\x0a"
    nodes = field(1, field(4, b"Relu")) * count
    assert "2000000 nodes" in refusal(saved(tmp_path, onnx_version + field(7, nodes)))
    nodes = b"".join(
        field(1, field(1, b"%d" % index) + field(2, b"NoOp")) for index in range(count)
    )
    assert "2000000 nodes" in refusal(saved(tmp_path, nodes))


def test_the_results_of_an_op(tmp_path):
    graph = graph_def([70_000])
    graph.node.add(name="y", op="Unpack", input=["x"]).attr["num"].i = 70_000
    assert "the limit is 65536" in refusal(saved(tmp_path, graph.SerializeToString()))


def onnx_functions(folder, depth, calls):
    """Each function calls the next so many times."""
    lines = ["g (float[2] x) => (y) { y = local.F0(x) }"]
    for level in range(depth + 1):
        op = f"local.F{level + 1}" if level < depth else "Tanh"
        body = " ".join(f"x{call + 1} = {op}(x{call})" for call in range(calls))
        lines.append('<domain: "local", opset_import: ["": 18, "local": 1]>')
        lines.append(f"F{level} (x0) => (x{calls}) {{ {body} }}")
    return onnx_text(folder, "\n".join(lines))


def tensorflow_functions(folder, depth, calls):
    graph = graph_def()
    graph.node.add(name="y", op="F0", input=["x"])
    for level in range(depth + 1):
        function, last = graph.library.function.add(), "x"
        function.signature.name = f"F{level}"
        function.signature.input_arg.add(name="x", type=FLOAT)
        function.signature.output_arg.add(name="y", type=FLOAT)
        for call in range(calls):
            op = f"F{level + 1}" if level < depth else "Tanh"
            function.node_def.add(name=f"n{call}", op=op, input=[last])
            last = f"n{call}:y:0"
        function.ret["y"] = last
    return saved(folder, graph.SerializeToString())


def tflite_branches(folder, depth, calls):
    model = Model()
    for level in range(depth + 1):
        graph = model.graph(None if level else "serving_default")
        value = graph.input("x", [], "bool")
        table = options("If", thenSubgraphIndex=level + 1, elseSubgraphIndex=level + 1)
        for _ in range(calls if level < depth else 0):
            value = graph.op("IF", [value, value], graph.tensor([], "bool"), table)
        graph.output("y", value)
    return model.save(folder / "model")


@pytest.mark.parametrize("write", [onnx_functions, tensorflow_functions, tflite_branches])
def test_nesting(tmp_path, write):
    graphkiln("convert", write(tmp_path, 90, 1), "-o", tmp_path / "deep.tflite")
    assert "100 deep" in refusal(write(tmp_path, 101, 1))


@pytest.mark.parametrize("write", [onnx_functions, tensorflow_functions])
def test_the_inlined_size(tmp_path, write):
    assert "2000000 nodes" in refusal(write(tmp_path, 60, 2))


@pytest.mark.parametrize("flags", [(), ("--target", "micro"), ("--quantize", "dynamic")])
def test_subgraphs_that_multiply_are_not_followed_call_by_call(tmp_path, flags):
    done = graphkiln(
        "convert", tflite_branches(tmp_path, 60, 2), "-o", tmp_path / "m", *flags, expect=None
    )
    assert done.returncode == 0 or "2000000" in done.stderr


COUNTING_LOOP = """g (float[2] x) => (y) <int64 count = {COUNT}, bool go = {1}> {
    y = Loop(count, go, x) <body = body (int64 i, bool c, float[2] a) => (bool d, float[2] b) {
        d = Identity(c)
        b = Tanh(a)
    }>
}"""


def test_the_steps_of_a_loop(tmp_path):
    model = onnx_text(tmp_path, COUNTING_LOOP.replace("COUNT", str(2**31 - 1)))
    assert "1000000 steps" in refusal(model, command="run")
    assert "not done" in graphkiln("convert", model, "-o", tmp_path / "m").stdout


def test_the_folded_size(tmp_path):
    model = onnx_text(
        tmp_path,
        """g (float[1,1,1] x) => (y) <int64[1] count = {100000000}> {
            ones = ConstantOfShape<value = int64[1] {1}>(count)
            size = ReduceMax(ones)
            y = Col2Im(x, size, size)
        }""",
    )
    assert "over the limit of 268.4 MB" in refusal(model)


def test_sizes_that_depend_on_the_data_do_not_make_the_check_large(tmp_path):
    model = Model()
    graph = model.graph("serving_default")
    sizes = graph.op(
        "ADD", [graph.input("x", [2], "int32"), [30_000] * 2], graph.tensor([2], "int32")
    )
    graph.output("y", graph.op("FILL", [sizes, np.float32(1)], graph.tensor([-1, -1])))
    done = graphkiln("convert", model.save(tmp_path / "model"), "-o", tmp_path / "m")
    assert "not done" in done.stdout


def test_a_long_list_is_shortened_in_a_message(tmp_path):
    model = Model()
    graph = model.graph("serving_default")
    operands = [graph.input("x", [2]), np.full(2000, -1, np.int32)]
    graph.output("y", graph.op("RESHAPE", operands, graph.tensor([2])))
    source = model.save(tmp_path / "model")
    message = graphkiln("convert", source, "-o", tmp_path / "result", expect=1).stderr
    assert "cannot be reshaped to [-1,-1," in message
    assert len(message) < 1000


def test_a_new_shape_must_be_a_vector(tmp_path):
    graph = "g (float[4] x, int64[N, 2] s) => (y) { y = Reshape <allowzero = 1> (x, s) }"
    assert "the new shape is no vector" in refusal(onnx_text(tmp_path, graph))


def test_the_size_of_an_implied_bias(tmp_path):
    graph = "g (float[1, 1, 1, 1] x, float[2000000000, 1, 1, 1] w) => (y) { y = Conv(x, w) }"
    assert "a bias for 2000000000 channels" in refusal(onnx_text(tmp_path, graph))
