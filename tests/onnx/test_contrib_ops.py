"""ONNX Runtime's attention ops and its variants of standard ones."""

import harness
import numpy as np
import onnx_graphs
import pytest
from onnx import TensorProto, helper
from onnx_graphs import Graph, both_shapes, combinations

MS = "com.microsoft."
HEADS, SHARED, SIZE = 4, 2, 16
# The new tokens, the room of the past, and each sample's tokens in all.
STEPS = {
    "prompt": (5, 0, [5, 5]),
    "prompt into a buffer": (3, 8, [3]),
    "one token": (1, 6, [7, 4]),
    "one token into a buffer": (1, 8, [5, 2]),
    "further prompt": (3, 4, [7]),
}


@both_shapes
@pytest.mark.parametrize("step", STEPS)
def test_group_query_attention(tmp_path, step, dynamic):
    length, room, totals = STEPS[step]
    graph, batch, total = Graph(dynamic=dynamic), len(totals), max(totals)
    qkv = [graph.input(batch, length, n * SIZE, fixed=[2]) for n in (HEADS, SHARED, SHARED)]
    packed = [graph.input(batch, length, (HEADS + 2 * SHARED) * SIZE, fixed=[2]), None, None]
    past = [graph.input(batch, SHARED, room, SIZE, fixed=[1, 3]) if room else None for _ in "kv"]
    lengths = graph.feed(np.int32(totals) - 1), graph.feed(np.int32(total))
    tables = graph.normal(20, SIZE // 2), graph.normal(20, SIZE // 2)
    positions = graph.feed(graph.random.integers(0, 10, (batch, length)))
    bias = graph.input(batch, 1, length, total)
    cases = [
        (qkv, [], {}),
        (packed, tables, {"do_rotary": 1}),
        (qkv, tables, {"do_rotary": 1, "rotary_interleaved": 1, "scale": 0.1}),
        (qkv, [*tables, positions], {"do_rotary": 1}),
        (qkv, [], {"local_window_size": 2, "softcap": 1.5}),
        (qkv, [None] * 3 + [bias], {"smooth_softmax": 1}),
        (qkv, [None] * 4 + [graph.normal(HEADS)], {}),
    ]
    for inputs, extras, options in cases:
        options |= {"num_heads": HEADS, "kv_num_heads": SHARED}
        graph.op(
            MS + "GroupQueryAttention", *inputs, *past, *lengths, *extras, outputs=3, **options
        )
    graph.check(tmp_path, atol=1e-4)


@both_shapes
def test_rotary_embedding(tmp_path, dynamic):
    graph = Graph(dynamic=dynamic)
    inputs = graph.input(2, 3, 16, fixed=[2]), graph.input(2, 2, 3, 8, fixed=[1, 3])
    positions = graph.feed(np.int64([4])), graph.feed(np.int64([[0, 5, 2], [1, 1, 7]]))
    for case in combinations(x=inputs, at=positions, interleaved=[0, 1], width=[0, 4]):
        tables = [graph.normal(10, (case["width"] or 8) // 2) for _ in "cs"]
        options = {"rotary_embedding_dim": case["width"], "num_heads": 2} if case["width"] else {}
        graph.op(
            MS + "RotaryEmbedding",
            case["x"],
            case["at"],
            *tables,
            interleaved=case["interleaved"],
            **options,
        )
    graph.check(tmp_path)


def test_masks_and_quantised_attention(tmp_path):
    graph = Graph()
    x, bias, past = graph.input(2, 4, 8), graph.normal(24), graph.input(2, 2, 2, 3, 4)
    for mask in (np.int32([4, 3, 1, 0]), np.int32([[1, 1, 0, 1], [1, 0, 0, 0]])):
        operands = x, graph.normal(8, 24), bias, graph.feed(mask)
        graph.op(MS + "Attention", *operands, num_heads=2, rotary_embedding_dim=32)
    steps = graph.feed(graph.random.integers(0, 128, (2, 4, 8), np.uint8))
    for scales in (np.float32(0.01), np.full(24, 0.02, np.float32)):
        weights = graph.random.integers(-60, 60, (8, 24), np.int8)
        operands = steps, weights, bias, np.float32(0.02), scales, None, np.uint8(70), np.int8(3)
        graph.op(MS + "QAttention", *operands, past, outputs=2, num_heads=2, unidirectional=1)
    graph.check(tmp_path, atol=1e-4)


@both_shapes
def test_buffers_and_packed_inputs(tmp_path, dynamic):
    """ONNX Runtime's CPU lacks these, so it computes the same from plain inputs."""
    plain, graph = Graph(), Graph(dynamic=dynamic)
    qkv, past, bias = (
        plain.normal(3, 2, 2, 8),
        plain.normal(2, 2, 2, 6, 4),
        plain.normal(2, 2, 2, 5),
    )
    mask = np.int32([[1, 0, 1, 1, 1], [0, 1, 1, 1, 1]])
    op, options = MS + "MultiHeadAttention", {"num_heads": 2, "unidirectional": 1}
    plain.op(op, *map(plain.feed, qkv), None, mask, bias, *past[..., :3, :], outputs=3, **options)
    plain.op(op, *map(plain.feed, qkv), **options)
    y, keys, values, alone = onnx_graphs.reference(plain.model(), plain.inputs).values()

    def feed(array):
        return graph.feed(array, fixed=range(2, 5))

    buffers = *map(feed, past), graph.feed(np.int32([3]))
    names = graph.op(op, *map(feed, qkv), None, mask, bias, *buffers, outputs=3, **options)
    whole = [
        np.concatenate([new, old[:, :, 5:]], 2)
        for new, old in zip((keys, values), past, strict=True)
    ]
    expected = dict(zip(names, [y, *whole], strict=True))
    packed = np.moveaxis(qkv.reshape(3, 2, 2, 2, 4), 0, 3)
    expected[graph.op(op, feed(packed), **options)] = alone
    expected[graph.op(op, feed(qkv[0]), feed(packed[..., 1:, :]), **options)] = alone
    onnx_graphs.assert_gives(onnx_graphs.convert(graph.model(), tmp_path), graph.inputs, expected)


@pytest.mark.parametrize("beams", [1, 2])
def test_a_decoder_step(tmp_path, beams):
    graph = Graph()
    qkv = [graph.input(4, 1, 64) for _ in "qkv"]
    past = [graph.input(4, 2, 6, 32) for _ in "kv"]
    kept = graph.feed(np.int32([[1, 0, 1, 1], [1, 1, 1, 1]] * 2))
    owners = graph.feed(graph.random.integers(0, beams, (4 // beams, beams, 6), np.int32))
    operands = *qkv, kept, None, *past, graph.feed(np.int32([3])), np.int32([beams]), owners
    options = {"num_heads": 2, "past_present_share_buffer": 1}
    op = MS + "DecoderMaskedMultiHeadAttention"
    graph.op(op, *operands, graph.normal(192), outputs=3, **options)
    graph.check(tmp_path, atol=1e-4)


def test_scores_of_standard_attention(tmp_path):
    """As ONNX's text now has them; ONNX Runtime 1.26 follows an earlier one."""
    graph = Graph(opset=23)
    x, mask = graph.feed(np.float32([1, 2]).reshape(1, 1, 2, 1)), np.array([[1, 0], [1, 1]], bool)
    capped = np.float32(2 * np.tanh([[[[0.5, 1], [1, 2]]]]))
    stages = {1: capped, 2: np.where(mask, capped, np.finfo(np.float32).min)}
    names = {
        graph.op("Attention", x, x, x, mask, outputs=4, softcap=2.0, qk_matmul_output_mode=n)[
            3
        ]: scores
        for n, scores in stages.items()
    }
    actual = harness.run(onnx_graphs.convert(graph.model(), tmp_path), graph.inputs)
    for name, scores in names.items():
        harness.assert_close(actual[name], scores)


def test_variants_of_standard_ops(tmp_path):
    graph = Graph(opset=9)
    x = graph.input(1, 2, 5, 6)
    for op in ("Affine", "ScaledTanh", "ParametricSoftplus"):
        graph.op(op, x, alpha=0.5, beta=1.5)
    graph.op("Scale", x, scale=3.0)
    graph.op("ImageScaler", x, scale=0.5, bias=[1.0, 2.0])
    graph.op("Crop", x, border=[1, 2, 3, 0])
    graph.op("Crop", x, border=[1, 2, 0, 0], scale=[2, 3])
    graph.op("DynamicSlice", x, graph.feed([1]), graph.feed([-1]), [3])
    graph.op(MS + "ExpandDims", x, helper.make_tensor("", TensorProto.INT32, [], [-1]))
    graph.op(MS + "Trilu", x, np.int64(1), upper=0)
    graph.op(MS + "GatherND", x, [[0, 1]])
    graph.op(MS + "TransposeMatMul", x, x, transA=1, alpha=0.5)
    graph.op(MS + "Range", graph.feed(np.int32(2)), graph.feed(np.int32(6)))
    wide = graph.feed(graph.random.integers(-9000, 9000, (3, 3), np.int16))
    graph.op(MS + "MatMulInteger16", wide, wide)
    graph.op(MS + "GridSample", x, graph.input(1, 2, 2, 2))
    steps = graph.feed(graph.random.integers(0, 255, (1, 4, 4, 2), np.uint8))
    graph.op(MS + "NhwcMaxPool", steps, kernel_shape=[2, 2])
    whole = np.float32(1), np.uint8(0)
    picks = np.eye(2, dtype=np.uint8)[::-1, :, None, None]
    graph.op(MS + "QLinearConv", steps, *whole, picks, *whole, *whole, channels_last=1)
    graph.op("SimplifiedLayerNormalization", x, graph.normal(6), outputs=2)
    graph.check(tmp_path)


def test_quantised_embeddings_and_cells(tmp_path):
    graph = Graph()
    random = graph.random
    ids = graph.feed(np.int32([[1, 0, 1]]))
    tables = [random.integers(0, 255, shape, np.uint8) for shape in [(4, 8)] * 3 + [8] * 2]
    ranges = [np.float32(0.01)] * 5 + [np.uint8(120)] * 5
    graph.op(MS + "QEmbedLayerNormalization", ids, ids, *tables, None, *ranges, outputs=2)
    for shape in ([2], [2, 16]):
        weights = [random.integers(-60, 60, (2, rows, 16), np.int8) for rows in (5, 4)]
        ranges = [np.float32(random.uniform(0.004, 0.008, shape)), np.zeros(shape, np.int8)] * 2
        operands = graph.input(3, 2, 5), *weights, graph.normal(2, 32), *[None] * 4, *ranges
        graph.op(
            MS + "DynamicQuantizeLSTM",
            *operands,
            outputs=3,
            hidden_size=4,
            direction="bidirectional",
        )
    # ONNX Runtime rounds the inputs of the cells.
    graph.check(tmp_path, atol=0.01)
