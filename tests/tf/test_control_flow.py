"""Loops and branches, in the forms of TensorFlow 1 and 2."""

import graphs
import numpy as np
import pytest
import tensorflow as tf
from graphs import floats
from models import both_versions, check_graph, control_flow, repeat

X = floats(2, 3)


@both_versions
@pytest.mark.parametrize("mode", ["static", "dynamic"])
def test_branches(version, mode):
    def function(x, n):
        def inner():
            return tf.cond(n > 1, lambda: (x * 2, x, x), lambda: (x + 1, x[::-1], -x))

        first = tf.cond(n > 0, inner, lambda: (x, tf.ones([2, 3]), x * x))
        same_predicate = tf.cond(n > 0, lambda: first[0] + 1, lambda: first[1] - 1)
        constants = tf.cond(n > 1, lambda: tf.constant([1, 2]), lambda: tf.constant([3]))
        twice = tf.cond(n > 0, lambda: [x + 3] * 2, lambda: [x - 3] * 2)
        sizes = tf.cond(n > 0, lambda: tf.shape(x), lambda: tf.constant([7, 8]))
        return first, same_predicate, constants, twice, sizes

    check_graph(function, (X, 0), (X, 1), (X, 2), (X, 0), version=version, mode=mode)


@both_versions
def test_constant_condition_drops_the_other_branch(version):
    def function(x):
        flag = tf.identity(tf.constant(False))
        return tf.cond(flag, lambda: tf.linalg.eigvalsh(x @ tf.transpose(x)), lambda: x[:, 0])

    assert "IF" not in check_graph(function, (X,), version=version)


def test_case_takes_the_last_branch_when_out_of_range():
    def function(x, n):
        return tf.switch_case(n, [lambda k=k: x * k + 1 for k in range(5)])

    check_graph(function, *((X, n) for n in range(-1, 7)))


@both_versions
def test_chain_of_conditions(version):
    def function(x, n):
        return tf.case([(n < 0, lambda: -x), (n < 2, lambda: x * x)], default=lambda: x)

    check_graph(function, (X, -1), (X, 1), (X, 5), version=version)


@both_versions
@pytest.mark.parametrize("mode", ["static", "dynamic"])
def test_loops(version, mode):
    def function(x, n):
        swapped = repeat(n, lambda i, a, b: (b, a + b), x, x * 2)
        rotated = repeat(n, lambda i, a, b, c: (b, c, a), x, x + 1, x + 2)
        captured = repeat(n, lambda i, a: (tf.tanh(a @ tf.constant(floats(3, 3))) + x,), x)
        replaced = repeat(n, lambda i, a, b: (tf.constant(7), i), -1, -1)
        until = tf.while_loop(lambda a: tf.reduce_sum(a) < 50, lambda a: (a * 2,), (tf.abs(x),))
        return swapped, rotated, captured, replaced, until

    check_graph(function, (X, 0), (X, 1), (X, 4), (X, 0), version=version, mode=mode)


@both_versions
def test_nesting(version):
    def function(x, n):
        def step(i, a):
            looped = lambda: repeat(i, lambda j, b: (b + x * tf.cast(j, tf.float32),), a)[0]  # noqa: E731
            return (tf.cond(tf.equal(i % 2, 0), looped, lambda: a * 0.5),)

        return tf.cond(n > 0, lambda: repeat(n, step, x)[0], lambda: -x)

    check_graph(function, (X, 0), (X, 3), (X, 6), version=version)


@both_versions
def test_loop_value_that_grows(version):
    def function(x, n):
        shapes = (tf.TensorShape([]), tf.TensorShape([None, 3]))
        return repeat(n, lambda i, a: (tf.concat([a, a[-1:] * 2], 0),), x, shape_invariants=shapes)

    check_graph(function, (X, 3), (X, 0), (X, 1), version=version)


@both_versions
def test_unused_loop_values_are_not_computed(version):
    def function(x, n):
        return repeat(n, lambda i, a, s: (a + 1, tf.strings.upper(s)), x, tf.constant("a"))[0]

    check_graph(function, (X, 2), version=version)


@both_versions
def test_unroll(version):
    def function(x):
        return repeat(3, lambda i, a: repeat(i, lambda j, b: (tf.tanh(b) + x,), a), x)

    assert check_graph(function, (X,), version=version)["WHILE"] == 2
    counts = check_graph(function, (X,), version=version, flags=["--unroll"])
    assert (counts["WHILE"], counts["TANH"]) == (0, 3)


def test_unroll_leaves_a_loop_of_unknown_length_whole():
    def function(x):
        step = lambda done, a: (tf.reduce_sum(a) > 50, tf.exp(a))  # noqa: E731
        return tf.while_loop(lambda done, a: ~done, step, (tf.constant(False), x))[1]

    counts = check_graph(function, (X,), flags=["--unroll"])
    assert (counts["WHILE"], counts["EXP"]) == (1, 1)


def test_a_long_unrolled_loop_stacks_its_rows_once():
    def function(x):
        return tf.scan(lambda a, _: tf.cos(a), tf.zeros(1100), x)

    counts = check_graph(function, (X,), flags=["--unroll"])
    assert (counts["PACK"], counts["DYNAMIC_UPDATE_SLICE"]) == (1, 0)


def test_unroll_leaves_a_very_long_loop_whole():
    def function(x):
        return repeat(10_001, lambda i, a: (tf.cos(a),), x)

    counts = check_graph(function, (X,), flags=["--unroll"])
    assert (counts["WHILE"], counts["COS"]) == (1, 1)


@both_versions
def test_assertions_are_dropped(version):
    def function(x):
        with tf.control_dependencies([tf.debugging.assert_less(x, 100.0)]):
            return x + 1

    assert check_graph(function, (X,), version=version) == {"ADD": 1}


def test_functions_marked_for_xla():
    @tf.function(jit_compile=True)
    def compiled(x):
        return repeat(2, lambda i, a: (tf.sigmoid(a),), x)

    def function(x):
        return compiled.python_function(x) if tf.executing_eagerly() else compiled(x)

    check_graph(function, (X,))


@both_versions
def test_unsupported_ops_in_bodies_are_all_listed(version):
    def function(x):
        looped = repeat(2, lambda i, a: (tf.linalg.eigh(a)[1],), x)[0]
        return tf.cond(looped[0, 0] > 0, lambda: tf.linalg.sqrtm(x), lambda: x)

    with control_flow(version):
        message = graphs.refusal(function, np.eye(2, dtype=np.float32))
    assert "unsupported ops 'MatrixSquareRoot', 'SelfAdjointEigV2'\n" in message


def test_switch_without_a_merge_is_refused():
    message = graphs.refusal(lambda x, p: tf.raw_ops.Switch(data=x, pred=p)[1] + 1, X, True)
    assert "inside a loop or a branch" in message
