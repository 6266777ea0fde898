"""Each op, in each type that its record allows, against LiteRT's reference kernel."""

import pytest
from differential import assert_same_outputs, build, declare_shapes, evaluate, run_apart, types_of
from op_cases import GENERATORS

USES = 8
# Quantised results of these ops may be a step off. All others must be exact.
APPROXIMATE = set()


@pytest.mark.parametrize(
    ("name", "word"), [(name, word) for name in sorted(GENERATORS) for word in types_of(name)]
)
def test_op_matches_the_reference_kernel(name, word, tmp_path):
    model, feeds = build(name, word, USES)
    path = model.save(tmp_path / "model.tflite")
    expected = run_apart(path, feeds, "reference")
    declare_shapes(model, expected)
    actual = evaluate(model.save(path), feeds)
    assert_same_outputs(model, actual, expected, steps=int(name in APPROXIMATE))
