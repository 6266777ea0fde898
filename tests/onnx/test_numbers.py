"""Results that depend on precision: float64, powers of integers and ranges of floats."""

import numpy as np
import onnx_graphs
import pytest
from onnx_graphs import Graph, parse


def float64_model(constants, body, source="double", result="double"):
    weights = ", ".join(f"double {name} = {{{value!r}}}" for name, value in constants.items())
    return parse(f"g ({source}[2] x) => ({result}[2] y) <{weights}> {{ {body} }}")


@pytest.mark.parametrize(
    ("constants", "body"),
    [
        ({"c": 1e-307}, "l = Log(c) y = Add(x, l)"),
        ({"c": 1e200, "d": 1e-199}, "p = Mul(c, d) y = Mul(x, p)"),
        ({"c": 1700000031.0, "d": 1700000001.0}, "s = Sub(c, d) y = Add(x, s)"),
        ({"c": 1e300}, "y = Min(x, c)"),
        ({"c": 2e9, "d": 1e9}, "s = Sub(x, c) y = Div(s, d)"),
        ({"c": -3.6e6, "d": 4.4e5}, "p = Mul(x, d) y = Add(p, c)"),
        (
            {"c": 16777216.0},
            "i = Constant<value_int = 16777217>() w = Cast<to = 11>(i) s = Sub(w, c) y = Mul(x, s)",
        ),
    ],
    ids=["log", "product", "difference", "bound", "standardised", "intercept", "integer"],
)
def test_float64_that_converts(tmp_path, constants, body):
    onnx_graphs.check(float64_model(constants, body), tmp_path, {"x": np.float64([2, 3])})


@pytest.mark.parametrize(
    ("constant", "body", "reason"),
    [
        (1e-300, "s = Add(x, c) y = Log(s)", "cannot hold 1e-300"),
        (1e60, "y = Div(x, c)", "cannot hold 1e+60"),
        (1e60, "y = Max(x, c)", "cannot hold 1e+60"),
        (1.7e9, "y = Sub(x, c)", "measured against 1700000000"),
        (1.7e9, "late = Greater(x, c) y = Cast<to = 11>(late)", "measured against 1700000000"),
        (86400.0, "y = Mod<fmod = 1>(x, c)", "measured against 86400"),
        (1 - 1e-15, "y = Min(x, c)", "to a whole"),
    ],
)
def test_float64_that_float32_cannot_hold(tmp_path, constant, body, reason):
    assert reason in onnx_graphs.refusal(float64_model({"c": constant}, body), tmp_path)


def test_integers_through_float64(tmp_path):
    halved = "w = Cast<to = 11>(x) h = Mul(w, c)"
    model = float64_model({"c": 0.5}, halved + "y = Cast<to = 7>(h)", "int64", "int64")
    assert "would round the integers" in onnx_graphs.refusal(model, tmp_path)
    model = float64_model({"c": 0.5}, halved + "y = Neg(h)", "int64")
    onnx_graphs.check(model, tmp_path, {"x": np.int64([3, 2**40 + 1])})


@pytest.mark.parametrize("dtype", [np.int32, np.int64])
def test_powers_of_integers(tmp_path, dtype):
    g = Graph()
    x = g.feed(np.array([4097, -46339, 7, 1, -1], dtype))
    exponents = np.array([2, 2, 11, -3, -3])
    for exponent in (np.float32(2), np.float32([2]), np.float32(-1), exponents.astype(np.float32)):
        g.op("Pow", x, exponent)
    for exponent in (np.float32([2, 1, 1.5, 0.5, 2]), exponents, np.int32([-1, 0, -2, 70, 71])):
        g.op("Pow", x, g.feed(exponent))
    top = int(np.iinfo(dtype).max ** 0.5) // 64
    squares = np.array([0, 1, 2, 3, 4, 4097**2 - 1, 4097**2, top**2 - 1, top**2], dtype)
    g.op("Pow", g.feed(squares), np.float32(0.5))
    g.op("Pow", np.array([100001], dtype), np.float32(1.5))
    g.check(tmp_path)


def test_other_fractional_powers_of_integers_are_refused(tmp_path):
    g = Graph()
    g.op("Pow", g.feed(np.int64([100001])), np.float32(1.5))
    assert "fraction" in onnx_graphs.refusal(g.model(), tmp_path)


@pytest.mark.parametrize("fed", [False, True], ids=["constant", "fed"])
def test_the_length_of_a_float_range(tmp_path, fed):
    g = Graph()
    cases = [(0, 0.3, 0.1), (0.3, 0, -0.1), (1, 0, 0.1), (0.7, 0.7, 0.1), (0, 3000, 0.1)]
    for start, step, count in g.random.integers([-30, 1, 1], 30, (30, 3)):
        cases.append((start / 10, (start + step * count) / 10, step / 10))
    for bounds in np.float32(cases):
        g.op("Range", *(map(g.feed, bounds) if fed else bounds))
    g.op("Neg", g.input(1))
    g.check(tmp_path)


def test_ranges_of_float64(tmp_path):
    for limit, step in [(0.3, 0.1), (0.9, 0.3), (1.1, 0.1)]:
        model = parse(f"""
            g (double x) => (double[?] y) <double a = {{0}}, double b = {{{limit}}},
                                           double c = {{{step}}}> {{
              r = Range(a, b, c)
              y = Add(r, x)
            }}""")
        onnx_graphs.check(model, tmp_path, {"x": np.array(1.0)})
    fed = parse("g (double a, double b, double c) => (double[?] y) { y = Range(a, b, c) }")
    assert "miscount" in onnx_graphs.refusal(fed, tmp_path)
