// Ops that stand for tensors, and operators that have no record of their own.
include "Base.td"

// A property rather than an attribute, so that weights are neither copied nor uniqued, and are
// freed with their op.
def TensorProperty : Property<"::graphkiln::Tensor", "tensor", "const ::graphkiln::Tensor &"> {
  let convertToAttribute = "return ::graphkiln::lite::tensorToAttribute($_ctxt, $_storage);";
  let convertFromAttribute = "return ::graphkiln::lite::tensorFromAttribute($_storage, $_attr, $_diag);";
  let hashProperty = "hash_value($_storage)";
  let writeToMlirBytecode = [{
    $_writer.writeAttribute(::graphkiln::lite::tensorToAttribute($_ctxt, $_storage));
  }];
  let readFromMlirBytecode = [{
    ::mlir::Attribute attribute;
    if (::mlir::failed($_reader.readAttribute(attribute)) ||
        ::mlir::failed(::graphkiln::lite::tensorFromAttribute(
            $_storage, attribute, [&] { return $_reader.emitError(); })))
      return ::mlir::failure();
  }];
}

def ConstOp : Lite_Op<"const", [NoMemoryEffect]> {
  let summary = "A constant. A quantised one holds its stored integers.";
  let arguments = (ins TensorProperty:$value);
  let results = (outs T:$output);
  let extraClassDefinition = "";
}

def StoredOp : Lite_Op<"stored", [NoMemoryEffect]> {
  let summary = "A constant in an encoding that is carried through as bytes, such as a sparse one";
  let arguments = (ins TensorProperty:$bytes);
  let results = (outs T:$output);
  let hasCustomAssemblyFormat = 0;
  let extraClassDefinition = "";
}

def NoneOp : Lite_Op<"none", [NoMemoryEffect]> {
  let summary = "An optional operand that is left out";
  let results = (outs T:$output);
}

def VariableOp : Lite_Op<"variable", []> {
  let summary = "State that starts at zero, and that a recurrent op updates in place";
  let results = (outs T:$output);
}

def CustomOp : Lite_Op<"custom", []> {
  let summary = "A custom or Flex op, with the bytes of its options";
  let arguments = (ins Many:$inputs, StrAttr:$code, StrAttr:$options);
  let results = (outs Many:$outputs);
}

def OpaqueOp : Lite_Op<"opaque", []> {
  let summary = "A builtin op that is only carried through, with its options in further attributes";
  let arguments = (ins Many:$inputs, Lite_IntAttr:$opcode, StrAttr:$builtin_name, StrAttr:$release);
  let results = (outs Many:$outputs);
}

def CompositeOp : Lite_Op<"composite", []> {
  let summary = "STABLEHLO_COMPOSITE: a named op, and the subgraph that computes it";
  let arguments = (ins Many:$inputs, StrAttr:$composite_name, FlatSymbolRefAttr:$decomposition,
                       StrAttr:$composite_attributes, Lite_IntAttr:$composite_version);
  let results = (outs Many:$outputs);
}
