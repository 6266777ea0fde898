"""Programs that PyTorch exported, against its own results, on LiteRT."""

import json

import harness
import numpy as np
import pytest
from pt2_files import ARCHIVES, recorded_calls

REFUSED = {"training": "call its eval()", "hidden_alias": "memory that another tensor may share"}
# PyTorch rounds each step to 16 bits, and the file only its output.
TOLERANCES = {"float16": 4e-3, "bfloat16": 3e-2}
# A hybrid kernel rounds its input to steps of its own.
TOLERANCES["dynamically_quantized"] = 3e-2
NAMES = sorted(path.stem for path in ARCHIVES.glob("*.pt2") if path.stem not in REFUSED)


@pytest.fixture
def convert(tmp_path):
    return lambda name, *flags: harness.convert(
        ARCHIVES / f"{name}.pt2", tmp_path / "result.tflite", *flags
    )


def calls_of(name):
    return recorded_calls(ARCHIVES / f"{name.removesuffix('.core')}.npz")


def ports(result, side):
    [signature] = json.loads(harness.graphkiln("inspect", result, "--json").stdout)["signatures"]
    return [port["name"] for port in signature[side]]


def assert_matches(result, name, kernels="xnnpack"):
    interpreter, tolerance, wrong = harness.load(result, kernels), TOLERANCES.get(name, 1e-4), []
    for signature, inputs, expected in calls_of(name):
        actual = harness.call(interpreter, inputs, signature)
        for key, value in expected.items():
            try:
                harness.assert_close(actual[key], value, tolerance, tolerance / 5, key)
            except AssertionError as error:
                wrong.append(str(error))
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize("name", NAMES)
def test_results_are_those_of_pytorch(convert, name):
    result = convert(name)
    assert_matches(result, name)
    assert_matches(result, name, "builtin")


@pytest.mark.parametrize("name", REFUSED)
def test_what_cannot_be_followed_is_refused(name, tmp_path):
    assert REFUSED[name] in harness.refusal(ARCHIVES / f"{name}.pt2", tmp_path / "result.tflite")


def test_nested_ports_are_named_by_their_path(convert):
    result = convert("nested_ports")
    assert ports(result, "inputs") == ["image", "extras_bias"]
    assert ports(result, "outputs") == ["sum", "parts_0", "parts_2", "n"]


@pytest.mark.parametrize("name", ["changed_input", "changed_input.core"])
def test_an_input_that_is_changed_becomes_an_output(convert, name):
    [(_, inputs, _)] = calls_of(name)
    harness.assert_close(harness.run(convert(name), inputs)["x_updated"], inputs["x"] * 2)


@pytest.mark.parametrize("name", ["state", "state.core"])
def test_only_buffers_that_change_are_variables(convert, name):
    assert harness.op_counts(convert(name))["READ_VARIABLE"] == 3


def test_signatures_share_their_weights(convert):
    sizes = [
        len(b.data) for b in harness.read_model(convert("signatures")).buffers if b.data is not None
    ]
    assert sizes.count(32 * 32 * 4) == 1


def test_float16_weights_stay_narrow(convert):
    model = harness.read_model(convert("float16"))
    assert 16 * 16 * 2 in [len(buffer.data) for buffer in model.buffers if buffer.data is not None]


def test_a_quantised_model_keeps_its_scales(convert):
    [graph] = harness.read_model(convert("quantized")).subgraphs
    scales = [t.quantization.scale for t in graph.tensors if t.quantization]
    scales = [list(each) for each in scales if each is not None]
    for wanted in ([2**-5], [2**-4], [0.01, 0.02, 0.005]):
        assert pytest.approx(wanted) in scales


def test_dynamic_quantisation_gives_a_hybrid_layer(convert):
    assert harness.op_counts(convert("dynamically_quantized")) == {"FULLY_CONNECTED": 1}


def test_a_network_is_fused_and_takes_channels_last(convert):
    result = convert("small_network", "--channels-last")
    assert harness.op_counts(result) == {"CONV_2D": 1, "MAX_POOL_2D": 1}
    [(_, inputs, expected)] = calls_of("small_network")
    actual = harness.run(result, {"x": np.moveaxis(inputs["x"], 1, -1)})["output_0"]
    harness.assert_close(np.moveaxis(actual, -1, 1), expected["output_0"])


def test_a_network_is_quantised(convert, tmp_path):
    [(_, inputs, expected)] = calls_of("small_network")
    np.savez(tmp_path / "samples.npz", **inputs)
    result = convert("small_network", "--quantize=int8", "--calibration", tmp_path / "samples.npz")
    actual, wanted = harness.run(result, inputs)["output_0"], expected["output_0"]
    assert 0 < np.abs(actual - wanted).max() < 0.05 * np.abs(wanted).max()


def test_a_cut_gives_the_value_from_before_a_write(convert):
    [(_, inputs, _)] = calls_of("views")
    result = convert("views", "--output-tensor=mul")
    harness.assert_close(harness.run(result, inputs)["mul"], inputs["x"] * 2)


def test_recurrent_layers_unroll(convert):
    result = convert("recurrent", "--unroll")
    assert "WHILE" not in harness.op_counts(result)
    assert_matches(result, "recurrent")


def test_open_sizes_are_fixed_only_within_their_range(convert, tmp_path):
    _, inputs, expected = calls_of("open_views")[1]
    result = convert("open_views", "--input-tensor=x=3,7,4")
    harness.assert_close(harness.run(result, inputs)["output_0"], expected["output_0"])
    message = harness.refusal(
        ARCHIVES / "open_views.pt2", tmp_path / "no", "--input-tensor=x=3,65,4"
    )
    assert "exported for 3 to 64" in message
