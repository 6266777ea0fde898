"""Smaller editions of the benchmarks of scale. They time nothing."""

import resource

import chains
import large_models
import pytest
from harness import BUILD, graphkiln, unsanitized


@unsanitized
@pytest.mark.parametrize("source", large_models.WRITERS)
@pytest.mark.parametrize(("layers", "width"), [(48, 512), (1, 12_000)])
def test_weights_are_not_held_twice(source, layers, width):
    chain, program = large_models.Chain(layers, width), BUILD / "graphkiln"
    run, error = large_models.convert(program, source, chain)
    tiny, _ = large_models.convert(
        program, source, large_models.Chain(layers, large_models.TINY_WIDTH)
    )
    assert run.peak_bytes - tiny.peak_bytes < 1.3 * chain.weight_bytes()
    assert error < large_models.TOLERANCE


@unsanitized
@pytest.mark.parametrize(("source", "kind", "make"), chains.CHAINS)
def test_nothing_recurses_by_the_depth_of_the_graph(tmp_path, source, kind, make):
    def limit_stack():
        resource.setrlimit(resource.RLIMIT_STACK, (256 << 10, 256 << 10))

    (tmp_path / "model").write_bytes(make(kind, 10_000))
    flags = "-o", tmp_path / "m", "--report", tmp_path / "report.json", "--verify"
    done = graphkiln("convert", tmp_path / "model", *flags, preexec_fn=limit_stack)
    assert "matches the source" in done.stdout
