"""Seeded networks that are wide in the middle, of every op that can be computed in parts."""

import numpy as np
from optimize.nets import SAME, VALID, concat
from tflite_builder import options


class WideNet:
    def __init__(self, net):
        self.net, self.rng = net, net.rng

    def pick(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def build(self):
        height, width = self.pick((30, 30), (33, 18), (17, 45), (64, 9))
        x = self.net.input(1, height, width, 2).conv(self.pick(12, 20), self.pick(1, 3))
        layers = [name for name in vars(WideNet) if name.startswith("add_")]
        for _ in range(self.rng.integers(1, 6)):
            y = getattr(self, self.pick(*layers))(x)
            if y is not None and min(y.shape[1:3]) >= 6 and np.prod(y.shape) < 100_000:
                # A multiple of seven would be declared dynamic.
                x = y if all(size % 7 for size in y.shape) else x
        endings = [
            lambda: x.conv(2, 1),
            lambda: x.conv(2, 3),
            lambda: x.reduce("MEAN", [1, 2], self.pick(True, False)),
            lambda: x.reduce("REDUCE_MAX", [3]),
            lambda: x.dense(3).softmax(),
            lambda: x.transpose(0, 2, 1, 3).conv(2, 1),
            lambda: x.reshape(*x.shape[1:]).dense(2),
        ]
        return self.pick(*endings)()

    def window(self):
        return self.pick(1, 2, 3, 4, 5), self.pick(1, 1, 2, 3), self.pick(SAME, SAME, VALID)

    def add_convolution(self, x):
        return x.conv(self.pick(6, 16), *self.window())

    def add_depthwise(self, x):
        return x.depthwise(*self.window(), self.pick(1, 1, 2))

    def add_dilated(self, x):
        fields = {"dilationHFactor": self.pick(2, 3), "dilationWFactor": self.pick(1, 2)}
        table = options("Conv2D", strideH=1, strideW=1, **fields)
        weights = self.net.random(x.shape[3], 3, 2, x.shape[3]), self.net.random(x.shape[3])
        return x.op("CONV_2D", *weights, table=table)

    def add_pool(self, x):
        return x.pool(self.pick("MAX_POOL_2D", "AVERAGE_POOL_2D"), *self.window())

    def add_residual(self, x):
        return x + x.conv(24, 1).depthwise(self.pick(3, 5)).conv(x.shape[3], 1)

    def add_shortcut(self, x):
        return x.conv(8, 3, 2).conv(8) + x.conv(8, 1, 2)

    def add_branches(self, x):
        return concat([x.conv(6, 1), x.conv(6, 3), x.pool(padding=SAME).slice(3, 1, 3)], 3)

    def add_padding(self, x):
        amounts = [[0, 0], *self.rng.integers(0, 6, (2, 2)).tolist(), [0, self.pick(0, 2)]]
        return x.pad(amounts, self.pick(None, 0.5))

    def add_gate(self, x):
        return x * self.pick(x, x.reduce("MEAN", [1, 2], True)).op("LOGISTIC")

    def add_table(self, x):
        return x.tanh() + self.net.random(*(self.pick(1, size) for size in x.shape[1:]))

    def add_resize(self, x):
        name = self.pick("ResizeBilinear", "ResizeNearestNeighbor")
        corners, centres = self.pick((False, False), (False, True), (True, False))
        table = options(name, alignCorners=corners, halfPixelCenters=centres)
        sizes = [x.shape[1] * self.pick(2, 2, 3), x.shape[2] * self.pick(1, 2)]
        code = "RESIZE_BILINEAR" if name == "ResizeBilinear" else "RESIZE_NEAREST_NEIGHBOR"
        return x.op(code, sizes, shape=[1, *sizes, x.shape[3]], table=table)

    def add_transposed(self, x):
        size, stride = self.pick((2, 2), (3, 2), (4, 2), (5, 2), (3, 1))
        shape = [1, x.shape[1] * stride, x.shape[2] * stride, 6]
        table = options("TransposeConv", padding=SAME, strideH=stride, strideW=stride)
        operands = [shape, self.net.random(6, size, size, x.shape[3]), x, self.net.random(6)]
        return self.net.op("TRANSPOSE_CONV", operands, x.like(shape), table)

    def add_shuffle(self, x):
        shape = [1, 2 * x.shape[1], 2 * x.shape[2], 4]
        table = options("DepthToSpace", blockSize=2)
        return x.conv(16, 1).op("DEPTH_TO_SPACE", shape=shape, table=table)
