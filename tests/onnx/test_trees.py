"""Tree ensembles, on seeded trees whose thresholds the inputs often hit."""

import json

import harness
import numpy as np
import onnx_graphs
import pytest
import runtimes
from onnx import numpy_helper
from onnx_graphs import Graph, both_shapes

MODES = ["BRANCH_LEQ", "BRANCH_LT", "BRANCH_GTE", "BRANCH_GT", "BRANCH_EQ", "BRANCH_NEQ"]
FEATURES = 5
THRESHOLDS = np.float32([-np.inf, -1.5, -0.1, 0, 0.1, 1, 3e38, np.inf])
REGRESSOR, CLASSIFIER = "ai.onnx.ml.TreeEnsembleRegressor", "ai.onnx.ml.TreeEnsembleClassifier"


def samples(random, rows=200):
    """The thresholds, their neighbours but for subnormal ones, and NaN."""
    plain = THRESHOLDS[THRESHOLDS != 0]
    near = [np.nextafter(plain, np.float32(side)) for side in (-np.inf, np.inf)]
    pool = np.concatenate([THRESHOLDS, THRESHOLDS, *near, np.float32([np.nan, np.nan, -0.0])])
    return random.choice(pool, (rows, FEATURES))


def trees(random, stem, weights_of, count=4, depth=4, modes=MODES, missing=(0, 1)):
    """The attributes of an ensemble. `weights_of(tree)` gives a new leaf's {target: weight}."""
    nodes, weights = [], []

    def grow(tree, level):
        index, number = len(nodes), 3 * sum(node[0] == tree for node in nodes)
        nodes.append((tree, number, "LEAF", 0, 0.0, 0, 0, 0))
        if level == 0:
            weights.extend((tree, number, *weight) for weight in weights_of(tree).items())
            return number
        children = [grow(tree, n) for n in random.permutation([level - 1, min(level - 1, 1)])]
        test = random.choice(modes), random.integers(FEATURES), float(random.choice(THRESHOLDS))
        nodes[index] = (tree, number, *test, random.choice(missing), *children)
        return number

    for tree in range(count):
        grow(tree, depth)
    node_names = "treeids nodeids modes featureids values missing_value_tracks_true"
    names = [f"nodes_{name}" for name in f"{node_names} truenodeids falsenodeids".split()]
    names += [f"{stem}_{name}" for name in ("treeids", "nodeids", "ids", "weights")]
    columns = [*zip(*nodes, strict=True), *zip(*weights, strict=True)]
    return {name: np.array(column).tolist() for name, column in zip(names, columns, strict=True)}


def regressor(graph, x, targets=1, kind=None, shape=(), **attributes):
    def weights_of(tree):
        named = range(targets) if kind is None else kind(tree)
        return {target: graph.random.normal() for target in named}

    forest = trees(graph.random, "target", weights_of, **dict(shape))
    return graph.op("Identity", graph.op(REGRESSOR, x, n_targets=targets, **forest, **attributes))


def stump(**changes):
    return {
        "nodes_treeids": [0, 0, 0],
        "nodes_nodeids": [0, 1, 2],
        "nodes_featureids": [0, 0, 0],
        "nodes_modes": ["BRANCH_LEQ", "LEAF", "LEAF"],
        "nodes_values": [0.5, 0.0, 0.0],
        "nodes_truenodeids": [1, 0, 0],
        "nodes_falsenodeids": [2, 0, 0],
    } | changes


def stump_regressor(graph, x, **changes):
    leaves = {"target_treeids": [0, 0], "target_nodeids": [1, 2], "target_ids": [0, 0]}
    attributes = stump(**leaves, target_weights=[1.0, 2.0], n_targets=1) | changes
    return graph.op("Identity", graph.op(REGRESSOR, x, **attributes))


@both_shapes
def test_comparisons_and_missing_values(tmp_path, dynamic):
    graph = Graph(dynamic=dynamic)
    x = graph.feed(samples(graph.random))
    for mode in MODES:
        for missing in ([0], [1], [0, 1]):
            regressor(graph, x, shape={"modes": [mode], "missing": missing, "count": 8})
    for depth in (0, 1, 5, 30):
        regressor(graph, x, shape={"depth": depth})
    graph.check(tmp_path)


def test_aggregates_and_transforms(tmp_path):
    graph = Graph()
    x = graph.feed(samples(graph.random))
    kinds = [None, lambda tree: [tree % 3], lambda _: graph.random.choice(3, 2, replace=False)]
    # ONNX Runtime forgets the base value of a target that no leaf names.
    for kind, base in zip(kinds, [[1.0, 2.0, 3.0]] * 2 + [None], strict=True):
        for function in ("SUM", "AVERAGE", "MIN", "MAX"):
            regressor(graph, x, 3, kind, aggregate_function=function, base_values=base)
        for transform in ("SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO"):
            regressor(graph, x, 4, kind, post_transform=transform)
    stump_regressor(graph, x, target_weights=[0.1, 0.7], post_transform="PROBIT")
    repeated = {"target_treeids": [0] * 4, "target_nodeids": [1, 1, 2, 2], "target_ids": [0] * 4}
    stump_regressor(graph, x, **repeated, target_weights=[3.0, 3.0, 4.0, 4.0])
    graph.check(tmp_path)


@both_shapes
def test_classifiers(tmp_path, dynamic):
    graph = Graph(dynamic=dynamic)
    x, random = graph.feed(samples(graph.random)), graph.random
    leaves = [
        lambda _: dict(enumerate(random.random(3))),
        lambda tree: {tree % 3: random.normal()},
        lambda tree: {tree % 2: -random.random()},
        lambda _: {random.integers(3): -random.random()},
    ]
    labels = [{"classlabels_int64s": [7, -1, 2**40]}, {"classlabels_strings": ["a", "b", ""]}]
    for index, leaf in enumerate(leaves):
        for base in (None, [0.1, 0.2, 0.3]):
            options = trees(random, "class", leaf) | labels[index % 2] | {"base_values": base}
            for result in graph.op(CLASSIFIER, x, outputs=2, post_transform="SOFTMAX", **options):
                graph.op("Identity", result)
    for transform in ("NONE", "LOGISTIC"):
        options = trees(random, "class", lambda _: {0: random.normal()}) | {"base_values": [0.2]}
        options |= {"post_transform": transform, "classlabels_int64s": [4, 9]}
        for result in graph.op(CLASSIFIER, x, outputs=2, **options):
            graph.op("Identity", result)
    graph.check(tmp_path)


def test_two_classes_share_one_chance(tmp_path):
    """ONNX Runtime 1.26 takes the chance for a logit; earlier and later releases do not."""
    graph = Graph()
    leaves = {"class_treeids": [0, 0], "class_nodeids": [1, 2], "class_ids": [0, 0]}
    options = stump(**leaves, class_weights=[0.5, 0.75], classlabels_int64s=[4, 9])
    label, chances = graph.op(CLASSIFIER, graph.feed(np.float32([[0], [1]])), outputs=2, **options)
    expected = {label: np.int64([4, 9]), chances: np.float32([[0.5, 0.5], [0.25, 0.75]])}
    onnx_graphs.assert_gives(onnx_graphs.convert(graph.model(), tmp_path), graph.inputs, expected)


def test_float64_thresholds(tmp_path):
    graph = Graph()
    x = graph.feed(np.float64([[0.0999999], [0.1], [0.1000001], [1.2]]))
    for mode in MODES:
        for threshold in (0.1, 1.2, 1e300):
            stump_regressor(
                graph,
                x,
                nodes_modes=[mode, "LEAF", "LEAF"],
                nodes_values=None,
                nodes_values_as_tensor=numpy_helper.from_array(np.float64([threshold, 0, 0])),
            )
    graph.check(tmp_path)
    stump_regressor(graph, x, nodes_values=[1.7e9, 0.0, 0.0])
    assert "too coarse" in onnx_graphs.refusal(graph.model(), tmp_path)


def test_sets_of_members(tmp_path):
    graph = Graph(ml_opset=5)
    x = graph.feed(np.float32([[v, w] for v in [*range(-1, 12), 2.5, np.nan] for w in (0, 3)]))
    for missing in (0, 1):
        graph.op(
            "ai.onnx.ml.TreeEnsemble",
            x,
            n_targets=2,
            tree_roots=[0],
            nodes_modes=numpy_helper.from_array(np.uint8([6, 6])),
            nodes_splits=numpy_helper.from_array(np.float32([0, 0])),
            membership_values=numpy_helper.from_array(
                np.float32([7, 1, 2, 10, 5, np.nan, 3, np.nan])
            ),
            nodes_featureids=[0, 1],
            nodes_missing_value_tracks_true=[missing, 0],
            nodes_truenodeids=[1, 0],
            nodes_trueleafs=[0, 1],
            nodes_falsenodeids=[2, 1],
            nodes_falseleafs=[1, 1],
            leaf_targetids=[0, 1, 1],
            leaf_weights=numpy_helper.from_array(np.float32([1, 2, 3])),
        )
    graph.check(tmp_path)


def test_ops_go_by_depth_not_by_nodes(tmp_path):
    def ops_for(**shape):
        graph = Graph()
        shape |= {"modes": ["BRANCH_LT"], "missing": [0]}
        regressor(graph, graph.feed(samples(graph.random)), shape=shape)
        return harness.op_counts(onnx_graphs.convert(graph.model(), tmp_path))

    assert ops_for(count=60, depth=4)["GATHER"] <= 4 * 4 + 1
    assert ops_for(count=3, depth=60).total() < 30


@pytest.mark.parametrize("depth", [3, 20])
def test_on_micro(tmp_path, depth):
    graph = Graph()
    rows = samples(graph.random, 40)
    leaf = lambda _: dict(enumerate(graph.random.random(3)))  # noqa: E731
    options = trees(graph.random, "class", leaf, depth=depth)
    graph.op(CLASSIFIER, graph.feed(rows), outputs=2, classlabels_strings=list("xyz"), **options)
    result, model = tmp_path / "micro.tflite", onnx_graphs.saved(graph.model(), tmp_path)
    done = harness.graphkiln("convert", model, "-o", result, "--target", "micro", "--json")
    for port in json.loads(done.stdout)["signatures"][0]["outputs"]:
        assert port["classes"] == ["x", "y", "z"]
    labels, scores = onnx_graphs.reference(model, graph.inputs).values()
    positions, actual = runtimes.Micro(result).run([rows])
    assert ["xyz"[position] for position in positions] == list(labels)
    harness.assert_close(actual, scores)


@pytest.mark.parametrize("depth", [1, 20])
@pytest.mark.parametrize("mode", ["int8", "dynamic", "fp16"])
def test_quantisation_changes_no_decision(tmp_path, mode, depth):
    graph = Graph()
    x = graph.op("MatMul", graph.input(300, 256), graph.normal(256, FEATURES) / 16)
    regressor(graph, x, 20, shape={"count": 40, "depth": depth})
    np.savez(tmp_path / "samples.npz", **graph.inputs)
    flags = ["--quantize", mode, *["--calibration", tmp_path / "samples.npz"] * (mode == "int8")]
    graph.check(tmp_path, flags=flags)
    if mode == "int8":
        assert onnx_graphs.refusal(graph.model(), tmp_path, *flags, "--io-type", "int8")


def test_a_quotient_keeps_its_last_bit(tmp_path):
    graph = Graph()
    x, divisor = np.float32([[5], [6], [4]]), np.float32(3)
    assert x[0] * (1 / divisor) > x[0] / divisor
    quotient = graph.op("Div", graph.feed(x), divisor)
    stump_regressor(graph, quotient, nodes_values=[float(x[0, 0] / divisor), 0.0, 0.0])
    np.savez(tmp_path / "samples.npz", **graph.inputs)
    for flags in ([], ["--quantize", "int8", "--calibration", tmp_path / "samples.npz"]):
        graph.check(tmp_path, flags=flags)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"nodes_truenodeids": [0, 0, 0]}, "form a cycle"),
        ({"nodes_truenodeids": [9, 0, 0]}, "has no node 9"),
        ({"nodes_nodeids": [0, 1, 1]}, "two nodes 1"),
        ({"nodes_featureids": [2, 0, 0]}, "reads feature 2"),
        ({"nodes_featureids": [-1, 0, 0]}, "reads feature -1"),
        ({"nodes_values": [0.5]}, "differ in length"),
        ({"nodes_modes": ["BRANCH", "LEAF", "LEAF"]}, "'BRANCH' is unknown"),
        ({"target_ids": [0, 1]}, "names target 1 of 1"),
        ({"n_targets": 2**31 - 1}, "targets"),
    ],
)
def test_damaged_trees(tmp_path, changes, message):
    graph = Graph()
    stump_regressor(graph, graph.input(1, 2), **changes)
    assert message in onnx_graphs.refusal(graph.model(), tmp_path)
