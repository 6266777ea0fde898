// The record that describes a builtin op. The reader, the writer, the builder, the quantiser and
// the tables in the manual all work from these.
#ifndef GRAPHKILN_LITE_BASE
#define GRAPHKILN_LITE_BASE

include "Dialect.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

defvar T = AnyType;
defvar Many = Variadic<AnyType>;

class IntegerAttrAs<string cppType> : Attr<CPred<"::llvm::isa<::mlir::IntegerAttr>($_self)">, "integer"> {
  let storageType = "::mlir::IntegerAttr";
  let returnType = cppType;
  let convertFromStorage = "static_cast<" # cppType # ">($_self.getInt())";
  let constBuilderCall = "$_builder.getI64IntegerAttr(static_cast<int64_t>($0))";
}
def Lite_IntAttr : IntegerAttrAs<"int64_t">;
def Lite_FloatAttr : Attr<F32Attr.predicate, "float"> {
  let storageType = "::mlir::FloatAttr";
  let returnType = "float";
  let convertFromStorage = "$_self.getValue().convertToFloat()";
  let constBuilderCall = "$_builder.getF32FloatAttr($0)";
}

// A field of an op's options table.
class Option<string name_, Attr attr_, string kind, int default = 0, int fileDefault = default,
             string enumNames = ""> {
  string name = name_;
  Attr attr = attr_;
  string cpp = "{\"" # name # "\", OptionKind::" # kind # ", " # default # ", " # fileDefault
             # ", \"" # enumNames # "\"}";
}
class Flag<string name, int default = 0> : Option<name, BoolAttr, "Bool", default>;
class Int<string name, int default = 0, int fileDefault = 0>
    : Option<name, Lite_IntAttr, "Int", default, fileDefault>;
class Long<string name> : Option<name, Lite_IntAttr, "Long">;
class Real<string name, int default = 0> : Option<name, Lite_FloatAttr, "Float", default, 0>;
class IntList<string name> : Option<name, DenseI64ArrayAttr, "Ints">;
class RealList<string name> : Option<name, DenseF32ArrayAttr, "Floats">;
class Text<string name> : Option<name, StrAttr, "String">;
class Subgraph<string name> : Option<name, FlatSymbolRefAttr, "Subgraph">;
class Choice<string name, string names, string cppType = "int64_t", int default = 0,
             int fileDefault = 0>
    : Option<name, IntegerAttrAs<cppType>, "Byte", default, fileDefault, names>;
class TypeChoice<string name, int default = 0, int fileDefault = 0>
    : Choice<name, "float32 float16 int32 uint8 int64 string bool int16 complex64 int8 float64 "
                 # "complex128 uint64 resource variant uint32 uint16 int4 bfloat16 int2 uint4 "
                 # "float8_e4m3fn float8_e5m2", "::graphkiln::DType", default, fileDefault>;

def ActivationOption : Choice<"activation", "none relu relu_n1_to_1 relu6 tanh sign_bit",
                              "::graphkiln::lite::Activation">;
def PaddingOption : Choice<"padding", "same valid", "::graphkiln::lite::Padding", 1>;
def AsymmetricInputs : Flag<"asymmetric_quantize_inputs">;

// A later version of an op, the release that brought it, and when it is needed. The condition is
// C++ over `f`, an `OpFacts`. An op is written with the highest version that it needs.
class When<string condition, int version, string release> {
  string cpp = "{" # version # ", \"" # release # "\", []([[maybe_unused]] const OpFacts &f) -> bool { "
             # "using enum DType; return " # condition # "; }}";
}
// A use that no version marks, but that earlier runtimes refuse or get wrong. Where the change lies
// between two releases that were tried, this names the later one.
class Since<string condition, string release> : When<condition, 0, release>;
// Needed when the typed operand is stored as one of `types`.
class On<list<string> types, int version, string release>
    : When<!interleave(!foreach(type, types, "f.is(" # type # ")"), " || "), version, release>;
class OnInt8<int version = 2, string release = "1.14"> : On<["Int8"], version, release>;
class OnInt16<int version, string release> : On<["Int16"], version, release>;
class OnFloat16<int version> : On<["Float16"], version, "2.23">;
class OnFloat8<int version> : On<["Float8E4M3FN", "Float8E5M2"], version, "2.23">;

// `#` would paste the name of a variable on its right, not its value.
defvar Quantized = " qint8 quint8 qint16";
defvar Numbers = !strconcat("float32 int8 uint8 int16 int32 int64", Quantized);

class Later<string types> { string laterTypes = types; }
// These set the fields of the same names in `Builtin`.
class Data<list<int> operands> { list<int> data = operands; }
class AllData : Data<[-1]>;
class Indexed { string indexTypes = "int32"; }
class WideIndexed { string indexTypes = "int32 int64"; }
class Copies { bit copies = 1; }
class LooksUp { bit looksUp = 1; }
class FixedGrid<int fraction, int zero> { int fractionBits = fraction; int zeroPoint = zero; }
defvar AnySize = "float16 float64 complex64 bool uint16 uint32 uint64";

class Lite_Op<string mnemonic, list<Trait> traits> : Op<Lite_Dialect, mnemonic, traits> {
  let hasCustomAssemblyFormat = 1;
  // Only `Builder` makes ops, so that none escapes its shape rule.
  let skipDefaultBuilders = 1;
  let builders = [OpBuilder<(ins), [{}]>];
  code sharedSyntax = [{
    ::mlir::ParseResult $cppClass::parse(::mlir::OpAsmParser &parser, ::mlir::OperationState &state) {
      return parseBuiltin(parser, state);
    }
    void $cppClass::print(::mlir::OpAsmPrinter &printer) { printBuiltin(printer, *this); }
  }];
  let extraClassDefinition = sharedSyntax;
}

// `table` is the index of the op's options in the file's union, and `release` the first runtime
// that has the op. `rule` names a function in `lite::shapes`.
class Builtin<string mnemonic, int opcode, int table, string release, dag inputs, string rule,
              list<Trait> traits = [NoMemoryEffect]> : Lite_Op<mnemonic, traits> {
  string builtinName = !toupper(mnemonic);
  dag outputs = (outs T:$output);
  // In the order of the table's fields, the first of which has the slot `firstSlot`.
  list<Option> options = [];
  int firstSlot = 0;
  int firstVersion = 1;
  list<When> versions = [];
  // Operands that may be `lite.none`. At the end of the list they are left out of the file, unless
  // the kernel wants them written as -1.
  list<int> optional = [];
  bit writesAbsent = 0;
  // The element types that the kernel takes for the operand `typed`; `q` marks a quantised one.
  int typed = 0;
  string types = "float32";
  // For each result: `same` as the typed operand, a type, `@option`, or `given` by the caller.
  // The last word stands for any further results.
  string resultTypes = "same";
  // The highest rank that the kernel takes, and the highest at which it broadcasts. 0 is no limit.
  int maxRank = 0;
  int maxBroadcastRank = 0;
  // What only the latest release takes besides. No lowering leaves such an op behind, but one that
  // a file holds is kept. XNNPACK alone having a kernel does not count.
  string laterTypes = "";
  int laterRank = 0;
  string role = "Other";
  string quantization = "FloatOnly";
  // The axis of the weights along which each channel may have its own scale.
  int weightAxis = -1;
  // The operands that hold elements, if not `typed` alone. -1 is all.
  list<int> data = [];
  // The types that its other integer operands may have, if those are indices or sizes.
  string indexTypes = "";
  // Whether every element of the result is a copy of one, or zero.
  bit copies = 0;
  // Whether the integer kernel takes its results from a table.
  bit looksUp = 0;
  // The int8 result of a `Fixed` op.
  int fractionBits = 7;
  int zeroPoint = 0;

  let arguments = !con(inputs, !dag(ins, !foreach(o, options, o.attr), !foreach(o, options, o.name)));
  let results = outputs;
  let extraClassDeclaration = "static const OpInfo &info();";
  let extraClassDefinition = sharedSyntax
    # "const OpInfo &$cppClass::info() { static const OpInfo record{\"lite." # mnemonic # "\", \""
    # builtinName # "\", " # opcode # ", " # table # ", " # firstSlot
    # ", {" # !interleave(!foreach(o, options, o.cpp), ", ") # "}"
    # ", {{" # firstVersion # ", \"" # release # "\", nullptr}, "
    # !interleave(!foreach(v, versions, v.cpp), ", ") # "}"
    # ", hasTrait<::mlir::OpTrait::VariadicOperands>() || hasTrait<::mlir::OpTrait::AtLeastNOperands<1>::Impl>() ? -1 : " # !size(inputs)
    # ", hasTrait<::mlir::OpTrait::VariadicResults>() ? -1 : " # !size(outputs)
    # ", {" # !interleave(optional, ", ") # "}, " # !if(writesAbsent, "true", "false")
    # ", " # typed # ", \"" # types # "\", \"" # resultTypes # "\", " # maxRank # ", "
    # maxBroadcastRank # ", \"" # laterTypes # "\", " # laterRank
    # ", Role::" # role # ", QuantRule::" # quantization # ", " # weightAxis
    # ", {" # !interleave(data, ", ") # "}, \"" # indexTypes # "\", " # !if(copies, "true", "false")
    # ", " # !if(looksUp, "true", "false") # ", " # fractionBits # ", " # zeroPoint
    # ", shapes::" # rule # "}; return record; }";
}

#endif
