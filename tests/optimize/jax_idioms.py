"""Random graphs made of what JAX writes."""

import math

import numpy as np
from optimize.idioms import IdiomGenerator
from optimize.nets import RELU, VALID, is_dynamic
from tflite_builder import options

ERF = [7.85386146e-5, -8.0101937e-4, 0.00518832775, -0.0268538129, 0.112835854, -0.37612626]
NEAR = [0.0232682, -0.138703942, 0.368742466, -0.582473278, 0.621000468, -0.494451523, 0.340488]
FAR = [-10.477664, 12.9772, -7.49551868, 2.92101908, -1.01526523, 0.42184633, -0.282076746]


def horner(x, first, *others):
    for coefficient in others:
        first = first * x + coefficient
    return first


class JaxGenerator(IdiomGenerator):
    length = 3

    def jax_logistic(self, x):
        return self.nearly(1) / (1 + (-x).op("EXP"))

    def jax_bent_line(self, x):
        is_positive = x.compare(self.pick(["GREATER", "GREATER_EQUAL"]), 0)
        y = is_positive.select(self.net.constant(0), x)
        expm1 = (y * self.nearly(0.5)).tanh() * (y.op("EXP") + 1)
        return is_positive.select(x, self.pick([expm1, x * self.nearly(0.2)]))

    def jax_gelu(self, x):
        known, y = len(self.net.results), -x * math.sqrt(0.5)
        square, size = y * y, y.op("ABS")
        near = horner(1 / square, *NEAR, -0.274112701, 0.563825965)
        fit = size.compare("LESS", 2).select(near, horner(1 / square, *FAR, 0.564189494))
        tail = (-square).op("EXP") * (1 / size) * fit
        tail = (-square).compare("LESS", -88.7228394).select(self.net.constant(0), tail)
        outer = y.compare("LESS", 0).select(2 - tail, tail)
        inner = 1 - y * horner(square, *ERF, 1.12837911)
        # The branches that are not taken overflow, so they must not become outputs.
        del self.net.results[known:]
        return 0.5 * x * size.compare("LESS", 1).select(inner, outer)

    def jax_log_softmax(self, x):
        shifted = x - x.reduce("REDUCE_MAX", [-1], keep=True)
        return shifted - shifted.op("EXP").reduce("SUM", [-1], keep=True).op("LOG")

    def jax_layer_norm(self, x):
        x, axes = x.tanh(), self.last_axis(x)
        mean = x.reduce("MEAN", axes, keep=True)
        variance = (x * x).reduce("MEAN", axes, keep=True).binary("SUB", mean * mean, RELU)
        return (x - mean) * ((variance + 1).op("RSQRT") * self.coefficients(x))

    def jax_average_pool(self, x):
        if x.rank != 4 or is_dynamic(x.shape[1]) or is_dynamic(x.shape[2]):
            return None
        window = {"strideH": 1, "strideW": 1, "filterHeight": 3, "filterWidth": 1}
        means = x.pad([[0, 0], [1, 1], [0, 0], [0, 0]]).op(
            "AVERAGE_POOL_2D", shape=x.shape, table=options("Pool2D", padding=VALID, **window)
        )
        counts = np.convolve(np.ones(x.shape[1]), np.ones(3))[1:-1, None, None]
        return means * self.nearly(3) / np.broadcast_to(counts, (1, *x.shape[1:3], 1))

    def jax_upsampling(self, x):
        if x.rank != 4 or any(map(is_dynamic, x.shape[1:])):
            return None
        axis = self.pick([1, 2, 3])
        return x.gather(axis, np.repeat(np.arange(x.shape[axis]), 2))

    def jax_reversals(self, x):
        return x.op("REVERSE_V2", [0]).op("REVERSE_V2", [self.pick([0, x.rank - 1])])

    def steps(self):
        idioms = [getattr(self, name) for name in dir(self) if name.startswith("jax_")]
        return [*idioms, self.step_transpose, self.step_affine]
