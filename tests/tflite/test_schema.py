"""src/tflite/Schema.fbs and our enums against the schema of the installed LiteRT."""

import re
import subprocess
from unittest import mock

import pytest
from ai_edge_litert import schema_py_generated as schema
from harness import ROOT
from op_records import LLVM

SOURCE = re.sub("//.*", "", (ROOT / "src/tflite/Schema.fbs").read_text())
TABLES = dict(re.findall(r"table (\w+) \{(.*?)\}", SOURCE, re.S))
UNIONS = dict(re.findall(r"union (\w+) \{(.*?)\}", SOURCE, re.S))
# Our name of a table: LiteRT's, and its names for the fields that we call otherwise.
NAMES = {
    "Blocks": ("BlockwiseQuantization", "scales_tensor=scales zero_points_tensor=zero_points "
               "size=block_size shape=block_shape"),
    "Quantization": ("QuantizationParameters", "observed_min=min observed_max=max scales=scale "
                     "zero_points=zero_point scheme=details axis=quantized_dimension"),
    "WideIndices": ("Int32Vector", ""),
    "ShortIndices": ("Uint16Vector", ""),
    "ByteIndices": ("Uint8Vector", ""),
    "SparseLevel": ("DimensionMetadata", "segments=array_segments indices=array_indices"),
    "Sparsity": ("SparsityParameters", "levels=dim_metadata"),
    "Tensor": ("Tensor", "dtype=type is_state=is_variable dynamic_shape=shape_signature "
               "variant_contents=variant_tensors"),
    "Kernel": ("OperatorCode", "short_opcode=deprecated_builtin_code custom_name=custom_code "
               "opcode=builtin_code"),
    "Operator": ("Operator", "kernel=opcode_index options_kind=builtin_options_type "
                 "options=builtin_options updated_inputs=mutating_variable_inputs "
                 "custom_options_offset=large_custom_options_offset "
                 "custom_options_size=large_custom_options_size "
                 "later_options_kind=builtin_options_2_type later_options=builtin_options_2 "
                 "debug_entry=debug_metadata_index"),
    "Subgraph": ("SubGraph", "debug_entry=debug_metadata_index"),
    "Buffer": ("Buffer", ""),
    "Metadata": ("Metadata", ""),
    "Port": ("TensorMap", "key=name tensor=tensor_index"),
    "Signature": ("SignatureDef", "key=signature_key subgraph=subgraph_index"),
    "Model": ("Model", "kernels=operator_codes unnamed_metadata=metadata_buffer "
              "signatures=signature_defs external_groups=external_buffer_groups"),
}  # fmt: skip
SCALARS = {"bool": ("Bool", 1), "byte": ("Int8", 1), "ubyte": ("Uint8", 1), "ushort": ("Uint16", 2)}
SCALARS |= {"int": ("Int32", 4), "uint": ("Uint32", 4), "float": ("Float32", 4)}
SCALARS |= {"long": ("Int64", 8), "ulong": ("Uint64", 8)}
OFFSET = ("UOffsetTRelative", 4)


def our_fields(table):
    """By LiteRT's name: the slot, how it is stored, its default, and a vector's element size."""
    renamed = dict(pair.split("=") for pair in NAMES[table][1].split())
    slots = []
    for name, kind, rest in re.findall(r"(\w+): ([\w\[\]]+)(.*?);", TABLES[table]):
        name = renamed.get(name, name).replace("_", "")
        if kind in UNIONS:
            slots.append((f"{name}type", "Uint8", 0, None))
        element = SCALARS.get(kind[1:-1], OFFSET)[1] if kind.startswith("[") else None
        default = int(rest.partition("=")[2] or 0)
        storage = SCALARS.get(kind, OFFSET)[0]
        slots.append((None if "deprecated" in rest else name, storage, default, element))
    return {name: (slot, *facts) for slot, (name, *facts) in enumerate(slots) if name}


def their_fields(table):
    """The same, from the calls that LiteRT's functions make on a builder."""
    fields = {}
    for function in [name for name in vars(schema) if name.startswith(f"{table}Add")]:
        field, builder = function.removeprefix(f"{table}Add"), mock.Mock()
        getattr(schema, function)(builder, 0)
        getattr(schema, f"{table}Start{field}Vector", lambda *_: None)(builder, 0)
        (method, (slot, _, default), _), *vector = builder.method_calls
        storage = method.removeprefix("Prepend").removesuffix("Slot")
        fields[field.lower()] = slot, storage, default, vector[0].args[0] if vector else None
    return fields


def members(enum):
    return {name: number for name, number in vars(enum).items() if not name.startswith("_")}


def test_every_table_is_compared():
    assert set(TABLES) == {*NAMES, "AnyTable"}


@pytest.mark.parametrize("table", NAMES)
def test_fields(table):
    assert our_fields(table) == their_fields(NAMES[table][0])


def test_unions():
    def ours(union):
        return ["NONE", *(member.split(":")[0].strip() for member in UNIONS[union].split(","))]

    assert [NAMES[name][0] for name in ours("Indices")[1:]] == [*members(schema.SparseIndexVector)][
        1:
    ]
    details = members(schema.QuantizationDetails)
    assert [*details.values()] == [*range(len(ours("Scheme")))]
    assert ours("Scheme").index("Blocks") == details["BlockwiseQuantization"]


def test_enums():
    """The compiler checks each number, and by a switch that ours has no other members."""
    enums = {
        "DType": schema.TensorType,
        "Padding": schema.Padding,
        "Activation": schema.ActivationFunctionType,
        "MirrorMode": schema.MirrorPadMode,
    }
    lines = ['#include "lite/OpInfo.h"', "namespace graphkiln::lite {"]
    for enum, theirs in enums.items():
        cases = ""
        for word, number in members(theirs).items():
            name = word.title().replace("_", "").replace("Uint", "UInt").replace("Bfl", "BFl")
            name = f"{enum}::{name.replace('Fn', 'FN')}"
            lines.append(f"static_assert(int({name}) == {number});")
            cases += f"case {name}: "
        lines.append(f"void lists({enum} value) {{ switch (value) {{ {cases} break; }} }}")
    flags = "-std=c++20", "-fsyntax-only", "-Werror=switch", "-I", ROOT / "src"
    command = ["clang++-22", *flags, "-isystem", LLVM / "include", "-xc++", "-"]
    subprocess.run(command, input="\n".join([*lines, "}"]), text=True, check=True)
