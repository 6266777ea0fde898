"""The ops of `ai.onnx.ml` other than trees."""

import harness
import numpy as np
import onnx_graphs
import pytest
import runtimes
from onnx import TensorProto, helper
from onnx_graphs import Graph, both_shapes, combinations

ML = "ai.onnx.ml."
TRANSFORMS = ["NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO"]
KERNELS = ["LINEAR", "POLY", "RBF", "SIGMOID"]


def floats(graph, count, scale=1):
    return (graph.normal(count) * scale).tolist()


@both_shapes
def test_linear_models(tmp_path, dynamic):
    graph = Graph(dynamic=dynamic)
    counts = graph.feed(graph.random.integers(-3, 4, (6, 4)))
    for x in (graph.input(6, 4), graph.input(4), counts):
        for transform in TRANSFORMS:
            options = {"coefficients": floats(graph, 12), "intercepts": floats(graph, 3)}
            options["post_transform"] = transform
            graph.op(ML + "LinearClassifier", x, outputs=2, classlabels_ints=[3, 1, 8], **options)
            if x != counts:
                graph.op(ML + "LinearRegressor", x, targets=3, **options)
        options = {"coefficients": floats(graph, 4), "intercepts": [0.1]}
        graph.op(ML + "LinearClassifier", x, outputs=2, classlabels_strings=["n", "y"], **options)
    graph.check(tmp_path)


@both_shapes
def test_support_vector_machines(tmp_path, dynamic):
    graph = Graph(dynamic=dynamic)
    x = graph.input(20, 3)
    for case in combinations(kernel=KERNELS, counts=[[2, 3], [2, 1, 3], [2, 0, 1, 3]], odds=[0, 1]):
        classes, vectors = len(case["counts"]), sum(case["counts"])
        pairs = classes * (classes - 1) // 2
        results = graph.op(
            ML + "SVMClassifier",
            x,
            outputs=2,
            classlabels_ints=list(range(5, 5 + classes)),
            kernel_type=case["kernel"],
            kernel_params=[0.3, 0.5, 3.0],
            vectors_per_class=case["counts"],
            support_vectors=floats(graph, 3 * vectors),
            coefficients=floats(graph, (classes - 1) * vectors),
            rho=floats(graph, pairs),
            prob_a=floats(graph, pairs) if case["odds"] else None,
            prob_b=floats(graph, pairs) if case["odds"] else None,
        )
        for result in results:
            graph.op("Identity", result)
    for case in combinations(kernel_type=KERNELS, one_class=[0, 1]):
        options = {"support_vectors": floats(graph, 12), "coefficients": floats(graph, 4)}
        options |= {"kernel_params": [0.3, 0.5, 2.0], "rho": [0.1], "n_supports": 4}
        graph.op(ML + "SVMRegressor", x, **options, **case)
    plain = {"kernel_params": [0.0] * 3, "rho": [0.1]}
    graph.op(ML + "SVMRegressor", x, coefficients=floats(graph, 3), **plain)
    plain |= {"coefficients": floats(graph, 9), "classlabels_strings": list("abc")}
    graph.op(ML + "SVMClassifier", x, outputs=2, **plain)
    for metric in ("euclidean", "sqeuclidean"):
        graph.op("com.microsoft.CDist", x, graph.normal(7, 3), metric=metric)
    graph.check(tmp_path, atol=1e-4)


def test_a_radial_kernel_on_unscaled_features(tmp_path):
    graph = Graph()
    vectors = graph.normal(5, 3) * 1000
    options = {"support_vectors": vectors.ravel().tolist(), "coefficients": floats(graph, 5)}
    options |= {"kernel_type": "RBF", "kernel_params": [0.5, 0.0, 0.0], "rho": [0.0]}
    graph.op(ML + "SVMRegressor", graph.feed(vectors + graph.normal(5, 3)), n_supports=5, **options)
    graph.check(tmp_path)


@both_shapes
def test_numeric_features(tmp_path, dynamic):
    graph = Graph(dynamic=dynamic)
    x = graph.feed(np.float32([[1, -2, 0], [0, 0, 0], [-1, -3, -2]]))
    holes = graph.feed(np.float32([[1, np.nan, 0], [np.nan, 2, 0]]))
    counts = graph.feed(np.int64([[1, -1, 0], [-1, 2, -1]]))
    for norm in ("MAX", "L1", "L2"):
        for rows in (x, counts, graph.input(4)):
            graph.op(ML + "Normalizer", rows, norm=norm)
    for case in combinations(
        imputed_value_floats=[[5.0], [5.0, 6.0, 7.0]], replaced_value_float=[np.nan, 0.0]
    ):
        graph.op(ML + "Imputer", holes, **case)
    graph.op(ML + "Imputer", counts, imputed_value_int64s=[5, 6, 7], replaced_value_int64=-1)
    graph.op(ML + "FeatureVectorizer", x, x, graph.input(3, 2, 2), inputdimensions=[2, 5, 4])
    graph.op(ML + "FeatureVectorizer", graph.feed(np.int64([1, 2])), inputdimensions=[2])
    graph.check(tmp_path)


@both_shapes
def test_encoders(tmp_path, dynamic):
    graph = Graph(dynamic=dynamic, ml_opset=4)
    words = graph.feed(np.array([["b", "", "zz"], ["a", "b", "c"]], object))
    numbers = graph.feed(np.int64([[3, -2, 2**40], [0, 7, -(2**63)]]))
    reals = graph.feed(np.float32([[3, -2.5, np.nan], [0, 7.9, 1e9]]))
    keys = [
        (words, {"keys_strings": ["a", "b", ""]}),
        (numbers, {"keys_int64s": [7, -2, 3]}),
        (numbers, {"keys_int64s": [7, 2**40, 3]}),
        (reals, {"keys_floats": [-2.5, np.nan, 0.0]}),
    ]
    values = [
        {"values_strings": ["x", "y", "z"]},
        {"values_int64s": [5, 2**35, 6], "default_int64": 9},
        {"values_floats": [0.5, np.inf, 2.0], "default_float": np.nan},
    ]
    for x, key in keys:
        for value in values:
            graph.op(ML + "LabelEncoder", x, **key, **value)
    for x in (words, numbers):
        graph.op(
            ML + "CategoryMapper", x, cats_strings=["a", "b"], cats_int64s=[7, 3], default_int64=4
        )
    graph.op(ML + "OneHotEncoder", words, cats_strings=["c", "b", "q"])
    for x in (numbers, reals):
        graph.op(ML + "OneHotEncoder", x, cats_int64s=[7, -2, 0])
    digits = graph.op(
        ML + "LabelEncoder", numbers, keys_int64s=[3], values_strings=["12"], default_string="-4"
    )
    graph.op("Cast", digits, to=TensorProto.INT32)
    graph.op("Cast", graph.feed(np.int8([[-128, 5]])), to=TensorProto.STRING)
    graph.check(tmp_path)


@both_shapes
def test_counts_of_n_grams(tmp_path, dynamic):
    graph = Graph(dynamic=dynamic)
    tokens = graph.random.integers(0, 4, (3, 30))
    pool = [2, 0, 0, 1, 2, 2, 3, 0, 1, 2, 3]
    pools = [
        (graph.feed(tokens), {"pool_int64s": pool}),
        (graph.feed(tokens[0].astype(str).astype(object)), {"pool_strings": list(map(str, pool))}),
    ]
    for x, own in pools:
        for case in combinations(
            mode=["TF", "IDF", "TFIDF"], max_skip_count=[0, 2], min_gram_length=[1, 2]
        ):
            # Releases of ONNX Runtime disagree on the order of the weights.
            columns = [5, 0, 1, 3, 2, 4] if case["mode"] == "TF" else range(6)
            layout = {"ngram_counts": [0, 2, 8], "ngram_indexes": columns}
            graph.op(
                "TfIdfVectorizer",
                x,
                max_gram_length=3,
                weights=floats(graph, 6),
                **layout,
                **own,
                **case,
            )
    graph.check(tmp_path)


def zipped_model():
    graph = Graph()
    classes = ["cat", "dog"]
    options = {"coefficients": floats(graph, 6), "intercepts": floats(graph, 2)}
    x = graph.input(2, 3)
    _, scores = graph.op(
        ML + "LinearClassifier", x, outputs=2, classlabels_strings=classes, **options
    )
    maps = graph.op(ML + "ZipMap", scores, classlabels_strings=classes)
    model = graph.model()
    number = helper.make_tensor_type_proto(TensorProto.FLOAT, [])
    entry = helper.make_map_type_proto(TensorProto.STRING, number)
    model.graph.output[-1].type.CopyFrom(helper.make_sequence_type_proto(entry))
    return model, graph.inputs, maps


def test_a_zip_map_becomes_its_tensor(tmp_path):
    model, inputs, maps = zipped_model()
    result = tmp_path / "model.tflite"
    done = harness.graphkiln("convert", onnx_graphs.saved(model, tmp_path), "-o", result)
    assert "float32[2,2], of the classes 'cat', 'dog'" in done.stdout + done.stderr
    expected = onnx_graphs.reference(model, inputs)
    expected[maps] = np.float32([[row["cat"], row["dog"]] for row in expected[maps]])
    onnx_graphs.assert_gives(result, inputs, expected)


def test_splitting_strings_says_where_to_cut(tmp_path):
    model = onnx_graphs.parse(
        """g (string[2] text) => (float[2,?,1] y) {
            words, counts = StringSplit(text)
            y = ai.onnx.ml.OneHotEncoder<cats_strings=["a"]>(words)
        }""",
        opset=20,
    )
    model.opset_import.append(helper.make_opsetid("ai.onnx.ml", 3))
    assert "--input-tensor 'words=SIZES'" in onnx_graphs.refusal(model, tmp_path)
    result = onnx_graphs.convert(model, tmp_path, "--input-tensor", "words=2,1")
    words = {"words": np.array([[b"b"], [b"a"]])}
    onnx_graphs.assert_gives(result, words, {"y": np.float32([[[0]], [[1]]])})


def test_a_map_as_input_says_where_to_cut(tmp_path):
    model = onnx_graphs.parse(
        """g (map(string, float) record) => (float[1,1] y) {
            row = ai.onnx.ml.DictVectorizer<string_vocabulary=["a", "b"]>(record)
            y = ai.onnx.ml.LinearRegressor<coefficients=[2.0, 3.0]>(row)
        }"""
    )
    assert "--input-tensor 'row=SIZES'" in onnx_graphs.refusal(model, tmp_path)
    result = onnx_graphs.convert(model, tmp_path, "--input-tensor", "row=1,2")
    onnx_graphs.assert_gives(result, {"row": np.float32([[1, 2]])}, {"y": np.float32([[8]])})


@pytest.mark.parametrize(
    ("op", "attributes", "message"),
    [
        ("LinearRegressor", {"coefficients": [1.0] * 3, "targets": 2}, "do not fit"),
        ("LinearRegressor", {"coefficients": [1.0] * 3}, "cannot be multiplied"),
        ("LinearClassifier", {"coefficients": [1.0] * 2}, "needs one of"),
        ("SVMClassifier", {"classlabels_ints": [0, 1], "vectors_per_class": [1]}, "does not fit"),
        ("LabelEncoder", {"keys_floats": [1.0], "values_int64s": [1, 2]}, "1 key and 2 values"),
        ("OneHotEncoder", {"cats_strings": ["a"]}, "the categories are string"),
    ],
)
def test_damaged_models(tmp_path, op, attributes, message):
    graph = Graph()
    graph.op(ML + op, graph.input(1, 2), **attributes)
    assert message in onnx_graphs.refusal(graph.model(), tmp_path)


def test_what_pipelines_need_on_micro(tmp_path):
    graph = Graph()
    x = graph.feed(np.float32([[1, 3, -np.inf, 3, -np.inf], [0.5, -2, 4, 1, 0]]))
    for count in (1, 5):
        graph.op("Cast", graph.op("TopK", x, [count], outputs=2)[1], to=TensorProto.INT32)
    finite = graph.input(2, 3)
    graph.op("ReduceProd", finite, [-1])
    graph.op("Pow", [2.0], finite)
    result = onnx_graphs.convert(graph.model(), tmp_path, "--target", "micro")
    expected = onnx_graphs.reference(graph.model(), graph.inputs).values()
    actual = runtimes.Micro(result).run(list(graph.inputs.values()))
    for ours, theirs in zip(actual, expected, strict=True):
        harness.assert_close(ours, theirs)

    graph = Graph()
    x = graph.input(2, 40)
    graph.op("TopK", x, [33], outputs=2)
    graph.op("ReduceProd", x, [1])
    graph.op("Pow", [-2.0], x)
    message = onnx_graphs.refusal(graph.model(), tmp_path, "--target", "micro")
    assert all(op in message for op in ("TOPK_V2", "REDUCE_PROD", "POW"))
