import math

import numpy as np
from tflite_builder import options

from .case import generates


@generates("RESHAPE")
def reshape(c):
    shape = c.shape()
    c.op([c.input(shape), [-1, *shape[:0:-1]]])


@generates("EXPAND_DIMS")
def expand_dims(c):
    shape = c.shape(0)
    c.op([c.input(shape), np.int32(c.axis(len(shape) + 1))])


@generates("SQUEEZE")
def squeeze(c):
    shape = c.shape()
    axis = c.axis(len(shape))
    shape[axis] = 1
    c.op([c.input(shape)], options("Squeeze", squeezeDims=c.choice([axis], [])))


@generates("TRANSPOSE")
def transpose(c):
    # Some are large enough for whole tiles and a rest.
    shape = c.shape() if c.rank or c.flag() else [c.int(1, 2), c.int(60, 80), c.int(15, 70)]
    order = np.arange(c.rank)[::-1] if c.rank else c.rng.permutation(len(shape))
    c.op([c.input(shape), np.int32(order)])


@generates("CONCATENATION")
def concatenation(c):
    shape = c.shape()
    axis = c.axis(len(shape))
    inputs = []
    for _ in range(c.int(1, 3)):
        shape[axis] = c.int(1, 3)
        inputs.append(c.input(shape, c.new_kind() if c.word == "quint8" else c.kind))
    activation = c.int(1, 3) if c.takes("activation") else 0
    c.op(inputs, options("Concatenation", axis=axis, fusedActivationFunction=activation))


@generates("PACK")
def pack(c):
    shape, count = c.shape(0, 3), c.int(1, 3)
    table = options("Pack", valuesCount=count, axis=c.axis(len(shape) + 1))
    c.op([c.input(shape) for _ in range(count)], table)


@generates("UNPACK")
def unpack(c):
    shape = c.shape()
    axis = c.axis(len(shape))
    c.op([c.input(shape)], options("Unpack", num=shape[axis], axis=axis), [c.kind] * shape[axis])


@generates("SPLIT")
def split(c):
    shape, count = c.shape(), c.int(1, 3)
    axis = c.axis(len(shape))
    shape[axis] *= count
    c.op([np.int32(axis), c.input(shape)], options("Split", numSplits=count), [c.kind] * count)


@generates("SPLIT_V")
def split_v(c):
    shape = c.shape()
    axis = c.axis(len(shape))
    shape[axis] += 3
    table = options("SplitV", numSplits=3)
    c.op([c.input(shape), [1, -1, 2], np.int32(axis)], table, [c.kind] * 3)


@generates("SLICE")
def slice_(c):
    shape = c.shape()
    begin = [c.int(0, n - 1) for n in shape]
    size = [c.choice(-1, c.int(1, n - at)) for n, at in zip(shape, begin, strict=True)]
    c.op([c.input(shape), begin, size])


@generates("STRIDED_SLICE")
def strided_slice(c):
    if c.rank is None and c.int(0, 3) == 0:
        slice_with_ellipsis(c)
        return
    shape = c.shape()
    begin = [c.int(-n, n - 1) for n in shape]
    strides = [c.choice(1, 1, 2, -1, -2) for _ in shape]
    # No result is empty, which LiteRT's Python interface could not return.
    end = [
        c.int(at % n + 1, n + 1) if stride > 0 else c.int(-n - 2, at % n - n - 1)
        for n, at, stride in zip(shape, begin, strides, strict=True)
    ]
    shrink = sum((stride == 1 and c.flag()) << i for i, stride in enumerate(strides[1:], 1))
    masks = {name: c.int(0, 2 ** len(shape) - 1) & ~shrink for name in ("beginMask", "endMask")}
    table = options("StridedSlice", shrinkAxisMask=shrink, **masks)
    c.op([c.input(shape), begin, end, strides], table)


def slice_with_ellipsis(c):
    """`x[1:, ..., None, 0]` or `x[None, ..., 1:]`. The runtime gets an empty ellipsis wrong."""
    shape = [size + 1 for size in c.shape(3, 4)]
    if c.flag():
        bounds, masks = [1, 0, 0, 0], {"endMask": 1, "newAxisMask": 4, "shrinkAxisMask": 8}
    else:
        bounds, masks = [0, 0, 1], {"endMask": 4, "newAxisMask": 1}
    table = options("StridedSlice", ellipsisMask=2, **masks)
    ones = [1] * len(bounds)
    c.op([c.input(shape), bounds, ones, ones], table)


@generates("PAD", "PADV2")
def pad(c):
    shape = c.shape()
    value = [c.input([])] if c.name == "PADV2" else []
    c.op([c.input(shape), [[c.int(0, 2), c.int(0, 1)] for _ in shape], *value])


@generates("MIRROR_PAD")
def mirror_pad(c):
    shape, mode = c.shape(), c.int(0, 1)
    paddings = [[c.int(0, n - 1 + mode), c.int(0, min(n - 1 + mode, 1))] for n in shape]
    c.op([c.input(shape), paddings], options("MirrorPad", mode=mode))


@generates("TILE")
def tile(c):
    shape = c.shape()
    c.op([c.input(shape), [c.int(1, 2) for _ in shape]])


@generates("BROADCAST_TO")
def broadcast_to(c):
    shape = c.shape()
    c.op([c.input([c.choice(1, n) for n in shape[c.int(0, 1) :]]), shape])


@generates("REVERSE_V2")
def reverse(c):
    shape = c.shape()
    first = c.int(0, len(shape) - 1)
    c.op([c.input(shape), list(range(first, c.int(first + 1, len(shape))))])


@generates("REVERSE_SEQUENCE")
def reverse_sequence(c):
    shape = c.shape(2)
    time, batch = map(int, c.rng.permutation(len(shape))[:2])
    lengths = [c.int(0, shape[time]) for _ in range(shape[batch])]
    c.op([c.input(shape), lengths], options("ReverseSequence", seqDim=time, batchDim=batch))


@generates("SPACE_TO_DEPTH")
def space_to_depth(c):
    block = c.int(1, 3)
    shape = [c.int(1, 2), block * c.int(1, 3), block * c.int(1, 3), c.int(1, 3)]
    c.op([c.input(shape)], options("SpaceToDepth", blockSize=block))


@generates("DEPTH_TO_SPACE")
def depth_to_space(c):
    block = c.int(1, 3)
    shape = [c.int(1, 2), c.int(1, 3), c.int(1, 3), block * block * c.int(1, 3)]
    c.op([c.input(shape)], options("DepthToSpace", blockSize=block))


@generates("SPACE_TO_BATCH_ND")
def space_to_batch(c):
    block = [c.int(1, 3) for _ in range(c.int(1, 2))]
    paddings = [[c.int(0, 1), c.int(0, 1)] for _ in block]
    sizes = [n * c.int(3, 4) - sum(pair) for n, pair in zip(block, paddings, strict=True)]
    c.op([c.input([c.int(1, 2), *sizes, c.int(1, 3)]), block, paddings])


@generates("BATCH_TO_SPACE_ND")
def batch_to_space(c):
    block = [c.int(1, 3) for _ in range(c.int(1, 2))]
    shape = [math.prod(block) * c.int(1, 2), *(c.int(3, 4) for _ in block), c.int(1, 3)]
    c.op([c.input(shape), block, [[c.int(0, 1), c.int(0, 1)] for _ in block]])


@generates("SHAPE")
def shape_of(c):
    number, word = c.choice((2, "int32"), (4, "int64"))
    c.op([c.input(c.shape())], options("Shape", outType=number), [word])


@generates("RANK")
def rank(c):
    c.op([c.input(c.shape(0))], results=["int32"])


@generates("BROADCAST_ARGS")
def broadcast_args(c):
    c.op([c.feed(np.array([1, *shape], c.word)) for shape in c.broadcasting(2)])


@generates("FILL")
def fill(c):
    c.op([c.shape(), c.input([])])


@generates("RANGE")
def range_(c):
    bounds = np.array([c.int(-5, 5), 17.5, c.choice(1, 1.3, 4)]) * c.choice(1, -1)
    c.op([c.feed(bound) for bound in bounds.astype(c.word)])
