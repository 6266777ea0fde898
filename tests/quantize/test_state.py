"""Loops, branches, recurrent layers, variables and several signatures."""

import harness
import numpy as np
import pytest
from quantize.nets import Net, Quantized, normal, quantize, save
from tflite_builder import options

SAMPLES = {"x": normal(1, 40, 32)}


def looping(steps):
    net = Net()
    condition, body = Net(None, net.model), Net(None, net.model)
    for part in (condition, body):
        count, value = part.input("count", [], "int32"), part.input("value", [1, 32])
        if part is condition:
            part.returns(go=part.op("LESS", count, np.int32(steps), dtype="bool", shape=[]))
        else:
            following = part.add(count, np.int32(1), dtype="int32", shape=[])
            value = part.op("TANH", part.dense(value, 32, 32), shape=[1, 32])
            part.returns(count=following, value=value)
    results = [net.graph.tensor([], "int32"), net.graph.tensor([1, 32])]
    subgraphs = options("While", condSubgraphIndex=1, bodySubgraphIndex=2)
    net.graph.op("WHILE", [np.int32(0), net.input("x", [1, 32])], results, subgraphs)
    return net.returns(y=results[1])


@pytest.mark.parametrize(
    ("mode", "activations"), [("int8", "int8"), ("int16", "int16"), ("dynamic", "float32")]
)
def test_a_loop(tmp_path, mode, activations):
    result = quantize(looping(20).save(tmp_path), tmp_path, SAMPLES, mode=mode)
    assert result.types("FULLY_CONNECTED")[0][:2] == [activations, "int8"]
    assert result.float_ops == []
    assert result.least_sqnr(SAMPLES) > 20


def branching():
    net = Net()
    for name in ("then", "else"):
        branch = Net(None, net.model)
        branch.returns(y=branch.dense(branch.input("x", [1, 32]), 32, 8, name=name, shape=[1, 8]))
    flag, x = (
        net.input("flag", [1], "bool"),
        net.dense(net.input("x", [1, 32]), 32, 32, shape=[1, 32]),
    )
    subgraphs = {"table": "If", "thenSubgraphIndex": 1, "elseSubgraphIndex": 2}
    return net.returns(y=net.op("IF", flag, x, shape=[1, 8], **subgraphs))


def test_branches(tmp_path):
    source, both = branching().save(tmp_path), {"flag": np.arange(40) % 3 == 0, **SAMPLES}
    result = quantize(source, tmp_path, both)
    assert result.float_ops == []
    assert result.least_sqnr(both) > 30


def test_a_branch_that_no_sample_takes_stays_float(tmp_path):
    result = quantize(branching().save(tmp_path), tmp_path, {"flag": np.ones(40, bool), **SAMPLES})
    assert (result.precisions["then"], result.precisions["else"]) == ("int8", "float32")
    assert result.least_sqnr({"flag": np.zeros(40, bool), **SAMPLES}) > 30


@pytest.mark.parametrize(
    ("mode", "activations"), [("int8", "int8"), ("int16", "float32"), ("dynamic", "float32")]
)
def test_a_fused_lstm(tmp_path, mode, activations):
    net = Net()
    weights = [net.constant(net.weights(16, size, fan_in=size)) for size in [8] * 4 + [16] * 4]
    biases = [net.constant(net.weights(16, fan_in=4)) for _ in range(4)]
    states = [net.graph.tensor([1, 16], state=True) for _ in range(2)]
    operands = [net.input("x", [1, 6, 8]), *weights, *[None] * 3, *biases, None, None, *states]
    details = {"table": "UnidirectionalSequenceLSTM", "fusedActivationFunction": 4}
    net.returns(y=net.op("UNIDIRECTIONAL_SEQUENCE_LSTM", *operands, *[None] * 4, **details))
    samples = {"x": normal(0, 30, 6, 8)}
    result = quantize(net.save(tmp_path), tmp_path, samples, "--evaluation", samples, mode=mode)
    assert result.types("UNIDIRECTIONAL_SEQUENCE_LSTM")[0][:2] == [activations, "int8"]
    assert result.least_sqnr(samples) > 28
    assert result.report["outputs"][0]["sqnr_db"] == pytest.approx(
        result.least_sqnr(samples), abs=1
    )


def with_variable(update):
    """Gives a layer's view of the variable, once `update(net, state, x)` is assigned to it."""
    net = Net()
    start = Net(None, net.model)
    details = {"table": "VarHandle", "sharedName": "state", "dtype": "resource", "shape": []}
    zeros = np.zeros((1, 32), np.float32)
    start.graph.op("ASSIGN_VARIABLE", [start.op("VAR_HANDLE", **details), zeros], [])
    net.graph.op("CALL_ONCE", [], [], options("CallOnce", initSubgraphIndex=1))
    handle = net.op("VAR_HANDLE", **details)
    state = update(net, net.op("READ_VARIABLE", handle, shape=[1, 32]), net.input("x", [1, 32]))
    net.graph.op("ASSIGN_VARIABLE", [handle, state], [])
    return net.returns(y=net.dense(state, 32, 32))


def test_a_variable(tmp_path):
    net = with_variable(
        lambda net, state, x: net.op("TANH", net.dense(net.concat([state, x]), 64, 32))
    )
    result = quantize(net.save(tmp_path), tmp_path, SAMPLES, "--integer-only")
    assert result.types("READ_VARIABLE") == [["resource", "int8"]]
    assert result.least_sqnr(SAMPLES) > 28


def test_a_counter_does_not_stick_at_its_calibrated_maximum(tmp_path):
    source = with_variable(lambda net, state, x: net.add(state, x)).save(tmp_path)
    result = quantize(source, tmp_path, {"x": np.abs(SAMPLES["x"][:10])})
    assert "READ_VARIABLE" in result.float_ops
    assert result.least_sqnr({"x": np.abs(normal(2, 200, 32))}) > 35


def two_signatures():
    encode = Net("encode")
    encode.returns(y=encode.dense(encode.input("x", [1, 32]), 32, 8))
    decode = Net("decode", encode.model)
    return decode.returns(y=decode.dense(decode.input("x", [1, 32]), 32, 4))


def test_each_signature_has_its_own_samples(tmp_path):
    source, large = two_signatures().save(tmp_path), {"x": SAMPLES["x"] * 100}
    named = quantize(source, tmp_path, {"encode/x": SAMPLES["x"], "decode/x": large["x"]})
    assert named.least_sqnr(SAMPLES, "encode") > 33
    assert named.least_sqnr(large, "decode") > 33
    assert [output["signature"] for output in named.report["outputs"]] == ["encode", "decode"]

    for signature, samples in (("encode", SAMPLES), ("decode", large)):
        (tmp_path / "data" / signature).mkdir(parents=True)
        save(tmp_path / "data" / signature / "samples.npz", **samples)
    assert quantize(source, tmp_path, tmp_path / "data").content == named.content


def test_a_signature_without_samples_is_refused(tmp_path):
    source, data = two_signatures().save(tmp_path), tmp_path / "data.npz"
    flags = "--quantize", "int8", "--calibration", save(data, **{"encode/x": SAMPLES["x"]})
    assert "'decode' has no samples" in harness.refusal(source, tmp_path / "no", *flags)
    alone = Quantized(source, tmp_path, *flags, "--signature", "encode")
    assert alone.least_sqnr(SAMPLES, "encode") > 33
