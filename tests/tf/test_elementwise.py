"""Unary and binary ops, casts and fake quantisation."""

import numpy as np
import pytest
import tensorflow as tf
from graphs import (
    INTEGERS,
    check,
    covering,
    fixed,
    floats,
    ints,
    raw,
    refusal,
    retired_op,
    sample,
)

MAGNITUDES = np.concatenate([np.logspace(-12, 12, 49), np.linspace(0.03, 12, 150), [1, 88, 100]])
WHOLE_RANGE = np.float32([0, *MAGNITUDES, *-MAGNITUDES])
PRECISE = (
    "Abs Neg Sign Reciprocal Square Sqrt Ceil Floor Round Rint Exp Expm1 Log1p Tan Asin Acos Atan "
    "Sinh Cosh Tanh Asinh Acosh Atanh Erf Erfc Relu Relu6 LeakyRelu Softplus Softsign"
)


def each(names):
    """Calls the named ops with the arguments in order."""

    def call(*inputs):
        ops = [getattr(raw, name).__wrapped__ for name in names.split()]
        return [op(*inputs) for op in ops]

    return call


@pytest.mark.parametrize("name", PRECISE.split())
def test_relative_accuracy_over_the_whole_range(name):
    x = WHOLE_RANGE[np.abs(WHOLE_RANGE) < 1e3] if name == "Tan" else WHOLE_RANGE
    check(each(name), x, modes=["static"], rtol=3e-5, atol=1e-36)


@pytest.mark.parametrize(
    "name", ["Log", "Rsqrt", "Sigmoid", "Elu", "Selu", "Erfinv", "Lgamma", "Digamma"]
)
def test_accuracy_over_the_whole_range(name):
    # XNNPACK's reciprocal root of 0 is NaN.
    check(each(name), WHOLE_RANGE[1:] if name == "Rsqrt" else WHOLE_RANGE, modes=["static"])


def test_normal_quantile():
    check(each("Ndtri"), np.float32([*np.logspace(-37, 0, 75), 0, 0.4, 0.5, 0.9, 0.99999, 1.5]))


@pytest.mark.parametrize("shape", [(), (0, 3), (2, 1, 2, 1, 2, 1, 2)])
def test_scalars_empty_tensors_and_high_ranks(shape):
    unary = each("Atan Erf Erfc Softplus Sin Cos Sign Log1p")
    binary = each("Atan2 Mod DivNoNan Less")
    x, y = floats(*shape, low=-0.9), floats(*shape, seed=1)
    check(lambda x, y: [unary(x), binary(x, y)], x, y, modes=["static", "dynamic", "folded"])


def test_classification():
    check(each("IsNan IsInf IsFinite Sign"), np.float32([0, -1, 3e38, np.inf, -np.inf, np.nan]))


def test_a_division_by_zero_is_not_finite():
    check(lambda x: each("IsInf IsFinite")(-2 / x), np.float32([0, 1e-37, 1]))


def test_unsigned_arithmetic():
    binary = each("AddV2 Sub Mul FloorDiv FloorMod Maximum Less")
    check(binary, sample(np.uint32, 20), sample(np.uint32, 20, seed=1) >> 9, modes=["static"])


def test_float_arithmetic():
    names = (
        "AddV2 Sub Mul RealDiv FloorDiv FloorMod Mod TruncateDiv Maximum Minimum SquaredDifference "
        "Atan2 Equal NotEqual Less LessEqual Greater GreaterEqual Pow"
    )
    check(each(names), floats(2, 1, 4) * 5, np.float32([[2], [-3], [0.7]]))


def test_floor_division_floors_the_float32_quotient():
    def variants(x, y):
        return [tf.where(tf.equal(y, 0), 0.0, x // y), x // 0.1]

    check(variants, np.float32([1, 3, -0.7, 2, 0]), np.float32([0.1, 0.3, 0.1, 0, 0]))


def test_zeros_that_hide_singularities():
    x, y = np.float32([[0], [2], [-1]]), np.float32([0, 3, 0.5])
    check(lambda x, y: each("DivNoNan MulNoNan Xdivy Xlogy Xlog1py")(x, y + 0 * x), x, y)


@pytest.mark.parametrize("dtype", [np.int8, np.int16, np.int32, np.int64])
def test_integer_arithmetic(dtype):
    binary = each("AddV2 Sub Mul FloorDiv FloorMod TruncateDiv Maximum Minimum Less Equal")
    unary = each("Abs Neg Sign Square Relu Relu6")
    x, y = ints(4, 5, dtype=dtype), dtype([1, -2, 3, -4, 7])
    check(lambda x, y: [binary(x, y), unary(x)], x, y, modes=["static"])


@pytest.mark.parametrize("dtype", [np.int32, np.int64])
def test_integer_powers_and_remainders(dtype):
    def variants(x, y):
        return [tf.pow(x, y), tf.pow(x, 5), each("TruncateMod SquaredDifference")(x, y - 9)]

    check(variants, ints(4, 4, dtype=dtype), dtype([0, 1, 4, 7]))


@pytest.mark.parametrize("dtype", INTEGERS)
def test_bits(dtype):
    def variants(x, y, count):
        return [
            each("BitwiseAnd BitwiseOr BitwiseXor")(x, y),
            each("LeftShift RightShift")(x, count),
            each("Invert PopulationCount")(x),
        ]

    counts = dtype([0, 1, 7, 15, 31, 32, 45, 100])
    check(variants, sample(dtype, 3, 8), sample(dtype, 8), counts, modes=["static"])


def test_zeta_and_polygamma():
    s = np.float32([[0.5], [1], [1.1], [2], [3], [4.5], [20]])
    check(tf.math.zeta, s, np.float32([0.05, 0.5, 1, 3.7, 1e3, -0.3, -5.25, -2]))
    check(tf.math.polygamma, np.float32([[0], [1], [2], [5]]), floats(9, low=0.1, high=30))


def test_selection():
    def variants(rows, x, y):
        return [
            raw.Select(condition=rows, x=x, y=y),
            raw.Select(condition=rows[0], x=x, y=y),
            raw.Select(condition=x > 0, x=x, y=y),
            tf.where(rows, x, 1.0),
            tf.logical_or(tf.logical_and(rows, x > 0), tf.logical_not(y > 1)),
            tf.add_n([x, y, x]),
            raw.ApproximateEqual(x=x, y=y, tolerance=1.0),
            raw.ClipByValue(t=x, clip_value_min=y, clip_value_max=y + 1),
            [
                raw.ClipByValue(t=x * 5, clip_value_min=low, clip_value_max=high)
                for low, high in [(0.0, 6.0), (-1.0, 1.0), (0.0, 2.0), (2.0, 1.0)]
            ],
        ]

    check(variants, [True, False, True], floats(3, 3), floats(3, 3, seed=1))


def test_complex():
    unary = each("Neg Sign Reciprocal Square Sqrt Rsqrt Exp Log Conj Real Imag ComplexAbs Angle")
    binary = each("AddV2 Sub Mul RealDiv DivNoNan Equal NotEqual")

    def variants(x, y, r):
        return [unary(x), binary(x, y), tf.complex(r, 2.0), tf.where(r > 0, x, y), tf.add_n([x, x])]

    check(variants, sample(np.complex64, 2, 3), sample(np.complex64, 3), floats(3))


@pytest.mark.parametrize("dtype", [np.float32, np.bool_, np.uint8, np.int64, np.complex64])
def test_cast(dtype):
    targets = [tf.float32, tf.float64, tf.int32, tf.int64, tf.uint8, tf.int16, tf.complex64]
    x = (floats(7, low=0, high=200) * (floats(7) > 0)).astype(dtype)
    check(lambda x: [tf.cast(x, target) for target in targets] + [tf.cast(x, tf.bool)], x)


def test_cast_of_uint64():
    def variants(x, i):
        return [tf.cast(i, tf.uint64), [tf.cast(x, t) for t in (tf.float32, tf.int16, tf.bool)]]

    check(variants, np.uint64([0, 7, 2**63, 2**64 - 1]), [-1, 5], rtol=2e-7)


def test_a_reshaped_tensor_is_not_overwritten_while_it_is_needed():
    def shared(x, y):
        kept = tf.sin(x) + x
        return tf.reshape(tf.cumsum(tf.reshape(kept, [3, 2]) * y), [6]) + kept

    check(shared, floats(6), fixed(floats(3, 2)))


def test_inputs_are_rounded_to_half_precision():
    def variants(x):
        return [tf.cast(tf.cast(x, half), tf.float32) for half in (tf.float16, tf.bfloat16)]

    check(variants, floats(9), rtol=0, atol=0)


def test_bitcast():
    check(lambda x: [tf.bitcast(x, t) for t in (tf.int32, tf.uint8, tf.int64)], fixed(floats(3, 2)))
    assert "float64" in refusal(lambda x: tf.bitcast(x, tf.float64), floats(3, 2))


def test_fake_quantization():
    quantization = tf.quantization

    def variants(x, low):
        results = [
            quantization.fake_quant_with_min_max_vars(x, low, 1.3),
            quantization.fake_quant_with_min_max_vars(x, 0.0, 0.0),
        ]
        for bits, narrow in [(8, False), (8, True), (4, False), (12, True), (15, False)]:
            options = {"num_bits": bits, "narrow_range": narrow}
            results += [
                quantization.fake_quant_with_min_max_args(x, -0.7, 1.1, **options),
                quantization.fake_quant_with_min_max_vars(x, 0.2, 1.5, **options),
                quantization.fake_quant_with_min_max_vars_per_channel(
                    x, [-1.0, -0.1, -2.0], [1.1, 0.7, -0.5], **options
                ),
            ]
        return results

    check(variants, floats(8, 3), -0.4, atol=1e-6)


def test_sixteen_trained_bits_become_int16_within_a_step():
    def snap(x):
        return tf.quantization.fake_quant_with_min_max_args(x, -0.7, 1.1, num_bits=16)

    assert check(snap, floats(8, 3), rtol=0, atol=1.1 / 32767)["QUANTIZE"] > 0


def test_trained_ranges_become_quantized_types():
    counts = check(lambda x: tf.quantization.fake_quant_with_min_max_vars(x, -1.0, 2.0), floats(9))
    assert counts == {"QUANTIZE": 1, "DEQUANTIZE": 1}


def test_quantize_and_dequantize():
    def variants(x):
        def snap(x, low, high, **options):
            return raw.QuantizeAndDequantizeV4(input=x, input_min=low, input_max=high, **options)

        return [
            snap(x, -1.0, 1.5, range_given=True),
            snap(x, -1.0, 0.5, range_given=True, narrow_range=True, num_bits=5),
            snap(x, 0.0, 1.5, range_given=True, signed_input=False, round_mode="HALF_UP"),
            raw.QuantizeAndDequantizeV3(
                input=x, input_min=[-1.0] * 4, input_max=[0.3, 1, 2, 3], num_bits=8, axis=0
            ),
            snap(x, 0.0, 0.0),
            snap(x, [0.0] * 3, [0.0] * 3, axis=1, narrow_range=True),
            raw.QuantizeAndDequantizeV3(input=x, input_min=-1.0, input_max=1.0, num_bits=6),
        ]

    check(variants, floats(4, 3), atol=1e-6)


@pytest.mark.parametrize(("stored", "dtype"), [(np.uint8, tf.quint8), (np.int8, tf.qint8)])
def test_dequantize(stored, dtype):
    def variants(x):
        modes = ["MIN_COMBINED", "MIN_FIRST", "SCALED"]
        return [tf.quantization.dequantize(tf.bitcast(x, dtype), -1.3, 2.1, m) for m in modes]

    check(variants, sample(stored, 20))


def test_older_spellings():
    def variants(x, y):
        return [
            each("Add Div")(x, y),
            raw.Inv(x=x),
            raw.AccumulateNV2(inputs=[x, y], shape=[3]) if not tf.executing_eagerly() else x + y,
            raw.QuantizeAndDequantizeV2(input=x, input_min=-1.0, input_max=1.0, range_given=True),
            retired_op(
                "QuantizeAndDequantize", [x], range_given=True, input_min=-1.0, input_max=2.0
            ),
        ]

    check(variants, floats(3), floats(3, seed=1))


def test_gradients():
    names = "Relu Relu6 LeakyRelu Elu Selu Softplus Softsign Sigmoid Tanh Sqrt Rsqrt Reciprocal"
    ops = each(" ".join(f"{name}Grad" for name in names.split()))
    check(ops, floats(2, 4), np.float32([[-7, -1, 0, 0.5], [3, 6, 7, 100]]))


def test_the_gradient_of_a_bias():
    def variants(x):
        return [raw.BiasAddGrad(out_backprop=x, data_format=form) for form in ("NHWC", "NCHW")]

    check(variants, floats(2, 3, 4, 5))


@pytest.mark.parametrize("mode", ["REFLECT", "SYMMETRIC"])
def test_the_gradient_of_a_mirror(mode):
    check(lambda g: raw.MirrorPadGrad(input=g, paddings=[[1, 2], [0, 1]], mode=mode), floats(7, 4))


@pytest.mark.parametrize("training", [False, True])
def test_the_gradient_of_a_batch_norm(training):
    def variants(gradient, x, scale):
        mean, variance = tf.nn.moments(x, [0, 1, 2])
        given = {"y_backprop": gradient, "x": x, "scale": scale, "is_training": training}
        given |= {"reserve_space_1": mean, "reserve_space_2": variance}
        return [
            *raw.FusedBatchNormGrad(**given)[:3],
            *raw.FusedBatchNormGradV2(**given)[:3],
            *raw.FusedBatchNormGradV3(**given, reserve_space_3=scale)[:3],
        ]

    check(variants, floats(2, 3, 3, 4) ** 2, floats(2, 3, 3, 4), floats(4), atol=1e-4)


def test_the_axes_of_a_broadcast():
    def variants(first, second):
        pairs = [(first, second), (first, first), (second, first[:0]), (first[1:], second)]
        return [raw.BroadcastGradientArgs(s0=x, s1=y) for x, y in pairs]

    check(variants, fixed([2, 1, 1, 5]), fixed([3, 1, 1]), modes=["static", "folded"])


test_coverage = covering("nn/Unary", "nn/Binary", "nn/Casts", "nn/FakeQuantization", "nn/Gradients")
