"""Optimised against unoptimised, on LiteRT. GRAPHKILN_RANDOM_BATCHES makes the search longer."""

import os

import pytest
from optimize.nets import Comparison
from optimize.random_graphs import Generator, QuantizedGenerator

BATCHES = int(os.environ.get("GRAPHKILN_RANDOM_BATCHES", "6"))
BATCH_SIZE = 40


def compare(folder, generator, batch):
    seeds = range(batch * BATCH_SIZE, (batch + 1) * BATCH_SIZE)
    return Comparison(folder, {f"seed{s}": (lambda net: generator(net).build(), s) for s in seeds})


def assert_no_more_transposes(comparison, name):
    before, after = comparison.ops_before(name), comparison.ops_after(name)
    # Only a pack of an unpack turns into a transpose.
    assert after.count("TRANSPOSE") <= before.count("TRANSPOSE") + before.count("PACK"), name


@pytest.mark.parametrize("batch", range(BATCHES))
def test_float_graphs_keep_their_results(tmp_path, batch):
    comparison = compare(tmp_path, Generator, batch)
    for name in comparison.nets:
        comparison.check(name)
        assert_no_more_transposes(comparison, name)


@pytest.mark.parametrize("batch", range(BATCHES // 3))
def test_quantized_graphs_keep_every_bit(tmp_path, batch):
    comparison = compare(tmp_path, QuantizedGenerator, batch)
    for name in comparison.nets:
        comparison.check(name, exact=True)
        assert_no_more_transposes(comparison, name)
