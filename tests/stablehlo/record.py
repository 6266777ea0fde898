#!/usr/bin/env python3
"""Exports JAX programs into a zip file, with inputs and with what JAX computes from them.

It needs JAX, which the tests do not: they read `recorded.zip`, which `make record-jax` writes.
A program is `NAME.jax` and `NAME.npz`, whose arrays are `CALL/in/N` and `CALL/out/N`.
"""

import argparse
import dataclasses
import functools
import io
import re
import zipfile
from pathlib import Path

import jax
import jax.experimental
import jax.numpy as jnp
import numpy as np
from jax import export, lax
from jax.scipy import signal, special, stats
from jaxlib.mlir.dialects import stablehlo
from stablehlo.nets import flax_nets
from stablehlo.programs import PROGRAMS, key_of

# Locations would hold this machine's paths.
jax.config.update("jax_hlo_source_file_canonicalization_regex", ".*/")
jax.config.update("jax_traceback_in_locations_limit", 2)

SPECIAL = [np.nan, np.inf, -np.inf, -0.0, 0.0, np.nan]
#: Arguments whose first axis is left open in a second export.
BATCHED = "xypuznkqtg"


def arguments(seed, rows):
    random = np.random.default_rng(seed)
    shape = (rows, 6)
    square = random.standard_normal((4, 4))
    odd = random.standard_normal(shape)
    odd.flat[random.choice(odd.size, len(SPECIAL), replace=False)] = SPECIAL
    floats = {
        "x": random.standard_normal(shape),
        "y": random.standard_normal(shape),
        "p": random.uniform(0.2, 3, shape),
        "u": random.uniform(0.05, 0.95, shape),
        "z": odd,
        "v": random.standard_normal(8),
        "m": random.standard_normal((4, 4)),
        "s": square @ square.T + np.eye(4),
        "g": random.standard_normal((rows // 2, 9, 8, 4)),
    }
    return {name: np.float32(value) for name, value in floats.items()} | {
        "n": random.integers(-9, 9, shape, np.int32),
        "k": random.integers(-3, 6, shape, np.int32),
        "q": random.integers(0, 256, shape, np.uint8),
        "t": random.random(shape) < 0.6,
        # These two go beyond both ends of an axis.
        "i": np.int32([[3, -1, 7, 0, 3], [-11, 2, 1, 5, -2], [1, 1, 20, -4, 2]][seed]),
        "c": np.int32([2, -1, 7][seed]),
    }


def weights(*shape):
    return np.random.default_rng(shape).uniform(-1, 1, shape).astype(np.float32)


def pool(x, combine, *window):
    start = {lax.add: 0.0, lax.max: -np.inf, lax.min: np.inf}[combine]
    return lax.reduce_window(x, start, combine, *window)


SCOPE = {
    **{name: getattr(jax, name) for name in ("lax", "nn", "image", "random", "scipy")},
    **{"jax": jax, "jnp": jnp, "np": np, "signal": signal, "special": special, "stats": stats},
    "conv": functools.partial(lax.conv_general_dilated, dimension_numbers=("NHWC", "HWIO", "NHWC")),
    "pool": pool,
    "W": weights,
}


def add(archive, name, function, specs, calls, keywords=None, **options):
    if f"{name}.jax" in archive.NameToInfo:
        return
    keywords = keywords or {}
    target = options.pop("target", None)
    exported = export.export(function, **options)(*specs, **keywords)
    if target:
        older = stablehlo.serialize_portable_artifact_str(exported.mlir_module(), target)
        exported = dataclasses.replace(exported, mlir_module_serialized=older)
    arrays = {}
    for number, inputs in enumerate(calls):
        for side, tree in (("in", (inputs, keywords)), ("out", function(*inputs, **keywords))):
            for index, leaf in enumerate(map(np.asarray, jax.tree.leaves(tree))):
                arrays[f"{number}/{side}/{index}"] = (
                    leaf.astype(np.float32) if leaf.dtype.kind == "V" else leaf
                )
    packed = io.BytesIO()
    np.savez(packed, **arrays)
    for suffix, content in ((".jax", exported.serialize()), (".npz", packed.getvalue())):
        archive.writestr(zipfile.ZipInfo(name + suffix), bytes(content), zipfile.ZIP_DEFLATED)


def add_program(archive, text):
    names = [name for name in arguments(0, 4) if re.search(rf"(?<![\w.\"]){name}(?![\w\"])", text)]
    function = jax.jit(eval(f"lambda {', '.join(names)}: jax.tree.leaves(({text}))", SCOPE))
    calls = [[arguments(seed, 4)[name] for name in names] for seed in range(3)]
    key = f"{jax.__version__}/{key_of(text)}"
    add(archive, key, function, calls[0], calls)
    if not set(names) & set(BATCHED):
        return
    constraints = ["r >= 4"] if set(names) & set(BATCHED) - {"g"} else []
    sizes = dict(zip("rb", export.symbolic_shape("r, b", constraints=constraints), strict=True))
    specs = [
        jax.ShapeDtypeStruct((sizes["b" if name == "g" else "r"], *value.shape[1:]), value.dtype)
        if name in BATCHED
        else value
        for name, value in zip(names, calls[0], strict=True)
    ]
    try:
        calls = [calls[0], [arguments(1, 7)[name] for name in names]]
        add(archive, f"{key}-open", function, specs, calls)
    except Exception:
        # JAX cannot trace every program with open sizes.
        return


def add_harnesses(archive):
    """JAX's own cases for each primitive, in the types that LiteRT computes with."""
    from jax._src.internal_test_util import test_harnesses

    for case in test_harnesses.all_harnesses:
        if case.dtype not in (np.float32, np.int32, np.uint8, np.bool_) or not case.filter("cpu"):
            continue
        name = f"{jax.__version__}/{re.sub(r'[^A-Za-z0-9_]+', '_', case.fullname)[:200]}"
        try:
            inputs = case.dyn_args_maker(np.random.RandomState(0))
            if sum(np.size(leaf) for leaf in jax.tree.leaves(inputs)) < 100_000:
                add(archive, name, jax.jit(case.dyn_fun), inputs, [inputs])
        except Exception as error:
            print(f"JAX does not export {name}: {error!s:.80}")


def add_nets(archive):
    for name, apply, variables, sample in flax_nets(scale=1):
        function = jax.jit(functools.partial(apply, variables))
        calls = [[sample(1)], [sample(3)]]
        add(archive, f"{jax.__version__}/{name}", function, calls[0], calls[:1])
        spec = export.symbolic_args_specs(calls[0], ["b, ..."])
        add(archive, f"{jax.__version__}/{name}-open", function, spec, calls)


def add_others(archive):
    """Programs for tests of their own."""

    def scoped(name, function, *operands):
        with jax.named_scope(name):
            return function(*operands)

    def net(x, gain):
        matrix = np.float32([[1, -2, 3], [0.5, 0.25, -1], [2, 0, -0.5]])
        active = scoped("active", lax.tanh, scoped("mixed", lax.dot, x, matrix))
        return {"scores": scoped("scores", jnp.multiply, active, gain), "features": -active}

    def unsupported(x):
        def odd(a):
            return lax.linalg.eigh(a, symmetrize_input=False)[0]

        inner = lax.tanh(scoped("b", odd, scoped("a", odd, x)))
        return {"y": scoped("y", lax.linalg.eig, inner)[0].real}

    def trees(batch, unused, *, scale):
        total = batch["image"][0] + batch["image"][1] * scale
        return {"sum": total, "parts": (total[0], {"last": total[-1]})}

    def sharded(x):
        mesh = jax.sharding.Mesh(jax.devices()[:1], "d")
        spread = jax.sharding.NamedSharding(mesh, jax.sharding.PartitionSpec("d"))
        return lax.with_sharding_constraint(x + 1, spread) * 2

    def save(name, function, inputs, shapes=None, keywords=None, **options):
        specs = export.symbolic_args_specs(inputs, shapes)
        function, key = jax.jit(function), f"{jax.__version__}/other-{name}"
        add(archive, key, function, specs, [inputs], keywords, **options)

    x, m, v = (arguments(0, 4)[name] for name in "xmv")
    save("net", net, [x[:, :3], x[:, :1]], ["batch, 3", "batch, 1"])
    save("unsupported", unsupported, [m[:3, :3]])
    save("trees", trees, [{"image": [v, -v]}, x], keywords={"scale": v})
    save("pairs", lambda x: x.reshape(-1, 2).sum(1), [v], ["2 * n"])
    for target in ("0.9.0", "0.12.0", "0.14.0", "1.0.0"):
        save(
            target,
            lambda x, i: jnp.exp(x[i] @ x.T).at[i].add(1),
            [x, np.int32([2, 0])],
            target=target,
        )
    save("sharded", sharded, [x])
    save("state", lambda a, b: (a + 1, jax.jit(lambda kept: kept)(b), a), [v, v])
    save("half", lambda x: jnp.tanh(x @ jnp.ones((6, 2), x.dtype)), [np.float16(x)])
    save("bfloat", lambda x: x.astype("bfloat16") @ weights(6, 2).astype(jnp.bfloat16), [x])
    save("float8", lambda x: x.astype(jnp.float8_e4m3fn).astype("float32"), [x])
    choice = functools.partial(lax.platform_dependent, cpu=jnp.sin, default=jnp.cos)
    save("platforms", choice, [x], platforms=["tpu", "cpu", "cuda"])
    save("key", lambda seed: jax.random.uniform(seed, (3,)), [np.uint32([0, 7])])
    with jax.enable_x64() if hasattr(jax, "enable_x64") else jax.experimental.enable_x64():
        save(
            "wide", lambda x, i: (jnp.cumsum(x)[i] * 0.1, i * 2**40), [np.float64(v), np.arange(3)]
        )


SETS = {"harnesses": add_harnesses, "nets": add_nets, "others": add_others}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archive", type=Path, help="added to, if it exists")
    parser.add_argument("sets", nargs="+", choices=["starred", "all", *SETS])
    args = parser.parse_args()
    with zipfile.ZipFile(args.archive, "a") as archive:
        for text, is_starred in PROGRAMS.values():
            if "all" in args.sets or (is_starred and "starred" in args.sets):
                try:
                    add_program(archive, text)
                except Exception as error:
                    print(f"JAX does not export {text}: {error!s:.200}")
        for name in sorted(SETS.keys() & args.sets):
            SETS[name](archive)


if __name__ == "__main__":
    main()
