"""The facts in src/lite/ops/*.td against the real runtime. The legaliser trusts them."""

import inspect
import re

import pytest
from ai_edge_litert import schema_py_generated as schema
from differential import assert_agrees_with_runtime, build, types_of
from harness import graphkiln
from op_cases import GENERATORS
from op_records import RECORDS
from tflite_builder import Model, options

TABLES = {number: name for name, number in vars(schema.BuiltinOptions).items() if name[0] != "_"}
SLOT_KINDS = {"Bool": "Bool", "Int8": "Byte", "Int32": "Int", "Uint32": "Int", "Int64": "Long"}
SLOT_KINDS |= {"Float32": "Float", "UOffsetTRelative": "Offset"}
OPTION_KINDS = {"Ints": "Offset", "Floats": "Offset", "String": "Offset", "Subgraph": "Int"}
RENAMED = {"projection": "Type"}
UNSUPPORTED_FIELDS = {"QuantSpec"}
# Stands for the rank of an op that has no limit.
HIGH_RANK = 9


def fields_of(table):
    """The name, kind and default of each slot, read from the code that writes it."""
    fields = {}
    for name, function in vars(schema).items():
        if name.startswith(f"{table}Add"):
            source = inspect.getsource(function)
            kind, slot, default = re.search(r"Prepend(\w+)Slot\((\d+), .*, (.+)\)", source).groups()
            fields[int(slot)] = name.removeprefix(f"{table}Add"), SLOT_KINDS[kind], float(default)
    return fields


def test_opcodes():
    for name, record in RECORDS.items():
        assert (
            f'"{name}", {getattr(schema.BuiltinOperator, name)}, ' in record["extraClassDefinition"]
        )


@pytest.mark.parametrize("name", [name for name, record in RECORDS.items() if record["options"]])
def test_options_lie_where_the_schema_has_them(name):
    record = RECORDS[name]
    table = int(re.search(rf'"{name}", \d+, (\d+)', record["extraClassDefinition"])[1])
    fields = fields_of(TABLES[table])
    for slot, option in enumerate(record["options"], record["firstSlot"]):
        kind, default = re.search(r"OptionKind::(\w+), \S+, (\S+),", option["cpp"]).groups()
        field, *storage = fields.pop(slot)
        assert storage == [OPTION_KINDS.get(kind, kind), float(default)], option["name"]
        words = option["name"].split("_")
        is_alike = words[-1] in field.lower() or words[0] in field.lower()
        assert is_alike or field == RENAMED.get(option["name"]), (option["name"], field)
    assert {field for field, *_ in fields.values()} <= UNSUPPORTED_FIELDS


@pytest.mark.parametrize("name", sorted(GENERATORS))
def test_default_kernels_take_each_type_at_the_highest_rank(name, tmp_path):
    record = RECORDS[name]
    rank = record["maxBroadcastRank"] or record["maxRank"] or HIGH_RANK
    for word in types_of(name):
        model, feeds = build(name, word, 2, rank=rank)
        assert_agrees_with_runtime(model, feeds, tmp_path, "builtin", steps=2)


@pytest.mark.parametrize(
    ("name", "operands", "table", "release"),
    [
        ("MUL", [[2, 1, 2, 1], [1, 2, 1, 2]], options("Mul"), "1.5.0"),
        ("MUL", [[2, 1, 2, 1, 2], [1, 2, 1, 2, 1]], options("Mul"), "2.18.0"),
        ("BATCH_MATMUL", [[3, 2, 2], [1, 2, 2]], options("BatchMatMul"), "2.3.0"),
        ("BATCH_MATMUL", [[3, 2, 2], [1, 2, 2]], options("BatchMatMul", adjX=True), "2.21.0"),
    ],
)
def test_a_use_that_no_version_marks_can_need_a_later_release(
    name, operands, table, release, tmp_path
):
    model = Model()
    graph = model.graph("serving_default")
    inputs = [graph.input(f"x{i}", shape) for i, shape in enumerate(operands)]
    graph.output("y", graph.op(name, inputs, graph.tensor(None), table))
    path = model.save(tmp_path / "model.tflite")
    assert f"{release} or later" in graphkiln("inspect", path).stdout
