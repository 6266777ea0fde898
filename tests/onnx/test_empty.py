"""What follows a detector, on a frame with no detections and on an input with no rows."""

import harness
import numpy as np
import onnx_graphs
import pytest
from isolated import run_on

CONSTANTS = """int64[1] zero = {0}, int64[1] one = {1}, int64[1] two = {2}, int64 first = {0},
    int64[2] ends = {0, 2}, int64[4] image = {-1, 1, 2, 2}, int64[3] batch = {1, -1, 4},
    int64[3] classes = {1, 1, -1}, float half = {0.5}, float nought = {0}, bool yes = {1},
    float[4] start = {1, 2, 3, 4}, float[4] twice = {1, 1, 2, 2},
    float[2, 1, 2, 2] filter = {1, 2, 3, 4, 4, 3, 2, 1}, float[1, 1, 4] gate = {1, -1, 2, -2},
    float[1, 1, 1] recurrence = {0.5},
    float[1, 1, 3, 3] frame = {1, 2, 3, 4, 5, 6, 7, 8, 9}"""
COLUMN = "column = Gather<axis = 1>(x, first)\n"
COUNT = "shape = Shape(x)\n count = Gather(shape, first)\n"
# Each reads `x`, and gives the tensors whose names begin with y.
CASES = {
    "suppression": COLUMN
    + """boxes = Reshape(x, batch)
        scores = Reshape(column, classes)
        y0 = NonMaxSuppression(boxes, scores, two, half, nought)""",
    "reductions": """y0 = ReduceSum(x, zero)
        y1 = ReduceMax(x, zero)
        y2 = ReduceMin<keepdims = 0>(x)
        y3 = ReduceProd(x, zero)
        y4 = ReduceL2(x, zero)
        y5 = ReduceMax(x, one)
        y6 = ArgMax<axis = 1>(x)
        y7 = ReduceLogSumExp(x, one)
        y8 = CumSum(x, first)""",
    "sorting": COUNT
    + """most = Min(count, two)
        y0, y1 = TopK<axis = 0>(x, most)""",
    "products": """t = Transpose(x)
        y0 = MatMul(x, t)
        y1 = MatMul(t, x)
        y2 = Gemm<transA = 1>(x, x, start)
        y3 = Einsum<equation = "ni,mi->nm">(x, x)""",
    "softmax": """y0 = Softmax<axis = 0>(x)
        y1 = LogSoftmax<axis = 0>(x)
        y2 = Softmax(x)
        y3 = LayerNormalization(x, start)""",
    "movement": """y0, y1 = Split<axis = 1, num_outputs = 2>(x)
        y2 = Concat<axis = 0>(x, x)
        y3 = Tile(x, ends)
        y4 = Slice(x, one, two, zero)
        y5 = Flatten<axis = 0>(x)
        y6 = Unsqueeze(x, one)
        y7 = NonZero(x)
        y8 = Trilu(x)""",
    "indexing": """best = ArgMax<axis = 1>(x)
        y0 = GatherElements<axis = 1>(x, best)
        y1 = ScatterElements<axis = 1>(x, best, y0)
        found = NonZero(x)
        positions = Transpose(found)
        y2 = GatherND(x, positions)
        y3 = ScatterND(x, positions, y2)""",
    "loop": COUNT
    + """y0, y1 = Loop(count, yes, start) <body = step (int64 i, bool go, float[4] total)
          => (bool on, float[4] more, float[4] row) {
        on = Identity(go)
        row = Gather(x, i)
        more = Add(total, row)
      }>""",
    "branch": COUNT
    + COLUMN
    + """any = Greater(count, first)
        y0 = If(any) <
          then_branch = some () => (float[4] a) {
            best = ArgMax<keepdims = 0>(column)
            a = Gather(x, best)
          },
          else_branch = none () => (float[4] b) { b = Identity(start) }>""",
    "crops": """best = ArgMax<axis = 1, keepdims = 0>(x)
        frames = Mul(best, first)
        y0 = RoiAlign<output_height = 2, output_width = 2, sampling_ratio = 2>(frame, x, frames)""",
    "classifier": """crops = Reshape(x, image)
        y0 = Resize<mode = "linear">(crops, , twice)
        features = Conv(y0, filter)
        pooled = MaxPool<kernel_shape = [2, 2]>(features)
        y1 = GlobalAveragePool(pooled)""",
    "recurrent": """steps = Unsqueeze(x, zero)
        y0 = RNN<hidden_size = 1>(steps, gate, recurrence)""",
}
DETECTIONS = """scores0 = Gather<axis = 1>(rows, first)
    kept = Greater(scores0, nought)
    x = Compress<axis = 0>(rows, kept)
"""


def compare(shape, nodes, arrays, folder):
    outputs = ", ".join(f"y{i}" for i in range(9) if f"y{i}" in nodes)
    model = onnx_graphs.parse(f"main (float{shape} rows) => ({outputs}) <{CONSTANTS}> {{{nodes}}}")
    result = onnx_graphs.convert(model, folder)
    calls = [{"rows": array} for array in arrays]
    expected = [onnx_graphs.reference(model, call) for call in calls]
    for runtime in ("xnnpack", "builtin", "2.14"):
        for actual, wanted in zip(run_on(runtime, result, calls), expected, strict=True):
            for name, array in wanted.items():
                harness.assert_close(actual[name], array, label=f"{runtime}, {name}")


def rows(count):
    return np.random.default_rng(0).uniform(0.1, 2, (count, 4)).astype(np.float32)


@pytest.mark.parametrize("name", CASES)
def test_no_detections(name, tmp_path):
    compare("[5, 4]", DETECTIONS + CASES[name], [-rows(5), rows(5)] * 2, tmp_path)


@pytest.mark.parametrize("name", sorted(CASES.keys() - {"classifier"}))
def test_no_rows(name, tmp_path):
    compare("[N, 4]", "x = Abs(rows)\n" + CASES[name], [rows(n) for n in (0, 5, 0, 1)], tmp_path)
