"""Runs calls on the `tflite-runtime` package, in an environment that has only that and NumPy.

    old_runtime.py MODEL INPUTS.npz OUTPUTS.npz SIGNATURE...

There is one signature for each call, and the keys of both files are `CALL:NAME`.
"""

import sys

import numpy as np
from tflite_runtime.interpreter import Interpreter


def main() -> None:
    model, inputs, outputs, *signatures = sys.argv[1:]
    interpreter = Interpreter(model)
    arrays = np.load(inputs)
    results = {}
    for call, signature in enumerate(signatures):
        runner = interpreter.get_signature_runner(signature)
        feeds = {name: arrays[f"{call}:{name}"] for name in runner.get_input_details()}
        for name, value in runner(**feeds).items():
            results[f"{call}:{name}"] = value.astype("S") if value.dtype == object else value
    np.savez(outputs, **results)


if __name__ == "__main__":
    main()
