"""A move adds a few nodes to a graph `g`, and returns what later moves may read."""

from .control import branch, loop, recurrent
from .elementwise import affine, binary, unary
from .images import conv, pool, resize
from .layers import matmul, normalisation, reduction, softmax, spelled_out
from .logic import blocks, casts, cumulative, from_shape, integer, select
from .movement import concat, gather, pad, reshape, slicing, split, tile, transpose

# How often each is chosen. A change here changes the graph of every seed.
MOVES = {
    unary: 4,
    affine: 4,
    binary: 6,
    conv: 6,
    pool: 3,
    resize: 2,
    pad: 2,
    transpose: 5,
    reshape: 5,
    slicing: 4,
    gather: 3,
    concat: 4,
    split: 2,
    tile: 2,
    reduction: 4,
    softmax: 2,
    normalisation: 2,
    spelled_out: 3,
    matmul: 5,
    select: 3,
    casts: 3,
    integer: 2,
    cumulative: 2,
    blocks: 1,
    from_shape: 1,
    recurrent: 1,
    branch: 1,
    loop: 1,
}
