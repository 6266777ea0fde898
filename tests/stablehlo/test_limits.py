"""Bytecode that no JAX writes. MLIR's reader would trust it, so each must be refused first."""

import harness
import pytest
from stablehlo.records import NEW, Records

STRINGS = ["builtin", "vhlo", "module", "func_v1", "return_v1", "call_v1", "while_v1"]
MODULE, FUNC, RETURN, CALL, WHILE = range(5)
RESULTS, OPERANDS, REGIONS, USE_ORDERS, PROPERTIES = 2, 4, 16, 32, 64


def numbers(*values):
    def encoded(value):
        more = max(value.bit_length() - 1, 0) // 7
        return ((2 * value + 1) << more).to_bytes(more + 1, "little")

    return b"".join(map(encoded, values))


def section(kind, content):
    return bytes([kind]) + numbers(len(content)) + content


def op(name, mask=0, *fields):
    return numbers(name) + bytes([mask]) + numbers(0) + b"".join(fields)


def region(*ops, values=0):
    return numbers(2, 1, values, 2 * len(ops)) + b"".join(ops)


def bytecode(*ops, values=0, attributes=(), properties=(), names=(), string_count=None):
    """Attribute 0 is a location, 1 an empty list, and the strings of `names` follow the others."""
    strings = [name.encode() + b"\0" for name in [*STRINGS, *names]]
    sizes = numbers(string_count or len(strings), *map(len, strings[::-1]))
    own = [numbers(1, 0), *attributes, *(numbers(14, len(STRINGS) + i) for i in range(len(names)))]
    offsets = numbers(
        len(own) + 1, 1, 0, 1, 3, 1, len(own), *(2 * len(a) + 1 for a in own), 1, 1, 3
    )
    listed = b"".join(numbers(len(each)) + each for each in properties)
    return (
        b"ML\xefR"
        + numbers(6)
        + b"\0"
        + b"".join(
            [
                section(0, sizes + b"".join(strings)),
                section(1, numbers(2, 0, 2, 5, 0, 1, 5, 1, 4, 7, 9, 11, 13)),
                section(2, numbers(15) + b"".join(own) + numbers(4)),
                section(3, offsets),
                section(4, numbers(2) + op(MODULE, REGIONS, region(*ops, values=values))),
                section(8, numbers(len(properties)) + listed),
            ]
        )
    )


def function(properties, *ops):
    return op(FUNC, PROPERTIES | REGIONS, numbers(properties), region(*ops, op(RETURN)))


def calls(count, repeats):
    """Functions of which each calls the next."""
    names = ["main", *(f"f{i}" for i in range(1, count))]
    properties = [
        each for i in range(count) for each in (numbers(1, 1, 1, 2 + i, 1), numbers(2 + i))
    ]
    callees = [*range(1, count), None]
    ops = [
        function(
            2 * i, *([] if to is None else [op(CALL, PROPERTIES, numbers(2 * to + 1))] * repeats)
        )
        for i, to in enumerate(callees)
    ]
    return bytecode(*ops, names=names, properties=properties)


def nested(depth):
    return op(WHILE, REGIONS, region(nested(depth - 1))) if depth else op(RETURN)


def with_list(*attributes):
    return bytecode(
        op(CALL, PROPERTIES, numbers(0)), attributes=attributes, properties=[numbers(2)]
    )


USES = op(RETURN, OPERANDS, numbers(2, 0, 0))
CASES = {
    "strings": (bytecode(string_count=2**40), "in its strings"),
    "values": (bytecode(op(RETURN), values=2**40), "in its ops"),
    "undefined": (bytecode(USES, op(WHILE, RESULTS, numbers(1, 0)), values=1), "in its values"),
    "use order": (
        bytecode(op(WHILE, RESULTS | USE_ORDERS, numbers(1, 0, 5, 2**30, 0)), USES, values=1),
        "order of uses",
    ),
    "regions": (bytecode(nested(200)), "nested over 100 deep"),
    "long list": (with_list(numbers(1, 2**40, 1)), "the program is damaged"),
    "cycle": (with_list(numbers(1, 1, 2)), "the program is damaged"),
    "long cycle": (with_list(*(numbers(1, 1, 2 + (i + 1) % 40) for i in range(40))), "is damaged"),
    "deep list": (
        with_list(*(numbers(1, 1, 3 + i) for i in range(900)), numbers(1, 0)),
        "too deep",
    ),
    "calls": (calls(40, 2), "grows to over 2000000 ops"),
}


@pytest.mark.parametrize("case", CASES)
def test_it_is_refused(tmp_path, case):
    program, message = CASES[case]
    # The program takes the place of a longer one.
    source = Records().save(f"{NEW}/flax-transformer", tmp_path / "model.jax")
    content = bytearray(source.read_bytes())
    start = content.index(b"ML\xefR")
    content[start - 4 : start + len(program)] = len(program).to_bytes(4, "little") + program
    source.write_bytes(content)
    assert message in harness.refusal(source, tmp_path / "model.tflite")
