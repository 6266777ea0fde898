"""`--emit-c`: the sources compile without warnings, and hold the model."""

import subprocess

import numpy as np
import pytest
from harness import convert
from tflite_builder import Model

NAME = '*/ "??/\\\n#error é'
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Werror"]
PRINTER = """
#include "net.h"
#include <stdint.h>
#include <stdio.h>
int main(void) {
  fwrite(net_data, 1, NET_DATA_BYTES, stdout);
  fprintf(stderr, "%d %d %d %a %d %s", (int)((uintptr_t)net_data % 16), NET_INPUT_0_DIM_1,
          NET_OUTPUT_0_BYTES, (double)NET_INPUT_0_SCALE, NET_INPUT_0_ZERO_POINT, NET_INPUT_0_NAME);
  return 0;
}
"""
# Has just the two methods, and counts that they fill its slots.
RESOLVER = """
enum TfLiteStatus { kTfLiteOk, kTfLiteError };
namespace tflite {
template <int Slots> struct MicroMutableOpResolver {
  TfLiteStatus AddDequantize() { --free; return kTfLiteOk; }
  TfLiteStatus AddRelu() { --free; return kTfLiteOk; }
  int free = Slots;
};
}
"""


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sources")
    model = Model()
    graph = model.graph("serving_default")
    x = graph.input(NAME, [1, 6], "int8", scale=0.1, zero_point=-3)
    y = graph.op("RELU", [x], graph.tensor([1, 6], "int8", scale=0.2))
    graph.output("y", graph.op("DEQUANTIZE", [y], graph.tensor([1, 6])))
    flags = "--target", "micro", "--emit-c", folder / "new/c", "--c-name", "net"
    return convert(model.save(folder / "source.tflite"), folder / "model.tflite", *flags)


def build_and_run(folder, *arguments):
    subprocess.run(
        ["clang-22", *STRICT, "-I.", *arguments, "-o", "program"], cwd=folder, check=True
    )
    return subprocess.run([folder / "program"], capture_output=True, check=True)


@pytest.mark.parametrize("language", [["-std=c99"], ["-xc++", "-std=c++11"]])
def test_the_array_and_its_description(result, language):
    folder = result.parent / "new/c"
    (folder / "main.c").write_text(PRINTER)
    done = build_and_run(folder, *language, "main.c", "net.c")
    assert done.stdout == result.read_bytes()
    misalignment, size, output_bytes, scale, zero_point, name = done.stderr.decode().split(" ", 5)
    assert (misalignment, size, output_bytes, zero_point, name) == ("0", "6", "24", "-3", NAME)
    assert float.fromhex(scale) == np.float32(0.1)


def test_the_resolver_has_exactly_the_ops_used(result):
    folder = result.parent / "new/c"
    header = folder / "tensorflow/lite/micro/micro_mutable_op_resolver.h"
    header.parent.mkdir(parents=True)
    header.write_text(RESOLVER)
    main = "int main() { net_ops::Resolver r; return net_ops::AddAll(r) != kTfLiteOk || r.free; }"
    (folder / "main.cc").write_text(f'#include "net_ops.h"\n{main}\n')
    assert build_and_run(folder, "-std=c++11", "main.cc").returncode == 0
