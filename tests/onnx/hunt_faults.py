"""Converts many random graphs, and prints each fault. Other flags go to `convert`."""

import argparse
import collections
import sys
import tempfile
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from pathlib import Path

import numpy as np

sys.path.append(str(Path(__file__).parents[1]))
from random_onnx import FAULTS, Judge


def try_seed(judge, seed, args):
    case = judge.case(seed)
    outcome, detail = judge(case)
    if outcome in FAULTS or (outcome != "pass" and args.verbose):
        print(f"{outcome:10} seed {seed}: {detail[:300]}", flush=True)
    if outcome in FAULTS and args.keep:
        case = judge.minimise(case, outcome)
        judge.keep(case, args.keep / str(seed))
        ops = " ".join(step.node.op_type for step in case.steps)
        print(f"  minimal  {ops}: {judge(case)[1][:200]}", flush=True)
    return outcome


def main():
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("first_seed", type=int)
    parser.add_argument("count", type=int)
    parser.add_argument("--keep", type=Path, help="minimise each fault, and store it here")
    parser.add_argument("--verbose", action="store_true", help="also print what did not pass")
    args, flags = parser.parse_known_args()
    np.seterr(all="ignore")
    counts = collections.Counter()
    with tempfile.TemporaryDirectory() as folder:
        judge, worker = Judge(flags, Path(folder)), ProcessPoolExecutor(1)
        for seed in range(args.first_seed, args.first_seed + args.count):
            try:
                counts[worker.submit(try_seed, judge, seed, args).result()] += 1
            except BrokenProcessPool:
                print(f"discarded  seed {seed}: ONNX Runtime died", flush=True)
                counts["discarded"] += 1
                worker = ProcessPoolExecutor(1)
        worker.shutdown()
    print(", ".join(f"{counts[o]} {o}" for o in ("pass", "refused", *FAULTS, "discarded")))
    return int(any(counts[fault] for fault in FAULTS))


if __name__ == "__main__":
    sys.exit(main())
