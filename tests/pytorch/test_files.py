"""PyTorch's other files, damaged archives, and how unsupported ops are reported."""

import json
import random
import zipfile

import harness
import numpy as np
import pytest
from fuzz.pt2_seeds import programs
from pt2_files import ARCHIVES, declaration, members_of, node, program_members, write_archive

CONFIG = "data/weights/model_weights_config.json"
WEIGHT = np.arange(4, dtype=np.float32)


@pytest.fixture
def refusal(tmp_path):
    def refused(members, *flags):
        path = write_archive(tmp_path / "model.pt2", members)
        return harness.refusal(path, tmp_path / "result.tflite", *flags)

    return refused


def small_program(*nodes, inputs=("x",), shape=(4,)):
    """It returns `y`, and has the weight `w`."""
    nodes = list(nodes) or [node("y", "aten.add.Tensor", self="x", other="w")]
    names = [*inputs, *(out["as_tensor"]["name"] for n in nodes for out in n["outputs"])]
    declarations = {name: declaration(shape) for name in names}
    return program_members("model", declarations, list(inputs), nodes, ["y"], {"w": WEIGHT})


@pytest.mark.parametrize(
    ("names", "said"),
    [
        (["m/data.pkl", "m/constants.pkl", "m/code/m.py"], "is a TorchScript file"),
        (["m/data.pkl", "m/data/0"], "holds weights but no graph"),
        (["m/archive_format", "m/data/aotinductor/model/m.so"], "AOTInductor"),
    ],
)
def test_other_files_say_how_to_export(tmp_path, names, said):
    with zipfile.ZipFile(tmp_path / "model.pt", "w") as archive:
        for name in names:
            archive.writestr(name, "pt2")
    message = harness.refusal(tmp_path / "model.pt", tmp_path / "result.tflite")
    assert said in message
    assert "torch.export.save(torch.export.export(" in message


def test_a_checkpoint_from_before_zip_files_says_so(tmp_path):
    (tmp_path / "model.pth").write_bytes(bytes.fromhex("80028a0a6cfc9c46f9206aa850192e"))
    assert "checkpoint" in harness.refusal(tmp_path / "model.pth", tmp_path / "result.tflite")


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"use_pickle": True}, "pickled"),
        ({"path_name": "../../x"}, "the archive lacks"),
        ({"tensor_meta": declaration([5])}, "its data are missing"),
        ({"tensor_meta": declaration([4]) | {"storage_offset": {"as_int": -1}}}, "are missing"),
        ({"tensor_meta": declaration([4]) | {"strides": [{"as_int": 2**62}]}}, "overflows"),
        ({"tensor_meta": declaration([4]) | {"layout": 1}}, "sparse"),
    ],
)
def test_a_weight_that_cannot_be_read_is_named(refusal, change, said):
    members = small_program()
    members[CONFIG]["config"]["w"] |= change
    message = refusal(members)
    assert "weight 'w'" in message
    assert said in message


def test_a_changed_byte_of_a_weight_is_noticed(tmp_path):
    path = write_archive(tmp_path / "model.pt2", small_program())
    path.write_bytes(path.read_bytes().replace(WEIGHT.tobytes(), (WEIGHT + 1).tobytes()))
    assert "checksum is wrong" in harness.refusal(path, tmp_path / "result.tflite")


def test_an_archive_that_is_not_compressed_gives_the_same_file(tmp_path):
    stored = write_archive(tmp_path / "model.pt2", members_of(ARCHIVES / "weights.pt2"))
    first = harness.convert(stored, tmp_path / "first.tflite")
    second = harness.convert(ARCHIVES / "weights.pt2", tmp_path / "second.tflite")
    assert first.read_bytes() == second.read_bytes()


def test_deep_json_is_refused(refusal):
    assert "nests too deep" in refusal(
        small_program() | {"models/model.json": b"[" * 100_000 + b"]" * 100_000}
    )


def test_a_refusal_has_the_module_the_line_and_the_hint(refusal):
    frames = 'File "/src/net.py", line 12, in forward\n  File "/lib/torch/nn/m.py", line 3, in f'
    modules = "L__self__,,Net;L__self__head,blocks.0.head,Head"
    odd = node("y", "aten.mode.default", self="x")
    message = refusal(
        small_program(odd | {"metadata": {"stack_trace": frames, "nn_module_stack": modules}})
    )
    assert "'aten.mode.default': 1 node, 'blocks.0.head/y': at 'net.py:12'" in message
    assert "run_decompositions()" in message


def test_an_argument_that_is_not_known_is_refused(refusal):
    new = node("y", "aten.tanh.default", self="x", steepness={"as_int": 2})
    assert "'steepness' is not supported" in refusal(small_program(new))


def test_a_result_must_have_its_declared_shape(refusal):
    joined = node("y", "aten.repeat.default", self="x", repeats={"as_ints": [2]})
    assert "shape [8], where the program has [4]" in refusal(small_program(joined))


@pytest.mark.parametrize(
    "writes",
    [
        [node("z", "aten.unknown_.default", self="h")],
        [node("z", "aten.unknown.out", self="x", out="h")],
        [node("z", "mylib.unknown.default", self="h") | {"outputs": []}],
        [node("z", "aten.unknown.default", self="h"), node("u", "aten.zero_.default", self="z")],
    ],
    ids=["in place", "out", "without results", "through a view"],
)
def test_an_unknown_op_that_may_write_is_not_skipped(refusal, writes):
    first, last = node("h", "aten.neg.default", self="x"), node("y", "aten.tanh.default", self="h")
    assert ".unknown" in refusal(small_program(first, *writes, last))


def test_a_cut_needs_no_layer_behind_an_unknown_op(tmp_path):
    settings = {"running_mean": "w", "running_var": "w", "training": {"as_bool": False}}
    members = small_program(
        node("h", "aten.add.Tensor", self="x", other="w"),
        node("odd", "aten.unknown.default", self="h"),
        node("z", "aten.batch_norm.default", input="odd", **settings),
        node("y", "aten.relu_.default", self="z"),
    )
    path = write_archive(tmp_path / "model.pt2", members)
    result = harness.convert(path, tmp_path / "result.tflite", "--output-tensor=h")
    harness.assert_close(harness.run(result, {"x": WEIGHT})["h"], 2 * WEIGHT)


def test_inputs_that_share_a_size_are_fixed_together(refusal, tmp_path):
    total = node("y", "aten.add.Tensor", self="a", other="b")
    members = small_program(total, inputs=("a", "b"), shape=(-1,))
    path = write_archive(tmp_path / "model.pt2", members)
    report = json.loads(harness.graphkiln("inspect", path, "--input-tensor=a=5", "--json").stdout)
    assert [port["shape"] for port in report["signatures"][0]["inputs"]] == [[5], [5]]
    assert "to equal another" in refusal(members, "--input-tensor=a=5", "--input-tensor=b=1")


def test_an_op_of_another_library_can_stay_a_custom_op(tmp_path):
    own = node("y", "mylib.swirl.default", self="x", turns={"as_int": 3})
    path = write_archive(tmp_path / "model.pt2", small_program(own))
    result = harness.convert(path, tmp_path / "result.tflite", "--allow-custom-ops")
    assert harness.op_counts(result) == {"mylib.swirl": 1}


def test_the_seeds_of_the_fuzzer_are_programs(tmp_path):
    for content in random.Random(0).sample([seed for seed in programs() if len(seed) < 9000], 5):
        (tmp_path / "seed").write_bytes(content)
        done = harness.graphkiln("inspect", tmp_path / "seed", "--json")
        assert json.loads(done.stdout)["source_format"] == "pt2"
