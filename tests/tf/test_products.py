"""Matrix products, einsum and the recurrent cells built on them."""

import itertools

import numpy as np
import pytest
import tensorflow as tf
from graphs import (
    check,
    compiled,
    covering,
    floats,
    ints,
    raw,
    sample,
)
from tensorflow.compiler.tf2xla.python import xla

FLIPS = list(itertools.product([False, True], repeat=2))


@pytest.mark.parametrize("dtype", [np.float32, np.complex64])
def test_transposes_and_broadcasting(dtype):
    def variants(x, y):
        return [
            [
                tf.matmul(x, y, adjoint_a=a, adjoint_b=b),
                tf.matmul(x[0, 0], y[0], transpose_a=a, transpose_b=b),
                tf.matmul(x, sample(dtype, 3, 3), adjoint_a=a, adjoint_b=b),
            ]
            for a, b in FLIPS
        ]

    check(variants, sample(dtype, 2, 1, 3, 3), sample(dtype, 4, 3, 3))


def test_constant_weights_make_one_fully_connected_op():
    weights = floats(4, 5)
    counts = check(lambda x: raw.BatchMatMulV2(x=x, y=weights), floats(2, 3, 4))
    assert counts == {"FULLY_CONNECTED": 1}


def test_integers_are_exact():
    check(tf.matmul, ints(2, 3, 4, high=20000), ints(4, 2, high=20000))


@pytest.mark.parametrize(("rows", "depth"), [(0, 3), (2, 0)])
def test_empty(rows, depth):
    check(lambda x: tf.matmul(x, floats(depth, 4)), floats(rows, depth), modes=["static"])


def test_einsum():
    sizes = {"a": 2, "b": 3, "c": 4, "d": 5, "e": 2, ".": 2}
    equations = [
        "abc,cde->abde", "abcd,cde->abe", "aecd,abcd->acbe", "acbe,aecd->abcd", "ab,cb->ca",
        "a,a->", "a,b->ba", "ab,ab->a", "abc,d->ad", "aab,bc->ac", "aba->b", "aa->a", "abc->ca",
        "...ab,b->...a", "a...b,b...c->...ac", "ab,->ab",
    ]  # fmt: skip
    operands = [equation.split("->")[0].split(",") for equation in equations]
    labels = sorted({term for terms in operands for term in terms})
    arrays = {term: floats(*(sizes[c] for c in term.replace("...", "."))) for term in labels}

    def variants(*inputs):
        fed = dict(zip(labels, inputs, strict=True))
        return [
            raw.Einsum(inputs=[fed[terms[0]], *(rest[t] for t in terms[1:])], equation=equation)
            for equation, terms in zip(equations, operands, strict=True)
            for rest in (fed, arrays)
        ]

    check(variants, *arrays.values())


def test_einsum_broadcasts_its_ellipsis():
    check(lambda x, y: tf.einsum("...ab,...bc->...ac", x, y), floats(3, 1, 2, 4), floats(5, 4, 3))


def lstm_weights():
    peepholes = {name: floats(4, seed=i) for i, name in enumerate(["wci", "wcf", "wco"])}
    return {"w": floats(7, 16), "b": floats(16), **peepholes}


def test_cells():
    def variants(x, c, h):
        state = {"x": x, "cs_prev": c, "h_prev": h, **lstm_weights()}
        gru = {"w_ru": floats(7, 8), "w_c": floats(7, 4), "b_ru": floats(8), "b_c": floats(4)}
        return [
            raw.LSTMBlockCell(**state),
            raw.LSTMBlockCell(**state, forget_bias=0.3, cell_clip=0.5, use_peephole=True),
            raw.GRUBlockCell(x=x, h_prev=h, **gru),
        ]

    check(variants, floats(2, 3), floats(2, 4), floats(2, 4, seed=1))


@pytest.mark.parametrize("op", [raw.BlockLSTM, raw.BlockLSTMV2])
def test_block_lstm(op):
    def variants(x, c, h, steps):
        state = {"x": x, "cs_prev": c, "h_prev": h, **lstm_weights()}
        short = op(seq_len_max=steps, **state, use_peephole=True)
        return [op(seq_len_max=5, **state), short.cs, short.h]

    check(variants, floats(5, 2, 3), floats(2, 4), floats(2, 4, seed=1), np.int64(3))


def test_other_spellings():
    def variants(x, y):
        small = tf.cast(x * 50, tf.int8)
        return [
            raw.BatchMatMul(x=x[None], y=y[None], adj_y=True),
            raw.SparseMatMul(a=x, b=y, transpose_a=True, a_is_sparse=True),
            raw.BatchMatMulV3(x=small, y=small, Tout=tf.int32, adj_x=True),
            compiled(lambda x, y: xla.einsum(x, y, "ab,cb->ac"), x, y),
        ]

    check(variants, floats(2, 3), floats(2, 3, seed=1))


test_coverage = covering("nn/MatrixProducts", "nn/Cells")
