// A TensorFlow graph as MLIR. Nodes stay generic, as only their lowerings need to understand them.
#ifndef GRAPHKILN_TF_DIALECT
#define GRAPHKILN_TF_DIALECT

include "Storage.td"

def Tf_Dialect : Dialect {
  let name = "tf";
  let summary = "The nodes of a TensorFlow graph";
  let cppNamespace = "::graphkiln::tf";
  let dependentDialects = ["::mlir::func::FuncDialect"];
  let useDefaultTypePrinterParser = 1;
  let useDefaultAttributePrinterParser = 1;
}

def Tf_Data : TypeDef<Tf_Dialect, "Edge"> {
  let mnemonic = "edge";
  let summary = "A tensor, a list or a handle";
}
def Tf_Control : TypeDef<Tf_Dialect, "Control"> {
  let mnemonic = "control";
  let summary = "The fact that a node has run";
}

def Tf_DataType : AttrDef<Tf_Dialect, "DataType"> {
  let mnemonic = "type";
  let parameters = (ins "::graphkiln::tf::DataType":$value);
  let assemblyFormat = "`<` custom<DataType>($value) `>`";
}
def Tf_Shape : AttrDef<Tf_Dialect, "Shape"> {
  let mnemonic = "shape";
  let summary = "Sizes, with -1 for a dynamic one. They are left out if the rank is unknown.";
  let parameters = (ins OptionalParameter<"::mlir::DenseI64ArrayAttr">:$sizes);
  let assemblyFormat = "`<` (`` $sizes^)? `>`";
}
def Tf_Serialized : AttrDef<Tf_Dialect, "Serialized"> {
  let mnemonic = "serialized";
  let summary = "An AttrValue that is only carried along";
  let parameters = (ins "::mlir::StringAttr":$wire);
  let assemblyFormat = "`<` $wire `>`";
}

// The location of either op holds the node's name. Control edges follow the data, among both
// operands and results.
def Tf_NodeOp : Op<Tf_Dialect, "node"> {
  let summary = "Any node but a constant. Attributes that name functions are symbol references.";
  let arguments = (ins Many:$edges, StrAttr:$kind, DictionaryAttr:$settings);
  let results = (outs Many:$produced);
  let assemblyFormat = "$kind `(` $edges `)` $settings attr-dict `:` functional-type($edges, $produced)";
}

def Tf_ConstOp : Op<Tf_Dialect, "const"> {
  let summary = "A Const node, or a frozen variable";
  let arguments = (ins Variadic<Tf_Control>:$after, TensorProperty:$value, Tf_DataType:$dtype);
  let results = (outs Tf_Data:$output, Tf_Control:$done);
  let assemblyFormat = "`(` $after `)` prop-dict attr-dict";
}

#endif
