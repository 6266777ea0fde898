"""A seeded sample of what `hunt_faults.py` tries at length."""

import numpy as np
import pytest
from random_onnx import FAULTS, Judge

BATCH = 50
BATCHES = {"": 8, "--quantize int8 --no-repair": 2, "--target micro": 3, "--runtime 2.14": 3}
# The first batch compares floats that tie, which a repair leaves to each runtime's last bit.
REPAIRED = [("--quantize int8", BATCH)]


@pytest.mark.parametrize(
    ("flags", "first"),
    [(flags, i * BATCH) for flags, n in BATCHES.items() for i in range(n)] + REPAIRED,
)
def test_no_graph_is_wrong_or_unrunnable(flags, first, tmp_path):
    judge = Judge(flags.split(), tmp_path)
    with np.errstate(all="ignore"):
        verdicts = {seed: judge(judge.case(seed)) for seed in range(first, first + BATCH)}
    assert {seed: verdict for seed, verdict in verdicts.items() if verdict[0] in FAULTS} == {}
    assert sum(outcome == "pass" for outcome, _ in verdicts.values()) > BATCH / 2
