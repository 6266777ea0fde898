"""Programs that show one property of the format each."""

import itertools
from dataclasses import dataclass
from typing import Any

import torch
from torch import nn
from torch._higher_order_ops import scan
from torch._higher_order_ops.map import map as map_rows
from torch.ao.quantization.fx import _decomposed  # noqa: F401
from torch.export import Dim
from torch.nn import functional

BATCH, LENGTH = Dim("batch", max=16), Dim("length", min=3, max=64)


@dataclass
class Case:
    module: Any
    #: The keyword arguments of calls that are made one after another. The first is the example.
    calls: list[dict[str, Any]]
    dynamic_shapes: Any = None


def of_x(module, *shapes, dynamic=None, dtype=torch.float32):
    calls = [{"x": torch.randn(shape).to(dtype)} for shape in shapes]
    return Case(module, calls, dynamic and {"x": dynamic})


class Function(nn.Module):
    """`function(self, x)`, with tensors as buffers and modules as children."""

    def __init__(self, function, **parts):
        super().__init__()
        self.function = function
        for name, part in parts.items():
            setattr(self, name, nn.Buffer(part) if type(part) is torch.Tensor else part)

    def forward(self, x):
        return self.function(self, x)


def weights():
    whole = torch.randn(6, 8)
    module = Function(
        lambda m, x: (
            x @ m.turned,
            x + m.stepped + m.spread + m.hidden + m.plain + torch.tensor([1.0, 2, 3, 4]),
            m.second(m.first(x)),
            torch.cat([m.empty, x[0]]),
        ),
        turned=nn.Parameter(torch.randn(5, 4).T),
        stepped=whole[1:5:2, 1::2],
        spread=whole[5, 2:6].expand(2, 4),
        empty=torch.zeros(0),
        first=nn.Linear(4, 4),
        second=nn.Linear(4, 4),
    )
    module.register_buffer("hidden", torch.randn(4), persistent=False)
    module.plain = torch.randn(2, 1)
    module.second.weight = module.first.weight
    return of_x(module, (2, 4))


def narrow_floats(dtype):
    layers = nn.Sequential(nn.Linear(16, 16), nn.LayerNorm(16)).to(dtype)
    return of_x(Function(lambda m, x: m.layers(x), layers=layers), (2, 16), dtype=dtype)


def float64():
    def function(_, x):
        angles = torch.arange(4, dtype=torch.float64) * 1e7 + 0.25
        return x + angles.sin().float()

    return of_x(Function(function), (2, 4))


def views():
    def function(_, x):
        y = x * 2
        early, column, flat, copy = y + 0, y[:, 1], y.view(-1), y.mT.reshape(-1)
        y[0, :, 1:3] = 7
        column.mul_(3)
        y.permute(2, 0, 1)[3].add_(x[..., 0])
        flat[::5] = -1
        y.diagonal(0, 1, 2).zero_()
        y.chunk(2, -1)[1].relu_()
        y.reshape(6, 4).float().contiguous().unbind()[4].sub_(1)
        y[y > 3] = 0.5
        y[:, torch.tensor([2, 0])] += 1
        copy.add_(100)
        y.clone().zero_()
        y.to(torch.int32).zero_()
        functional.dropout(y, training=False)[1, 2].neg_()
        torch.add(x[0, 0], 1, out=y[1, 0])
        return {"y": y, "early": early, "column": column, "flat": flat, "copy": copy}

    return of_x(Function(function), (2, 3, 4))


def open_views():
    def function(_, x):
        y = torch.zeros(x.shape[0], x.shape[1] + 2, 4)
        y[:, 1:-1] = x
        y[..., 0::2] += 1
        y[:, -1] = x[:, 0]
        y.flatten(1).sigmoid_()
        return y

    return of_x(Function(function), (2, 5, 4), (3, 7, 4), dynamic={0: BATCH, 1: LENGTH})


def changed_input():
    return of_x(Function(lambda _, x: x.mul_(2).sum(1)), (2, 4))


def regions():
    def function(m, x):
        y = x + 1
        with torch.no_grad():
            z = m.layer(y)
            y[0].mul_(2)
        with torch.autocast("cpu", enabled=False):
            return z @ y.T, y

    return of_x(Function(function, layer=nn.Linear(4, 4)), (2, 4))


def control_flow():
    def function(m, x):
        chosen = torch.cond(x.sum() > 0, lambda t: m.layer(t), lambda t: t.cos(), (x,))
        steps, grown = torch.while_loop(
            lambda _, t: t.abs().sum() < 100, lambda i, t: (i + 1, t * 2), (torch.tensor(0), x)
        )
        last, sums = scan(lambda c, t: (c * 0.5 + t, c + t), torch.zeros(4), x)
        return chosen, steps, grown, last, sums, map_rows(lambda row, t: row * t.sum(), x, x * 2)

    case = of_x(Function(function, layer=nn.Linear(4, 4)), (2, 4))
    case.calls.append({"x": case.calls[0]["x"] * -0.1})
    return case


def open_sizes():
    def function(m, x):
        batch, length, _ = x.shape
        heads = (x + m.table[:length]).view(batch, length, 2, -1).transpose(1, 2)
        mixed = functional.scaled_dot_product_attention(heads, heads, heads, is_causal=True)
        count = (x > 0).sum().item()
        return {
            "mixed": mixed.transpose(1, 2).reshape(batch * length, -1) / length**0.5,
            "half": x[:, length // 2 :].mean(1),
            "positions": torch.arange(length).expand(batch, -1),
            "resized": functional.interpolate(x.mT, scale_factor=2),
            "pooled": functional.adaptive_avg_pool1d(x.mT, 2),
            "counted": x[:, -1] * count,
        }

    module = Function(function, table=torch.randn(64, 4))
    return of_x(module, (2, 5, 4), (3, 8, 4), (1, 3, 4), dynamic={0: Dim.AUTO, 1: Dim.AUTO})


def state():
    def function(m, x):
        m.history[m.count % 3] = x
        m.count += 1
        m.mean.mul_(0.5).add_(x)
        return m.history.sum(0) * m.scale + m.mean

    parts = {"history": torch.zeros(3, 4), "mean": torch.randn(4), "scale": torch.randn(4)}
    return of_x(Function(function, count=torch.tensor([0]), **parts), *[(4,)] * 4)


def recurrent():
    def function(m, x):
        first, (hidden, cell) = m.lstm(x)
        second, last = m.gru(first)
        return hidden, cell, second, last, m.rnn(x)[0], m.cell(x[0])[1], m.gru_cell(x[1])

    layers = {
        "lstm": nn.LSTM(4, 3, 2, batch_first=True, bidirectional=True, proj_size=2),
        "gru": nn.GRU(4, 2, bidirectional=True),
        "rnn": nn.RNN(4, 2, nonlinearity="relu", bias=False),
        "cell": nn.LSTMCell(4, 2),
        "gru_cell": nn.GRUCell(4, 2),
    }
    return of_x(Function(function, **layers), (2, 5, 4))


def small_network():
    layers = nn.Sequential(
        nn.Conv2d(3, 4, 3, padding=1), nn.BatchNorm2d(4), nn.ReLU(inplace=True), nn.MaxPool2d(2)
    )
    layers(torch.randn(4, 3, 6, 6))
    return of_x(Function(lambda m, x: m.layers(x), layers=layers), (1, 3, 6, 6))


def transformer():
    layer = nn.TransformerEncoderLayer(8, 2, 8, batch_first=True)
    return of_x(Function(lambda m, x: m.layer(x), layer=layer), (2, 5, 8))


def quantized():
    """As `convert_pt2e` leaves a model."""
    ops = torch.ops.quantized_decomposed

    def rounded(x, scale, zero, low=-128, high=127):
        limits = (scale, zero, low, high, torch.int8)
        return ops.dequantize_per_tensor(ops.quantize_per_tensor(x, *limits), *limits)

    def function(m, x):
        weight = ops.dequantize_per_channel(m.weight, m.scales, m.zeros, 0, -127, 127, torch.int8)
        y = rounded(functional.linear(rounded(x, 2**-5, 3), weight).relu(), 2**-4, -128)
        return y, rounded(x, 2**-4, 0, -8, 7)

    parts = {
        "weight": torch.randint(-127, 128, (3, 4), dtype=torch.int8),
        "scales": torch.tensor([0.01, 0.02, 0.005]),
        "zeros": torch.zeros(3, dtype=torch.int64),
    }
    return of_x(Function(function, **parts), (2, 4))


def dynamically_quantized():
    ops = torch.ops.quantized_decomposed

    def function(m, x):
        limits = (
            *ops.choose_qparams.tensor(x, -128, 127, 2**-12, torch.int8),
            -128,
            127,
            torch.int8,
        )
        x = ops.dequantize_per_tensor.tensor(ops.quantize_per_tensor.tensor(x, *limits), *limits)
        return functional.linear(
            x, ops.dequantize_per_tensor(m.weight, 2**-10, 0, -127, 127, torch.int8)
        )

    return of_x(
        Function(function, weight=torch.randint(-127, 128, (3, 16), dtype=torch.int8)), (1, 16)
    )


def nested_ports():
    class Nested(nn.Module):
        def forward(self, image, extras, factor, mask=None):
            return {"sum": image * factor + extras["bias"], "parts": [image, None, -image], "n": 3}

    x = torch.randn(2)
    return Case(Nested(), [{"image": x, "extras": {"bias": x + 1}, "factor": 2, "mask": None}])


def training():
    return of_x(Function(lambda _, x: functional.dropout(x, training=True)), (2, 4))


def hidden_alias():
    """`einsum` gives a view here, which the archive does not tell."""

    def function(_, x):
        y = x + 1
        torch.einsum("ij->ji", y).zero_()
        return y

    return of_x(Function(function), (2, 4))


PLAIN = [weights, float64, views, open_views, changed_input, regions, control_flow, open_sizes]
PLAIN += [state, recurrent, small_network, transformer, quantized, nested_ports]
PLAIN += [dynamically_quantized]
CASES = {
    **{build.__name__: build for build in itertools.chain(PLAIN, [training, hidden_alias])},
    "float16": lambda: narrow_floats(torch.float16),
    "bfloat16": lambda: narrow_floats(torch.bfloat16),
}
