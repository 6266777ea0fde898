"""Depthwise convolutions of volumes, which video models have many of."""

import harness
import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from pt2_files import declaration, node, program_members, write_archive


@pytest.mark.parametrize(
    ("channels", "op", "count"), [(8, "DEPTHWISE_CONV_2D", 3), (2, "CONV_3D", 2)]
)
def test_the_form_with_fewer_ops_is_taken(tmp_path, channels, op, count):
    random = np.random.default_rng(0)
    x = random.standard_normal((2, channels, 5, 4, 6), np.float32)
    weights = {
        "w": random.standard_normal((channels, 1, 3, 3, 3), np.float32),
        "b": random.standard_normal(channels, np.float32),
    }
    padded = np.pad(x, [(0, 0)] * 2 + [(1, 1)] * 3)
    windows = sliding_window_view(padded, (3, 3, 3), (2, 3, 4))[:, :, ::2, :, ::2]
    expected = np.einsum("ncdhwijk,cijk->ncdhw", windows, weights["w"][:, 0])
    expected += weights["b"][:, None, None, None]
    settings = {
        "stride": {"as_ints": [2, 1, 2]},
        "padding": {"as_ints": [1]},
        "groups": {"as_int": channels},
    }
    layer = node("y", "aten.conv3d.default", input="x", weight="w", bias="b", **settings)
    declarations = {"x": declaration(x.shape), "y": declaration(expected.shape)}
    members = program_members("model", declarations, ["x"], [layer], ["y"], weights)
    result = harness.convert(write_archive(tmp_path / "model.pt2", members), tmp_path / "y.tflite")
    assert harness.op_counts(result)[op] == count
    harness.assert_close(harness.run(result, {"x": x})["y"], expected)
