"""What the front end states about TensorFlow's formats is true of the installed TensorFlow."""

import runpy
import subprocess

import harness
import pytest
from google.protobuf import descriptor_pb2, descriptor_pool
from tensorflow.core.protobuf import saved_model_pb2, tensor_bundle_pb2  # noqa: F401

Field = descriptor_pb2.FieldDescriptorProto


@pytest.fixture(scope="module")
def our_files(tmp_path_factory):
    path = tmp_path_factory.mktemp("proto") / "descriptors"
    source = harness.ROOT / "src"
    schema = source / "import/tf/format/saved_model.proto"
    subprocess.run(["protoc", f"-I{source}", "--include_imports", f"-o{path}", schema], check=True)
    pool = descriptor_pool.DescriptorPool()
    files = descriptor_pb2.FileDescriptorSet.FromString(path.read_bytes()).file
    return [pool.AddSerializedFile(file.SerializeToString()) for file in files]


def wire_type(field):
    return Field.TYPE_BYTES if field.type == Field.TYPE_STRING else field.type


def compare(ours, theirs, seen):
    if (ours.full_name, theirs.full_name) in seen:
        return
    seen.add((ours.full_name, theirs.full_name))
    for field in ours.fields:
        real = theirs.fields_by_name[field.name]
        facts = [(f.number, wire_type(f), f.label) for f in (field, real)]
        if real.enum_type and not field.enum_type:
            facts[1] = (real.number, Field.TYPE_INT32, real.label)
        assert facts[0] == facts[1], field.full_name
        if field.message_type:
            compare(field.message_type, real.message_type, seen)
        for value in field.enum_type.values if field.enum_type else []:
            assert real.enum_type.values_by_name[value.name].number == value.number


def test_field_numbers(our_files):
    messages = {name: m for file in our_files for name, m in file.message_types_by_name.items()}
    seen = set()
    for root in ["SavedModel", "BundleHeaderProto", "BundleEntryProto"]:
        real = descriptor_pool.Default().FindMessageTypeByName(f"tensorflow.{root}")
        compare(messages[root], real, seen)
    assert {message.full_name for message in messages.values()} <= {ours for ours, _ in seen}


def test_table_of_op_outputs_is_current():
    script = runpy.run_path(str(harness.ROOT / "scripts/tf_op_outputs.py"))
    assert script["table"]() == (harness.ROOT / "src/import/tf/read/OpOutputs.inc").read_text()
