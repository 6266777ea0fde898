"""The ops of ONNX Runtime's own domain, and those of `ai.onnx.ml`."""

import harness
import numpy as np
import onnx_graphs
from flatbuffers import flexbuffers
from onnx_graphs import Graph, both_shapes, combinations


def test_convolutions_and_products(tmp_path):
    g = Graph()
    image, matrix, cube = g.input(1, 3, 5, 5), g.input(3, 3), g.input(3, 3, 3)
    for activation, parameters in [
        ("Relu", None),
        ("LeakyRelu", [0.3]),
        ("Clip", [-0.5, 1.0]),
        ("HardSigmoid", [0.1, 0.4]),
    ]:
        weights = g.normal(3, 3, 3, 3), g.normal(3)
        options = {"activation": activation, "activation_params": parameters, "pads": [1] * 4}
        g.op("com.microsoft.FusedConv", image, *weights, image if parameters else None, **options)
    options = {"activation": "LeakyRelu", "activation_alpha": 0.3, "transB": 1}
    g.op("com.microsoft.FusedGemm", matrix, g.normal(4, 3), g.normal(4), **options)
    for options in combinations(
        transA=[0, 1], transB=[0, 1], transBatchA=[0, 1], transBatchB=[0, 1]
    ):
        g.op("com.microsoft.FusedMatMul", cube, g.input(3, 3, 3), alpha=0.5, **options)
    g.op("com.microsoft.Inverse", g.feed(g.normal(2, 4, 4) + 3 * np.eye(4, dtype=np.float32)))
    g.check(tmp_path)


@both_shapes
def test_attention(dynamic, tmp_path):
    g = Graph(dynamic=dynamic)
    x, keys, values = (g.input(2, 5, 8, fixed=[2]) for _ in range(3))
    counts = np.int32([5, 3])
    masks = [None, g.feed(counts), g.feed(np.int32(np.arange(5) < counts[:, None]))]
    for mask in masks:
        for causal in (0, 1):
            options = {"num_heads": 2, "unidirectional": causal}
            bias = g.input(2, 2, 5, 5) if causal else None
            g.op(
                "com.microsoft.Attention",
                x,
                g.normal(8, 24) / 3,
                g.normal(24),
                mask,
                None,
                bias,
                **options,
            )
            g.op(
                "com.microsoft.MultiHeadAttention",
                x,
                keys,
                values,
                g.normal(24),
                mask,
                bias,
                **options,
            )
    options = {"num_heads": 2, "qkv_hidden_sizes": [4, 4, 6], "scale": 0.3}
    g.op("com.microsoft.Attention", x, g.normal(8, 14), g.normal(14), **options)
    options = {"num_heads": 2, "unidirectional": 1}
    past = g.input(2, 2, 2, 3, 4, fixed=[0, 2, 4])
    g.op(
        "com.microsoft.Attention",
        x,
        g.normal(8, 24) / 3,
        g.normal(24),
        None,
        past,
        outputs=2,
        **options,
    )
    past = [g.input(2, 2, 3, 4, fixed=[1, 3]) for _ in range(2)]
    g.op(
        "com.microsoft.MultiHeadAttention",
        x,
        keys,
        values,
        None,
        None,
        None,
        *past,
        outputs=3,
        **options,
    )
    g.check(tmp_path)


def test_normalizations_and_activations(tmp_path):
    g = Graph()
    x, skip = g.input(2, 3, 8), g.input(2, 3, 8)
    g.op("com.microsoft.SkipLayerNormalization", x, skip, *g.normal(3, 8), epsilon=0.01)
    g.op("com.microsoft.SkipSimplifiedLayerNormalization", x, skip, g.normal(8), epsilon=0.01)
    g.op("SimplifiedLayerNormalization", x, g.normal(8), epsilon=0.01)
    ids, segments = (g.feed(g.random.integers(2, size=(2, 3), dtype=np.int32)) for _ in range(2))
    mask = g.feed(np.int32([[1, 1, 0], [1, 0, 0]]))
    weights = [g.normal(4, 8), g.normal(5, 8), g.normal(2, 8), *g.normal(2, 8)]
    g.op("com.microsoft.EmbedLayerNormalization", ids, segments, *weights, mask, outputs=2)
    for op in ("BiasGelu", "FastGelu"):
        g.op(f"com.microsoft.{op}", x, g.normal(8))
    g.op("com.microsoft.Gelu", x)
    g.op("com.microsoft.QuickGelu", x, alpha=1.5)
    g.check(tmp_path)


def test_features(tmp_path):
    g = Graph()
    x = g.input(4, 3)
    g.op("ai.onnx.ml.Scaler", x, offset=[1.0, 2.0, 3.0], scale=[0.5, 2.0, 4.0])
    g.op("ai.onnx.ml.Binarizer", x, threshold=0.3)
    g.op("ai.onnx.ml.ArrayFeatureExtractor", x, [2, 0])
    g.check(tmp_path)


def test_stop_words(tmp_path):
    g, words = Graph(), ["a", "kiln", "The", "the"]
    x = g.feed(np.array([words], object))
    expected = {
        g.op("StringNormalizer", x, stopwords=stopwords, is_case_sensitive=1): np.array([left], "S")
        for stopwords, left in [(["a", "the"], ["kiln", "The"]), (words, [""])]
    }
    onnx_graphs.assert_gives(onnx_graphs.convert(g.model(), tmp_path), g.inputs, expected)


def test_an_unknown_op_may_pass_through(tmp_path):
    model = onnx_graphs.parse("""
        main (float[2] x) => (float[3] y) <float[3] z> {
          z = local.Mystery<count = 2, sizes = [4], rate = 0.5, label = "a">(x)
          y = Exp(z)
        }""")
    result = onnx_graphs.convert(model, tmp_path, "--allow-custom-ops")
    assert harness.op_counts(result) == {"Mystery": 1, "EXP": 1}
    options = harness.read_model(result).subgraphs[0].operators[0].customOptions.tobytes()
    assert flexbuffers.Loads(options) == {"count": 2, "sizes": [4], "rate": 0.5, "label": "a"}
    del model.graph.value_info[:]
    assert "does not declare" in onnx_graphs.refusal(model, tmp_path, "--allow-custom-ops")
