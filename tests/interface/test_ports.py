"""The signatures, inputs and outputs of a converted model, and the flags that choose them."""

import re

import harness
import numpy as np
import pytest
from formats import DEFAULT, NET, UNSUPPORTED, Net, formats_with, sample

OTHER = Net({"x": [-1, 3]}, {"flipped": "neg x", "y": "tanh flipped"}, ["y"])

with_cuts = formats_with(lambda form: form.names_tensors)
with_signatures = formats_with(lambda form: form.has_signatures)


def keys(result, side):
    """In the order of the subgraph, which is what a caller by position sees."""
    model = harness.read_model(result)
    [signature] = model.signatureDefs
    names = {port.tensorIndex: port.name.decode() for port in getattr(signature, side)}
    return [names[index] for index in getattr(model.subgraphs[signature.subgraphIndex], side)]


def input_shapes(result, signature=None):
    details = harness.load(result).get_signature_runner(signature).get_input_details()
    return {name: detail["shape_signature"].tolist() for name, detail in details.items()}


def signatures(result):
    return set(harness.load(result).get_signature_list())


def assert_computes(result, inputs, outputs=NET.outputs, net=NET, signature=None):
    assert input_shapes(result, signature).keys() == inputs.keys()
    actual, expected = harness.run(result, inputs, signature), net.evaluate(inputs)
    assert actual.keys() == set(outputs)
    for name in outputs:
        harness.assert_close(actual[name], expected[name], label=name)


@pytest.mark.parametrize("side", ["inputs", "outputs"])
def test_ports_keep_their_names_and_order(form, source, convert, side):
    names = list(getattr(NET, side))
    assert keys(convert(source), side) == (names if side in form.ordered else sorted(names))


def test_open_sizes_stay_open(source, convert):
    result = convert(source)
    assert input_shapes(result) == NET.inputs
    assert_computes(result, sample(2))
    assert_computes(result, sample(5))


@pytest.mark.parametrize(
    ("sizes", "shape"), [("=4,3", [4, 3]), ("=4,-1", [4, 3]), ("=-1,-1", [-1, 3]), ("", [-1, 3])]
)
def test_open_sizes_can_be_fixed(source, convert, sizes, shape):
    result = convert(source, "--input-tensor", f"x{sizes}")
    assert input_shapes(result)["x"] == shape
    assert_computes(result, sample(4))


@pytest.mark.parametrize("sizes", ["2,4", "3", "2,3,1", ""])
def test_a_stated_size_or_rank_cannot_change(source, refusal, sizes):
    message = refusal(source, "--input-tensor", f"x={sizes}")
    assert f"input 'x' has shape [?,3], which clashes with [{sizes}]" in message


def test_sizes_that_clash_in_a_node_name_it(source, refusal):
    assert "'scores'" in refusal(source, "--input-tensor=x=2,3", "--input-tensor=gain=4,1")


def test_outputs_come_in_the_order_asked_for(source, convert):
    for names in (NET.outputs, NET.outputs[::-1]):
        result = convert(source, *(f"--output-tensor={name}" for name in names))
        assert keys(result, "outputs") == names
        assert_computes(result, sample())


def test_an_input_that_no_chosen_output_needs_goes(source, convert):
    assert_computes(convert(source, "--output-tensor=features"), {"x": sample()["x"]}, ["features"])


@with_cuts
def test_cutting_at_an_output(source, convert):
    result = convert(source, "--output-tensor=mixed")
    assert_computes(result, {"x": sample()["x"]}, ["mixed"])
    assert harness.op_counts(result) == {"FULLY_CONNECTED": 1}


@with_cuts
def test_cutting_at_an_input(source, convert):
    result = convert(source, "--input-tensor=mixed=2,3")
    assert input_shapes(result)["mixed"] == [2, 3]
    assert_computes(result, {"mixed": sample()["x"], "gain": sample()["gain"]})


@with_cuts
def test_cutting_at_both_ends(source, convert):
    result = convert(source, "--input-tensor=mixed=-1,3", "--output-tensor=active")
    assert_computes(result, {"mixed": sample(5)["x"]}, ["active"])
    assert harness.op_counts(result) == {"TANH": 1}


@with_cuts
def test_cutting_round_unsupported_ops(save, convert):
    result = convert(save(UNSUPPORTED), "--input-tensor=b=3,3", "--output-tensor=c")
    x = sample(3)["x"]
    harness.assert_close(harness.run(result, {"b": x})["c"], np.tanh(x))


@pytest.mark.parametrize(
    ("side", "name", "real"), [("input", "gian", "gain"), ("output", "score", "scores")]
)
def test_an_unknown_name_is_refused_with_the_real_ones(source, refusal, side, name, real):
    message = refusal(source, f"--{side}-tensor", name)
    # A GraphDef declares no ports, only tensors.
    assert re.search(f"there is no ({side}|tensor) '{name}'\n +the model has .*'{real}'", message)


@pytest.mark.parametrize(
    "flag", ["--input-tensor=x", "--output-tensor=scores", f"--signature={DEFAULT}"]
)
def test_a_name_given_twice_is_a_wrong_call(source, tmp_path, flag):
    done = harness.graphkiln("convert", source, "-o", tmp_path / "out", flag, flag, expect=2)
    assert "twice" in done.stderr


def test_the_default_signature(source, convert, refusal):
    assert signatures(convert(source, "--signature", DEFAULT)) == {DEFAULT}
    message = refusal(source, "--signature", "predict")
    assert f"there is no signature 'predict'\n  the model has '{DEFAULT}'" in message


@with_signatures
def test_signatures_are_all_taken_unless_some_are_named(save, convert):
    source, x = save(NET, other=OTHER), {"x": sample()["x"]}
    result = convert(source)
    assert signatures(result) == {DEFAULT, "other"}
    assert_computes(result, sample(), signature=DEFAULT)
    assert_computes(result, x, ["y"], OTHER, "other")
    result = convert(source, "--signature=other")
    assert signatures(result) == {"other"}
    assert_computes(result, x, ["y"], OTHER)


@with_signatures
def test_ports_are_chosen_in_every_signature_that_has_them(save, convert):
    source = save(NET, other=OTHER)
    result = convert(
        source, "--input-tensor=x=2,3", "--output-tensor=y", "--output-tensor=features"
    )
    assert input_shapes(result, DEFAULT) == input_shapes(result, "other") == {"x": [2, 3]}
    assert_computes(result, {"x": sample()["x"]}, ["features"], signature=DEFAULT)
    assert signatures(convert(source, "--output-tensor=y")) == {"other"}


@formats_with(lambda form: form.has_signatures and form.names_tensors)
def test_a_cut_needs_one_signature(save, convert, refusal):
    source, cut = save(NET, other=OTHER), "--output-tensor=flipped"
    assert "choose one --signature" in refusal(source, cut)
    result = convert(source, cut, "--signature=other")
    assert_computes(result, {"x": sample()["x"]}, ["flipped"], OTHER)


@pytest.mark.parametrize("flag", ["--tags=serve", "--dim=batch=2", "--channels-last"])
def test_a_flag_is_honoured_or_refused(form, source, tmp_path, flag):
    name = flag.split("=")[0]
    code = 0 if name in form.flags else 2
    done = harness.graphkiln("convert", source, "-o", tmp_path / "out", flag, expect=code)
    assert (f"{name} applies only to" in done.stderr) == bool(code)


@formats_with(lambda form: "--dim" in form.flags)
def test_a_named_size_is_fixed_everywhere(source, convert):
    assert input_shapes(convert(source, "--dim=batch=2")) == {"x": [2, 3], "gain": [2, 1]}


@formats_with(lambda form: "--channels-last" in form.flags)
def test_channels_last_takes_sizes_in_the_layout_of_the_model(save, convert, refusal):
    net = Net({"image": [-1, 2, 3, 4]}, {"y": "tanh image"}, ["y"])
    source = save(net)
    result = convert(source, "--channels-last", "--input-tensor=image=1,2,3,4")
    assert input_shapes(result) == {"image": [1, 3, 4, 2]}
    assert_computes(result, {"image": sample(8)["x"].reshape(1, 3, 4, 2)}, ["y"], net)
    assert harness.op_counts(result) == {"TANH": 1}
    message = refusal(source, "--channels-last", "--input-tensor=image=1,3,4,2")
    assert "in the model's own layout" in message
