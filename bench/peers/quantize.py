"""Quantises a float .tflite file with TensorFlow's quantiser or with ai-edge-quantizer.

Each runs with its defaults. The samples are stacked on axis 0, without their batch axis of 1.
"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np


def with_tensorflow(model: Path, mode: str, calls: list[dict[str, Any]]) -> bytes:
    """The two steps that TFLiteConverter takes once it has a float file."""
    from tensorflow.lite.python.convert import mlir_quantize
    from tensorflow.lite.python.optimize import calibrator

    assert mode == "int8"
    content = calibrator.add_intermediate_tensors(model.read_bytes())
    return bytes(mlir_quantize(calibrator.Calibrator(content).calibrate(lambda: iter(calls))))


def with_ai_edge_quantizer(model: Path, mode: str, calls: list[dict[str, Any]]) -> bytes:
    from ai_edge_quantizer import qtyping, quantizer, recipe

    if mode == "int4":
        blocks = qtyping.QuantGranularity.BLOCKWISE_32
        tool = quantizer.Quantizer(str(model))
        for op in ("FULLY_CONNECTED", "EMBEDDING_LOOKUP"):
            tool.add_dynamic_config(".*", qtyping.TFLOperationName(op), 4, granularity=blocks)
        return bytes(tool.quantize().quantized_model)
    tool = quantizer.Quantizer(str(model), recipe.static_wi8_ai8())
    ranges = tool.calibrate({"serving_default": calls}, num_threads=1)
    return bytes(tool.quantize(ranges).quantized_model)


PEERS = {"tensorflow": with_tensorflow, "ai-edge-quantizer": with_ai_edge_quantizer}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=PEERS)
    parser.add_argument("mode", choices=["int8", "int4"])
    for name in ("model", "samples", "result"):
        parser.add_argument(name, type=Path)
    args = parser.parse_args()
    arrays = dict(np.load(args.samples))
    rows = zip(*arrays.values(), strict=True)
    calls = [{name: v[np.newaxis] for name, v in zip(arrays, row, strict=True)} for row in rows]
    args.result.write_bytes(PEERS[args.peer](args.model, args.mode, calls))


if __name__ == "__main__":
    main()
