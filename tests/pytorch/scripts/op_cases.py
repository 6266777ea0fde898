"""Programs that call many ops. Each expression becomes an output, under its own text."""

import torch
import torchvision
from torch.nn import functional

ELEMENTWISE = """
x + 2; torch.add(x, i, alpha=3); 1 - x; i - j * 2; i / j; x * b; b + b; b * b; -i; abs(i)
torch.div(i, j, rounding_mode="trunc"); i // j; x // 0.3; i % j; x % -0.7; torch.fmod(x, 0.7)
x ** 2; x ** 3; p ** -0.5; p ** x; 2 ** x; i ** 2; p.rsqrt(); p.reciprocal(); i.sqrt().isnan()
i > 0.5; x <= i; b == (x > 0); x.logical_and(i); b ^ (i > 0); ~b; ~i; i & j; i | 4; i << 2; i >> 1
x.clamp(-0.5, 0.5); i.clamp(max=1.5); x.clamp(-p, p); x.maximum(i); x.round(); x.round(decimals=1)
x.trunc(); x.sign(); i.floor(); x.erf(); x.tan(); x.atan2(p); p.log2(); p.log10(); x.expm1()
x.lerp(p, 0.3); x.addcmul(p, p, value=2); torch.where(b, x, 0); torch.where(b, i, 0.5)
x.masked_fill(b, float("-inf")); x.masked_fill(b, float("nan")).nan_to_num(); x.long(); x.bool()
x.half().float(); i.to(torch.uint8); x.type_as(i); i * 2**40; x.copysign(-p); x.hypot(p)
F.relu6(x * 5); F.gelu(x); F.gelu(x, approximate="tanh"); F.silu(x); F.mish(x); F.hardswish(x)
F.hardsigmoid(x); F.hardtanh(x); F.leaky_relu(x, 0.2); F.elu(x, 0.5); F.selu(x); F.celu(x, 2)
F.softplus(x, 2, 1); F.logsigmoid(x); F.glu(x); F.prelu(x, p[0, :, 0]); F.threshold(x, 0.1, 2)
x.softmax(1); x.log_softmax(-1); F.dropout(x, training=False); torch.xlogy(x, p); p.lgamma()
"""
MOVEMENT = """
x.view(-1, 4); x.flatten(1); x.unflatten(2, (2, -1)); x.permute(2, 0, 1); x.mT; x.movedim(0, 2)
x[None].squeeze(); x.squeeze(1); x[:, :1].expand(2, 5, -1); x.repeat(2, 1, 2, 1); x.tile(2)
x[:, 1:, ::3]; x[..., -9:-1]; x[:, 2:1]; x[-1, :, 2]; x.narrow(2, -3, 2); x.flip(0, 2)
x.roll((1, -1), (1, 2)); x.roll(5); x.split(3, 2)[1]; x.split([1, 2], 1)[1]; x.chunk(2, 1)[1]
x.unbind(1)[2]; x.tensor_split(3, 2)[0]; torch.cat([x, i], 1); torch.stack([x, p], -1)
x.diagonal(1, 1, 2); x.unfold(2, 2, 2); x.as_strided((2, 3), (5, 2), 1); x.tril(-1); x.triu()
F.pad(x, (1, 2, -1, 1), value=3); F.pad(x, (2, 1), "reflect"); F.pad(x, (2, 1), "replicate")
F.pad(x, (2, 1), "circular"); x.repeat_interleave(2, 1); x.select_scatter(p[0], 0, 1)
x.slice_scatter(p[..., :2], 2, step=2); x[k]; x[:, k]; x[k, :, k]; x[:, k[:, None], k - 2]
x[:, :, i[0] % 4]; x[b]; x.index_select(2, k); x.gather(2, i % 4); F.embedding(i % 3, x[0])
x.scatter(2, (i % 4)[..., :1], 7); x.scatter_add(2, i % 4, p); x.index_put((k,), p, accumulate=True)
x.scatter_reduce(2, i % 4, p, "mean"); x.scatter_reduce(2, i % 4, p, "amax", include_self=False)
x.index_add(1, k, p[:, :2]); x.index_copy(1, k, p[:, :2]); x.index_fill(1, k, 2); b.nonzero()
x.masked_scatter(b, p); F.one_hot(k, 3); torch.arange(2, 9, 3) + k[0]; torch.arange(0, 1, 0.3)
torch.linspace(-1, 1, 4) + x; torch.eye(3, 4) * x; x.new_full((2,), 3); torch.ones_like(i)
torch.meshgrid(k, k + 1, indexing="xy")[1]; torch.bucketize(x, p[0, 0].sort()[0])
"""
REDUCTIONS = """
x.sum(); x.sum((0, 2), keepdim=True); b.sum(1); x.mean(-1); x.prod(1); x.amax((1, 2)); i.min()
x.max(1)[0]; x.max(1)[1]; i.min(2, keepdim=True)[1]; x.argmax(); i.argmin(1); b.all(1); x.any()
x.var(1); x.std((1, 2), correction=0); torch.var_mean(x)[1]; x.logsumexp(2); x.norm(dim=1)
x.norm(1, 2); x.norm(3); x.norm(float("inf"), 0); F.normalize(x); x.cumsum(1); b.cumsum(2)
x.cumprod(2); i.cummax(2)[1]; x.sort(1)[1]; i.sort(stable=True, descending=True)[1]; x.topk(2)[0]
x.topk(2, 1, largest=False)[1]; x.median(2)[0]; x.kthvalue(2)[1]; i.unique(); x.count_nonzero()
x @ p.mT; x @ p[0, 0]; torch.addmm(x[0, :, 0], x[0], p[0].T, beta=2, alpha=3); i @ j.mT
torch.baddbmm(x[..., :1], x, p.mT); torch.einsum("bij,bkj->bik", x, p); torch.cdist(x, p)
F.linear(x, p[0], p[1, :, 0]); torch.linalg.inv(x @ x.mT + torch.eye(3)); (x @ p.mT).det()
torch.view_as_real(torch.fft.rfft(x)); torch.fft.irfft(torch.fft.rfft(x, 6), 6)
torch.fft.fft2(x, norm="ortho").abs(); torch.view_as_real(torch.polar(p, x) * torch.complex(x, p))
torch.stft(x.flatten(), 8, 3, window=torch.hann_window(8), return_complex=True).real
torch.stft(x.view(2, -1), 6, 2, 4, p[0, 0], center=False, return_complex=True).imag
"""
IMAGES = """
F.conv2d(m, w, w[:, 0, 0, 0], 2, 1); F.conv2d(m, w[:, :2], padding="same", dilation=2, groups=2)
F.conv1d(m[0, :, 0], w[..., 0], padding=2); F.conv3d(m[:, :, None], w[:, :, None], padding=1)
F.conv_transpose2d(m, w, None, 2, 1, 1); F.conv_transpose1d(m[:, :, 0], w[:, :1, 0], groups=2)
F.max_pool2d(m, 3, 2, 1); F.max_pool2d(m, 2, ceil_mode=True, return_indices=True)[1]
F.max_pool1d(m[0], 2, 1, dilation=2); F.avg_pool2d(m, 3, 2, 1); F.avg_pool3d(m, 2, ceil_mode=True)
F.avg_pool2d(m, 3, 2, 1, True, False); F.avg_pool2d(m, 2, divisor_override=3)
F.adaptive_avg_pool2d(m, 1); F.adaptive_avg_pool2d(m, (4, 3)); F.adaptive_max_pool2d(m, (3, 2))
F.adaptive_max_pool1d(m[0], 3, True)[1]; F.interpolate(m, scale_factor=2); F.interpolate(m, (4, 7))
F.interpolate(m, (4, 7), mode="nearest-exact"); F.interpolate(m, scale_factor=1.7, mode="bilinear")
F.interpolate(m, (9, 1), mode="bilinear"); F.interpolate(m, 8, mode="bicubic", align_corners=True)
F.interpolate(m, 3, mode="bilinear", antialias=True); F.interpolate(m[0], 7, mode="linear")
F.interpolate(m, (3, 7), mode="bicubic", antialias=True); F.interpolate(m, scale_factor=1.1)
F.pixel_shuffle(m, 2); F.pixel_unshuffle(m[..., :4], 2); F.unfold(m, 2, padding=1, stride=2)
F.fold(F.unfold(m, 3), (6, 5), 3); F.grid_sample(m, w[:1, :, :, :2], align_corners=False)
F.affine_grid(w[:1, 0, :2], (1, 1, 3, 4), align_corners=True); F.group_norm(m, 2, w[:, 0, 0, 0])
F.batch_norm(m, w[:, 0, 0, 0], w[:, 0, 0, 1].abs()); F.instance_norm(m); F.layer_norm(m, (6, 5))
F.rms_norm(m, (5,), m[0, 0, 0]); F.local_response_norm(m, 2)
F.scaled_dot_product_attention(m, m, m, is_causal=True)
F.scaled_dot_product_attention(m, m[:, :2], m[:, 2:], enable_gqa=True, scale=0.3)
F.scaled_dot_product_attention(m, m, m, m[..., :1] * m[..., 0][:, :, None] > 0.5)
V.nms(boxes[:, 1:], boxes.sum(1), 0.3); V.roi_align(m, boxes, 2, 0.9, 2, True)
V.roi_align(m, boxes, (2, 3)); V.roi_pool(m, boxes, 2)
V.deform_conv2d(m, m[:, :, 1:, 1:].repeat(1, 2, 1, 1), w[..., :2, :2], mask=m[:, :, 1:, 1:])
"""
# PyTorch would decompose these into a great many ops.
MATHEMATICS = """
torch.linalg.lu(x)[0]; torch.linalg.lu(x)[2]; torch.linalg.qr(x.mT)[0]; torch.linalg.qr(x)[1]
torch.linalg.solve(x[..., :3], p); torch.linalg.lu_solve(*torch.linalg.lu_factor(x[..., :3]), p)
torch.linalg.cholesky(p @ p.mT + torch.eye(3)); torch.linalg.svdvals(x); x[..., :3].matrix_exp()
torch.linalg.eigvalsh(x[..., :3]); torch.linalg.inv_ex(x[..., :3] * b[..., :1])[1]
S.i0e(x * 9); S.i1(x * 9) / x.abs().mul(9).exp(); S.bessel_j0(x * 9); S.bessel_j1(x * 9)
S.modified_bessel_k0(p); S.scaled_modified_bessel_k1(p * 20); S.erfcx(p * 6); S.log_ndtr(x * 9)
S.chebyshev_polynomial_t(x.tanh(), i); S.legendre_polynomial_p(x.tanh(), i); torch.histc(x, 5)
x.where(b, torch.nan).amax(1); x.where(b, torch.nan).argmin(2); x.where(b, torch.nan).nanmedian()
torch.istft(torch.complex(x, p), 4, 2, window=p[0, 0]); F.embedding_bag(i[0] % 3, x[0], mode="max")
F.interpolate(m, scale_factor=(1.1, 2.1), mode="bilinear"); F.interpolate(m, scale_factor=2.1)
A.convolution_backward(m, m, w, [4], [1], [1], [1], False, [0], 1, ALL)[0]
A.convolution_backward(m[..., :3, :3], m, w[:, :2], [4], [2], [1], [1], False, [0], 2, ALL)[1]
A.avg_pool2d_backward(m[..., :4, :3], m, [3], [2], [1], True, True, None)
A._adaptive_avg_pool2d_backward(m[..., :4, :3], m)
A.embedding_dense_backward(x, i[..., 0] % 4, 5, 1, False)
A.native_layer_norm_backward(p, x, [4], x.mean(2, True), p.mean(2, True), p[0, 0], p[0, 0], ALL)[0]
A.native_group_norm_backward(p, x, x.mean(2), p.mean(2), p[0].mean(1), 2, 3, 4, 3, ALL)[0]
"""
FAMILIES = {
    "elementwise": ELEMENTWISE,
    "movement": MOVEMENT,
    "reductions": REDUCTIONS,
    "images": IMAGES,
    "mathematics": MATHEMATICS,
}


def operands():
    shape = (2, 3, 4)
    return {
        "x": torch.randn(shape),
        "p": torch.rand(shape) + 0.5,
        "i": torch.randint(-5, 6, shape),
        "j": torch.randint(1, 4, shape) * torch.tensor([1, -1, 1, -1]),
        "b": torch.rand(shape) > 0.5,
        "k": torch.tensor([1, 0]),
        "m": torch.randn(1, 4, 6, 5),
        "w": torch.randn(4, 4, 3, 3),
        "boxes": torch.tensor([[0, 0, 0, 3, 4], [0, 0.4, 0.2, 3, 4.2], [0, 2.2, 3, 4.7, 5.6]]),
    }


class Expressions(torch.nn.Module):
    def __init__(self, text):
        super().__init__()
        self.expressions = [e for line in text.strip().splitlines() for e in line.split("; ")]

    def forward(self, **given):
        names = {"torch": torch, "F": functional, "V": torchvision.ops, **given}
        names |= {"S": torch.special, "A": torch.ops.aten, "ALL": [True] * 3}
        return {expression: eval(expression, names) for expression in self.expressions}
