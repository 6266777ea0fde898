"""A model whose files change at a known moment of its conversion. See meddling_plugin.c."""

import numpy as np
import onnx
from harness import ROOT
from onnx import helper, numpy_helper
from samples import compile_plugin, dense_weights

WIDTH = 256
CHANGES = {
    "cut short": "truncate -s 100 {0}",
    "overwritten": "dd if=/dev/zero of={0} bs=4k seek=2 count=8 conv=notrunc status=none",
    "backdated": "cp -p {0} {0}.old && printf abcd | dd of={0} bs=1 seek=9000 conv=notrunc "
    "status=none && touch -r {0}.old {0}",
    "replaced": "head -c $(stat -c %s {0}) /dev/zero > {0}.new && mv {0}.new {0}",
}


def meddled_model(folder):
    """Writes model.onnx, weights.bin, samples.npy and meddle.so."""
    nodes = [
        helper.make_node("Gemm", ["x", "w"], ["product"], transB=1),
        helper.make_node("Meddle", ["product"], ["y"], domain="test"),
    ]
    x, y = ([helper.make_tensor_value_info(n, onnx.TensorProto.FLOAT, [1, WIDTH])] for n in "xy")
    graph = helper.make_graph(
        nodes, "g", x, y, [numpy_helper.from_array(dense_weights(WIDTH), "w")]
    )
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid("test", 1)]
    model = helper.make_model(graph, opset_imports=opsets)
    onnx.save(model, folder / "model.onnx", save_as_external_data=True, location="weights.bin")
    np.save(folder / "samples.npy", dense_weights(WIDTH, seed=1))
    compile_plugin(ROOT / "tests/meddling_plugin.c", folder / "meddle.so")
    return folder / "model.onnx"
