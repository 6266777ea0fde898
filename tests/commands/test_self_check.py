"""`convert` compares its result with the graph from before optimisation."""

import json
from pathlib import Path

import numpy as np
import pytest
from harness import graphkiln, refusal
from samples import compile_plugin
from small_models import accumulator, doubling_loop, perceptron, unary
from tflite_builder import Model, options

SIZE = 64


@pytest.fixture(scope="module")
def plugin(tmp_path_factory):
    library = tmp_path_factory.mktemp("plugin") / "aliasing.so"
    return "--plugin", compile_plugin(Path(__file__).with_name("aliasing_plugin.c"), library)


@pytest.fixture
def check(tmp_path):
    def convert(model, *flags):
        source = model.save(tmp_path / "source.tflite")
        done = graphkiln("convert", source, "-o", tmp_path / "result.tflite", "--json", *flags)
        return json.loads(done.stdout)["check"] | {"warnings": done.stderr}

    return convert


def chain(*steps):
    """A step is an op and its further operands. `Aliased` changes under the optimiser."""
    model = Model()
    graph = model.graph("serving_default")
    value = graph.input("x", [SIZE])
    for i, (op, *operands) in enumerate(steps):
        inputs = [value, *(np.float32([operand]) for operand in operands)]
        if op == "Aliased":
            inputs = [graph.op("SIN", [value], graph.tensor([SIZE])) for _ in range(2)]
        value = graph.op(op, inputs, graph.tensor([SIZE], name=f"step{i}"))
    graph.output("y", value)
    return model


@pytest.mark.parametrize("make", [perceptron, accumulator, doubling_loop])
def test_a_small_model_is_checked(check, make):
    result = check(make())
    assert result["done"]
    assert result["relative_error"] < 1e-5


def test_a_changed_result_is_refused_and_located(tmp_path, plugin):
    source = chain(["EXP"], ["Aliased"], ["TANH"]).save(tmp_path / "source.tflite")
    message = refusal(source, tmp_path / "result.tflite", *plugin)
    assert "differs from the source in the output 'y'" in message
    assert "the first layer that diverges is Aliased 'step1'" in message
    summary = graphkiln("convert", source, "-o", tmp_path / "result.tflite", *plugin, "--no-verify")
    assert "not done: --no-verify was given" in summary.stdout
    report = graphkiln("verify", tmp_path / "result.tflite", "--against", source, *plugin, expect=1)
    assert "Aliased 'step1'" in report.stderr


def test_a_fault_is_found_although_negative_inputs_give_nans(tmp_path, plugin):
    source = chain(["SQRT"], ["Aliased"]).save(tmp_path / "source.tflite")
    assert "differs from the source" in refusal(source, tmp_path / "result.tflite", *plugin)


def test_a_fault_is_found_before_quantising(tmp_path, plugin):
    source = chain(["Aliased"]).save(tmp_path / "source.tflite")
    message = refusal(source, tmp_path / "result.tflite", *plugin, "--quantize", "fp16")
    assert "differs from the source" in message


@pytest.mark.parametrize(
    "steps",
    [
        [["Aliased"], ["ADD", 1e6], ["ABS"], ["SUB", 1e6]],
        [["MUL", 1e7], ["SIN"], ["Aliased"]],
    ],
)
def test_a_difference_that_rounding_can_cause_is_no_fault(check, plugin, steps):
    result = check(chain(*steps), *plugin)
    assert not result["done"]
    assert "depend on rounding" in result["reason"]


def test_outputs_that_are_no_numbers_prove_nothing(check, plugin):
    assert not check(chain(["Aliased"], ["SUB", 9], ["SQRT"]), *plugin)["done"]


def test_weights_that_are_no_numbers_prove_nothing(check, plugin):
    model = Model()
    graph = model.graph("serving_default")
    x, weights = graph.input("x", [SIZE]), np.ones((2, SIZE), np.float32)
    weights[0, 0] = -np.inf
    sines = [graph.op("SIN", [x], graph.tensor([SIZE])) for _ in range(2)]
    value = graph.op("Aliased", sines, graph.tensor([SIZE]))
    graph.output("y", value)
    table = options("FullyConnected", fusedActivationFunction=3)
    graph.output(
        "z", graph.op("FULLY_CONNECTED", [value, weights, None], graph.tensor([1, 2]), table)
    )
    assert "are not numbers" in check(model, *plugin)["reason"]


def lookup(offset):
    model = Model()
    graph = model.graph("serving_default")
    inputs = [graph.input("i", [8], "int32"), [offset]]
    indices = graph.op("ADD", inputs, graph.tensor([8], "int32"), options("Add"))
    graph.output(
        "y", graph.op("GATHER", [[1.0, 2.0], indices], graph.tensor([8]), options("Gather"))
    )
    return model


def test_other_inputs_are_tried_where_indices_are_invalid(check):
    assert check(lookup(-1))["done"]
    assert check(lookup(-100))["reason"] == "the model does not run on made-up inputs"


def test_what_cannot_be_checked_is_said_and_warned_of_on_demand(check):
    assert check(unary("MyOp"))["warnings"] == ""
    assert (
        "not checked: graphkiln cannot evaluate 'MyOp'"
        in check(unary("MyOp"), "--verify")["warnings"]
    )


def test_a_costly_model_is_checked_only_on_demand(check):
    model = Model()
    graph = model.graph("serving_default")
    inputs = [graph.input("x", [1]), np.int32([40 << 20])]
    wide = graph.op("TILE", inputs, graph.tensor([40 << 20]))
    graph.output(
        "y", graph.op("REDUCE_MAX", [wide, np.int32([0])], graph.tensor([]), options("Reducer"))
    )
    assert "--verify asks for it" in check(model)["reason"]
    assert check(model, "--verify")["done"]
    assert check(unary(shape=[2048, 1024]))["done"]


def test_an_endless_loop_is_given_up(check):
    model = doubling_loop()
    model.table.buffers[-1].data = np.float32([0.5]).view(np.uint8)
    assert not check(model)["done"]


def test_the_two_flags_contradict_each_other(tmp_path):
    source = unary().save(tmp_path / "source.tflite")
    graphkiln("convert", source, "-o", tmp_path / "b", "--verify", "--no-verify", expect=2)


@pytest.mark.parametrize("size", [1, 2])
def test_a_fault_at_one_open_size_is_found(tmp_path, plugin, size):
    model = Model()
    graph = model.graph("serving_default")
    x = graph.input("x", [-1])
    sizes = graph.op("SHAPE", [x], graph.tensor([1], "int32"), options("Shape", outType=2))
    is_it = graph.op("EQUAL", [sizes, [size]], graph.tensor([1], "bool"))
    sines = [graph.op("SIN", [x], graph.tensor([-1])) for _ in range(2)]
    changed = graph.op("Aliased", sines, graph.tensor([-1]))
    graph.output("y", graph.op("SELECT_V2", [is_it, changed, x], graph.tensor([-1])))
    message = refusal(model.save(tmp_path / "source.tflite"), tmp_path / "result.tflite", *plugin)
    assert f"the open sizes were those of 'x' [{size}]" in message
