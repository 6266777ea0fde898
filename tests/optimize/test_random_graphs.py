"""Optimised against unoptimised, on LiteRT. GRAPHKILN_RANDOM_BATCHES makes the search longer."""

import functools
import os

import pytest
from optimize.idioms import IdiomGenerator
from optimize.jax_idioms import JaxGenerator
from optimize.nets import Comparison
from optimize.random_graphs import Generator, QuantizedGenerator, TwoDynamicSizesGenerator
from optimize.rewrites import optimizer_rewrites

BATCHES = int(os.environ.get("GRAPHKILN_RANDOM_BATCHES", "3"))
BATCH_SIZE = 40
GENERATORS = [Generator, IdiomGenerator, JaxGenerator, TwoDynamicSizesGenerator, QuantizedGenerator]


@pytest.fixture(scope="module")
def compare(tmp_path_factory):
    @functools.lru_cache(maxsize=16)
    def compare(generator, batch):
        seeds = range(batch * BATCH_SIZE, (batch + 1) * BATCH_SIZE)
        builders = {f"seed{seed}": (lambda net: generator(net).build(), seed) for seed in seeds}
        return Comparison(tmp_path_factory.mktemp("batch"), builders)

    return compare


@pytest.mark.parametrize("generator", GENERATORS)
@pytest.mark.parametrize("batch", range(BATCHES))
def test_results_stay_and_transposes_do_not_multiply(compare, generator, batch):
    comparison = compare(generator, batch)
    for name in comparison.nets:
        comparison.check(name, exact=generator is QuantizedGenerator)
        before, after = comparison.ops_before(name), comparison.ops_after(name)
        # A pack of an unpack turns into a transpose, and a branch may bring its own.
        if "IF" not in before:
            limit = before.count("TRANSPOSE") + before.count("PACK")
            assert after.count("TRANSPOSE") <= limit, name


def test_the_graphs_reach_every_rewrite(compare):
    comparisons = (compare(generator, batch) for generator in GENERATORS for batch in range(3))
    assert not optimizer_rewrites().difference(*(each.rewrites for each in comparisons))
