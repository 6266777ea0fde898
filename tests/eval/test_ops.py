"""Each op, in each type that its record allows, against LiteRT's reference kernel."""

import os

import numpy as np
import pytest
from differential import assert_agrees_with_runtime, build, evaluate, oracle_for, types_of
from harness import graphkiln
from op_cases import GENERATORS
from op_records import RECORDS
from tflite_builder import Model, options

USES = 8
SEED = int(os.environ.get("GRAPHKILN_SEED", "0"))
# The evaluator computes these in float, or from tables of its own, so a result may be a step off.
# All other quantised results must be exact.
APPROXIMATE = {"DIV", "HARD_SWISH", "L2_NORMALIZATION", "LOG_SOFTMAX", "RSQRT"}
APPROXIMATE_IN_16_BITS = {"EXP", "GELU", "LOG", "LOGISTIC", "TANH"}
# Sums of 16-bit products can be too large for the float32 that the evaluator adds them in.
APPROXIMATE_IN_16_BITS |= {"BATCH_MATMUL", "CONV_2D", "FULLY_CONNECTED", "TRANSPOSE_CONV"}
RANDOM = {"RANDOM_UNIFORM", "RANDOM_STANDARD_NORMAL", "MULTINOMIAL"}
# No lowering makes these. They pass through a conversion, but cannot be run.
CARRIED_ONLY = {"EMBEDDING_LOOKUP_SPARSE", "LSH_PROJECTION", "SKIP_GRAM"}


def test_every_op_has_a_case():
    assert set(RECORDS) == set(GENERATORS) | RANDOM | CARRIED_ONLY


@pytest.mark.parametrize(
    ("name", "word"), [(name, word) for name in sorted(GENERATORS) for word in types_of(name)]
)
def test_op_matches_the_reference_kernel(name, word, tmp_path):
    steps = int(name in APPROXIMATE or (word == "qint16" and name in APPROXIMATE_IN_16_BITS))
    assert_agrees_with_runtime(*build(name, word, USES, SEED), tmp_path, oracle_for(name), steps)


@pytest.mark.parametrize("block", [32, 64])
def test_blockwise_weights_match_the_default_kernel(block, tmp_path):
    rng, model = np.random.default_rng(SEED), Model()
    graph = model.graph("serving_default")
    scales = rng.uniform(0.01, 0.1, [12, 128 // block])
    weights = graph.constant(np.int8(rng.integers(-8, 8, [12, 128])), "int4", block_scales=scales)
    inputs = [graph.input("x", [3, 128]), weights, np.float32(rng.normal(size=12))]
    table = options("FullyConnected")
    graph.output("y", graph.op("FULLY_CONNECTED", inputs, graph.tensor([3, 12]), table))
    feeds = {"x": np.float32(rng.normal(size=[3, 128]))}
    assert_agrees_with_runtime(model, feeds, tmp_path, "builtin", steps=0)


def test_random_ops_draw_from_their_distributions(tmp_path):
    count, shares = 20_000, np.float32([[0.1, 0.6, 0.3]])
    model = Model()
    graph = model.graph("serving_default")
    table = options("Random", seed=3, seed2=4)
    for name in ("RANDOM_UNIFORM", "RANDOM_STANDARD_NORMAL"):
        graph.output(name, graph.op(name, [[count]], graph.tensor([count]), table))
    inputs = [graph.input("logits", [1, 3]), np.int32(count)]
    graph.output("class", graph.op("MULTINOMIAL", inputs, graph.tensor([1, count], "int64"), table))
    drawn = evaluate(model.save(tmp_path / "model.tflite"), {"logits": np.log(shares)}, tmp_path)
    for actual, expected in [
        (np.quantile(drawn["RANDOM_UNIFORM"], [0, 0.2, 0.7, 1]), [0, 0.2, 0.7, 1]),
        (np.mean(drawn["RANDOM_STANDARD_NORMAL"][:, None] < [-1, 0, 2], 0), [0.159, 0.5, 0.977]),
        (np.bincount(drawn["class"][0]) / count, shares[0]),
    ]:
        np.testing.assert_allclose(actual, expected, atol=0.015)


def test_an_op_without_a_kernel_is_refused_by_name(tmp_path):
    model = Model()
    graph = model.graph("serving_default")
    words = graph.tensor([-1], "string")
    graph.op("SKIP_GRAM", [graph.input("x", [1], "string")], words, options("SkipGram"))
    graph.output("y", words)
    assert "SKIP_GRAM" in graphkiln("run", model.save(tmp_path / "model.tflite"), expect=1).stderr
