"""Programs that JAX exported and computed, against their conversions on LiteRT."""

import harness
import pytest
from stablehlo.programs import PROGRAMS, key_of
from stablehlo.records import NEW, Records, assert_matches, describe

RECORDS = Records()
STARRED = [key for key, (_, is_starred) in PROGRAMS.items() if is_starred]


@pytest.fixture
def convert(tmp_path):
    def converted(name, *flags):
        source = RECORDS.save(f"{NEW}/{name}", tmp_path / "model.jax")
        return harness.convert(source, tmp_path / "model.tflite", *flags)

    return converted


def test_the_records_are_those_of_the_starred_programs():
    keys = {name.split("/")[1].removesuffix("-open") for name in RECORDS.names}
    assert {key for key in keys if "-" not in key} == set(STARRED), "run `make record-jax`"


@pytest.mark.parametrize("name", [name for name in RECORDS.names if "other-" not in name])
def test_results(convert, name):
    print(describe(name))
    assert_matches(convert(name.split("/")[1]), RECORDS.calls(name))


@pytest.mark.parametrize("suffix", ["", "-open"])
@pytest.mark.parametrize(
    ("start", "ops"),
    [
        ("nn.softmax(x)", "SOFTMAX"),
        ("nn.log_softmax(x)", "LOG_SOFTMAX"),
        ("nn.gelu(x)", "GELU"),
        ("nn.gelu(x, approximate=False)", "GELU"),
        ("nn.sigmoid(x)", "LOGISTIC"),
        ("nn.elu(x)", "ELU"),
        ("nn.leaky_relu(", "LEAKY_RELU"),
        ("nn.hard_swish(", "HARD_SWISH"),
        ("x @ W(6, 5)", "FULLY_CONNECTED"),
        ("nn.relu(conv(", "CONV_2D"),
        ("pool(g, lax.max, (1, 3, 3, 1)", "MAX_POOL_2D"),
        ("pool(g, lax.add, (1, 2, 2, 1)", "AVERAGE_POOL_2D"),
        ("pool(g, lax.add, (1, 3, 3, 1)", "AVERAGE_POOL_2D"),
    ],
)
def test_a_layer_is_one_op(convert, start, ops, suffix):
    [text] = [PROGRAMS[key][0] for key in STARRED if PROGRAMS[key][0].startswith(start)]
    assert harness.op_counts(convert(key_of(text) + suffix)) == {ops: 1}


@pytest.mark.parametrize("suffix", ["", "-open"])
def test_networks_keep_no_trace_of_how_they_were_spelled(convert, suffix):
    counts = harness.op_counts(convert(f"flax-transformer{suffix}"))
    assert [counts[op] for op in ("SOFTMAX", "GELU", "LOG_SOFTMAX", "SUB")] == [2, 2, 1, 3]
    assert not {"BROADCAST_TO", "SHAPE", "EXP", "SUM"} & set(counts)
    counts = harness.op_counts(convert(f"flax-unet{suffix}"))
    assert (counts["RESIZE_BILINEAR"], counts["RESIZE_NEAREST_NEIGHBOR"]) == (1, 1)
    assert not {"TRANSPOSE", "GATHER", "PAD", "DIV"} & set(counts)
    # The weights are constants within the loops, and no index needs clamping.
    counts = harness.op_counts(convert(f"flax-recurrent{suffix}"))
    assert (counts["WHILE"], counts["SPLIT"]) == (3, 2)
    assert not {"BATCH_MATMUL", "MINIMUM", "SELECT_V2", "IF"} & set(counts)


def test_unrolling(convert):
    result = convert("flax-recurrent", "--unroll")
    assert "WHILE" not in harness.op_counts(result)
    assert_matches(result, RECORDS.calls(f"{NEW}/flax-recurrent"))


def test_a_network_fits_a_microcontroller(convert):
    assert_matches(convert("flax-cnn", "--target=micro"), RECORDS.calls(f"{NEW}/flax-cnn"))
