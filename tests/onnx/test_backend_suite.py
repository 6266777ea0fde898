"""ONNX's own backend tests, on the real runtime.

Data inputs are always fed. Each case is first tried with its parameters (axes, shapes) fed too; if
that is refused, they become constants, as they are in real models. No case may be wrong, and
refused.txt lists exactly those that are refused.
"""

import copy
import re
from pathlib import Path

import harness
import numpy as np
import onnx
import onnx_graphs
import pytest
from onnx import TensorProto, numpy_helper

DATA = Path(onnx.__file__).parent / "backend" / "test" / "data"
REFUSED = dict(
    line.split(maxsplit=1)
    for line in Path(__file__).with_name("refused.txt").read_text().splitlines()
    if not line.startswith("#")
)
PLAIN_TYPES = set(range(TensorProto.FLOAT, TensorProto.UINT64 + 1))

PARAMETERS = {
    "AffineGrid": [1],
    "Col2Im": [1, 2],
    "DFT": [1, 2],
    "Dropout": [1, 2],
    "MaxUnpool": [2],
    "MelWeightMatrix": [0, 1, 2, 3, 4],
    "Resize": [2, 3],
    "STFT": [3],
    "SequenceAt": [1],
    "SequenceErase": [1],
    "SequenceInsert": [2],
}
# The expected values of these come from NumPy's generator.
RANDOM = ("test_bernoulli",)
# Later releases of ONNX corrected the expected values of these, so ONNX Runtime gives them.
CORRECTED = re.compile(
    "test_(l2normalization_axis_0|qlinearmatmul_.D_int8|resize_downsample_scales_[a-z]+_align_corners)"
)
# The builtin ADD gives the largest float in place of an infinity.
SUMS_OF_INFINITIES = re.compile("test_attention_.*_qk_matmul_bias_.*_causal_expanded")
# These add uninitialised float64 memory, far beyond the range of float32.
UNINITIALISED = re.compile("test_operator_add(constant|_.*broadcast)")


def is_plain(model):
    ports = [*model.graph.input, *model.graph.output]
    return all(port.type.tensor_type.elem_type in PLAIN_TYPES for port in ports)


def cases(suite):
    folders = sorted((DATA / suite).iterdir())
    return [folder for folder in folders if is_plain(onnx.load(folder / "model.onnx"))]


NODE_CASES = cases("node")
MODEL_CASES = [
    folder
    for suite in ("simple", "pytorch-converted", "pytorch-operator")
    for folder in cases(suite)
    if not UNINITIALISED.fullmatch(folder.name)
]


def arrays(folder, stem, ports):
    paths = [folder / "test_data_set_0" / f"{stem}_{i}.pb" for i in range(len(ports))]
    return {
        port.name: numpy_helper.to_array(onnx.load_tensor(path))
        for port, path in zip(ports, paths, strict=True)
        if path.exists()
    }


def fix_parameters(model, inputs):
    """Turns the inputs that are parameters into initialisers, and says whether there were any."""
    names = {
        name
        for node in model.graph.node
        for index, name in enumerate(node.input)
        if index in PARAMETERS.get(node.op_type, [])
    }
    fixed = sorted(names & inputs.keys())
    model.graph.initializer.extend(numpy_helper.from_array(inputs.pop(n), n) for n in fixed)
    return bool(fixed)


def reference_in_float32(model, inputs):
    """ONNX Runtime takes no float16 scales."""
    wide = copy.deepcopy(model)
    for port in wide.graph.input:
        if port.type.tensor_type.elem_type == TensorProto.FLOAT16:
            port.type.tensor_type.elem_type = TensorProto.FLOAT
    return onnx_graphs.reference(
        wide, {n: v.astype(np.float32) if v.dtype == np.float16 else v for n, v in inputs.items()}
    )


@pytest.mark.parametrize("folder", NODE_CASES + MODEL_CASES, ids=lambda folder: folder.name)
def test_case(folder, tmp_path):
    model = onnx.load(folder / "model.onnx")
    weights = {tensor.name for tensor in model.graph.initializer}
    inputs = arrays(folder, "input", [i for i in model.graph.input if i.name not in weights])
    expected = arrays(folder, "output", model.graph.output)
    if CORRECTED.match(folder.name):
        expected = reference_in_float32(model, inputs)
    source, result = tmp_path / "model.onnx", tmp_path / "model.tflite"

    def convert():
        onnx.save(model, source)
        done = harness.graphkiln("convert", source, "-o", result, expect=None)
        assert done.returncode in (0, 1), done.stderr
        return done

    done = convert()
    if done.returncode and fix_parameters(model, inputs):
        done = convert()
    if folder.name in REFUSED:
        assert done.returncode == 1, "no longer refused"
        assert REFUSED[folder.name] in done.stderr
        return
    assert done.returncode == 0, done.stderr

    for kernels in ("xnnpack", "builtin"):
        actual = harness.run(result, inputs, kernels=kernels)
        assert actual.keys() == expected.keys()
        for name, value in expected.items():
            if folder.name.startswith(RANDOM):
                assert actual[name].shape == value.shape
                assert set(actual[name]) <= {0, 1}
            elif SUMS_OF_INFINITIES.match(folder.name) and kernels == "builtin":
                largest = np.finfo(np.float32).max
                harness.assert_close(*np.clip([actual[name], value], -largest, largest), label=name)
            else:
                harness.assert_close(actual[name], value, rtol=1e-3, atol=1e-5, label=name)


def test_most_node_cases_convert():
    refused = [folder for folder in NODE_CASES if folder.name in REFUSED]
    assert len(refused) <= 0.1 * len(NODE_CASES)
