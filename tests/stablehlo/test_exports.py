"""The files of `jax.export`, as an old and a new JAX write them."""

import json
import random

import harness
import numpy as np
import pytest
from stablehlo.records import NEW, OLD, Records, assert_matches

RECORDS = Records()


class Export:
    def __init__(self, name, folder):
        self.calls = RECORDS.calls(name)
        self.source, self.result = RECORDS.save(name, folder / "model.jax"), folder / "out.tflite"

    def convert(self, *flags):
        return harness.convert(self.source, self.result, *flags)

    def refusal(self, *flags):
        return harness.refusal(self.source, self.result, *flags)


@pytest.fixture(params=[OLD, NEW])
def export(request, tmp_path):
    return lambda name: Export(f"{request.param}/other-{name}", tmp_path)


@pytest.mark.parametrize("name", ["trees", "pairs", "sharded", "platforms", "key", "wide"])
def test_results(export, name):
    program = export(name)
    assert_matches(program.convert(), program.calls)


@pytest.mark.parametrize("version", ["0.9.0", "0.12.0", "0.14.0", "1.0.0"])
def test_older_versions_of_stablehlo(export, version):
    program = export(version)
    assert f"StableHLO_v{version}".encode() in program.source.read_bytes()
    assert_matches(program.convert(), program.calls)


def test_ports_are_named_by_their_places(export):
    [signature] = harness.load(export("trees").convert()).get_signature_list().values()
    # JAX drops an argument that is never read, and its name with it.
    assert sorted(signature["inputs"]) == ["args_1", "batch_image_0", "batch_image_1", "scale"]
    assert sorted(signature["outputs"]) == ["parts_0", "parts_1_last", "sum"]


def test_layers_are_named_by_their_scopes(tmp_path):
    source = RECORDS.save(f"{NEW}/flax-cnn", tmp_path / "model.jax")
    layers = json.dumps(json.loads(harness.graphkiln("inspect", source, "--json").stdout)["layers"])
    assert "Cnn/Dense_1" in layers


@pytest.mark.parametrize(("name", "dtype"), [("half", np.float16), ("bfloat", np.float32)])
def test_narrow_floats_are_computed_in_float32(export, name, dtype):
    program = export(name)
    [([x], [expected])] = program.calls
    actual = harness.run(program.convert(), {"x": x})["output_0"]
    assert actual.dtype == dtype
    harness.assert_close(actual, expected, rtol=2**-8, atol=1e-3)


def test_a_type_that_the_runtime_lacks(export):
    assert "a float of under 16 bits" in export("float8").refusal()


def test_a_name_fixes_its_multiples(export):
    program = export("pairs")
    [details] = harness.load(program.convert("--dim=n=4")).get_input_details()
    assert details["shape_signature"].tolist() == [8]
    assert_matches(program.result, program.calls)


def test_sizes_that_jax_rules_out(export):
    assert "Division had remainder 1" in export("pairs").refusal("--input-tensor=x=7")
    assert "no input has a size named 'm'" in export("pairs").refusal("--dim=m=4")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b"ML\xefR\x0d", b"ML\xefR\x0f", "version 7 of MLIR's bytecode is too new"),
        (b"ML\xefR", b"ML\xefS", "not MLIR bytecode"),
        (b"vhlo\0", b"mhlo\0", "dialect 'mhlo', and is not portable"),
        (b"negate_v1", b"negate_v9", "unsupported op 'negate_v9'"),
        (b"\0main\0", b"\0mein\0", "no function 'main'"),
    ],
)
def test_what_a_later_or_damaged_file_may_hold(export, old, new, message):
    program = export("net")
    content = program.source.read_bytes()
    assert old in content
    program.source.write_bytes(content.replace(old, new))
    assert message in program.refusal()


def test_any_damage_gives_a_model_or_a_short_error(export):
    program, chance = export("net"), random.Random(0)
    content = program.source.read_bytes()
    start = content.index(b"ML\xefR")
    for _ in range(60):
        damaged = bytearray(content)
        damaged[start + chance.randrange(900)] = chance.choice([0, 1, 3, 5, 0xFE, 0xFF])
        program.source.write_bytes(damaged)
        done = harness.graphkiln("convert", program.source, "-o", program.result, expect=None)
        assert done.returncode in (0, 1)
        assert len(done.stderr) < 1000
