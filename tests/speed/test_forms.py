"""Every form of every tuning pass computes on LiteRT what its source does.

Under graphkiln-opt each op takes the next of its forms in turn, so small seeded layers reach them
all. GRAPHKILN_RANDOM_BATCHES runs more seeds.
"""

import os
import subprocess

import numpy as np
import pytest
from harness import BUILD, assert_close, call, load, read_model
from optimize.nets import RELU, RELU6, SAME, VALID, Comparison, Net, concat, is_dynamic
from tflite_builder import Model, options

SEEDS = range(int(os.environ.get("GRAPHKILN_RANDOM_BATCHES", "1")))


def outline(model, name):
    """The ops of a signature, and the elements of all that they give."""
    key = next(s for s in model.signatureDefs if s.signatureKey in (name, name.encode()))
    graph = model.subgraphs[key.subgraphIndex]
    sizes = [np.prod(graph.tensors[op.outputs[0]].shape) for op in graph.operators]
    return Comparison._ops(model, name), sizes


def tuned(folder, step, builders, seed=0):
    """Returns the names of the cases that the pass changed. Quantised results may be a step off."""
    model = Model()
    nets = [Net(model, name, [seed, index]) for index, name in enumerate(builders)]
    for net in nets:
        net.finish(builders[net.name](net))
    source, result = model.save(folder / "source.tflite"), folder / "result.tflite"
    subprocess.run([BUILD / "graphkiln-opt", source, f"--{step}", "--emit", result], check=True)
    original, runtimes = load(source, "builtin"), [load(result), load(result, "builtin")]
    for net in nets:
        for key, wanted in call(original, net.inputs, net.name).items():
            size = np.abs(wanted[np.isfinite(wanted)]).max(initial=1)
            slack = STEP * 1.01 if "int8" in net.name else 2e-5 * size
            for runtime in runtimes:
                assert_close(call(runtime, net.inputs, net.name)[key], wanted, 0, slack, net.name)
    written = read_model(result)
    return {name for name in builders if outline(model.table, name) != outline(written, name)}


def many(build, count):
    return {f"{build.__name__}{index}": build for index in range(count)}


STEP = 0.05


def pick(net, *choices):
    return choices[net.rng.integers(len(choices))]


def operands_of(x, shape, axis=0, half=False):
    """A filter and a bias, in int8 if `x` is."""
    net = x.net
    if not x.quantization:
        if half:
            weights = net.constant(net.rng.normal(0, 0.2, shape), "float16").dequantize()
            return weights, net.random(shape[axis])
        return net.random(*shape), net.random(shape[axis])
    scales = net.rng.uniform(0.001, 0.002, shape[axis]).astype(np.float32)
    weights = net.constant(net.rng.integers(-127, 128, shape), "int8", scale=scales, axis=axis)
    bias = net.rng.integers(-9000, 9000, shape[axis])
    return weights, net.constant(bias, "int32", scale=scales * np.float32(STEP))


def conv(x, taps, channels=3, *, stride=(1, 1), dilation=(1, 1), padding=SAME, **more):
    """Depthwise if `channels` is None."""
    spans = [1 if padding == SAME else (k - 1) * d + 1 for k, d in zip(taps, dilation, strict=True)]
    sizes = [(n - k) // s + 1 for n, k, s in zip(x.shape[1:3], spans, stride, strict=True)]
    fields = dict(padding=padding, strideH=stride[0], strideW=stride[1])
    fields.update(dilationHFactor=dilation[0], dilationWFactor=dilation[1])
    fields["fusedActivationFunction"] = more.get("activation", pick(x.net, 0, RELU, RELU6))
    if channels is None:
        channels = x.shape[3] * more.get("multiplier", 1)
        name, shape, axis = "DEPTHWISE_CONV_2D", (1, *taps, channels), 3
        table = options("DepthwiseConv2D", depthMultiplier=channels // x.shape[3], **fields)
    else:
        name, shape, axis = "CONV_2D", (channels, *taps, x.shape[3] // more.get("groups", 1)), 0
        table = options("Conv2D", **fields)
    weights, bias = operands_of(x, shape, axis, more.get("half", False))
    y = x.op(
        name, more.get("weights", weights), bias, shape=[x.shape[0], *sizes, channels], table=table
    )
    return opened(y, x)


def opened(y, x):
    """Makes the open sizes of `y` those that are open in `x`, whatever their values."""
    tensors = x.net.graph.table.tensors
    known = tensors[x.index].shapeSignature or x.shape
    sizes = [-1 if old < 0 else new for old, new in zip(known, y.shape, strict=True)]
    tensors[y.index].shape = [abs(size) for size in sizes]
    tensors[y.index].shapeSignature = sizes if -1 in sizes else None
    return y


def image(net, least=1, open_sizes=False):
    sides = [n for n in range(least, least + 22) if is_dynamic(n) <= open_sizes]
    sides += [n for n in sides if is_dynamic(n)] * 6
    return net.input(pick(net, 1, 2, 7), pick(net, *sides), pick(net, *sides), 4)


def pair(net, *choices):
    return pick(net, *choices), pick(net, *choices)


def padded(x):
    amounts = [[0, 0], list(pair(x.net, 0, 1, 2, 5)), list(pair(x.net, 0, 1, 3)), [0, 0]]
    return opened(x.pad(amounts), x)


def square(net):
    return conv(image(net), (3, 3))


def any_window(net):
    x = image(net, 9)
    x = padded(x) if pick(net, 0, 1) else x
    taps, stride = pick(net, ((2, 2), (1, 1)), ((1, 3), (2, 1)), ((4, 1), (1, 3)), ((5, 3), (1, 1)))
    return conv(
        x,
        taps,
        4,
        stride=stride,
        dilation=pair(net, 1, 1, 2),
        padding=pick(net, SAME, VALID),
        groups=pick(net, 1, 2),
    )


def dilated(net):
    return conv(image(net), (3, 3), dilation=pair(net, 2, 3, 6))


def open_window(net):
    x = image(net, 4, open_sizes=True)
    return conv(x, pick(net, (3, 3), (3, 3), (2, 4)), padding=pick(net, SAME, VALID))


@pytest.mark.parametrize("seed", SEEDS)
def test_winograd(tmp_path, seed):
    cases = many(square, 48) | many(any_window, 60) | many(dilated, 24) | many(open_window, 40)
    assert tuned(tmp_path, "winograd", cases, seed) == set(cases)


def test_winograd_declines(tmp_path):
    def with_weight(value):
        return lambda n: conv(image(n), (3, 3), weights=n.constant(np.full((3, 3, 3, 4), value)))

    cases = {
        "strided": lambda n: conv(image(n), (3, 3), stride=(2, 2)),
        "pointwise": lambda n: conv(image(n), (1, 1)),
        "wide": lambda n: conv(image(n), (6, 6)),
        "int8": lambda n: conv(image(n).quantize(), (3, 3)).dequantize(),
        "float16": lambda n: conv(image(n), (3, 3), half=True),
        "computed": lambda n: conv(image(n), (3, 3), weights=n.input(3, 3, 3, 4)),
        "huge": with_weight(1e30),
        "floored": lambda n: conv(image(n), (3, 3)).op("SIGN"),
        "open_dilated": lambda n: conv(n.input(1, 14, 14, 4), (3, 3), dilation=(2, 2)),
    }
    assert not tuned(tmp_path, "winograd", cases)


def large_depthwise(net, x=None):
    x = x or image(net, 9)
    return conv(
        padded(x) if pick(net, 0, 1) else x,
        pick(net, (7, 7), (6, 5), (9, 9), (1, 31), (27, 1)),
        None,
        stride=pair(net, 1, 1, 2),
        dilation=pair(net, 1, 1, 2),
        half=pick(net, False, True),
    )


def int8_depthwise(net):
    return large_depthwise(net, image(net, 9).quantize()).dequantize()


def valid_depthwise(net):
    return conv(image(net, 9), (7, 9), None, padding=VALID, stride=pair(net, 1, 3))


def open_depthwise(net):
    x = net.input(1, 7, 14, 4)
    return conv(x, (7, 7), None, **pick(net, {"padding": VALID}, {"dilation": (3, 3)}, {}))


@pytest.mark.parametrize("seed", SEEDS)
def test_split_depthwise(tmp_path, seed):
    cases = many(large_depthwise, 40) | many(int8_depthwise, 14) | many(valid_depthwise, 9)
    cases |= many(open_depthwise, 14)
    declined = {
        "small": lambda n: conv(image(n), (5, 5), None),
        "multiplied": lambda n: conv(image(n), (7, 7), None, multiplier=2),
        "open_strided": lambda n: conv(n.input(1, 14, 14, 4), (7, 7), None, stride=(2, 2)),
        "computed": lambda n: conv(image(n), (7, 7), None, weights=n.input(1, 6, 6, 4)),
    }
    assert tuned(tmp_path, "split-depthwise", cases | declined, seed) == set(cases)


def transposed(x, taps=None, stride=None, padding=None):
    net = x.net
    stride = stride or pick(net, (2, 2), (2, 2), (3, 3), (1, 2), (4, 3))
    taps = taps or [step + pick(net, 0, 1, 2, 5) for step in stride]
    padding = pick(net, SAME, VALID) if padding is None else padding
    sizes = [
        (n - 1) * s + (1 if padding == SAME else k) + int(net.rng.integers(s))
        for n, k, s in zip(x.shape[1:3], taps, stride, strict=True)
    ]
    shape = [x.shape[0], *sizes, 3]
    weights, bias = operands_of(x, (3, *taps, x.shape[3]))
    table = options("TransposeConv", padding=padding, strideH=stride[0], strideW=stride[1])
    table.fusedActivationFunction = pick(net, 0, RELU)
    given = shape
    if x.shape[1] == 14:
        shape = [x.shape[0], x.shape[1] * stride[0], x.shape[2] * stride[1], 3]
        grown = x.sizes().slice(0, 0, 3) * [1, *stride]
        given = concat([grown, net.constant([3], "int32")], 0)
    operands = [given, weights, x, *([bias] if x.quantization or pick(net, 0, 1) else [])]
    return opened(net.op("TRANSPOSE_CONV", operands, x.like(shape), table), x)


def spread(net):
    return transposed(net.input(pick(net, 1, 2), *pair(net, 1, 2, 5), 4))


def open_spread(net):
    return transposed(net.input(7, 14, pick(net, 3, 7), 4), stride=(2, 2), padding=SAME)


def int8_spread(net):
    return transposed(net.input(1, *pair(net, 1, 2, 5), 4).quantize()).dequantize()


@pytest.mark.parametrize("seed", SEEDS)
def test_interleave_transposed(tmp_path, seed):
    cases = many(spread, 60) | many(int8_spread, 16) | many(open_spread, 16)
    declined = {
        "unstrided": lambda n: transposed(n.input(1, 4, 4, 4), stride=(1, 1)),
        "gaps": lambda n: transposed(n.input(1, 4, 4, 4), (2, 2), (3, 3), VALID),
    }
    assert tuned(tmp_path, "interleave-transposed", cases | declined, seed) == set(cases)


def resized(x, *sizes, **fields):
    table = options("ResizeNearestNeighbor", **fields)
    shape = [x.shape[0], *sizes, x.shape[3]]
    return x.op("RESIZE_NEAREST_NEIGHBOR", list(sizes), shape=shape, table=table)


def test_resize_by_joining(tmp_path):
    cases = {
        "double": lambda n: resized(n.input(7, 3, 5, 2), 6, 10),
        "centred": lambda n: resized(n.input(2, 3, 5, 2), 24, 5, halfPixelCenters=True),
        "bytes": lambda n: resized(n.input(1, 3, 2, 2).quantize(), 12, 32).dequantize(),
    }
    declined = {
        "corners": lambda n: resized(n.input(1, 3, 5, 2), 6, 10, alignCorners=True),
        "uneven": lambda n: resized(n.input(1, 3, 5, 2), 6, 12),
        "open": lambda n: resized(n.input(1, 7, 5, 2), 6, 10),
        "integers": lambda n: resized(n.input(1, 3, 5, 2).cast("int16"), 6, 10),
    }
    assert tuned(tmp_path, "resize-by-joining", cases | declined) == set(cases)


def test_delegate_in_float(tmp_path):
    def softmax(net, beta):
        x = net.input(3, 9).quantize()
        y = net.value(x.shape, "int8", scale=1 / 256, zero_point=-128)
        return net.op("SOFTMAX", [x], y, options("Softmax", beta=beta)).dequantize()

    def pooled(x):
        return x.pool("AVERAGE_POOL_2D", stride=2, padding=SAME)

    def product(net, zero_point):
        lhs, rhs = net.input(2, 3, 4).quantize(), net.input(2, 4, 5).quantize(0.05, zero_point)
        return (lhs @ rhs).dequantize()

    cases = {
        "int8_softmax": lambda n: softmax(n, 1),
        "int8_beta": lambda n: softmax(n, 3),
        "int8_swish": lambda n: n.input(3, 9).quantize().op("HARD_SWISH").dequantize(),
        "int8_relu": lambda n: n.input(3, 9).quantize().op("RELU6").dequantize(),
        "int8_pool": lambda n: pooled(image(n).quantize()).dequantize(),
        "int8_product": lambda n: product(n, 9),
    }
    declined = {"int8_symmetric": lambda n: product(n, 0), "float": lambda n: n.input(3).softmax()}
    assert tuned(tmp_path, "delegate-in-float", cases | declined) == set(cases)


def test_join_siblings(tmp_path):
    def on(shape, *layers):
        return lambda n: (lambda x: [layer(x) for layer in layers])(n.input(*shape))

    def window(taps=(3, 3), channels=2, **fields):
        return lambda x: conv(x, taps, channels, **{"activation": RELU} | fields)

    picture = 7, 5, 14, 4
    cases = {
        "dense": on((2, 3, 4), lambda x: x.dense(2).tanh(), lambda x: x.dense(5, bias=False)),
        "windows": on(picture, window(), window(channels=3), window((1, 1)), window()),
    }
    declined = {
        "activations": on(picture, window(), window(activation=0)),
        "taps": on(picture, window(), window((1, 3))),
        "groups": on(picture, window(groups=2), window(groups=2)),
        "wide": on(picture, window(channels=64), window(channels=64)),
        "float16": on(picture, window(half=True), window(half=True)),
    }
    assert tuned(tmp_path, "join-siblings", cases | declined) == set(cases)


def test_fold_patch_columns(tmp_path):
    def patches(x, taps=(3, 4), **fields):
        return conv(x, taps, **{"stride": (2, 4), "padding": VALID} | fields)

    cases = {
        "plain": lambda n: patches(n.input(7, 9, 8, 3)),
        "same": lambda n: patches(n.input(1, 9, 8, 3), padding=SAME, half=True),
        "int8": lambda n: patches(n.input(1, 9, 8, 3).quantize()).dequantize(),
    }
    declined = {
        "overlapping": lambda n: patches(n.input(1, 9, 8, 3), (3, 5)),
        "dilated": lambda n: patches(n.input(1, 9, 8, 3), dilation=(1, 2)),
        "uneven": lambda n: patches(n.input(1, 9, 9, 3)),
        "open": lambda n: patches(n.input(1, 9, 28, 3)),
        "grouped": lambda n: patches(n.input(1, 9, 8, 3), groups=3),
    }
    assert tuned(tmp_path, "fold-patch-columns", cases | declined) == set(cases)


def few_results(net):
    fields = {"stride": pair(net, 1, 2), "dilation": pair(net, 1, 2), "half": pick(net, 0, 1)}
    return conv(padded(image(net)), pair(net, 2, 3, 5), pick(net, 1, 3), **fields)


def test_convolve_columns_apart(tmp_path):
    cases = many(few_results, 12) | {"open": lambda n: conv(n.input(7, 7, 14, 4), (3, 3))}
    declined = {
        "wide": lambda n: conv(image(n), (3, 3), 6),
        "column": lambda n: conv(image(n), (3, 1)),
        "int8": lambda n: conv(image(n).quantize(), (3, 3)).dequantize(),
    }
    assert tuned(tmp_path, "convolve-columns-apart", cases | declined) == set(cases)


def test_repeat_channels(tmp_path):
    def multiplied(x, copies):
        return conv(x, (3, 2), None, multiplier=copies)

    cases = {
        "twice": lambda n: multiplied(padded(image(n)), 2),
        "often": lambda n: multiplied(image(n), 11),
        "int8": lambda n: multiplied(image(n).quantize(), 3).dequantize(),
    }
    declined = {
        "once": lambda n: multiplied(image(n), 1),
        "open": lambda n: multiplied(n.input(1, 7, 14, 4), 2),
    }
    assert tuned(tmp_path, "repeat-channels", cases | declined) == set(cases)


def stages(net, x=None):
    x = x or image(net, 3, open_sizes=True)
    y = conv(conv(padded(x) if pick(net, 0, 0, 1) else x, (3, 3), None), (1, 1), 4)
    y = opened(y + x, x) if y.shape == x.shape else y
    stride = pick(net, (2, 2), (1, 3))
    return [conv(y, (1, 1), count, stride=stride, padding=VALID) for count in (2, 3)]


def int8_stages(net):
    return [y.dequantize() for y in stages(net, image(net, 3).quantize())]


@pytest.mark.parametrize("seed", SEEDS)
def test_stride_earlier(tmp_path, seed):
    def read(net, *layers):
        y = conv(image(net, 3), (3, 3))
        return [conv(y, taps, stride=stride) for taps, stride in layers]

    cases = many(stages, 20) | many(int8_stages, 4)
    declined = {
        "also_whole": lambda n: read(n, ((1, 1), (2, 2)), ((1, 1), (1, 1))),
        "window": lambda n: read(n, ((3, 3), (2, 2))),
        "other_stride": lambda n: read(n, ((1, 1), (2, 2)), ((1, 1), (2, 3))),
        "pooled": lambda n: conv(image(n, 3).pool(), (1, 1), stride=(2, 2)),
    }
    assert tuned(tmp_path, "stride-earlier", cases | declined, seed) == set(cases)


def normed(x):
    centred = x - x.reduce("MEAN", [x.rank - 1], keep=True)
    return centred * ((centred * centred).reduce("MEAN", [x.rank - 1], keep=True) + 1).op("RSQRT")


def encoder(x):
    batch, tokens, _ = x.shape
    q, k, v = (x.dense(4).reshape(batch, tokens, 2, 2).transpose(0, 2, 1, 3) for _ in range(3))
    scores = q @ k.transpose(0, 1, 3, 2) + x.net.random(tokens, tokens)
    x = normed(x + (scores.softmax() @ v).transpose(0, 2, 1, 3).reshape(*x.shape).dense(4))
    return normed(x + x.dense(8).tanh().dense(4))


def cropped(net):
    y = x = image(net, 9)
    for _ in range(2):
        y = conv(
            padded(y) if pick(net, 0, 0, 1) else y,
            pair(net, 1, 2, 3),
            pick(net, 4, None),
            stride=pair(net, 1, 1, 2),
            dilation=pair(net, 1, 2),
        )
    y = concat([y.tanh(), y], 3) + x.reduce("MEAN", [1, 2, 3], keep=True)
    for axis in 1, 2:
        size = pick(net, 1, 2)
        y = opened(y.slice(axis, int(net.rng.integers(y.shape[axis] - size + 1)), size), x)
    return y.relu()


@pytest.mark.parametrize("seed", SEEDS)
def test_compute_what_is_read(tmp_path, seed):
    def twice(x, other):
        return [x.slice(1, 1, 1), other(x)]

    cases = many(cropped, 40) | {
        "first_token": lambda n: encoder(n.input(2, 5, 4)).gather(1, 0),
        "last_token": lambda n: encoder(n.input(7, 5, 4)).stride(1, -1),
        "open_first": lambda n: normed(n.input(7, 14, 4).dense()).gather(1, 0),
        "open_last": lambda n: normed(n.input(2, 14, 4).dense()).stride(1, -1),
        "columns": lambda n: (n.input(2, 3, 4) @ n.input(4, 5)).slice(2, 1, 2),
        "two_parts": lambda n: twice(n.input(2, 6, 4).dense(), lambda x: x.slice(1, 3, 2)),
        "int8_crop": lambda n: (
            conv(n.input(1, 9, 9, 4).quantize(), (3, 3)).dequantize().slice(1, 0, 3)
        ),
    }
    declined = {
        "also_whole": lambda n: twice(n.input(2, 6, 4).dense(), lambda x: x.tanh()),
        "both_ends": lambda n: twice(n.input(2, 6, 4).dense(), lambda x: x.slice(2, 0, 1)),
        "softmax_axis": lambda n: n.input(2, 6).softmax().slice(1, 0, 2),
        "merged_axes": lambda n: n.input(2, 6).tanh().reshape(3, 4).slice(0, 1, 1),
        "joined_axis": lambda n: concat([n.input(2, 3).tanh(), n.input(2, 3)], 1).slice(1, 2, 2),
        "steps": lambda n: n.input(2, 6).tanh().stride(1, 1, 2),
        "several_indices": lambda n: n.input(2, 6).tanh().gather(1, [2, 0]),
        "open_window": lambda n: conv(n.input(1, 14, 5, 4), (3, 3)).slice(1, 0, 2),
    }
    assert tuned(tmp_path, "compute-what-is-read", cases | declined, seed) == set(cases)
