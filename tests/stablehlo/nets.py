"""Flax networks. `scale` multiplies their widths and lengths."""

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np


class Cnn(nn.Module):
    scale: int

    @nn.compact
    def __call__(self, x):
        width = 4 * self.scale
        x = nn.relu(nn.BatchNorm(True)(nn.Conv(width, (3, 3), 2, use_bias=False)(x)))
        x = nn.max_pool(x, (3, 3), (2, 2), "SAME")
        y = nn.relu6(nn.BatchNorm(True)(nn.Conv(width, (3, 3), feature_group_count=width)(x)))
        x = nn.relu(x + nn.Conv(width, (3, 3))(y))
        x *= nn.sigmoid(nn.Dense(width)(x.mean((1, 2))))[:, None, None]
        x = nn.avg_pool(nn.silu(nn.Conv(2 * width, (3, 3))(x)), (2, 2), (2, 2))
        return nn.softmax(nn.Dense(5)(x.reshape(x.shape[0], -1)))


class Unet(nn.Module):
    scale: int

    @nn.compact
    def __call__(self, x):
        width = 4 * self.scale
        skip = nn.leaky_relu(nn.GroupNorm(2)(nn.Conv(width, (3, 3))(x)))
        x = nn.elu(nn.Conv(width, (3, 3), 2)(skip))
        x = nn.avg_pool(x, (3, 3), padding="SAME", count_include_pad=False)
        larger = jax.image.resize(x, skip.shape, "nearest")
        smooth = jax.image.resize(x, skip.shape, "bilinear")
        x = jnp.concatenate([nn.ConvTranspose(width, (3, 3), (2, 2))(x), larger, smooth, skip], -1)
        return nn.Conv(2, (1, 1))(x)


class Transformer(nn.Module):
    scale: int

    @nn.compact
    def __call__(self, tokens):
        width = 8 * self.scale
        x = nn.Embed(20, width)(tokens) + nn.Embed(256, width)(jnp.arange(tokens.shape[1]))
        mask = nn.make_causal_mask(tokens)
        for norm, is_rough in ((nn.LayerNorm, False), (nn.RMSNorm, True)):
            x += nn.MultiHeadDotProductAttention(2)(norm()(x), mask=mask)
            x += nn.Dense(width)(nn.gelu(nn.Dense(2 * width)(norm()(x)), is_rough))
        return nn.log_softmax(nn.Dense(20)(nn.LayerNorm()(x)))


class Recurrent(nn.Module):
    scale: int

    @nn.compact
    def __call__(self, x):
        width = 4 * self.scale
        x = nn.RNN(nn.OptimizedLSTMCell(width))(x)
        x = nn.Bidirectional(nn.RNN(nn.GRUCell(width)), nn.RNN(nn.LSTMCell(width)))(x)
        return nn.Dense(3)(x[:, -1])


def flax_nets(scale):
    """For each: its function of variables and an input, its variables, and a maker of inputs."""
    random = np.random.default_rng(0)

    def floats(*shape):
        return lambda batch: random.standard_normal((batch, *shape), np.float32)

    def changed(leaf):
        return np.float32(leaf + random.uniform(0, 0.2, leaf.shape) / scale)

    for net, sample in (
        (Cnn(scale), floats(16 * scale, 16 * scale, 3)),
        (Unet(scale), floats(8 * scale, 8 * scale, 3)),
        (Transformer(scale), lambda batch: random.integers(0, 20, (batch, 6 * scale), np.int32)),
        (Recurrent(scale), floats(10 * scale, 3)),
    ):
        variables = jax.tree.map(changed, jax.jit(net.init)(jax.random.key(0), sample(1)))
        yield f"flax-{type(net).__name__.lower()}", net.apply, variables, sample
