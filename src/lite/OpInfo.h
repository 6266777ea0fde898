#pragma once

#include "lite/Shape.h"
#include "support/DType.h"

#include "mlir/IR/Operation.h"

namespace graphkiln::lite {

enum class Padding : uint8_t { Same, Valid };
enum class Activation : uint8_t { None, Relu, ReluN1To1, Relu6, Tanh, SignBit };
enum class MirrorMode : uint8_t { Reflect, Symmetric };

/// How an option is stored in its flatbuffer table.
enum class OptionKind : uint8_t { Bool, Byte, Int, Long, Float, Ints, Floats, String, Subgraph };

struct OptionInfo {
  StringRef name;
  OptionKind kind;
  /// What the builder uses when the option is not given.
  double defaultValue;
  /// What a file means by leaving the field out.
  double fileDefault;
  /// The names of an enum's values, separated by spaces.
  StringRef enumNames;
};

/// What a version's condition may ask about an op.
class OpFacts;

struct VersionInfo {
  int version;
  /// The first runtime release that has it.
  StringRef release;
  /// Whether the op needs this version or a later one; null for the first.
  bool (*isNeeded)(const OpFacts &facts);
};

enum class Role : uint8_t {
  Other,
  Unary,     ///< Each element of the result depends on the same element of the only operand.
  Binary,    ///< Likewise with two operands, which broadcast.
  Movement,  ///< Copies elements of its data operands without looking at them.
  Reduction, ///< Takes the operands `input` and `axes` and the option `keep_dims`.
};

/// How an op's quantisation parameters are tied together.
enum class QuantRule : uint8_t {
  FloatOnly,
  Free,       ///< Every operand and result has its own.
  Shared,     ///< Data operands and results have the same.
  Weighted,   ///< Has weights, and a bias whose scale is that of the input times the weights'.
  Fixed,      ///< The kernel dictates those of the result.
  InputsOnly, ///< The result holds no real numbers.
  Special,    ///< The op needs handling of its own.
};

class ShapeQuery;
using Shapes = SmallVector<Shape, 1>;
using ShapeRule = Shapes (*)(const ShapeQuery &query);

/// An op's TableGen record; `ops/Base.td` explains the fields.
struct OpInfo {
  StringRef opName;
  StringRef builtinName;
  int opcode;
  int optionsTable;
  int firstOptionSlot;
  std::vector<OptionInfo> options;
  std::vector<VersionInfo> versions;
  /// -1 when variadic.
  int operandCount;
  int resultCount;
  std::vector<int> optionalOperands;
  bool writesAbsentOperands;
  int typedOperand;
  StringRef types;
  StringRef resultTypes;
  int maxRank;
  int maxBroadcastRank;
  StringRef laterTypes;
  int laterRank;
  Role role;
  QuantRule quantRule;
  int weightAxis;
  std::vector<int> dataOperands;
  StringRef indexTypes;
  bool copies;
  bool looksUp;
  int fractionBits;
  int zeroPoint;
  ShapeRule shapeRule;

  /// Whether the runtime's kernel takes this element type as its typed operand.
  bool takes(mlir::Type elementType) const;
  /// Whether only the latest release does.
  bool takesLater(mlir::Type elementType) const;
  bool mayLack(unsigned operand) const;
};

/// Null for anything but a builtin op.
const OpInfo *infoOf(mlir::Operation *op);
const OpInfo *infoOf(mlir::OperationName name);
/// Every builtin op, by opcode.
ArrayRef<const OpInfo *> allBuiltins(mlir::MLIRContext *context);

/// `CONV_2D` for a builtin, the code of a custom op, else the name in the dialect.
std::string displayName(mlir::Operation *op);

/// The attribute for a scalar option. Refuses a value that the field cannot hold.
mlir::Attribute scalarOptionAttr(mlir::MLIRContext *context, const OptionInfo &option,
                                 double value);
/// Null for a subgraph, which has no default.
mlir::Attribute defaultOptionAttr(mlir::MLIRContext *context, const OptionInfo &option);

/// EQUAL, LESS and their like.
inline bool isComparison(mlir::Operation *op) {
  const OpInfo *info = infoOf(op);
  return info && info->role == Role::Binary && info->quantRule == QuantRule::InputsOnly;
}

/// The fused activation of any op that has one, else `None`.
Activation activationOf(mlir::Operation *op);

} // namespace graphkiln::lite
