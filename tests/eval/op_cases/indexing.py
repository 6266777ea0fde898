import numpy as np
from tflite_builder import options

from .case import Kind, generates
from .network import weight_kind, weight_tensor


def coordinates(c, count, shape):
    return np.int32([[c.int(0, n - 1) for n in shape] for _ in range(count)])


@generates("GATHER")
def gather(c):
    shape = c.shape()
    axis = 0 if c.word == "string" else c.int(0, len(shape) - 1)
    if c.word == "string":
        shape = shape[:1]
    batch = c.int(0, axis)
    indices = c.rng.integers(0, shape[axis], shape[:batch] + [3] * c.int(0, 2))
    table = options("Gather", axis=axis, batchDims=batch)
    c.op([c.input(shape), np.asarray(indices, c.choice("int32", "int64"))], table)


@generates("GATHER_ND")
def gather_nd(c):
    shape = c.shape()
    c.op([c.input(shape), coordinates(c, 3, shape[: c.int(1, len(shape))])])


@generates("SCATTER_ND")
def scatter_nd(c):
    shape = c.shape()
    depth = c.int(1, len(shape))
    c.op([coordinates(c, 4, shape[:depth]), c.input([4, *shape[depth:]]), shape])


@generates("DYNAMIC_UPDATE_SLICE")
def dynamic_update_slice(c):
    shape = c.shape()
    update = c.input([c.int(1, n) for n in shape])
    c.op([c.input(shape), update, [c.int(-1, n) for n in shape]])


@generates("SPARSE_TO_DENSE")
def sparse_to_dense(c):
    shape = c.shape()
    inputs = [coordinates(c, 3, shape), shape, c.input(c.choice([3], [])), c.input([])]
    c.op(inputs, options("SparseToDense"))


@generates("ONE_HOT")
def one_hot(c):
    shape = c.shape(0, 3)
    inputs = [c.input(shape, Kind("int32"), low=-1), np.int32(3), c.input([]), c.input([])]
    c.op(inputs, options("OneHot", axis=c.int(-1, len(shape))))


@generates("WHERE")
def where(c):
    values = c.values(c.shape())
    # LiteRT's Python interface cannot return an empty tensor.
    values.flat[0] = 1
    c.op([c.feed(values)], results=["int64"])


@generates("UNIQUE")
def unique(c):
    number, word = c.choice((2, "int32"), (4, "int64"))
    values = c.rng.choice(c.values([5]), 12)
    c.op([c.feed(values)], options("Unique", idxOutType=number), [c.kind, word])


@generates("MATRIX_DIAG")
def matrix_diag(c):
    c.op([c.input(c.shape(1, 3))])


@generates("MATRIX_SET_DIAG")
def matrix_set_diag(c):
    shape = c.shape(2)
    c.op([c.input(shape), c.input([*shape[:-2], min(shape[-2:])])])


@generates("EMBEDDING_LOOKUP")
def embedding_lookup(c):
    if c.is_quantized:
        c.kind = Kind(c.word, c.rng.uniform(0.01, 0.1, c.choice(1, 5)))
    indices = c.input([4], Kind("int32"), low=0)
    if c.word == "float32" and c.takes_weight_form():
        c.op([indices, weight_tensor(c, [5, 64], weight_kind(c, [5, 64], 0))])
        return
    result = "float32" if c.is_quantized and not c.takes("same type") else c.kind
    c.op([indices, c.constant([5, 2 * c.int(1, 4)])], results=[result])


@generates("HASHTABLE_LOOKUP")
def hashtable_lookup(c):
    values = c.input([4] if c.word == "string" else [4, 3])
    c.op([c.input([6], Kind("int32")), [-3, 0, 1, 4], values], results=[c.kind, "uint8"])


@generates("SEGMENT_SUM")
def segment_sum(c):
    shape = c.shape()
    c.op([c.input(shape), np.int32(np.cumsum([0] + [c.flag() for _ in range(shape[0] - 1)]))])


@generates(*(f"UNSORTED_SEGMENT_{kind}" for kind in ("SUM", "PROD", "MAX", "MIN")))
def unsorted_segment(c):
    shape = c.shape()
    ids = c.input(shape[: c.int(1, len(shape))], Kind("int32"), low=-1, high=3)
    c.op([c.input(shape), ids, np.int32(4)])
