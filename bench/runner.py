"""Runs .tflite files on LiteRT."""

import multiprocessing
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from numpy.typing import NDArray

Array = NDArray[Any]
Arrays = dict[str, Array]
Result = TypeVar("Result")

KERNELS = {
    "xnnpack": OpResolverType.AUTO,
    "builtin": OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES,
    "reference": OpResolverType.BUILTIN_REF,
}


def typed(value: Array, port: dict[str, Any]) -> Array:
    """LiteRT has almost no float64 kernels, so a converter may narrow an input."""
    return value if value.dtype.kind == "S" else value.astype(port["dtype"])


class Runner:
    """One interpreter, whose state lasts from call to call."""

    def __init__(self, model: Path, kernels: str = "xnnpack", threads: int = 1) -> None:
        self.interpreter = Interpreter(
            str(model), experimental_op_resolver_type=KERNELS[kernels], num_threads=threads
        )
        if any(op["op_name"].startswith("Flex") for op in self.interpreter._get_ops_details()):
            import tensorflow as tf

            self.interpreter = tf.lite.Interpreter(str(model))
        self.inputs: list[dict[str, Any]] = self.interpreter.get_input_details()
        self.signatures = list(self.interpreter.get_signature_list())

    def bind(self, inputs: Arrays, signature: str = "serving_default") -> Callable[[], Arrays]:
        """Returns what calls the signature with these inputs."""
        function = self.interpreter.get_signature_runner(signature)
        ports = function.get_input_details()
        values = {name: typed(value, ports[name]) for name, value in inputs.items()}
        return lambda: function(**values)

    def call(self, inputs: Arrays, signature: str = "serving_default") -> Arrays:
        return self.bind(inputs, signature)()

    def bind_by_position(self, inputs: Iterable[Array]) -> Callable[[], list[Array]]:
        """For files whose names differ from the source's, or that have no signature."""
        pairs = [(p["index"], typed(v, p)) for p, v in zip(self.inputs, inputs, strict=True)]
        for index, value in pairs:
            self.interpreter.resize_tensor_input(index, value.shape)
        self.interpreter.allocate_tensors()
        outputs = [port["index"] for port in self.interpreter.get_output_details()]

        def invoke() -> list[Array]:
            for index, value in pairs:
                self.interpreter.set_tensor(index, value)
            self.interpreter.invoke()
            return [self.interpreter.get_tensor(index) for index in outputs]

        return invoke

    def call_by_position(self, inputs: Iterable[Array]) -> list[Array]:
        return self.bind_by_position(inputs)()


def run_calls(model: Path, calls: list[Arrays]) -> list[Arrays]:
    """With real values, also where the file's ports are quantised."""
    function = Runner(model).interpreter.get_signature_runner("serving_default")
    inputs, outputs = function.get_input_details(), function.get_output_details()

    def stored(value: Array, port: dict[str, Any]) -> Array:
        scale, zero = port["quantization"]
        if scale:
            limits = np.iinfo(port["dtype"])
            value = np.clip(np.round(value / scale) + zero, limits.min, limits.max)
        return typed(value, port)

    def real(value: Array, port: dict[str, Any]) -> Array:
        scale, zero = port["quantization"]
        return (value.astype(np.float32) - zero) * scale if scale else value

    results = (function(**{k: stored(v, inputs[k]) for k, v in call.items()}) for call in calls)
    return [{k: real(v, outputs[k]) for k, v in result.items()} for result in results]


def in_child(function: Callable[..., Result], *arguments: object) -> Result:
    """For a file that may kill the runtime, which then raises a RuntimeError here."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as child:
        return child.submit(function, *arguments).result()


def count_ops(path: Path) -> int:
    model = schema.Model.GetRootAs(path.read_bytes())
    return sum(model.Subgraphs(i).OperatorsLength() for i in range(model.SubgraphsLength()))
