"""Each op through a conversion: folded where its operands are constants, else by its shape rule."""

import pytest
from differential import apart, build, call_twice, oracle_for, types_of
from harness import assert_close, convert, op_counts, read_model
from op_cases import GENERATORS
from op_records import RECORDS

PURE = [name for name in sorted(GENERATORS) if RECORDS[name]["isPure"]]
# Packed weights stay packed, and handles are no values.
NEVER_FOLDED = {"DENSIFY", "DEQUANTIZE", "HASHTABLE", "VAR_HANDLE"}
# The sizes of their results depend on the data.
DYNAMIC = {"HASHTABLE_LOOKUP", "RANGE", "UNIQUE", "WHERE"}


def converted(name, folds, folder):
    """Checks that the result computes what the source does. Returns it, and its outputs."""
    model, feeds = build(name, types_of(name)[0], 4, folds=folds)
    source = model.save(folder / "source.tflite")
    result = convert(source, folder / "result.tflite")
    kernels = oracle_for(name)
    expected, actual = (apart(call_twice, path, feeds, kernels)[0] for path in (source, result))
    for key, array in expected.items():
        assert_close(actual[key], array, label=key)
    return result, expected


@pytest.mark.parametrize("name", [name for name in PURE if name not in NEVER_FOLDED])
def test_op_on_constants_is_folded(name, tmp_path):
    result, _ = converted(name, True, tmp_path)
    # A constant that is an output has to be copied there.
    assert name not in op_counts(result) or name in ("RESHAPE", "BROADCAST_TO")


@pytest.mark.parametrize("name", [name for name in PURE if name not in DYNAMIC | NEVER_FOLDED])
def test_shape_rule_gives_the_shapes_of_the_runtime(name, tmp_path):
    result, outputs = converted(name, False, tmp_path)
    model = read_model(result)
    for port in model.signatureDefs[0].outputs:
        tensor = model.subgraphs[0].tensors[port.tensorIndex]
        declared = () if tensor.shape is None else tuple(tensor.shape)
        assert declared == outputs[port.name.decode()].shape
