"""Runs a file on any of the real runtimes, in a process that the file may kill.

Each runtime has a server, in the Python that can import it, which forks for every file.
"""

import functools
import os
import pickle
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

PLAIN = "BUILTIN_WITHOUT_DEFAULT_DELEGATES"
# The package, and its resolver.
RUNTIMES = {
    "xnnpack": ("litert", "AUTO"),
    "builtin": ("litert", PLAIN),
    "reference": ("litert", "BUILTIN_REF"),
    "2.14": ("old", "AUTO"),
    "2.14-builtin": ("old", PLAIN),
    "micro": ("micro", None),
    "gpu": ("gpu", None),
}
TIME_LIMIT_S = 120
# A Vulkan driver that computes on the CPU.
SWIFTSHADER = "/usr/lib/chromium/vk_swiftshader_icd.json"


class RuntimeFailure(Exception):
    """The runtime refused the file, failed on it, or died."""


def run_on(runtime, path, calls, signature=None):
    """Returns the outputs of each call, all made on one interpreter.

    A call is a dict, which goes to a signature, or a list, which goes by position. Its outputs
    have the same form. Micro takes only lists, and the GPU only dicts.
    """
    package, resolver = RUNTIMES[runtime]
    server = server_for(package)
    pickle.dump((str(path), resolver, signature, [each(pack, c) for c in calls]), server.stdin)
    server.stdin.flush()
    answer = pickle.load(server.stdout)
    if isinstance(answer, str):
        raise RuntimeFailure(f"{runtime}: {answer}")
    return [each(unpack, outputs) for outputs in answer]


@functools.cache
def server_for(package):
    python = Path(sys.prefix, "old/bin/python") if package == "old" else sys.executable
    return subprocess.Popen(
        [python, __file__, package],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env={**os.environ, "OPENBLAS_NUM_THREADS": "1", "VK_ICD_FILENAMES": SWIFTSHADER},
    )


def each(function, arrays):
    if isinstance(arrays, dict):
        return {name: function(array) for name, array in arrays.items()}
    return [function(array) for array in arrays]


def pack(array):
    """NumPy 1 cannot read the pickles of NumPy 2."""
    array = np.asarray(array)
    array = array.astype("S") if array.dtype == object else array
    return array.dtype.str, array.shape, array.tobytes()


def unpack(packed):
    dtype, shape, content = packed
    return np.ndarray(shape, dtype, content).copy()


def run_micro(module, path, _resolver, _signature, calls):
    interpreter = module.Interpreter.from_file(path, arena_size=64 << 20)
    model = module.convert_bytearray_to_object(Path(path).read_bytes())
    for inputs in calls:
        for index, value in enumerate(inputs):
            # An int64 or float16 input may have another type on Micro.
            dtype = interpreter.get_input_details(index)["dtype"]
            is_changed = value.dtype in (np.int64, np.float16)
            interpreter.set_input(value.astype(dtype) if is_changed else value, index)
        interpreter.invoke()
        yield [interpreter.get_output(i) for i in range(len(model.subgraphs[0].outputs))]


def run_gpu(module, path, _resolver, signature, calls):
    devices = module.HardwareAccelerator.GPU | module.HardwareAccelerator.CPU
    precise = module.Options(devices, gpu_options=module.GpuOptions(enforce_f32=True))
    model = module.CompiledModel.from_file(path, options=precise)
    signature = signature or next(iter(model.get_signature_list()))
    details = model.get_output_tensor_details(signature)
    for inputs in calls:
        sources = {name: model.create_input_buffer_by_name(signature, name) for name in inputs}
        sinks = {name: model.create_output_buffer_by_name(signature, name) for name in details}
        for name, value in inputs.items():
            sources[name].write(value)
        model.run_by_name(signature, sources, sinks)
        yield {
            name: sinks[name]
            .read(int(np.prod(d["shape"])), np.dtype(d["dtype"]).type)
            .reshape(d["shape"])
            for name, d in details.items()
        }


def run_interpreter(module, path, resolver, signature, calls):
    kernels = getattr(module.OpResolverType, resolver)
    interpreter = module.Interpreter(path, experimental_op_resolver_type=kernels, num_threads=1)
    for inputs in calls:
        if isinstance(inputs, dict):
            yield interpreter.get_signature_runner(signature)(**inputs)
            continue
        details = interpreter.get_input_details()
        for detail, value in zip(details, inputs, strict=True):
            interpreter.resize_tensor_input(detail["index"], value.shape)
        interpreter.allocate_tensors()
        for detail, value in zip(details, inputs, strict=True):
            interpreter.set_tensor(detail["index"], value)
        interpreter.invoke()
        yield [interpreter.get_tensor(d["index"]) for d in interpreter.get_output_details()]


def answer_in_child(run):
    with tempfile.TemporaryFile() as answer, tempfile.TemporaryFile() as log:
        if (child := os.fork()) == 0:
            signal.alarm(TIME_LIMIT_S)
            os.dup2(log.fileno(), 1)
            os.dup2(log.fileno(), 2)
            try:
                result = [each(pack, outputs) for outputs in run()]
            except Exception as error:
                result = f"{type(error).__name__}: {error}"
            pickle.dump(result, answer)
            answer.flush()
            os._exit(0)
        status = os.waitpid(child, 0)[1]
        answer.seek(0)
        log.seek(0)
        result = f"the runtime died ({status})" if status else pickle.load(answer)
        if not isinstance(result, str):
            return result
        lines = log.read().decode(errors="replace").splitlines()
        return " ".join([*result.split(), *(x for x in lines if not x.startswith("INFO"))])


def serve(package):
    if package == "micro":
        from tflite_micro.python.tflite_micro import runtime as module
    elif package == "old":
        from tflite_runtime import interpreter as module
    elif package == "gpu":
        from ai_edge_litert import compiled_model as module
    else:
        from ai_edge_litert import interpreter as module
    run = {"micro": run_micro, "gpu": run_gpu}.get(package, run_interpreter)
    while sys.stdin.buffer.peek(1):
        *request, calls = pickle.load(sys.stdin.buffer)
        calls = [each(unpack, call) for call in calls]
        answer = answer_in_child(functools.partial(run, module, *request, calls))
        pickle.dump(answer, sys.stdout.buffer)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    serve(sys.argv[1])
