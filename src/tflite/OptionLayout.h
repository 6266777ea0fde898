#pragma once

#include "lite/OpInfo.h"

namespace graphkiln::tflite {

/// `lite::OptionKind`, and then the kinds that only carried ops have.
enum class FieldKind : uint8_t {
  Bool,
  Byte,
  Int,
  Long,
  Float,
  Ints,
  Floats,
  String,
  Subgraph,
  Longs,
  Blob,
  Subgraphs
};

struct Field {
  StringRef name;
  FieldKind kind;
  double fileDefault = 0;
};

/// Where an op's attributes lie in its table of options.
struct OptionLayout {
  /// The table's number in its union; 0 for none.
  int table = 0;
  /// Whether that is the second union, which was added when the first ran out of numbers.
  bool isLater = false;
  int firstSlot = 0;
  SmallVector<Field, 8> fields;
};

OptionLayout layoutOf(const lite::OpInfo &info);

/// A builtin op without a record, which passes from file to file unchanged.
struct CarriedOp {
  int opcode;
  StringRef name;
  StringRef release;
  OptionLayout layout;
};

/// Null for an unknown opcode.
const CarriedOp *findCarriedOp(int64_t opcode);

} // namespace graphkiln::tflite
